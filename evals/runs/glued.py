"""A target may return many memories as one text, which would get it past k."""

from collections.abc import Iterable
from functools import cached_property

from evals.sets import Memory
from evals.text import fold


class Splitter:
    def __init__(self, seeds: Iterable[Memory]) -> None:
        self._texts = {seed.text for seed in seeds}

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(text): text for text in sorted(self._texts)}

    def memories_in(self, text: str) -> list[str]:
        """In their order there. One that is only a part of another is not counted."""
        if text in self._texts:
            return [text]
        whole, found, end = fold(text), [], 0
        places = [(whole.find(one), one) for one in self._folded if one and one in whole]
        for start, one in sorted(places, key=lambda place: (place[0], -len(place[1]))):
            if start >= end:
                found.append(self._folded[one])
                end = start + len(one)
        return found
