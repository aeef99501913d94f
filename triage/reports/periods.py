"""What a report counts: the rows that are stored, and the sums of those that are gone."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.harvest.models import Case, Measurement
from triage.projects.models import Member, Project
from triage.reports.models import PastCase, PastWeek
from triage.review.filters import CaseFilter, answer_has

_OF_TIME = {"week": "week", "since": "day__gte", "until": "day__lte"}


@dataclass(frozen=True)
class Period:
    project: Project
    member: Member | None
    cases: QuerySet[Case]
    cases_of_every_source: QuerySet[Case]
    answers: QuerySet[Measurement]
    """One measurement for each answer, under those of the case filters that an answer can meet."""
    past_cases: QuerySet[PastCase]
    past_weeks: QuerySet[PastWeek]

    @classmethod
    def of(cls, filters: CaseFilter, first: date | None = None, last: date | None = None) -> "Period":
        """From one Monday's week to another's. What is gone cannot be sliced, so a slice leaves it out."""
        project, chosen = filters.project, filters.chosen
        # An index gives one week's rows in the order in which they are counted, and a range's in none.
        weeks = Q(week__range=(first, last)) if last and last != first else Q(week=first) if first else Q()
        is_sliced = bool(chosen.keys() - _OF_TIME.keys())
        times = {column: chosen[name] for name, column in _OF_TIME.items() if name in chosen}
        return cls(
            project,
            filters.member,
            filters.cases().filter(weeks).order_by(),
            CaseFilter(chosen | {"source": ""}, project, filters.member).cases().filter(weeks).order_by(),
            _answers(project, chosen).filter(weeks),
            project.past_cases.none() if is_sliced else project.past_cases.filter(weeks, **times),
            project.past_weeks.none() if is_sliced else project.past_weeks.filter(weeks),
        )

    @classmethod
    def whole(cls, project: Project, first: date | None = None, last: date | None = None) -> "Period":
        return cls.of(CaseFilter({}, project, None), first, last)


def _answers(project: Project, chosen: dict[str, Any]) -> QuerySet[Measurement]:
    columns = {"release": "answer__release", "tenant": "conversation__tenant", "week": "week"}
    conditions = [Q(**{column: chosen[name]}) for name, column in columns.items() if name in chosen]
    if "meta" in chosen:
        conditions.append(answer_has(chosen["meta"]))
    return project.measurements.filter(*conditions, lot__isnull=False)


def newest_week(project: Project) -> date | None:
    """The last that has, or had, a case. One dated in the future has a wrong clock, and does not count."""
    now = timezone.now()
    today = now.astimezone(project.settings.zone).date()
    stored = project.cases.filter(time__lte=now).order_by("-time")
    past = project.past_cases.filter(day__lte=today).order_by("-week")
    return max(_first_weeks(stored, past), default=None)


def newest_week_of_traffic(project: Project) -> date | None:
    """Likewise, the last that has an answer or a recall."""
    now = timezone.now()
    measurements = project.measurements.filter(week__lte=project.week_of(now), time__lte=now)
    return measurements.order_by("-week").values_list("week", flat=True).first()


def previous_week(project: Project, *, before: date) -> date | None:
    return max(_nearest(project, Q(week__lt=before), "-week"), default=None)


def next_week(project: Project, *, after: date) -> date | None:
    return min(_nearest(project, Q(week__gt=after), "week"), default=None)


def _nearest(project: Project, condition: Q, order: str) -> list[date]:
    tables = project.cases.all(), project.past_cases.all()
    return _first_weeks(*(rows.filter(condition).order_by(order) for rows in tables))


def _first_weeks(*tables: QuerySet[Any]) -> list[date]:
    return [week for rows in tables for week in rows.values_list("week", flat=True)[:1]]
