"""What the commands share. With --json, standard output holds only JSON."""

import json
import signal
import sys
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from django.core.serializers.json import DjangoJSONEncoder
from rich.progress import Progress

from triage.cli.terminal import PlainConsole
from triage.harvest.cases import Suggest, SuggestOne
from triage.harvest.harvest import HarvestAgain, HarvestSome
from triage.harvest.sampling import DrawSamples
from triage.importers.traces.revisions import ReviseTraces
from triage.intake.changes import Harvest
from triage.intake.storing import EraseLatecomers
from triage.jobs.sweeper import drain
from triage.privacy.erasure import Erase
from triage.projects.address import base_url
from triage.projects.errors import Refused
from triage.projects.models import Project
from triage.projects.projects import project_named
from triage.review.suggestions import SuggestAgain
from triage.site import database

ProjectName = Annotated[str, typer.Option("--project", metavar="NAME", help="Created on first use.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]

out = PlainConsole()
err = PlainConsole(stderr=True)


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_USAGE = 2
    INCONCLUSIVE = 3


def open_project(name: str) -> Project:
    database.prepare()
    known = Project.objects.count()
    project = project_named(name)
    if name != "default" and Project.objects.count() > known:  # Or a typo would pass for an empty project.
        err.print(f"Created the project {project}.", style="yellow")
    return project


def where_to_review(project: Project) -> str:
    return f"With `badcase serve` running, review at {base_url()}/p/{project.slug}/review/"


def wait_for_cases(project: Project) -> None:
    """Does, or waits for, the jobs that lead from stored events to cases with suggestions."""
    harvests = [ReviseTraces, Harvest, HarvestAgain, HarvestSome, DrawSamples]
    drain(project, kinds=[Erase, EraseLatecomers, *harvests, Suggest, SuggestAgain, SuggestOne])


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(value, cls=DjangoJSONEncoder) + "\n")


def write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}.") from error


def progress_bar() -> Progress:
    return Progress(console=err, transient=True, disable=not err.is_terminal)


def unwind_on_sigterm() -> None:
    """So that a cancelled command still cleans up: its scratch scopes, or its half-written file."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
