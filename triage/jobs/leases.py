"""Claiming, holding and finishing one job."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from triage.jobs.models import Job
from triage.jobs.queue import HANDLERS

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
MOST_FAILURES = 5


class LeaseLost(Exception):
    """The job was given to another worker, whose result will count instead."""


def claim(job_id: int) -> Job | None:
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, state=Job.State.PENDING, due__lte=now)
    try:
        with transaction.atomic():
            if not waiting.update(state=Job.State.RUNNING, due=now + LEASE, attempt=F("attempt") + 1):
                return None
            return Job.objects.select_related("project").get(pk=job_id)
    except IntegrityError:  # Its lane is taken.
        return None


def run(job_id: int) -> bool:
    """Does the job if it can be claimed, and says whether it was."""
    job = claim(job_id)
    if job is None:
        return False
    try:
        with _renewing(job):
            HANDLERS[job.kind](job)
    except LeaseLost:
        logger.warning("Job %s (%s) outlived its lease.", job.pk, job.kind)
    except Exception as error:
        logger.exception("Job %s (%s) failed.", job.pk, job.kind)
        release(job, error=f"{type(error).__name__}: {error}")
    else:
        _held(job).delete()
    return True


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """A transaction that commits only while this attempt still has the job."""
    with transaction.atomic():
        if not _renew(job):
            raise LeaseLost
        yield


def release(job: Job, *, error: str, wait: bool = True) -> None:
    """Counts a failure: the job is tried again, or parked for an admin if it keeps failing."""
    failures = job.failures + 1
    _held(job).update(
        state=Job.State.FAILED if failures >= MOST_FAILURES else Job.State.PENDING,
        failures=failures,
        error=error[:2000].encode(errors="replace").decode().replace("\0", ""),
        due=timezone.now() + timedelta(seconds=2**failures if wait else 0),
    )


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)


def _renew(job: Job) -> bool:
    return bool(_held(job).update(due=timezone.now() + LEASE))


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    done = threading.Event()

    def keep() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            try:
                _renew(job)
            except DatabaseError:
                logger.warning("Could not renew the lease of job %s.", job.pk)
            finally:
                connection.close()

    threading.Thread(target=keep, name=f"lease-{job.pk}", daemon=True).start()
    try:
        yield
    finally:
        done.set()
