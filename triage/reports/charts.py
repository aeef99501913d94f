"""Lays out a small line chart over weeks. A week without a value is a gap, never a zero."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from evals.figures import Figure

LEFT, RIGHT, TOP, BOTTOM = 6, 314, 16, 92


@dataclass(frozen=True)
class WeekPoint:
    week: date
    x: float
    y: float | None
    shown: str
    figure: Figure


@dataclass(frozen=True)
class Milestone:
    """Something that happened in a week, such as a release."""

    kind: str
    label: str


@dataclass(frozen=True)
class WeeklyChart:
    points: list[WeekPoint]
    lines: list[str]
    ceiling: str
    marks: list[tuple[float, Milestone]]


def highest(series: Mapping[date, Figure]) -> float:
    return max((figure.value or 0 for figure in series.values()), default=0)


def chart(
    series: Mapping[date, Figure],
    show: Callable[[float], str],
    marks: Mapping[date, Sequence[Milestone]] | None = None,
    ceiling: float = 0,
) -> WeeklyChart:
    """Charts that are read side by side share a `ceiling`, or a small pile's noise looks like a big one."""
    ceiling = max(ceiling, highest(series))
    step = (RIGHT - LEFT) / max(1, len(series) - 1)
    points = []
    for place, (week, figure) in enumerate(series.items()):
        x, value = round(LEFT + place * step, 1), figure.value
        y = None if value is None else round(BOTTOM - (BOTTOM - TOP) * max(0, value) / (ceiling or 1), 1)
        points.append(WeekPoint(week, x, y, "" if value is None else show(value), figure))
    runs = groupby(points, key=lambda point: point.y is not None)
    lines = [" ".join(f"{point.x},{point.y}" for point in run) for has_value, run in runs if has_value]
    placed = [(point.x, mark) for point in points for mark in (marks or {}).get(point.week, [])]
    return WeeklyChart(points, lines, show(ceiling), placed)
