"""Tokens and one-time links. Only a hash of each is stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from triage.projects import audit
from triage.projects.models import Link, Member, Project, Token

LINK_LIFETIME = timedelta(days=7)


def _hash(secret: str) -> str:
    # The secrets are long and random, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def create_token(
    *, project: Project, member: Member | None = None, label: str = "", by: Member | None = None
) -> str:
    secret = f"bc_{secrets.token_urlsafe(32)}"
    token = project.tokens.create(member=member, label=label, secret_hash=_hash(secret), ending=secret[-4:])
    audit.record("created a token", project=project, member=by, detail=_described(token))
    return secret


def _described(token: Token) -> str:
    return f"ends in {token.ending}, " + (f"acts as {token.member}" if token.member else "only sends events")


def find_token(secret: str) -> Token | None:
    tokens = Token.objects.select_related("project", "member")
    return tokens.filter(secret_hash=_hash(secret), revoked=None).first()


@transaction.atomic
def revoke_token(*, token: Token, by: Member | None = None) -> None:
    if Token.objects.filter(pk=token.pk, revoked=None).update(revoked=timezone.now()):
        audit.record("revoked a token", project=token.project, member=by, detail=_described(token))


def create_link(
    *, member: Member, purpose: Link.Purpose, project: Project | None = None, by: Member | None = None
) -> str:
    """Returns the path of a link that works beside the member's others."""
    now, secret = timezone.now(), secrets.token_hex(20)
    Link.objects.filter(expires__lt=now).delete()
    member.links.create(
        purpose=purpose, project=project, maker=by, secret_hash=_hash(secret), expires=now + LINK_LIFETIME
    )
    return reverse("link", args=[secret])


def end_links(*, member: Member, purpose: Link.Purpose) -> None:
    member.links.filter(purpose=purpose).delete()


def find_link(secret: str) -> Link | None:
    links = Link.objects.select_related("member", "project")
    return links.filter(secret_hash=_hash(secret), expires__gt=timezone.now(), member__is_active=True).first()


def spend_link(*, link: Link) -> bool:
    """False if another request spent it first."""
    deleted, _ = Link.objects.filter(pk=link.pk).delete()
    return bool(deleted)
