"""A worker's part of a run: some whole stores, with all their cases.

The first share opens the target, learns how much it can take, and queues the others. A share that is
claimed again drops what its last attempt left, and goes on from the results that are stored.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing

from django.conf import settings

from evals import results
from evals.errors import TargetError
from evals.rejudging import rejudge
from evals.runner import Plan, divide, replay, unreached
from evals.sets import Case
from evals.targets import Target
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.replay.finishing import finish_if_complete
from triage.replay.models import Result, Run
from triage.replay.runs import enqueue_share, must_wait, plan_of, reach_of
from triage.replay.scopes import Ledger, drop_later, drop_scopes
from triage.replay.targets import remember

_BATCH_SIZE = 250
_BATCH_SECONDS = 0.5


def replay_share(job: Job) -> None:
    run, share = job.project.runs.filter(pk=job.payload["run"]).first(), job.payload["share"]
    if run is None or must_wait(job):
        return
    plan, ledger = plan_of(run), Ledger(run, share)
    if run.judged_from:
        _keep(job, run, rejudge(plan, _cases_owed(run, plan, share), run.judged_from.as_baseline().results))
    elif not run.cancelled:
        _replay(job, run, plan, ledger)
    drop_later(run.project, ledger)
    finish_if_complete(run=run, plan=plan)


def _replay(job: Job, run: Run, plan: Plan, ledger: Ledger) -> None:
    try:
        target = reach_of(run).open()
    except TargetError as error:
        _keep(job, run, unreached(plan, _cases_owed(run, plan, ledger.share), str(error)))
        return
    with target:
        drop_scopes(target, ledger.left_behind())
        shares = run.shares or _spread(job, run, plan, target)
        target.concurrency = len(range(ledger.share, target.concurrency, shares)) or 1
        with closing(replay(plan, _cases_owed(run, plan, ledger.share), target, ledger)) as stream:
            _keep(job, run, stream)


def _spread(job: Job, run: Run, plan: Plan, target: Target) -> int:
    # Embedded mode has one worker process, where one share's threads do as much as several shares would.
    run.shares = shares = 1 if settings.EMBEDDED else len(divide(plan.set.cases, target.concurrency))
    run.concurrency = target.concurrency
    run.description = target.description.model_dump(mode="json")
    run.revision = reach_of(run).revision()
    with holding(job):
        run.save(update_fields=["shares", "concurrency", "description", "revision"])
        if run.target and run.target.address == run.address:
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


def _keep(job: Job, run: Run, stream: Iterable[results.Result]) -> None:
    """Stores results as they come, until the run is cancelled."""
    for batch in _batches(stream):
        with holding(job):
            if Run.objects.filter(pk=run.pk).exclude(cancelled=None).exists():
                return
            Result.objects.bulk_create(Result.of(run, result) for result in batch)
