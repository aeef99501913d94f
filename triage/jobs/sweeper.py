"""Finds the work that no message will announce, and does it where there is no worker."""

import time
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.jobs import leases
from triage.jobs.models import Heartbeat, Job
from triage.jobs.queue import Work
from triage.projects.models import Project

SWEEP_EVERY = timedelta(seconds=2)
SILENCE = timedelta(seconds=15)
GRACE = timedelta(seconds=5)


def startable() -> QuerySet[Job]:
    """Jobs that are due and whose lane is free, oldest first."""
    due = Job.objects.filter(leases.LANE_IS_FREE, state=Job.State.PENDING, due__lte=timezone.now())
    return due.order_by("due", "pk")


def requeue_overdue() -> None:
    _requeue(Job.objects.filter(state=Job.State.RUNNING, due__lt=timezone.now()))


def requeue_predecessors() -> None:
    """For the embedded worker as it starts. It is the only one, so no worker's lease needs waiting out."""
    _requeue(Job.objects.filter(state=Job.State.RUNNING, by_worker=True))


def _requeue(abandoned: QuerySet[Job]) -> None:
    if abandoned.exists():
        with transaction.atomic():
            for job in abandoned.select_for_update():
                leases.lapse(job)


@transaction.atomic
def beat_heart() -> None:
    """Leases that ended while nobody could sweep get a grace: perhaps nobody could renew them either."""
    now = timezone.now()
    last, _ = Heartbeat.objects.select_for_update().get_or_create(pk=1, defaults={"time": now})
    # A lease that had its grace at the last beat falls just outside, and so gets only one.
    Job.objects.filter(state=Job.State.RUNNING, due__gt=last.time + GRACE, due__lt=now).update(
        due=now + GRACE
    )
    Heartbeat.objects.update(time=now)


def worker_is_alive() -> bool:
    return Heartbeat.objects.filter(time__gt=timezone.now() - SILENCE).exists()


def counts(project: Project) -> dict[str, int]:
    """Pending work is due, running, or waiting to be tried again."""
    jobs = project.jobs.all()
    pending = Q(due__lte=timezone.now()) | Q(state=Job.State.RUNNING) | Q(failures__gt=0) | Q(attempt__gt=0)
    return {
        "pending": jobs.filter(pending).exclude(state=Job.State.FAILED).count(),
        "failed": jobs.filter(state=Job.State.FAILED).count(),
    }


def drain(project: Project, *, kinds: Collection[type[Work]] = ()) -> None:
    """Does the project's jobs in this process, beside any workers, until none is due or running."""
    mine = Q(project=project, kind__in=[work.kind for work in kinds]) if kinds else Q(project=project)
    while True:
        job_id = startable().filter(mine).values_list("pk", flat=True).first()
        if job_id is None or not leases.run(job_id):
            owed = Q(state=Job.State.RUNNING) | Q(state=Job.State.PENDING, due__lte=timezone.now())
            if not Job.objects.filter(mine, owed).exists():
                return
            requeue_overdue()
            time.sleep(0.05)
