"""Finds a project's literal phrases in a turn."""

from collections.abc import Iterator
from functools import lru_cache

from evals.reading.corrections import Span
from evals.reading.rules.corrections.words import MARKS, Passage, fold


def literal_reading(text: str) -> Passage:
    return Passage(text, _without_punctuation)


def occurrences(phrase: str, turn: Passage) -> Iterator[Span]:
    """Where the phrase's whole words occur in a literal reading, as offsets in the text as typed."""
    needle = _needle(phrase)
    start = turn.line.find(needle) if needle.strip() else -1
    while start >= 0:
        yield turn.as_typed((start + 1, start + len(needle)))
        start = turn.line.find(needle, start + len(needle) - 1)


@lru_cache(maxsize=4096)
def _needle(phrase: str) -> str:
    return f" {' '.join(literal_reading(phrase).words)} "


def _without_punctuation(token: str) -> tuple[str, ...]:
    word = fold(token)
    return () if word in MARKS else (word.replace("'", ""),)
