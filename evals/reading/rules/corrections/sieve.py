"""Rules out, in one pass over a text's words, the patterns that cannot match it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from operator import and_, or_

Need = frozenset[str]

_RUN = 4


def rarest_first(needs: Iterable[Need]) -> list[Need]:
    """Long words are the rare ones."""
    return sorted(needs, key=lambda need: (-min(map(len, need)), len(need)))


class Sieve:
    """Gives each pattern a run of bits in one integer, a bit for each of its rarest needs."""

    def __init__(self) -> None:
        self._next = 1
        self._met_by: dict[str, int] = defaultdict(int)
        self._always_met = 0

    def add(self, needs: Iterable[Need]) -> int:
        """Registers a pattern that needs a word from each of these sets, and returns its first bit."""
        first = self._next
        ranked = rarest_first(needs)
        for index in range(_RUN):
            if index < len(ranked):
                for word in ranked[index]:
                    self._met_by[word] |= first << index
            else:
                self._always_met |= first << index
        self._next <<= _RUN
        return first

    def candidates(self, words: frozenset[str]) -> int:
        """An integer in which a pattern's first bit is set if it could match a text with these words."""
        met = reduce(or_, map(self._met_by.__getitem__, self._met_by.keys() & words), self._always_met)
        return reduce(and_, (met >> index for index in range(_RUN)))
