"""The unit that texts are compared by."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    WORD = "word"
    CHARACTER = "character"  # Chinese has no spaces, so each character is a term.
    NAME = "name"
    NUMBER = "number"
    DATE = "date"
    NEGATION = "negation"
    GRAMMAR = "grammar"


class Term(NamedTuple):
    """A word at `text[start:end]`. Its `key` is shared by its other forms and spellings."""

    key: str
    kind: Kind
    start: int
    end: int
    negated: bool = False
    clause: int = 0

    @property
    def meaningful(self) -> bool:
        return self.kind is not Kind.GRAMMAR and self.kind is not Kind.NEGATION

    @property
    def detail(self) -> bool:
        """Whether it is the kind of thing that is either exactly right or wrong."""
        return self.kind in (Kind.NAME, Kind.NUMBER, Kind.DATE)
