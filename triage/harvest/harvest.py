"""The jobs that follow a project's changed conversations, and open their cases."""

import time
from collections.abc import Sequence
from datetime import date, datetime
from functools import partial

from django.db.models import QuerySet

from triage.harvest.cases import reconcile
from triage.harvest.measuring import save_measurements
from triage.harvest.models import Cursor
from triage.harvest.moves import follow_moves
from triage.harvest.sampling import redraw, request_samples
from triage.harvest.signals import Examined, examine
from triage.intake.models import Conversation
from triage.intake.storing import CASES_LANE, request_harvest
from triage.jobs.isolation import isolate
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.models import Project

PAGE = 200
TURN_SECONDS = 5


def harvest_again(*, project: Project) -> None:
    """Goes over all of a project's history, after a change to what counts as a signal."""
    enqueue("harvest", project=project, payload={"restart": True}, key="restart", lane=CASES_LANE)


def harvest_only(project: Project, conversations: Sequence[int]) -> None:
    for start in range(0, len(conversations), PAGE):
        payload = {"conversations": list(conversations[start : start + PAGE])}
        enqueue("harvest", project=project, payload=payload, lane=CASES_LANE)


def harvest(job: Job) -> None:
    project = job.project
    match job.payload:
        case {"week": week}:
            with holding(job):
                harvest_only(project, sorted(redraw(project, date.fromisoformat(week))))
        case {"conversations": pks}:
            page = list(project.conversations.filter(pk__in=pks).select_related("user"))
            batch = examine(project, page)
            with holding(job):
                _save(project, page, batch)
        case _:
            _follow_changes(job)


def _follow_changes(job: Job) -> None:
    project = job.project
    cursor, _ = Cursor.objects.get_or_create(project=project)
    cursor.project = project
    if job.payload.get("restart"):
        cursor.revision = cursor.conversation = 0
    deadline = time.monotonic() + TURN_SECONDS
    while page := _after(cursor):
        cursor.revision, cursor.conversation = page[-1].revision, page[-1].pk
        batch, failed = isolate(partial(examine, project), page)
        with holding(job):
            _save(project, [each for each in page if each not in failed], batch)
            for conversation in failed:
                harvest_only(project, [conversation.pk])
            cursor.save()
            if time.monotonic() > deadline:  # Lets the suggestions, which share the lane, keep up.
                request_harvest(project)
                break
    if job.payload.get("restart"):
        request_samples(project, project.measurements.values_list("week", flat=True).distinct())


def has_unread(project: Project, *, started_before: datetime) -> bool:
    cursor = Cursor.objects.filter(project=project).first() or Cursor(project=project)
    return _unread(cursor).filter(started__lt=started_before).exists()


def _unread(cursor: Cursor) -> QuerySet[Conversation]:
    later = cursor.project.conversations.filter(revision__gte=cursor.revision)
    return later.exclude(revision=cursor.revision, pk__lte=cursor.conversation)


def _after(cursor: Cursor) -> list[Conversation]:
    return list(_unread(cursor).select_related("user").order_by("revision", "pk")[:PAGE])


def _save(project: Project, conversations: Sequence[Conversation], batch: Sequence[Examined]) -> None:
    pks = [conversation.pk for conversation in conversations]
    follow_moves(pks)
    changed = save_measurements(
        pks, [measurement for examined in batch for measurement in examined.measurements]
    )
    request_samples(project, (each.week for each in changed if each.rules or project.settings.audit_sample))
    reconcile(project, pks, [found for examined in batch for found in examined.answers])
    for pk in (pk for examined in batch for pk in examined.doubted):
        enqueue("ruling", project=project, payload={"message": pk}, key=f"ruling:{pk}", lane="model")
