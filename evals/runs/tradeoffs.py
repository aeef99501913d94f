"""Two scorecards side by side. The figures pull against each other, so a gain often squeezes another."""

from collections.abc import Mapping
from dataclasses import dataclass

from evals.figures import Figure
from evals.runs.scorecard import DIMENSIONS, RunMeasure


@dataclass(frozen=True)
class ScorecardRow:
    """A figure as it is shown. What was not measured is empty."""

    measure: RunMeasure
    figure: Figure
    value: str
    before: str
    move: str  # "up" or "down", where both were measured and they differ.

    @property
    def is_loss(self) -> bool:
        return self.move == ("up" if self.measure.lower_is_better else "down")

    def __str__(self) -> str:
        return f"{self.measure.title}: {self.before} → {self.value}"


def scores(now: Mapping[str, Figure], before: Mapping[str, Figure]) -> dict[str, list[ScorecardRow]]:
    """By dimension."""
    return {
        dimension: [_score(one, now[one.name], before.get(one.name)) for one in measures if one.name in now]
        for dimension, measures in DIMENSIONS.items()
    }


def _score(measure: RunMeasure, figure: Figure, earlier: Figure | None) -> ScorecardRow:
    now, then = figure.value, earlier.value if earlier else None
    value, before = ("" if one is None else measure.show(one) for one in (now, then))
    move = ""
    # Latency differs between any two runs, so its moves are not marked.
    if now is not None and then is not None and value != before and measure.unit != "ms":
        move = "up" if now > then else "down"
    return ScorecardRow(measure, figure, value, before, move)
