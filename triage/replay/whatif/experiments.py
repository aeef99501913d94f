"""What sweeps and probes share as jobs: a turn at the target, scratch scopes, and a way to fail."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from evals import targets
from evals.scopes import Ledger, drop_all
from evals.sets import digest
from triage.intake.values import storable
from triage.jobs import sweeper
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.models import Target
from triage.replay.models import Experiment, Scope
from triage.replay.targets import Reach


def queue(experiment: Experiment) -> None:
    """It waits in the lane of the target's runs, so it adds nothing to the target's load."""
    target = experiment.target
    enqueue(
        experiment.job_kind,
        project=target.project,
        payload={"id": experiment.pk},
        key=f"{experiment.job_kind}-{experiment.pk}",
        lane=f"target-{digest(target.spec)[:16]}-0",
    )


def holdup(experiment: Experiment) -> str:
    """Why an unfinished one is not moving, if that is known."""
    key = f"{experiment.job_kind}-{experiment.pk}"
    if parked := Job.objects.filter(key=key, state=Job.State.FAILED).first():
        return f"It has stopped: {parked.error} An admin can retry it under Settings, Jobs."
    return "" if sweeper.worker_is_alive() else "No worker has been seen lately. It starts when one does."


@contextmanager
def opened(target: Target) -> Iterator[tuple[targets.Target, Ledger]]:
    """The caller holds the target's lane, so any scope on record was left by a job that died."""
    ledger = _Ledger(target)
    with Reach.of(target).open() as system:
        ledger.release(drop_all(system, list(target.trial_scopes.values_list("name", flat=True))))
        yield system, ledger


def finish(job: Job, experiment: Experiment, *, error: str = "", **fields: Any) -> None:
    row = type(experiment)._default_manager.filter(pk=experiment.pk)
    with holding(job):
        row.update(finished=timezone.now(), error=storable(error), **fields)


@dataclass(frozen=True)
class _Ledger:
    target: Target

    def record(self, scopes: Collection[str]) -> None:
        Scope.objects.bulk_create(Scope(name=name, target=self.target) for name in scopes)

    def release(self, scopes: Collection[str]) -> None:
        Scope.objects.filter(name__in=scopes).delete()
