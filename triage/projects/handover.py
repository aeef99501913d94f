"""Carries a new secret across a redirect, so that reloading the page that shows it makes no other.

It travels in a cookie, because the session would put it in the database, which holds only hashes.
"""

from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.encoding import iri_to_uri

from triage.projects.access import ProjectRequest

_COOKIE = "badcase_handover"
_SECONDS = 300


def redirect_with(request: ProjectRequest, page: str, **secrets: str) -> HttpResponse:
    response = redirect(page, request.project.slug)
    response.set_cookie(
        _COOKIE,
        signing.dumps(secrets, salt=_salt(request)),
        max_age=_SECONDS,
        path=response["Location"],
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def render_once(request: ProjectRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """Adds to the context whatever `redirect_with` sent here, and has the browser forget it."""
    try:
        secrets = signing.loads(request.COOKIES.get(_COOKIE, ""), salt=_salt(request), max_age=_SECONDS)
    except signing.BadSignature:
        return render(request, template, context)
    response = render(request, template, context | secrets)
    response.delete_cookie(_COOKIE, path=iri_to_uri(request.path), samesite="Lax")
    add_never_cache_headers(response)
    return response


def _salt(request: ProjectRequest) -> str:
    return f"{_COOKIE}:{request.member.pk}"
