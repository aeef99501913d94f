"""This week, and the trends behind it."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from evals.figures import Figure
from triage.harvest.models import Case
from triage.projects.access import ProjectRequest, project_view
from triage.projects.models import Role
from triage.projects.weeks import week_name
from triage.replay.models import Fix
from triage.reports.briefs import brief_of
from triage.reports.charts import Milestone, chart, highest
from triage.reports.deferred import report
from triage.reports.health.gauges import show
from triage.reports.periods import Period, newest_week, newest_week_of_traffic, next_week, previous_week
from triage.reports.piles import Pile, count_piles
from triage.reports.rates import RateChange
from triage.reports.releases import ReleasePiles, choose_pair
from triage.reports.scopes import SLICES, first_unverified, latest_fixes, scope_of
from triage.reports.shipping import shipped_with_outcomes
from triage.reports.traffic import traffic_of
from triage.reports.trends import release_marks, trends_of, weeks_up_to
from triage.review.causes import causes_of
from triage.review.filters import CaseFilter

WINDOWS = {"1": 1, "4": 4, "12": 12}
TREND_WEEKS = {"12": 12, "26": 26, "52": 52}
EXAMPLES = 3
SHIPPED = 5


@dataclass(frozen=True)
class PileRow:
    pile: Pile
    before: Pile | None
    share_before: float | None
    by_rule: tuple[Figure, str] | None
    by_audit: Figure
    examples: list[Case]
    fix: Fix | None

    @property
    def change(self) -> int | None:
        """In points of share, where both periods have one."""
        now, then = self.pile.share.value, self.share_before
        return None if now is None or then is None else round(100 * now) - round(100 * then)


def _slice(request: ProjectRequest) -> CaseFilter:
    return CaseFilter({name: request.GET.get(name) for name in SLICES}, request.project, request.member)


@project_view(Role.VIEWER)
def this_week(request: ProjectRequest) -> HttpResponse:
    if request.GET.get("by") == "release":
        return render(request, "reports/releases.html", _by_release(request))
    project, filters = request.project, _slice(request)
    asked = CaseFilter({"week": request.GET.get("week")}, project, request.member)
    last = asked.chosen.get("week") or newest_week(project)
    if last is None and project.cases.exists():  # They are all dated in the future.
        last = project.week_of(timezone.now())
    if last is None:
        return render(request, "reports/nothing.html", {"has_events": project.conversations.exists()})
    length = timedelta(weeks=WINDOWS.get(request.GET.get("weeks", ""), 1))
    first = last - length + timedelta(weeks=1)
    now = Period.of(filters, first, last)
    piles, traffic = count_piles(now), traffic_of(now)
    earlier = count_piles(Period.of(filters, first - length, last - length), confirmed_only=True)
    examples, fixes = _examples(now.cases), latest_fixes(project, first)
    to_fix = first_unverified(piles, fixes)

    shipped = shipped_with_outcomes(project)[:SHIPPED]
    causes = causes_of(project) if shipped else {}

    rows = [
        PileRow(
            pile,
            earlier.of(pile.cause.key),
            earlier.estimate.share(pile.cause.key).value,
            traffic.by_rule(pile.cause.key),
            traffic.by_audit(pile.cause.key),
            [case for case in examples if case.cause == pile.cause.key],
            fixes.get(pile.cause.key),
        )
        for pile in piles.piles
    ]
    period: dict[str, Any] = {"week": week_name(last)}
    if first != last:
        period = {"since": first, "until": last + timedelta(days=6)}
    context = {
        "filters": filters,
        "first": first,
        "week": last,
        "weeks": length.days // 7,
        "windows": WINDOWS.values(),
        "longer": next((count for count in WINDOWS.values() if timedelta(weeks=count) > length), None),
        "asked": asked,
        "shown": period | filters.chosen,
        "query": urlencode(period | filters.chosen),
        "earlier_week": previous_week(project, before=last),
        "later_week": next_week(project, after=last),
        "piles": piles,
        "gone": piles.gone.total(),
        "unfiltered": Period.whole(project, first, last).past_cases.count() if filters.chosen else 0,
        "has_before": bool(earlier.reviewed),
        "top": next((row for row in rows if row.pile is piles.next), None),
        "to_fix": next((row for row in rows if row.pile is to_fix), None),
        "work": [row for row in rows if row.pile.is_work and row.pile.confirmed],
        "others": [row for row in rows if not (row.pile.is_work and row.pile.confirmed)],
        "traffic": traffic,
        "faults": sum(pile.confirmed for pile in piles.work),
        "shipped": [(*one, causes[one.fix.cause]) for one in shipped],
        "urgent": project.cases.filter(urgent=True, status=Case.Status.OPEN).count(),
    }
    return render(request, "reports/week.html", context)


@project_view(Role.VIEWER)
def prompt(request: ProjectRequest, pk: int) -> HttpResponse:
    cause = get_object_or_404(request.project.causes, pk=pk)
    scope = scope_of(request.GET, request.project, request.member)
    brief = brief_of(scope, cause, address=request.build_absolute_uri("/").rstrip("/"))
    template = "reports/prompt.html#prompt" if request.htmx else "reports/prompt.html"
    return render(request, template, {"cause": cause, "brief": brief})


def _by_release(request: ProjectRequest) -> dict[str, Any]:
    made = report(request.project, "releases")
    releases: dict[str, ReleasePiles] = {one.name: one for one in made.content or ()}
    if not (pair := choose_pair(list(releases), request.GET)):
        return {"made": made, "releases": list(releases)}
    old, new = releases[pair.before], releases[pair.after]
    changes = [
        (cause, RateChange(old.rates[key], new.rates[key]))
        for key, cause in causes_of(request.project).items()
        if key in old.rates and old.rates[key].confirmed + new.rates[key].confirmed
    ]
    changes.sort(key=lambda row: -max(row[1].before.figure.value or 0, row[1].after.figure.value or 0))
    sides = [(one, next(iter(one.rates.values()))) for one in (old, new)]
    return {"made": made, "releases": list(releases), "pair": pair, "sides": sides, "changes": changes}


def _examples(cases: QuerySet[Case]) -> list[Case]:
    place = Window(RowNumber(), partition_by=F("cause"), order_by="lot")
    placed = cases.exclude(cause="").annotate(place=place)
    first_few = list(placed.filter(place__lte=EXAMPLES).values_list("pk", flat=True))
    return list(Case.objects.filter(pk__in=first_few).select_related("question", "answer").order_by("lot"))


@project_view(Role.VIEWER)
def trends(request: ProjectRequest) -> HttpResponse:
    project, filters = request.project, _slice(request)
    weeks = weeks_up_to(
        newest_week_of_traffic(project) or newest_week(project) or project.week_of(timezone.now()),
        TREND_WEEKS.get(request.GET.get("weeks", ""), 12),
    )
    per_thousand = request.GET.get("as") == "rate"
    found, releases = trends_of(filters, weeks), release_marks(project, weeks)
    fixes = list(project.fixes.exclude(verified=None))

    def marks(cause: str | None) -> dict[date, list[Milestone]]:
        marked = {week: list(releases.get(week, [])) for week in weeks}
        for fix in fixes:
            if fix.verified and cause in (None, fix.cause):
                week = min(project.week_of(fix.verified), weeks[-1])
                marked.get(week, []).append(Milestone("fix", fix.name))
        return marked

    shown = partial(show, unit="number" if per_thousand else "count")
    piles = {cause: found.series(cause, per_thousand=per_thousand) for cause in found.causes}
    ceiling = max(map(highest, piles.values()), default=0)
    charts = [
        (None, chart(found.series(None, per_thousand=per_thousand), shown, marks(None))),
        *((cause, chart(series, shown, marks(cause.key), ceiling)) for cause, series in piles.items()),
    ]
    context = {"filters": filters, "charts": charts, "per_thousand": per_thousand, "weeks": len(weeks)}
    return render(request, "reports/trends.html", context | {"windows": TREND_WEEKS.values()})
