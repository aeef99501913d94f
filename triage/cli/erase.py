"""The `erase` command."""

import sys
import time
from typing import Annotated

import typer

from evals.errors import Refused
from triage.cli.project import ProjectName, open_project
from triage.cli.terminal import AsJson, err, out, print_json
from triage.importers.uploads import ReadUpload
from triage.intake.models import Erasure
from triage.intake.storing import EraseLatecomers
from triage.jobs.models import Job
from triage.jobs.sweeper import drain
from triage.privacy.erasure import Erase, jobs_of, request_erasure, subject_of
from triage.privacy.erasure.receipt import NOBODY, receipt_of


def erase(
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="The user's id, as your events give it.")
    ] = None,
    tenant: Annotated[
        str, typer.Option(metavar="ID", help="The user's tenant. Alone: the whole tenant.")
    ] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask. It cannot be undone.")] = False,
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """Remove a user or a tenant for good, and refuse their events from now on."""
    subject = subject_of(open_project(project_name), tenant=tenant, user=user)
    if not yes and not (sys.stdin.isatty() and typer.confirm(f"Erase {subject} for good?", err=True)):
        raise Refused(f"Nothing was erased. To erase {subject} for good, add --yes.")
    erasure = request_erasure(subject=subject)
    wait_for(erasure, then="run this again")
    receipt = receipt_of(erasure)
    if not receipt.matched:
        err.print(NOBODY, style="yellow")
    if as_json:
        print_json(receipt.model_dump(mode="json"))
        return
    outcome = "is done" if receipt.matched else f"matched nobody in the project {subject.project}"
    out.print(f"{erasure} {outcome}. Events with this id are refused from now on.")
    for title, count in receipt.lines:
        out.print(f"{count:>10,}  {title}")
    out.print("\nIt cannot reach:", *(f"- {line}" for line in receipt.out_of_reach), sep="\n")


def wait_for(erasure: Erasure, *, then: str) -> None:
    told = ""
    while True:
        drain(erasure.project, kinds=[ReadUpload, Erase, EraseLatecomers])
        erasure.refresh_from_db()
        if erasure.finished:
            return
        if held_up := jobs_of(erasure).exclude(error="").first():
            if held_up.state == Job.State.FAILED:
                raise Refused(f"{erasure} has stopped: {held_up.error} Mend that, and {then}.")
            if held_up.error != told:
                told = held_up.error
                err.print(f"{erasure} is held up: {told}", style="yellow")
        time.sleep(0.2)
