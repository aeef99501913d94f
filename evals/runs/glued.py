"""A target may return many memories as one text, which would get it past k."""

import json
import re
from collections.abc import Iterable
from functools import cached_property

from evals.sets import Memory
from evals.text import fold

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def readings(text: str) -> set[str]:
    """As it is, and with JSON's escapes undone: `json.dumps` hides every letter beyond ASCII in one."""
    return {text, _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), text)}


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
        return max(map(self._split, sorted(readings(text))), key=len)

    def _split(self, text: str) -> list[str]:
        whole, found, end = fold(text), [], 0
        places = [(whole.find(one), one) for one in self._folded if one and one in whole]
        for start, one in sorted(places, key=lambda place: (place[0], -len(place[1]))):
            if start >= end:
                found.append(self._folded[one])
                end = start + len(one)
        return found
