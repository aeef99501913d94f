"""The scratch scopes of stored work: written down before use, and dropped later if they outlive it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet

from evals.errors import TargetError
from evals.runs.scopes import drop_all
from evals.targets import Target
from triage.intake.bulk import insert, pages
from triage.jobs.models import Job
from triage.projects import models
from triage.replay.models import Run, Scope
from triage.replay.runs import DropScopes, jobs_of, must_wait, reach_of
from triage.replay.targets import DropAbandoned, Reach

RETRY_EVERY = timedelta(minutes=15)


@dataclass(frozen=True)
class StoredScopeLog:
    """The scopes of one part of a run, or else of the trials, sweeps and probes on a registered target."""

    run: Run | None = None
    part: int = 0
    target: models.Target | None = None

    def record(self, scopes: Collection[str]) -> None:
        owner = {"run_id": self.run and self.run.pk, "target_id": self.target and self.target.pk}
        with transaction.atomic():
            insert(Scope, ({"name": name, "part": self.part, **owner} for name in scopes))

    def release(self, scopes: Collection[str]) -> None:
        _forget(scopes)

    def left_behind(self) -> QuerySet[Scope]:
        return Scope.objects.filter(**vars(self))


def drop_scopes(target: Target, scopes: QuerySet[Scope]) -> None:
    _forget(drop_all(target, list(scopes.values_list("name", flat=True))))


def drop_later(owner: Run | models.Target, scope_log: StoredScopeLog) -> None:
    """Asks for another try if the target would not drop something."""
    if scope_log.left_behind().exists():
        DropScopes(owner.address).enqueue(owner.project, delay=RETRY_EVERY)


@contextmanager
def opened(registered: models.Target) -> Iterator[tuple[Target, StoredScopeLog]]:
    """The caller holds the target's lane, so any scope on record was left by a job that died."""
    scope_log = StoredScopeLog(target=registered)
    try:
        with Reach.of(registered).open() as target:
            drop_scopes(target, scope_log.left_behind())
            yield target, scope_log
    finally:
        drop_later(registered, scope_log)


def drop_left_behind(job: Job, work: DropScopes) -> None:
    """Drops what ended work left on one target, and comes back for as long as something will not go."""
    if must_wait(job, work):
        return
    project, address = job.project, work.address
    runs = project.runs.filter(address=address, scopes__isnull=False).distinct()
    owed = [(reach_of(run), run.scopes.all()) for run in runs if not jobs_of(run).exists()]
    # Trials share this job's lane, so none is under way.
    owed += [(Reach.of(one), one.trial_scopes.all()) for one in project.targets.filter(address=address)]
    for reach, scopes in owed:
        if scopes.exists():
            with suppress(TargetError), reach.open() as target:
                if not target.can("drop"):
                    continue
                drop_scopes(target, scopes)
            if scopes.exists():
                work.enqueue(project, delay=RETRY_EVERY)


def drop_abandoned(job: Job, work: DropAbandoned) -> None:
    """Drops what was left on a target that has since been removed or pointed elsewhere."""
    if must_wait(job, work):
        return
    left = set(work.scopes)
    reach = Reach(work.address, work.folder, work.token_variable, python=work.python)
    with suppress(TargetError), reach.open() as target:
        if not target.can("drop"):
            return
        left -= set(drop_all(target, left))
    if left:
        replace(work, scopes=sorted(left)).enqueue(job.project, delay=RETRY_EVERY)


def _forget(scopes: Collection[str]) -> None:
    for page in pages(scopes):
        Scope.objects.filter(name__in=page).delete()
