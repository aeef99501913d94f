"""A worker's part of a run: some whole stores, with all their cases.

The first share opens the target, learns how much it can take, and queues the others. A share that is
claimed again drops what its last attempt left, and goes on from the results that are stored.
"""

import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from django.conf import settings

from evals import results
from evals.errors import TargetError
from evals.runner import Plan, divide, replay, unreached
from evals.scopes import drop_all
from evals.sets import Case
from evals.targets import Target
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.replay.models import Result, Run, Scope
from triage.replay.runs import enqueue_share, finish_if_complete, plan_of, reach_of
from triage.replay.targets import remember

_BATCH_SIZE = 250
_BATCH_SECONDS = 0.5


@dataclass(frozen=True)
class _Ledger:
    run: Run
    share: int

    def record(self, scopes: Collection[str]) -> None:
        Scope.objects.bulk_create(Scope(name=name, run=self.run, share=self.share) for name in scopes)

    def release(self, scopes: Collection[str]) -> None:
        names = list(scopes)
        for start in range(0, len(names), 10_000):  # SQLite limits a query's parameters.
            Scope.objects.filter(name__in=names[start : start + 10_000]).delete()

    def left_behind(self) -> list[str]:
        return list(self.run.scopes.filter(share=self.share).values_list("name", flat=True))


def replay_share(job: Job) -> None:
    run, share = job.project.runs.filter(pk=job.payload["run"]).first(), job.payload["share"]
    if run is None:
        return
    plan = plan_of(run)
    try:
        target = reach_of(run).open()
    except TargetError as error:
        _store(job, run, unreached(plan, _cases_owed(run, plan, share), str(error)))
    else:
        with target:
            ledger = _Ledger(run, share)
            ledger.release(drop_all(target, ledger.left_behind()))
            shares = run.shares or _spread(job, run, plan, target)
            target.concurrency = len(range(share, target.concurrency, shares)) or 1
            with closing(replay(plan, _cases_owed(run, plan, share), target, ledger)) as stream:
                for batch in _batches(stream):
                    _store(job, run, batch)
    finish_if_complete(run=run, plan=plan)


def _spread(job: Job, run: Run, plan: Plan, target: Target) -> int:
    # Embedded mode has one worker process, where one share's threads do as much as several shares would.
    run.shares = shares = 1 if settings.EMBEDDED else len(divide(plan.set.cases, target.concurrency))
    run.concurrency = target.concurrency
    run.description = target.description.model_dump(mode="json")
    run.revision = reach_of(run).revision()
    with holding(job):
        run.save(update_fields=["shares", "concurrency", "description", "revision"])
        if run.target and run.target.spec == run.address:
            remember(run.target, run.folder, target.description)
        for share in range(1, shares):
            enqueue_share(run, share)
    return shares


def _cases_owed(run: Run, plan: Plan, share: int) -> list[Case]:
    done = set(run.results.values_list("key", flat=True))
    return [case for case in divide(plan.set.cases, run.shares or 1)[share] if case.id not in done]


def _batches(stream: Iterable[results.Result]) -> Iterator[list[results.Result]]:
    batch, since = [], time.monotonic()
    for result in stream:
        batch.append(result)
        if len(batch) >= _BATCH_SIZE or time.monotonic() - since >= _BATCH_SECONDS:
            yield batch
            batch, since = [], time.monotonic()
    yield batch


def _store(job: Job, run: Run, batch: Iterable[results.Result]) -> None:
    rows = [
        Result(
            run=run,
            key=result.id,
            outcome=result.outcome,
            document=result.model_dump_json(exclude_defaults=True),
        )
        for result in batch
    ]
    with holding(job):
        Result.objects.bulk_create(rows)
