"""The weekly digest and the leak alert. They carry counts and links, and never users' text or names."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

from django.template.defaultfilters import pluralize
from django.urls import reverse

from triage.projects.address import base_url
from triage.projects.models import Project
from triage.projects.weeks import week_name
from triage.reports.health.report import health_of
from triage.reports.periods import Period
from triage.reports.piles import Pile, count_piles

MOST_PILES = 5
MOST_LINKS = 5


class Markdown:
    def text(self, text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>#|])", r"\\\1", " ".join(text.split()))

    def bold(self, text: str) -> str:
        return f"**{self.text(text)}**"

    def link(self, text: str, path: str) -> str:
        return f"[{self.text(text)}]({base_url()}{path})"


class Slack(Markdown):
    """Slack's dialect. Escaping its three special characters stops a title from pinging a channel."""

    def text(self, text: str) -> str:
        return " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")

    def bold(self, text: str) -> str:
        return f"*{self.text(text)}*"

    def link(self, text: str, path: str) -> str:
        return f"<{base_url()}{path}|{self.text(text)}>"


def digest_of(project: Project, week: date, style: Markdown) -> str:
    cases = project.cases.filter(week=week)
    piles, query = count_piles(Period.whole(project, week)), f"?week={week_name(week)}"
    case_list = reverse("review:cases", args=[project.slug]) + query
    blocks = [style.bold(f"{project}: the week of {week.day} {week:%B %Y}")]
    if urgent := cases.filter(urgent=True).count():
        grave = f"{urgent} case{pluralize(urgent)} of a leak or of deleted content"
        blocks.append(style.link(grave, f"{case_list}&urgent=1"))
    blocks.append(style.text(piles.headline + (f" {piles.next.cause.fix}" if piles.next else "")))
    if piles.rival:
        blocks.append(
            style.text(f"This sample cannot tell it from the second pile: {piles.rival.cause.title}.")
        )
    if piles.work:
        blocks.append("\n".join(_pile_line(pile, case_list, style) for pile in piles.work[:MOST_PILES]))
    counts = [
        f"{piles.unreviewed:,} unreviewed",
        f"{piles.statuses['disputed']:,} disputed",
        f"{piles.unknown:,} unknown",
    ]
    blocks.append(f"{piles.cases:,} case{pluralize(piles.cases)} in all: {', '.join(counts)}.")
    # Only the titles: a finding's text may name an account.
    until = week + timedelta(days=6)
    if findings := health_of(project, until=until).findings:
        health = reverse("health", args=[project.slug]) + f"?until={until}"
        titles = " ".join(f"{finding.title}." for finding in findings)
        blocks.append(f"{style.link('Health', health)}: {style.text(titles)}")
    blocks.append(style.link("Open the week", reverse("week", args=[project.slug]) + query))
    return "\n\n".join(blocks) + "\n"


def _pile_line(pile: Pile, case_list: str, style: Markdown) -> str:
    line = f"{pile.confirmed:,} confirmed, {pile.users:,} user{pluralize(pile.users)}"
    if pile.share.value is not None:
        line += f", {pile.share.value:.0%} of faults"
    if pile.interval and pile.interval[0] < pile.interval[1]:
        line += f" ({pile.interval[0]:.0%} to {pile.interval[1]:.0%})"
    return f"- {style.link(pile.cause.title, f'{case_list}&cause={pile.cause.key}')}: {line}"


def alert_of(project: Project, cases: Sequence[int]) -> str:
    style, slug = Slack(), project.slug
    links = [style.link(f"case {pk}", reverse("review:case", args=[slug, pk])) for pk in cases[:MOST_LINKS]]
    if len(cases) > MOST_LINKS:
        case_list = reverse("review:cases", args=[slug])
        links.append(style.link("all that are open", f"{case_list}?urgent=1&status=open"))
    heading = f"{project}: another user's memory or deleted content came back in {len(cases):,} answer"
    return f"{style.bold(heading + pluralize(len(cases)))}\nSee {', '.join(links)}."
