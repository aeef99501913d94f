"""Decides whether a score is a user's thumb, and which way it points."""

import operator
import re

from triage.importers.traces.conventions.calls import Score
from triage.importers.words import rating_named
from triage.intake.payloads import number
from triage.projects.settings import ProjectSettings

_SOUNDS_LIKE_ONE = re.compile(
    r"thumb|^(user|human)?[\W_]*feedback$|^user[\W_]*(explicit[\W_]*)?feedback", re.I
)
_COMPARISON = re.compile(r"([<>]=?|=?)\s*(-?\d*\.?\d+)")
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def is_thumb(name: str, settings: ProjectSettings) -> bool:
    names = _items(settings.thumb_score)
    return name.casefold() in names if names else bool(_SOUNDS_LIKE_ONE.search(name))


def rating(score: Score, settings: ProjectSettings) -> str:
    """`up`, `down`, `none`, or blank for a score that is no thumb."""
    if not is_thumb(score.name, settings) or (score.by_machine and not settings.thumb_score):
        return ""
    down, label = _items(settings.thumb_down), score.label.strip().casefold()
    comparisons = [found for item in down if (found := _COMPARISON.fullmatch(item))]
    value = number(label) if score.value is None else score.value
    if label and len(comparisons) < len(down):
        return "down" if label in down else "up"
    # A category's number is often a placeholder, so its label goes first unless the project chose numbers.
    by_label = rating_named(label)
    if value is None or (
        by_label and settings.thumb_down == ProjectSettings.model_fields["thumb_down"].default
    ):
        return by_label
    is_down = any(_OPERATORS.get(one[1], operator.eq)(value, float(one[2])) for one in comparisons)
    return "down" if is_down else "up"


def _items(listing: str) -> list[str]:
    return [item.strip() for item in listing.casefold().split(",") if item.strip()]
