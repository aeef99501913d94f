"""Each pile over the weeks, beside the fixes and releases that may have moved it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from django.db.models import Count, Min

from evals.figures import Figure
from triage.projects.models import Project
from triage.reports.charts import Milestone
from triage.reports.periods import Period
from triage.reports.piles import Piles, count_piles
from triage.reports.traffic import LEAST_ANSWERS
from triage.review.filters import CaseFilter
from triage.review.models import Cause

MOST_UNSEEN = 0.1
"""Of a week's cases. A chart has no interval to show how many more there may be."""


@dataclass(frozen=True)
class Trends:
    piles: dict[date, Piles]
    answers: dict[date, int]

    @property
    def causes(self) -> list[Cause]:
        """The memory faults that were confirmed in any week, the commonest first."""
        totals: dict[Cause, float] = defaultdict(float)
        for piles in self.piles.values():
            for pile in piles.work:
                totals[pile.cause] += pile.likely
        return sorted(totals, key=lambda cause: -totals[cause])

    def series(self, cause: Cause | None, *, per_thousand: bool) -> dict[date, Figure]:
        """With no cause, all cases."""
        figure = self._rate if per_thousand else self._count
        return {week: figure(week, cause) for week in self.piles}

    def _count(self, week: date, cause: Cause | None) -> Figure:
        piles = self.piles[week]
        if not (self.answers[week] or piles.cases):
            return Figure.not_collected("traffic in this week")
        if cause is None:
            return Figure(piles.cases, self.answers[week])
        if piles.unreviewed and not piles.reviewed:
            return Figure(None, 0, "insufficient_data", "some of this week's cases reviewed")
        return Figure(pile.confirmed if (pile := piles.of(cause.key)) else 0, piles.reviewed)

    def _rate(self, week: date, cause: Cause | None) -> Figure:
        """Takes in the unreviewed cases too, so that a week with less reviewing does not look better."""
        piles, answers = self.piles[week], self.answers[week]
        if cause is None:
            return Figure.rate(1000 * piles.cases, answers, minimum=LEAST_ANSWERS)
        if piles.estimate.unseen > MOST_UNSEEN * piles.cases:
            return Figure(
                None, answers, "insufficient_data", "more of this week's cases reviewed from the queue"
            )
        return Figure.rate(1000 * piles.estimate.likely(cause.key), answers, minimum=LEAST_ANSWERS)


def weeks_up_to(last: date, count: int) -> list[date]:
    return [last - timedelta(weeks=back) for back in reversed(range(count))]


def trends_of(filters: CaseFilter, weeks: list[date]) -> Trends:
    period = Period.of(filters, weeks[0], weeks[-1])
    counts = Counter(dict(period.answers.values_list("week").annotate(Count("pk"))))
    counts.update(dict(period.past_weeks.values_list("week", "answers")))
    piles = {week: count_piles(Period.of(filters, week), confirmed_only=True) for week in weeks}
    return Trends(piles, {week: counts[week] for week in weeks})


def release_marks(project: Project, weeks: list[date]) -> dict[date, list[Milestone]]:
    """Each release, in the week of its first answer. The chart's first week has no before to compare."""
    answers = Period.whole(project, weeks[0], weeks[-1]).answers.exclude(answer__release="")
    marks = defaultdict(list)
    for release, week in answers.values_list("answer__release").annotate(first=Min("week")).order_by("first"):
        if week > weeks[0]:
            marks[week].append(release)
    return {week: [Milestone("release", ", ".join(sorted(names)))] for week, names in marks.items()}
