"""What the random draw says about all of a period's cases. Each source is weighed back by its size."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from evals.figures import Figure
from evals.statistics import mcnemar
from triage.reports.statistics import effective_size, wilson

LEAST_DRAWN = 5


@dataclass
class Stratum:
    """The cases of one source, or the urgent ones, that the draw could deal. One decided by hand is out."""

    undecided: int = 0
    drawn: Counter[str] = field(default_factory=Counter)
    """The draw's decided cases by cause. Dismissed and unknown ones have the empty cause."""


class Draw:
    def __init__(self, strata: Iterable[Stratum], faults: Collection[str]) -> None:
        self._strata = [stratum for stratum in strata if stratum.drawn]
        self._weights = [
            (cause, 1 + stratum.undecided / stratum.drawn.total())
            for stratum in self._strata
            for cause in stratum.drawn.elements()
            if cause in faults
        ]
        self.faults = len(self._weights)
        self.is_enough = self.faults >= LEAST_DRAWN
        self._total = sum(weight for _, weight in self._weights)
        self._worth = effective_size([weight for _, weight in self._weights]) if self._weights else 0

    def share(self, cause: str) -> Figure:
        """Of the period's memory faults."""
        if not self.is_enough:
            return Figure(
                None, self.faults, "insufficient_data", f"{LEAST_DRAWN} memory faults from the queue"
            )
        return Figure(self._fraction(cause), self.faults)

    def interval(self, cause: str) -> tuple[float, float] | None:
        return wilson(self._fraction(cause) * self._worth, self._worth) if self.is_enough else None

    def hidden(self, cause: str) -> float:
        """How many of the undecided cases probably have this cause."""
        if not self.is_enough:
            return 0
        return sum(each.undecided * each.drawn[cause] / each.drawn.total() for each in self._strata)

    def worth(self, cause: str) -> int:
        """Its count, had every drawn case weighed the same."""
        return round(self._fraction(cause) * self._worth)

    def _fraction(self, cause: str) -> float:
        return sum(weight for drawn, weight in self._weights if drawn == cause) / self._total


def is_clearly_more(first: int, second: int) -> bool:
    """An exact sign test, one-sided at 5%: could two equal piles have split this unevenly?"""
    return first > second and mcnemar(first, second) < 0.1
