"""Reports that read all of a period's traffic. A small project's are made at once, a large one's by a job."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter, ValidationError

from triage.intake.models import Import, Listing, Write
from triage.intake.values import hash64
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.models import Project
from triage.reports.health.observing import newest_event
from triage.reports.health.report import Health, health_of
from triage.reports.store_audit import Audit, audit, entries

MOST_ROWS_IN_A_REQUEST = 3000
FRESH_FOR = timedelta(minutes=10)
KEPT_FOR = timedelta(days=14)


@dataclass(frozen=True)
class Made:
    """`content` is None until the first one is ready. `time` is None for one that was made just now."""

    content: Any
    time: datetime | None = None


def _health(project: Project, since: str, until: str) -> Health:
    return health_of(project, *(date.fromisoformat(day) if day else None for day in (since, until)))


def _audit(project: Project, owner: str) -> Audit:
    user = project.users.filter(pk=owner).first() if owner else None
    return audit(entries(project, newest_event(project) or timezone.now(), user))


KINDS: dict[str, tuple[Callable[..., Any], type]] = {"health": (_health, Health), "audit": (_audit, Audit)}


def report(project: Project, kind: str, *arguments: str) -> Made:
    make, shape = KINDS[kind]
    if not _is_large(project):
        return Made(make(project, *arguments))
    key = ":".join([kind, *arguments])
    stored = project.reports.filter(key=_stored_as(project, key)).first()
    try:
        made = Made(TypeAdapter(shape).validate_python(stored.content), stored.made) if stored else Made(None)
    except ValidationError:  # An earlier release made it.
        made = Made(None)
    if (not made.time or made.time < timezone.now() - FRESH_FOR) and not project.jobs.filter(
        key=key
    ).exists():
        enqueue("report", project=project, payload={"key": key}, key=key, lane="reports")
    return made


def make_report(job: Job) -> None:
    started, key = timezone.now(), _stored_as(job.project, job.payload["key"])
    kind, *arguments = job.payload["key"].split(":")
    make, shape = KINDS[kind]
    content = TypeAdapter(shape).dump_python(make(job.project, *arguments), mode="json")
    with holding(job):  # An erasure takes the job away, since what it has read may be gone.
        job.project.reports.update_or_create(key=key, defaults={"content": content, "made": started})
        job.project.reports.filter(made__lt=started - KEPT_FOR).delete()


def _stored_as(project: Project, key: str) -> str:
    """New traffic only ages a report. Other settings, or an import that was undone, make it wrong."""
    undone = project.imports.filter(state=Import.State.UNDONE).count()
    return f"{key}@{hash64(project.settings.model_dump(), undone):x}"


def _is_large(project: Project) -> bool:
    owned = {"user__project": project}
    tables = [project.measurements.all(), Write.objects.filter(**owned), Listing.objects.filter(**owned)]
    return any(rows.values("pk")[MOST_ROWS_IN_A_REQUEST:].exists() for rows in tables)
