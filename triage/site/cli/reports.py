"""Commands that report on cases."""

from datetime import datetime
from typing import Annotated

import typer
from rich.table import Table

from triage.projects.errors import Refused
from triage.projects.weeks import parse_week, week_name
from triage.reports.piles import count_piles, newest_week
from triage.review.filters import CaseFilter
from triage.review.records import case_records
from triage.site.cli.common import AsJson, ProjectName, open_project, out, print_json

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="A day, which is included.")]


def cases(project_name: ProjectName = "default", as_json: AsJson = False) -> None:
    """List every case, one a line."""
    for case in case_records(open_project(project_name).cases.order_by("time", "pk"), None):
        if as_json:
            print_json(case)
            continue
        finding = case["attribution"] or case["suggestion"] or {}
        label = (finding.get("cause") or "unknown") + ("" if case["attribution"] else "?")
        question = "".join(filter(str.isprintable, " ".join((case["question_text"] or "").split())))[:60]
        out.print(f"{case['id']:>6}  {case['week']}  {case['status']:<10}  {label:<21}  {question}")


def piles(
    week: Annotated[str, typer.Option(help="Such as 2026-W51. Default: the newest case's.")] = "",
    since: Day = None,
    until: Day = None,
    project_name: ProjectName = "default",
    as_json: AsJson = False,
) -> None:
    """Count a week's cases by cause, and name the next piece of work."""
    if week and (since or until):
        raise Refused("Give either --week, or --since and --until.")
    project = open_project(project_name)
    monday = parse_week(week) if week else None if since or until else newest_week(project)
    name = week_name(monday) if monday else None
    counted = count_piles(
        project, CaseFilter({"week": name, "since": since, "until": until}, project, None).cases()
    )
    if as_json:
        print_json({"week": name, **counted.as_dict()})
        return
    out.print(f"{name or 'In all'}: {counted.cases:,} cases, {counted.unreviewed:,} not yet reviewed.")
    if counted.piles:
        table = Table("Stage", "Cause", "Confirmed", "Users", "Suggested", box=None)
        for pile in counted.piles:
            table.add_row(
                pile.cause.stage, pile.cause.key, *map(str, [pile.confirmed, pile.users, pile.suggested])
            )
        out.print(table)
    if counted.next:
        out.print(f"Next: {counted.next.cause.title}. {counted.next.cause.fix}")
    else:
        out.print("No memory fault is confirmed yet. Review some cases with: badcase serve")
