"""What sweeps and probes share as jobs: a turn at the target, scratch scopes, and a way to fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from evals import targets
from triage.intake.values import storable
from triage.jobs import sweeper
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.projects.models import Target
from triage.replay.models import Experiment, Sweep
from triage.replay.scopes import StoredScopeLog, drop_later, drop_scopes
from triage.replay.targets import Reach, TargetWork


class RunSweep(TargetWork):
    kind, key = "sweep", "sweep-{id}"
    id: int


class RunProbe(TargetWork):
    kind, key = "probe", "probe-{id}"
    id: int


def holdup(experiment: Experiment) -> str:
    """Why an unfinished one is not moving, if that is known."""
    target, kind = experiment.target, RunSweep if isinstance(experiment, Sweep) else RunProbe
    if parked := kind(target.address, experiment.pk).jobs(target.project).filter(state="failed").first():
        return f"It has stopped: {parked.error} An admin can retry it under Settings, Status."
    return "" if sweeper.worker_is_alive() else "No worker has been seen lately. It starts when one does."


@contextmanager
def opened(target: Target) -> Iterator[tuple[targets.Target, StoredScopeLog]]:
    """The caller holds the target's lane, so any scope on record was left by a job that died."""
    scope_log = StoredScopeLog(target=target)
    try:
        with Reach.of(target).open() as system:
            drop_scopes(system, scope_log.left_behind())
            yield system, scope_log
    finally:
        drop_later(target.project, scope_log)


def finish(job: Job, experiment: Experiment, *, error: str = "", **fields: Any) -> None:
    row = type(experiment)._default_manager.filter(pk=experiment.pk)
    with holding(job):
        row.update(finished=timezone.now(), error=storable(error), **fields)
