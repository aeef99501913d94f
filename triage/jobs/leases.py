"""Claiming, holding and finishing one job."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial

from django.db import Error, connection, transaction
from django.db.models import BooleanField, Func, QuerySet
from django.utils import timezone

from evals.hashing import hash64
from triage.jobs import apart
from triage.jobs.models import Job
from triage.jobs.outages import RETRY_SECONDS, outage_behind, outlast
from triage.jobs.priority import give_way
from triage.jobs.queue import HANDLERS, Work
from triage.projects.models import Project

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
MOST_FAILURES = 5
MOST_LAPSES = 10
"""Only a job that brings down a whole machine or container, and not just its own process, gets this far."""
OUTAGE_WAIT = timedelta(seconds=2)


class LeaseLost(Exception):
    """The job was given to another worker, whose result will count instead."""


# As text, because building this with the ORM took longer than a small job does.
LANE_IS_FREE = Func(
    "pk",
    output_field=BooleanField(),
    template="""NOT EXISTS (
        SELECT 1 FROM jobs_job job JOIN jobs_job rival USING (project_id, lane)
        WHERE job.id = %(expressions)s AND lane <> '' AND (
            rival.state = 'running' AND NOT (rival.is_shared AND job.is_shared)
            OR rival.state = 'pending' AND rival.due < job.due AND job.is_shared AND NOT rival.is_shared
        )
    )""",
)
"""Shared jobs also wait behind one that needs the lane to itself, or it might never get its turn."""


def claim(job_id: int, *, by_worker: bool = False) -> Job | None:
    now = timezone.now()
    waiting = Job.objects.filter(pk=job_id, state=Job.State.PENDING, due__lte=now)
    with transaction.atomic():
        # The lane is looked at once the row is ours, and by one claim at a time.
        if not (job := waiting.select_related("project").select_for_update(of=["self"]).first()):
            return None
        if job.lane and connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [hash64("lane", job.project_id, job.lane)])
        lease = {"state": Job.State.RUNNING, "due": now + LEASE, "attempt": job.attempt + 1}
        if not Job.objects.filter(LANE_IS_FREE, pk=job_id).update(**lease, by_worker=by_worker):
            return None
        vars(job).update(lease, by_worker=by_worker)
        return job


def run(job_id: int, *, by_worker: bool = False) -> bool:
    """Does the job if it can be claimed, and says whether it was.

    A worker waits an outage out. Any other caller gets its error, and has somebody to tell.
    """
    job = claim(job_id, by_worker=by_worker)
    if job is None:
        return False
    with _renewing(job):
        if by_worker and outlast(partial(_is_suspect, job.project, job.kind)):
            status = apart.run_child(apart.__name__, job.pk, job.attempt)
            # This changes nothing if the child lived to finish the job or to give it back.
            _record(job, partial(release, job, error=f"Its process ended with status {status}."))
        else:
            _perform(job)
    return True


@contextmanager
def afterwards(work: Work, project: Project) -> Iterator[None]:
    """Does the work when the block ends. If this process is killed first, a worker does it."""
    job = project.jobs.create(
        kind=work.kind, payload=work.payload, state=Job.State.RUNNING, due=timezone.now() + LEASE, attempt=1
    )
    try:
        with _renewing(job):
            yield
    finally:
        _perform(job)


def perform_claimed(job_id: int, attempt: int) -> None:
    """For the process of a job that is run apart. Its parent keeps the lease."""
    claimed = Job.objects.filter(pk=job_id, attempt=attempt, state=Job.State.RUNNING)
    if job := outlast(claimed.select_related("project").first):
        _perform(job)


def _is_suspect(project: Project, kind: str) -> bool:
    """A worker died while it held such a job. Which of its jobs killed it, nobody knows."""
    return Job.objects.filter(project=project, kind=kind, lapses__gt=0).exists()


def _perform(job: Job) -> None:
    try:
        HANDLERS[kind := job.kind](job)
        if job.kind != kind:
            HANDLERS[job.kind](job)
    except LeaseLost:
        logger.warning("Job %s (%s) outlived its lease.", job.pk, job.kind)
    except Exception as error:
        if outage := outage_behind(error):
            _record(job, partial(_put_off, job, outage))
            if not job.by_worker:
                raise
        else:
            logger.exception("Job %s (%s) failed.", job.pk, job.kind)
            _record(job, partial(release, job, error=f"{type(error).__name__}: {error}"))
    else:
        if not job.is_finished:
            _record(job, _held(job).delete)


def _record(job: Job, outcome: Callable[[], object]) -> None:
    if job.by_worker:
        outlast(outcome)
    else:
        outcome()


@contextmanager
def holding(job: Job) -> Iterator[None]:
    """A transaction that commits only while this attempt still has the job."""
    give_way()
    with transaction.atomic():
        if not _renew(job):
            raise LeaseLost
        yield


def finish(job: Job) -> None:
    """Within `holding`, for a job that hands its work on in the same transaction."""
    _held(job).delete()
    job.is_finished = True


def turn_into(job: Job, work: Work) -> bool:
    """Within `holding`: if it may, a shared job goes on with other shared work once its handler returns."""
    if not job.is_shared or (job.by_worker and _is_suspect(job.project, work.kind)):
        return False
    job.kind, job.payload, job.key = work.kind, work.payload, ""
    job.save(update_fields=["kind", "payload", "key"])
    return True


def release(job: Job, *, error: str) -> None:
    """Counts a failure: the job is tried again, alone in its lane, or parked if it keeps failing."""
    failures = job.failures + 1
    _held(job).update(
        state=Job.State.FAILED if failures >= MOST_FAILURES else Job.State.PENDING,
        failures=failures,
        is_shared=False,
        error=error[:2000].encode(errors="replace").decode().replace("\0", ""),
        due=timezone.now() + timedelta(seconds=2**failures),
    )


def park(job: Job, *, error: str) -> None:
    """For a failure that trying again would make worse. The job waits for an admin at once."""
    _held(job).update(state=Job.State.FAILED, failures=job.failures + 1, error=error)


def lapse(job: Job) -> None:
    """Takes the job from a holder that has vanished. That is no failure: another job may be to blame."""
    lapses = job.lapses + 1
    _held(job).update(
        state=Job.State.FAILED if lapses >= MOST_LAPSES else Job.State.PENDING,
        lapses=lapses,
        is_shared=False,
        error="Its worker stopped before it finished.",
        due=timezone.now(),
    )


def _put_off(job: Job, outage: str) -> None:
    _held(job).update(state=Job.State.PENDING, error=outage, due=timezone.now() + OUTAGE_WAIT)


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)


def _renew(job: Job) -> bool:
    return bool(_held(job).update(due=timezone.now() + LEASE))


@contextmanager
def _renewing(job: Job) -> Iterator[None]:
    done = threading.Event()

    def keep() -> None:
        pause = usual = LEASE.total_seconds() / 4
        while not done.wait(pause):
            try:
                _renew(job)
                pause = usual
            except Error:
                pause = RETRY_SECONDS  # To be in time for the sweeper's grace.
                logger.warning("Could not renew the lease of job %s.", job.pk)
            finally:
                connection.close()

    threading.Thread(target=keep, name=f"lease-{job.pk}", daemon=True).start()
    try:
        yield
    finally:
        done.set()
