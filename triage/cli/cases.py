"""The command that lists cases, with the case list's filters."""

from typing import Annotated

import typer

from evals.errors import Refused
from triage.cli.project import ProjectName, open_project
from triage.cli.terminal import AsJson, err, out, print_json
from triage.harvest.models import Case, Source
from triage.intake.values import storable
from triage.projects import audit
from triage.review.causes import causes_of
from triage.review.filters import ORDERS, CaseFilter
from triage.review.models import Stage
from triage.review.records import case_records


def cases(
    context: typer.Context,
    q: Annotated[str, typer.Option("--search", "--q", metavar="TEXT", help="As the list's search box.")] = "",
    status: Annotated[str, typer.Option(help=f"{', '.join(Case.Status.values)}.")] = "",
    source: Annotated[str, typer.Option(help=f"What opened it: {', '.join(Source.values)}.")] = "",
    rule: Annotated[str, typer.Option(help="The phrase or trace rule that fired.")] = "",
    urgent: Annotated[
        bool, typer.Option("--urgent", help="Only leaks and returns of deleted content.")
    ] = False,
    stage: Annotated[str, typer.Option(help=f"{', '.join(Stage.values)}.")] = "",
    cause: Annotated[str, typer.Option(help="As `badcase piles` names it.")] = "",
    with_suggested: Annotated[
        bool, typer.Option("--with-suggested", help="--stage and --cause match open cases' suggestions too.")
    ] = False,
    suggested: Annotated[str, typer.Option(metavar="CAUSE", help="The cause that was suggested.")] = "",
    never_reached: Annotated[
        bool, typer.Option("--never-reached", help="The fact never reached the model, for no known cause.")
    ] = False,
    assignee: Annotated[str, typer.Option(metavar="NAME", help="A member, or nobody.")] = "",
    week: Annotated[str, typer.Option(help="Such as 2026-W51.")] = "",
    since: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="The first day.")] = "",
    until: Annotated[str, typer.Option(metavar="YYYY-MM-DD", help="The last day.")] = "",
    user: Annotated[str, typer.Option(help="Only this user's.")] = "",
    tenant: Annotated[str, typer.Option(help="Only this tenant's.")] = "",
    no_tenant: Annotated[bool, typer.Option("--no-tenant", help="Only those of no tenant.")] = False,
    release: Annotated[str, typer.Option(help="The release that gave the answer.")] = "",
    meta: Annotated[str, typer.Option(metavar="KEY=VALUE", help="In the answer's metadata.")] = "",
    sort: Annotated[str, typer.Option(metavar="ORDER", help=f"{', '.join(ORDERS)}.")] = "oldest",
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """List the cases that match the filters, one a line. A cause that ends in ? is only suggested."""
    if assignee == "me":
        raise Refused("A command is no member. Give --assignee a name, or nobody.")
    project = open_project(project_name)
    # The options are named as the filters are.
    asked = {name: storable(str(value)) for name, value in context.params.items() if value}
    filters = CaseFilter(asked, project, None)
    filters.check()
    found = filters.cases()
    count = found.count()
    audit.record("exported cases", project=project, member=None, detail=f"{count:,} by a command")
    if not (as_json or count):
        advice = f"No case in {project} yet. Bring in chats with: badcase import FILE"
        err.print("No case matches those filters." if project.cases.exists() else advice)
        known = causes_of(project)
        for unknown in sorted({cause, suggested} - {"", *known}):
            err.print(f"There is no cause {unknown}. Choose from: {', '.join(known)}.")
    for case in case_records(found, None):
        if as_json:
            print_json(case)
            continue
        finding = case["attribution"] or case["suggestion"] or {}
        label = (finding.get("cause") or "unknown") + ("" if case["attribution"] else "?")
        question = "".join(filter(str.isprintable, " ".join((case["question_text"] or "").split())))[:60]
        out.print(f"{case['id']:>6}  {case['week']}  {case['status']:<10}  {label:<21}  {question}")
