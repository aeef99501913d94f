"""Where a sweep's points fall in its SVG. Coordinates are whole numbers, which no locale respells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from evals.whatif.sweep import SweepPoint

_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 690, 24, 336
_RECALL_STEP = 10  # Percentage points.
_MOST_TOKEN_TICKS = 6
_LABEL_WIDTH = 36


@dataclass(frozen=True)
class PlottedPoint:
    x: int
    y: int
    point: SweepPoint
    is_labelled: bool = False


@dataclass(frozen=True)
class Curve:
    name: str
    colour: int
    is_dashed: bool
    marks: list[PlottedPoint]


@dataclass(frozen=True)
class SweepChart:
    lines: list[Curve]
    runs: list[PlottedPoint]
    frontier: list[PlottedPoint]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def chart_of(points: Sequence[SweepPoint]) -> SweepChart:
    most = max(1.0, *(point.tokens for point in points))
    step = _round_step(most / _MOST_TOKEN_TICKS)
    ticks = range(0, math.ceil(most / step) * step + 1, step)

    recalls = [100 * point.evidence_recall / _RECALL_STEP for point in points]
    highest = max(1, math.ceil(max(recalls))) * _RECALL_STEP
    lowest = min(highest - _RECALL_STEP, math.floor(min(recalls)) * _RECALL_STEP)

    def x_of(tokens: float) -> int:
        return round(_LEFT + tokens / ticks[-1] * (_RIGHT - _LEFT))

    def y_of(recall: float) -> int:
        return round(_BOTTOM - (100 * recall - lowest) / (highest - lowest) * (_BOTTOM - _TOP))

    lines: dict[str, Curve] = {}
    runs, last_label = [], -_LABEL_WIDTH
    floors = list(dict.fromkeys(point.floor for point in points))
    for point in points:
        x, y = x_of(point.tokens), y_of(point.evidence_recall)
        if point.run:
            runs.append(PlottedPoint(x, y, point))
            continue
        # Only the plain line names its values of k, and only where there is room.
        is_labelled = point.floor is None and not point.deduplicated and x - last_label >= _LABEL_WIDTH
        last_label = x if is_labelled else last_label
        line = Curve(point.series, floors.index(point.floor), point.deduplicated, [])
        lines.setdefault(point.series, line).marks.append(PlottedPoint(x, y, point, is_labelled))
    marks = [*runs, *(mark for line in lines.values() for mark in line.marks)]
    return SweepChart(
        lines=list(lines.values()),
        runs=runs,
        frontier=sorted((mark for mark in marks if mark.point.pareto), key=lambda mark: mark.point.tokens),
        x_ticks=[(x_of(tick), f"{tick:,}") for tick in ticks],
        y_ticks=[(y_of(tick / 100), f"{tick}%") for tick in range(lowest, highest + 1, _RECALL_STEP)],
    )


def _round_step(least: float) -> int:
    power = 10 ** max(0, math.floor(math.log10(least)))
    return next(int(power * factor) for factor in (1, 2, 5, 10) if power * factor >= least)
