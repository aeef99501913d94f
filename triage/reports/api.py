from typing import Any

from ninja import Router, Schema

from triage.projects.access import ProjectRequest, TokenAuth
from triage.projects.models import Role
from triage.reports.status import status_of

router = Router(tags=["Reports"])


class JobsOut(Schema):
    pending: int
    failed: int


class StatusOut(Schema):
    messages: int
    recalls: int
    writes: int
    snapshots: int
    feedback: int
    cases: int
    jobs: JobsOut


@router.get("/status", auth=TokenAuth(Role.VIEWER), response=StatusOut)
def status(request: ProjectRequest) -> dict[str, Any]:
    """What is stored, and what work is owed."""
    return status_of(request.project)
