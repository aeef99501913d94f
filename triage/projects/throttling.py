"""What django-axes counts failed sign-ins by, and what a member sees when there are too many."""

import hashlib
import math
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from triage.projects.models import Member, folded


def _key(name: str) -> str:
    # Hashed, because people type passwords into the name field.
    return hashlib.sha256(folded(name).encode(errors="replace")).hexdigest()


def name_key(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    return _key((credentials or request.POST).get("username") or "")


def address_key(request: HttpRequest) -> str:
    """Waitress has put the client's address here. One IPv6 subscriber has a whole /64 to choose from."""
    with suppress(ValueError):
        address = ip_address(request.META.get("REMOTE_ADDR", "").partition("%")[0])
        if isinstance(address, IPv6Address):
            return str(address.ipv4_mapped or ip_network((address, 64), strict=False).network_address)
        return str(address)
    return "0.0.0.0"


def unlock(*, member: Member) -> None:
    AccessAttempt.objects.filter(username=_key(member.name)).delete()


def locked_out(
    request: HttpRequest, response: HttpResponse, credentials: dict[str, Any] | None
) -> HttpResponse:
    attempts = AccessAttempt.objects.filter(
        username=name_key(request, credentials), ip_address=address_key(request)
    )
    now = timezone.now()
    # Axes counts each browser's failures apart, and none of them outlasts the newest.
    newest = attempts.aggregate(time=Max("attempt_time"))["time"] or now
    seconds = max(1, math.ceil((newest + settings.AXES_COOLOFF_TIME - now).total_seconds()))
    page = render(request, "projects/locked.html", {"minutes": math.ceil(seconds / 60)}, status=429)
    page["Retry-After"] = seconds
    return page
