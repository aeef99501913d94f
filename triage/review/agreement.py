"""How far reviewers agree with each other, and with the suggestion."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from django.db.models import F, QuerySet

from evals.figures import Figure
from triage.harvest.models import Case
from triage.review.blindness import STILL_TO_JUDGE
from triage.review.models import Stage, Verdict

LEAST_FOR_ALPHA = 10


@dataclass(frozen=True)
class Matches:
    agreed: int
    of: int

    @property
    def rate(self) -> Figure:
        return Figure.rate(self.agreed, self.of, minimum=5)


@dataclass(frozen=True)
class Level:
    """Agreement on the stage alone, or on the cause."""

    reviewers: Matches
    alpha: Figure
    suggestion_seen: Matches
    suggestion_unseen: Matches


@dataclass(frozen=True)
class Agreement:
    stage: Level
    cause: Level
    confused: list[tuple[tuple[str, str], int]]


def alpha(units: Sequence[Sequence[Hashable]]) -> Figure:
    """Krippendorff's alpha for nominal labels. A unit is one case's labels; one label alone says nothing."""
    units = [unit for unit in units if len(unit) > 1]
    totals = Counter(label for unit in units for label in unit)
    if len(units) < LEAST_FOR_ALPHA:
        return Figure(None, len(units), "insufficient_data", f"{LEAST_FOR_ALPHA} cases with two verdicts")
    if len(totals) < 2:
        return Figure(None, len(units), "insufficient_data", "more than one label in use")
    observed = sum(_unlike_pairs(Counter(unit)) / (len(unit) - 1) for unit in units)
    expected = _unlike_pairs(totals) / (totals.total() - 1)
    return Figure(1 - observed / expected, len(units))


def _unlike_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def agreement_of(cases: QuerySet[Case]) -> Agreement:
    """Over the verdicts that were given blind: one revised after seeing the others counts as first given.

    Open cases are left out, since a figure that moved would tell their second reviewer what the first said.
    """
    verdicts = Verdict.objects.filter(case__in=cases.exclude(status__in=STILL_TO_JUDGE), adjudicates=False)
    verdicts = verdicts.defer("evidence", "wording", "note")
    standing = set(verdicts.filter(replaced=None).values_list("case", "member"))
    # Of a member's blind verdicts the one that stood last counts, so never a slip that they undid.
    blind = verdicts.filter(blind=True).order_by(F("replaced").asc(nulls_last=True), "pk")
    latest = {(each.case_id, each.member_id): each for each in blind}
    counted = [verdict for key, verdict in latest.items() if key in standing]
    by_case: dict[int, list[Verdict]] = defaultdict(list)
    for verdict in counted:
        by_case[verdict.case_id].append(verdict)
    units = [unit for unit in by_case.values() if len(unit) > 1]
    confused = Counter(
        pair
        for unit in units
        for pair in combinations(sorted({each.cause or Stage.UNKNOWN for each in unit}), 2)
    )
    return Agreement(
        _level("stage", units, counted), _level("cause", units, counted), confused.most_common(8)
    )


def _level(field: str, units: list[list[Verdict]], verdicts: list[Verdict]) -> Level:
    def with_suggestion(*, seen: bool) -> Matches:
        given = (each for each in verdicts if each.saw_suggestion == seen)
        return _matches(getattr(each, field) == getattr(each, f"suggested_{field}") for each in given)

    labels = [[getattr(verdict, field) for verdict in unit] for unit in units]
    unanimous = _matches(len(set(unit)) == 1 for unit in labels)
    return Level(unanimous, alpha(labels), with_suggestion(seen=True), with_suggestion(seen=False))


def _matches(outcomes: Iterable[bool]) -> Matches:
    counts = Counter(outcomes)
    return Matches(counts[True], counts.total())
