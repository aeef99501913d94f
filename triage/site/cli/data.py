"""Commands that take data in and say what is there."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

import typer
from rich.progress import Progress

from triage.intake.imports import Receipt, import_file, start_import
from triage.intake.models import ID_LENGTH, Import
from triage.intake.readers import FORMATS, Unreadable
from triage.jobs.sweeper import drain
from triage.projects.errors import Refused
from triage.projects.models import Project
from triage.reports.status import status_of
from triage.site.cli.common import AsJson, Exit, ProjectName, err, open_project, out, print_json

MOST_SHOWN = 20


def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="- reads standard input.")],
    format: Annotated[str, typer.Option(help=f"{', '.join(FORMATS)}. Default: told from the content.")] = "",
    user: Annotated[str, typer.Option(help="Owns the conversations that name no user.")] = "",
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """Store files of events, and wait for their cases and suggestions."""
    if len(user) > ID_LENGTH:
        raise Refused(f"--user takes at most {ID_LENGTH} characters.")
    project = open_project(project_name)
    total: dict[str, Any] = {"accepted": 0, "duplicates": 0, "rejected": []}
    status = Exit.DONE
    with Progress(console=err, transient=True, disable=not err.is_terminal) as progress:
        for path in files:
            try:
                receipt = _import_path(project, path, format=format, user=user, progress=progress)
            except (Unreadable, OSError) as error:
                err.print(f"{path}: {error.strerror if isinstance(error, OSError) else error}", style="red")
                status = Exit.BAD_USAGE
                continue
            total["accepted"] += receipt.accepted
            total["duplicates"] += receipt.duplicates
            total["rejected"] += [asdict(bad) | {"file": str(path)} for bad in receipt.rejected]
        progress.add_task("Finding cases", total=None)
        drain(project, kinds=["harvest", "suggest"])

    if as_json:
        print_json(total)
    else:
        _summarise(project, **total)
    raise typer.Exit(status or (Exit.FAILED if total["rejected"] else Exit.DONE))


def _import_path(project: Project, path: Path, *, format: str, user: str, progress: Progress) -> Receipt:
    with _seekable(path) as stream:
        size = stream.seek(0, 2)
        stream.seek(0)
        origin = start_import(
            project=project, source=Import.Source.COMMAND, name=path.name, size=size, format=format, user=user
        )
        task = progress.add_task("Reading", total=size)
        return import_file(
            origin=origin, stream=stream, progress=lambda at: progress.update(task, completed=at)
        )


@contextmanager
def _seekable(path: Path) -> Iterator[IO[bytes]]:
    with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
        if stream.seekable():
            yield stream
        else:
            with TemporaryFile() as copy:
                shutil.copyfileobj(stream, copy)
                yield copy


def _summarise(project: Project, *, accepted: int, duplicates: int, rejected: list[dict[str, Any]]) -> None:
    for bad in rejected[:MOST_SHOWN]:
        err.print(f"{bad['file']}:{bad['line']}: {bad['reason']}")
    if len(rejected) > MOST_SHOWN:
        err.print(f"…and {len(rejected) - MOST_SHOWN:,} more. --json lists them all.")
    out.print(f"{accepted:,} accepted, {duplicates:,} already stored, {len(rejected):,} rejected.")
    out.print(f"Cases in {project}: {project.cases.count():,}. Review them with: badcase serve")


def status(project_name: ProjectName = "default", as_json: AsJson = False) -> None:
    """Say what is stored, and what work is owed."""
    stored = status_of(open_project(project_name))
    if as_json:
        print_json(stored)
        return
    jobs = stored.pop("jobs")
    for name, count in stored.items():
        out.print(f"{name:<10}{count:>10,}")
    out.print(f"{'jobs':<10}{jobs['pending']:>10,} pending, {jobs['failed']:,} failed")
