"""Commands that replay a set and compare runs. With files alone, they touch no database."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from django.db import connection
from rich.progress import Progress

from evals import runner, runs
from evals.errors import Unreachable
from evals.junit import junit_xml
from evals.narration import narrate
from evals.scalars import read_options
from evals.setfile import read_set
from evals.targets import DEFAULT_TIMEOUT, public_address
from triage.projects.errors import Refused
from triage.replay.models import Run
from triage.replay.refusals import refusing
from triage.replay.runs import record_of, start_run, wait_for
from triage.replay.sets import find_set
from triage.replay.targets import Reach
from triage.site.cli.common import AsJson, ProjectName, err, open_project, out, print_json
from triage.site.cli.sets import write_file
from triage.site.cli.targets import ADDRESS, Concurrency, Timeout, TokenVariable, opened_here, reach_for

RUN = "A file saved by --out, or a stored run's number"

AllowSkips = Annotated[
    bool, typer.Option("--allow-skips", help="Skipped checks do not make the gate inconclusive.")
]


def replay(
    source: Annotated[str, typer.Argument(metavar="SET", help="A set file, or a stored NAME or NAME@N.")],
    target: Annotated[str, typer.Option(help=f"{ADDRESS}, or a registered name.")],
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="For the target, such as k=3. Repeatable.")
    ] = None,
    repeats: Annotated[int, typer.Option(help="Attempts at each case.")] = 1,
    concurrency: Concurrency = None,
    baseline: Annotated[str, typer.Option(metavar="RUN", help=f"{RUN}, to compare with.")] = "",
    path: Annotated[
        Path | None, typer.Option("--out", metavar="RUN", help="Save the run to this file.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML to this file.")] = None,
    allow_skips: AllowSkips = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    token_variable: TokenVariable = "",
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """Replay a regression set against a memory system. The exit status is the gate's."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # Still drops its scopes.
    with refusing():
        options = read_options(option or [])
        reach = reach_for(
            target, project_name, concurrency=concurrency, timeout=timeout, token_variable=token_variable
        )
        earlier = _find_run(baseline, project_name) if baseline else None
        if _is_file(source):
            before = _as_record(earlier).as_baseline() if earlier else None
            record = _replay_here(runner.Plan(read_set(Path(source)), options, repeats, before), reach)
        else:
            stored = find_set(open_project(project_name), source)
            run = start_run(source=stored, reach=reach, options=options, repeats=repeats, baseline=earlier)
            err.print(f"{run} of {run.version}")
            with _showing_progress(run):
                wait_for(run)
            record = record_of(run)

    if path:
        write_file(path, record.as_json())
    if junit:
        write_file(junit, junit_xml(record))
    if as_json:
        print_json(record.summary(allow_skips=allow_skips))
    else:
        out.print(narrate(record, allow_skips=allow_skips))
    raise typer.Exit(record.gate(allow_skips=allow_skips).exit_status)


def compare(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help=f"{RUN}.")],
    later: Annotated[str, typer.Argument(metavar="RUN")],
    allow_skips: AllowSkips = False,
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """Compare two runs, case by case. The exit status is the gate's."""
    with refusing():
        before, after = (_as_record(_find_run(given, project_name)) for given in (baseline, later))
    record = after.against(before)
    summary = record.summary(allow_skips=allow_skips)
    if as_json:
        print_json(summary["comparison"] | {"gate": summary["gate"]})
    else:
        out.print(narrate(record, allow_skips=allow_skips))
    raise typer.Exit(summary["gate"].exit_status)


def _is_file(source: str) -> bool:
    path = Path(source)
    return path.is_file() or path.name != source or path.suffix in (".yaml", ".yml", ".json")


def _find_run(given: str, project_name: str) -> Run | runs.Run:
    if Path(given).exists() or not given.isdecimal():
        return runs.read_run(Path(given))
    project = open_project(project_name)
    if run := project.runs.filter(pk=int(given)).first():
        return run
    raise Refused(f"The project {project} has no run {given}.")


def _as_record(run: Run | runs.Run) -> runs.Run:
    return record_of(run) if isinstance(run, Run) else run


def _replay_here(plan: runner.Plan, reach: Reach) -> runs.Run:
    started, cases = datetime.now(UTC), plan.set.cases
    description = None
    try:
        with (
            opened_here(reach) as (target, ledger),
            closing(runner.replay(plan, cases, target, ledger)) as stream,
            _progress() as progress,
        ):
            description = target.description
            results = list(progress.track(stream, total=len(cases), description="Replaying"))
    except Unreachable as error:
        err.print(str(error), style="red")
        results = runner.unreached(plan, cases, str(error))
    subject = runs.Subject(
        address=public_address(reach.address), description=description, revision=runs.revision_of(Path.cwd())
    )
    return runs.Run.of(plan, results, target=subject, started=started)


def _progress() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)


@contextmanager
def _showing_progress(run: Run) -> Iterator[None]:
    """From a thread of its own, because with no worker this one is busy replaying."""
    over = threading.Event()

    def follow() -> None:
        with _progress() as progress, closing(connection):
            task = progress.add_task("Replaying", total=run.version.size)
            while not over.wait(0.2):
                progress.update(task, completed=run.results.count())

    follower = threading.Thread(target=follow)
    follower.start()
    try:
        yield
    finally:
        over.set()
        follower.join()
