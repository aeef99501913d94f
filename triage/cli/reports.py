"""Commands that report on cases."""

from datetime import datetime
from typing import Annotated

import typer
from django.template.defaultfilters import pluralize
from django.utils import timezone
from rich.table import Table

from evals.errors import Refused
from triage.cli.project import ProjectName, open_project, where_to_review
from triage.cli.terminal import AsJson, err, out, print_json
from triage.notifications.delivery import post
from triage.projects.weeks import parse_week, week_name
from triage.reports.digest import Markdown, Slack, digest_of
from triage.reports.health.gauges import show
from triage.reports.health.report import health_of
from triage.reports.periods import Period, newest_week
from triage.reports.piles import count_piles
from triage.reports.scopes import first_unverified, latest_fixes
from triage.review.filters import CaseFilter

Week = Annotated[str, typer.Option(help="Such as 2026-W51. Default: the newest case's, up to today.")]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="A day, which is included."),
]


def piles(
    week: Week = "",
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
        Period.of(CaseFilter({"week": name, "since": since, "until": until}, project, None))
    )
    if as_json:
        print_json({"week": name, **counted.as_dict()})
        return
    total = f"{counted.cases:,} case{pluralize(counted.cases)}"
    out.print(f"{name or 'In all'}: {total}, {counted.unreviewed:,} not yet reviewed.")
    if counted.piles:
        table = Table("Stage", "Cause", "Confirmed", "Users", "Suggested", box=None)
        for pile in counted.piles:
            table.add_row(
                pile.cause.stage, pile.cause.key, *map(str, [pile.confirmed, pile.users, pile.suggested])
            )
        out.print(table)
    if counted.never_reached:
        out.print(f"Never reached the model, so extraction or retrieval: {counted.never_reached:,}.")
    to_fix = first_unverified(counted, latest_fixes(project, monday or (since and since.date())))
    if to_fix is not counted.next:
        rest = f"Next, for {to_fix.cause.key}: {to_fix.cause.fix}" if to_fix else "No pile is left to fix."
        out.print(f"{counted.headline} Its fix is verified.\n{rest}")
    elif counted.next:
        out.print(f"{counted.headline}\nNext: {counted.next.cause.fix}")
        if counted.rival:
            out.print(f"This sample cannot tell it from {counted.rival.cause.key}. Review more to be sure.")
    else:
        out.print(f"No memory fault is confirmed yet. {where_to_review(project)}")


def health(
    since: Day = None, until: Day = None, project_name: ProjectName = "default", as_json: AsJson = False
) -> None:
    """Report on recall health. Default: the 12 weeks up to the newest event."""
    found = health_of(open_project(project_name), since and since.date(), until and until.date())
    if as_json:
        print_json(found.as_dict())
        return
    out.print(f"Recall health from {found.since} to {found.until}\n")
    for finding in found.findings:
        out.print(f"{finding.title}. {finding.text}\n")
    table = Table("Figure", "Value", "Sample", "Needs, or caveat", box=None)
    for metric in found.metrics:
        figure = metric.figure
        value = "–" if figure.value is None else show(figure.value, metric.unit)
        table.add_row(metric.name, value, f"{figure.n:,}", figure.need or "")
    out.print(table)


def digest(
    week: Week = "",
    send: Annotated[bool, typer.Option("--send", help="Also post it to the project's channel.")] = False,
    project_name: ProjectName = "default",
) -> None:
    """Print a week's digest as Markdown."""
    project = open_project(project_name)
    if send and not project.settings.webhook_url:
        raise Refused("This project has no channel. Set one with: badcase project set webhook_url=URL")
    monday = parse_week(week) if week else newest_week(project) or project.week_of(timezone.now())
    out.print(digest_of(project, monday, Markdown()), end="")
    if send:
        post(project, f"The digest of {week_name(monday)}", digest_of(project, monday, Slack()))
        err.print("Sent.")
