"""Starting a run, ending it, and reading it back as the record that `evals` knows."""

import time
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from pydantic import TypeAdapter

from evals import runs
from evals.comparison import Baseline
from evals.results import totals
from evals.runner import Plan
from evals.sets import digest
from triage.jobs import sweeper
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.errors import Refused
from triage.projects.models import Member
from triage.replay.models import Run, Set, Version
from triage.replay.refusals import refusing
from triage.replay.sets import freeze
from triage.replay.targets import Reach

JOB_KIND = "replay"
_POLL_SECONDS = 0.05
_BASELINE = TypeAdapter(Baseline)


@transaction.atomic
def start_run(
    *,
    source: Set | Version,
    reach: Reach,
    options: Mapping[str, Any] | None = None,
    repeats: int = 1,
    baseline: Run | runs.Run | None = None,
    member: Member | None = None,
) -> Run:
    """Queues a replay. A set is frozen first, so that the run can always say what it ran."""
    version = freeze(regression_set=source, member=member) if isinstance(source, Set) else source
    reach.refuse_secrets()
    with refusing():
        plan = Plan(version.content, options or {}, repeats)
    run = Run(
        project=version.set.project,
        version=version,
        member=member,
        target=reach.target,
        address=reach.address,
        folder=reach.folder,
        token_variable=reach.token_variable,
        timeout=reach.timeout,
        concurrency=reach.concurrency,
        options=dict(plan.options),
        repeats=repeats,
    )
    if isinstance(baseline, Run):
        if not baseline.finished:
            raise Refused(f"{baseline} has not finished, so it cannot be a baseline yet.")
        run.baseline = baseline
    elif baseline:
        run.outside_baseline = _BASELINE.dump_json(baseline.as_baseline()).decode()
    run.save()
    enqueue_share(run, 0)
    return run


def enqueue_share(run: Run, share: int) -> None:
    # Runs against one target queue in the same lanes, so starting more of them does not add to its load.
    enqueue(
        JOB_KIND,
        project=run.project,
        payload={"run": run.pk, "share": share},
        key=f"run-{run.pk}-{share}",
        lane=f"target-{digest(run.address)[:16]}-{share}",
    )


def jobs_of(run: Run) -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB_KIND, key__startswith=f"run-{run.pk}-")


def reach_of(run: Run) -> Reach:
    return Reach(run.address, run.folder, run.token_variable, run.concurrency, run.timeout, run.target)


def plan_of(run: Run) -> Plan:
    baseline = None
    if run.baseline:
        results = {row.key: row.content for row in run.baseline.results.all()}
        baseline = Baseline(run.baseline.version.content.judge, results)
    elif run.outside_baseline:
        baseline = _BASELINE.validate_json(run.outside_baseline)
    return Plan(run.version.content, run.options, run.repeats, baseline)


def finish_if_complete(*, run: Run, plan: Plan) -> None:
    """Each share calls this as it ends. The first to find every result stored sums them up."""
    if run.results.count() < run.version.size:
        return
    results = [row.content for row in run.results.all()]
    record = runs.Run.of(plan, results, target=_subject(run), started=run.created)
    Run.objects.filter(pk=run.pk, finished=None).update(
        finished=record.finished,
        gate=record.gate(),
        totals=totals(result.outcome for result in results),
        scorecard={name: figure.as_dict() for name, figure in record.scorecard.items()},
        comparison=record.comparison and record.comparison.as_dict(),
        outside_baseline="",
    )


def record_of(run: Run) -> runs.Run:
    """A finished run, as `--out` saves it."""
    if not run.finished:
        raise Refused(f"{run} has not finished.")
    content = run.version.content
    results = {row.key: row.content for row in run.results.all()}
    return runs.Run.model_validate(
        {
            "run_format": 1,
            "started": run.created,
            "finished": run.finished,
            "set": content,
            "set_hash": run.version.hash,
            "judge": content.judge,
            "target": _subject(run),
            "options": run.options,
            "repeats": run.repeats,
            "scorecard": run.scorecard,
            "comparison": run.comparison,
            "results": [results[case.id] for case in content.cases],
        }
    )


def _subject(run: Run) -> runs.Subject:
    return runs.Subject.model_validate(
        {"address": run.address, "description": run.description, "revision": run.revision}
    )


def wait_for(run: Run) -> None:
    """Returns once the run has finished. With no worker alive, this process does the work."""
    while (jobs := jobs_of(run)).exists():
        if parked := jobs.filter(state=Job.State.FAILED).first():
            raise Refused(f"{run} has stopped: {parked.error}")
        if not sweeper.worker_is_alive():
            sweeper.drain(run.project, kinds=[JOB_KIND])
        time.sleep(_POLL_SECONDS)
    run.refresh_from_db()
