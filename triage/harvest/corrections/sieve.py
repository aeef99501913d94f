"""Rules out, in one pass over a text's words, the patterns that cannot match it."""

from collections import defaultdict
from collections.abc import Iterable

Need = frozenset[str]

_LAYERS = 4


def rarest_first(needs: Iterable[Need]) -> list[Need]:
    """Long words are the rare ones."""
    return sorted(needs, key=lambda need: (-min(map(len, need)), len(need)))


class Sieve:
    """Each pattern is one bit. A layer lets a bit through if the text has a word of that pattern's need."""

    def __init__(self) -> None:
        self._count = 0
        self._opened_by: list[dict[str, int]] = [defaultdict(int) for _ in range(_LAYERS)]
        self._always_open = [0] * _LAYERS

    def add(self, needs: Iterable[Need]) -> int:
        """Registers a pattern that needs a word from each of these sets, and returns its bit."""
        bit = 1 << self._count
        self._count += 1
        ranked = rarest_first(needs)
        for layer, opened_by in enumerate(self._opened_by):
            if layer < len(ranked):
                for word in ranked[layer]:
                    opened_by[word] |= bit
            else:
                self._always_open[layer] |= bit
        return bit

    def candidates(self, words: frozenset[str]) -> int:
        """The bits of the patterns that could match a text with these words."""
        passed = -1
        for opened_by, is_open in zip(self._opened_by, self._always_open, strict=True):
            for word in opened_by.keys() & words:
                is_open |= opened_by[word]
            passed &= is_open
        return passed
