"""The audit trail: who administered a project, and who took data out of it."""

from typing import Any

from triage.projects.models import Member, Project


def record(kind: str, *, project: Project, member: Member | None, detail: str = "") -> None:
    """`kind` says what was done, as in "revoked a token". A command has no member.

    Call it in the act's own transaction, and for an export before the first byte leaves. The trail outlives
    an erasure, so `detail` names rows by number: a file name, a label or a search may name or quote a user.
    """
    project.acts.create(kind=kind, member=member, detail=detail)


def setting(name: str, value: Any) -> str:
    """Text may be a secret, such as a webhook's address, so only numbers and switches show their value."""
    if isinstance(value, bool):
        return f"{name}={str(value).lower()}"
    return f"{name}={value}" if isinstance(value, int | float) else name
