"""The project that a command works in."""

from typing import Annotated

import typer

from triage.cli.terminal import err
from triage.harvest.cases import Suggest, SuggestOne
from triage.harvest.harvest import HarvestAgain, HarvestSome
from triage.harvest.sampling import DrawSamples
from triage.importers.traces.revisions import ReviseTraces
from triage.intake.changes import Harvest
from triage.intake.storing import EraseLatecomers
from triage.jobs.sweeper import drain
from triage.privacy.erasure import Erase
from triage.projects.address import base_url
from triage.projects.models import Project
from triage.projects.projects import project_named
from triage.review.suggestions import SuggestAgain
from triage.site import database

ProjectName = Annotated[str, typer.Option("--project", metavar="NAME", help="Created on first use.")]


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
