"""Counts a period's cases by cause. Confirmed and suggested counts are never added together."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, QuerySet

from triage.harvest.models import Case
from triage.projects.models import Member, Project
from triage.review.blindness import where_suggestion_shows
from triage.review.causes import causes_of
from triage.review.models import STEPS, Cause, Stage


@dataclass(frozen=True)
class Pile:
    cause: Cause
    confirmed: int
    suggested: int
    """Among the cases that are still open."""
    users: int
    """Distinct, among the confirmed."""

    @property
    def is_work(self) -> bool:
        return self.cause.stage in STEPS


@dataclass(frozen=True)
class Piles:
    piles: list[Pile]
    statuses: Counter[str]
    unknown: int

    @property
    def cases(self) -> int:
        return self.statuses.total()

    @property
    def unreviewed(self) -> int:
        return self.statuses[Case.Status.OPEN]

    @property
    def reviewed(self) -> int:
        return sum(pile.confirmed for pile in self.piles) + self.unknown

    @property
    def next(self) -> Pile | None:
        return next((pile for pile in self.piles if pile.is_work and pile.confirmed), None)

    def as_dict(self) -> dict[str, Any]:
        return {
            "cases": self.cases,
            "unreviewed": self.unreviewed,
            "disputed": self.statuses[Case.Status.DISPUTED],
            "dismissed": self.statuses[Case.Status.DISMISSED],
            "unknown": self.unknown,
            "next": self.next and self.next.cause.key,
            "piles": [
                {
                    "cause": pile.cause.key,
                    "stage": pile.cause.stage,
                    "confirmed": pile.confirmed,
                    "suggested": pile.suggested,
                    "users": pile.users,
                }
                for pile in self.piles
            ],
        }


def newest_week(project: Project) -> date | None:
    return project.cases.order_by("-week").values_list("week", flat=True).first()


def count_piles(project: Project, cases: QuerySet[Case], member: Member | None = None) -> Piles:
    cases = cases.order_by()
    settled = cases.exclude(cause="").values_list("cause").annotate(Count("pk"), Count("user", distinct=True))
    confirmed = {cause: (count, users) for cause, count, users in settled}
    still_open = cases.filter(where_suggestion_shows(project, member), status=Case.Status.OPEN)
    suggested = dict(still_open.values_list("suggestion__cause").annotate(Count("pk")))
    piles = [
        Pile(cause, confirmed.get(key, (0, 0))[0], suggested.get(key, 0), confirmed.get(key, (0, 0))[1])
        for key, cause in causes_of(project).items()
        if key in confirmed or key in suggested
    ]
    piles.sort(key=lambda pile: (not pile.is_work, -pile.confirmed, -pile.users, -pile.suggested))
    statuses = Counter(dict(cases.values_list("status").annotate(Count("pk"))))
    return Piles(piles, statuses, cases.filter(stage=Stage.UNKNOWN).count())
