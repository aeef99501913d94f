"""Waiting for a run, a sweep, a probe or a fix's drafts, and why one is not moving."""

import time
from datetime import timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from evals.errors import Refused
from triage.jobs import sweeper
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project

_POLL_SECONDS = 0.05
_TO_BE_TAKEN = timedelta(seconds=2)
"""Even a free worker takes a moment, as it does between the turns of a long job."""
# By the job's kind: what to call it, and its page with the payload's key for that.
_TURNS = {
    "replay": ("run {run}", "replay:run", "run"),
    "sweep": ("sweep {id}", "replay:sweep", "id"),
    "probe": ("a probe", "", ""),
    "trial": ("the trial of a test", "", ""),
}
_CLEAN_UP = ("a clean-up of scratch scopes", "", "")


class Holdup(NamedTuple):
    reason: str
    url: str = ""  # Of the work that it waits for.


def wait_for_jobs(project: Project, jobs: QuerySet[Job], *, kind: type[Work], title: str) -> None:
    """Returns once they are done. With no worker alive, this process does the work."""
    while jobs.exists():
        if parked := jobs.filter(state=Job.State.FAILED).first():
            raise Refused(f"{title} has stopped: {parked.error}")
        if not sweeper.worker_is_alive():
            sweeper.drain(project, kinds=[kind])
        time.sleep(_POLL_SECONDS)


def holdup(own: QuerySet[Job]) -> Holdup | None:
    """For the jobs of one piece of work. None while any of them is at work."""
    jobs = list(own.select_related("project"))
    if parked := next((job for job in jobs if job.state == Job.State.FAILED), None):
        return Holdup(f"It has stopped: {parked.error} An admin can retry it under Settings, Status.")
    has_worker = sweeper.worker_is_alive()
    if not jobs or any(job.state == Job.State.RUNNING and (has_worker or not job.by_worker) for job in jobs):
        return None
    if not has_worker:
        return Holdup(
            "No worker has been seen lately. It goes on as soon as one starts. "
            "In team mode, start “badcase worker” and “badcase beat”."
        )
    if jobs[0].error:
        return Holdup(f"Waiting to try again after this: {jobs[0].error}")
    is_overdue = jobs[0].due < timezone.now() - _TO_BE_TAKEN
    return _turn_of_another(jobs[0], own) or (Holdup("Waiting for a free worker.") if is_overdue else None)


def _turn_of_another(job: Job, own: QuerySet[Job]) -> Holdup | None:
    lanes = job.lane.rpartition("-")[0]
    at_work = job.project.jobs.filter(lane__startswith=lanes, state=Job.State.RUNNING).exclude(pk__in=own)
    if not (lanes and (other := at_work.first())):
        return None
    name, page, key = _TURNS.get(other.kind, _CLEAN_UP)
    url = reverse(page, args=[job.project.slug, other.payload[key]]) if page else ""
    return Holdup(f"Waiting for {name.format(**other.payload)}, which is using the same target.", url)
