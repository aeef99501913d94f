"""The audit trail: who administered a project, and who took data out of it."""

from triage.projects.models import Member, Project


def record(kind: str, *, project: Project, member: Member | None, detail: str = "") -> None:
    """Call it in the act's own transaction. The trail outlives an erasure, so `detail` names no user."""
    project.acts.create(kind=kind, member=member, detail=detail)
