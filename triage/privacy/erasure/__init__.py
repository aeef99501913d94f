"""Erasing a user or a tenant. The request bars them at once, and a job does the rest."""

import secrets

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from evals.errors import Conflict
from triage.intake.changes import CASES_LANE, begin_change
from triage.intake.models import Erasure, Tombstone
from triage.intake.tombstones import Tombstones, owner_names
from triage.jobs.models import Job
from triage.jobs.queue import Work, retry
from triage.privacy.erasure.naming import subject_of
from triage.privacy.erasure.subject import Subject
from triage.projects import audit
from triage.projects.models import Member

__all__ = ["Erase", "jobs_of", "lift", "request_erasure", "request_job", "share_mark", "subject_of"]


class Erase(Work):
    """In harvest's lane, so that no case or evidence is made from rows while they go."""

    kind, lane, key = "erase", CASES_LANE, "erase-{erasure}"
    erasure: int
    rewritten: bool = False


@transaction.atomic
def request_erasure(*, subject: Subject, member: Member | None = None) -> Erasure:
    """An unfinished erasure of the same subject is taken up again."""
    project = subject.project
    change = begin_change(project)
    change.log.key = change.log.key or secrets.token_hex(32)
    change.log.save(update_fields=["key"])
    mark = share_mark(subject)
    erasure = project.erasures.filter(mark=mark, finished=None, lifted=None).first()
    erasure = erasure or project.erasures.create(
        mark=mark, member=member, tenant=subject.tenant, user=subject.user, is_of_tenant=not subject.user
    )
    change.tombstones.add(erasure.pk, owner_names(subject.tenant, subject.user)[:1])
    detail = f"{erasure}, of a {'user' if subject.user else 'tenant'}"
    audit.record("erased", project=project, member=member, detail=detail)
    request_job(erasure)
    return erasure


def share_mark(subject: Subject) -> int:
    """Their erasures are lifted together, also those that a restore brought under another key."""
    marks = Tombstones.of(subject.project).marks(owner_names(subject.tenant, subject.user)[0])
    subject.project.erasures.filter(mark__in=marks[1:]).update(mark=marks[0])
    return marks[0]


def request_job(erasure: Erasure) -> None:
    if job := jobs_of(erasure).first():
        retry(job=job)
    else:
        Erase(erasure.pk).enqueue(erasure.project)


@transaction.atomic
def lift(*, erasure: Erasure, member: Member | None = None) -> None:
    """Their events are accepted again, however often they were erased. Nothing comes back by itself."""
    begin_change(erasure.project)
    standing = erasure.project.erasures.filter(mark=erasure.mark, lifted=None)
    if not standing.contains(erasure) or standing.filter(finished=None).exists():
        raise Conflict("They are still being erased, or this erasure was lifted already.")
    Tombstone.objects.filter(erasure__in=standing).delete()
    standing.update(lifted=timezone.now())
    audit.record("lifted an erasure", project=erasure.project, member=member, detail=str(erasure))


def jobs_of(erasure: Erasure) -> QuerySet[Job]:
    return Erase(erasure.pk).jobs(erasure.project)
