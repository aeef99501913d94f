"""The notation that the language files are written in.

    told you        these words, in order         <name>      a building block of the same file
    (a | b c)       one of these                  [a | b c]   one of these, or nothing
    _               any one word                  a*  *z      a word that starts, or ends, so
    ...             a few words of one clause     ~           a few words of one sentence
    ^  $            a clause starts, or ends      ^^          the message starts
    +               the rest of the clause
    ,  .  ?         a pause, a stop, a question   !x          x does not come next

Nothing repeats without a bound, so no pattern can take more than linear time.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from evals.reading.corrections import Span
from evals.reading.rules.corrections.sieve import Sieve, rarest_first
from evals.reading.rules.corrections.words import Passage, fold, tokens

_SYMBOL = re.compile(r"<[\w-]+>|\.\.\.|\^\^|[()\[\]|!^$~+,.?]|[^\s()\[\]|!^$~+,.?<]+")
_WORD = r"[^ ,.?][^ ]* "
_CLAUSE_START = "(?<=[,.?] )"
_MESSAGE_START = r"(?<=\A\. )"
_CLOSERS = {"(": ")", "[": "]"}


@dataclass(frozen=True)
class Piece:
    """Part of a pattern. Text can match it only if it has a word from each set in `needs`."""

    regex: str
    needs: tuple[frozenset[str], ...] = ()


class Notation:
    """Reads patterns, given one language's building blocks and the most words that a gap may skip."""

    def __init__(self, blocks: Mapping[str, str], gap: int) -> None:
        self._blocks = blocks
        self.sieve = Sieve()
        self.vocabulary: set[str] = set()
        self._pieces = {
            "_": Piece(_WORD),
            "...": Piece(f"(?:{_WORD}){{0,{gap}}}?"),
            "~": Piece(f"(?:[^ .?][^ ]* ){{0,{2 * gap}}}?"),
            "+": Piece(f"(?:{_WORD}){{0,{2 * gap}}}+"),
            "^": Piece(_CLAUSE_START),
            "^^": Piece(_MESSAGE_START),
            "$": Piece("(?=[,.?] )"),
            ",": Piece(", "),
            ".": Piece(r"\. "),
            "?": Piece(r"\? ", (frozenset("?"),)),
        }

    def read(self, source: str) -> "Patterns":
        """Each line is an alternative. An indented line continues the last, and # starts a comment."""
        return Patterns(self._parse(source), self.sieve)

    def _parse(self, source: str) -> list[Piece]:
        pieces = []
        for line in source.replace("\n  ", " ").splitlines():
            if line and not line.startswith("#"):
                try:
                    pieces += self._options(iter(_SYMBOL.findall(line)), closer=None)
                except (KeyError, StopIteration) as error:
                    raise ValueError(f"Check the brackets and block names in this pattern: {line}") from error
        return pieces

    def _options(self, symbols: Iterator[str], closer: str | None) -> list[Piece]:
        options: list[list[Piece]] = [[]]
        while (symbol := next(symbols) if closer else next(symbols, None)) != closer:
            if symbol == "|":
                options.append([])
            elif symbol:
                options[-1].append(self._piece(symbol, symbols))
        return [_in_order(option) for option in options]

    def _piece(self, symbol: str, symbols: Iterator[str]) -> Piece:
        if symbol == "!":
            return Piece(f"(?!{self._piece(next(symbols), symbols).regex})")
        if symbol in _CLOSERS:
            inner = _any_of(self._options(symbols, _CLOSERS[symbol]))
            return inner if symbol == "(" else Piece(f"(?:{inner.regex})?")
        if symbol not in self._pieces:
            self._pieces[symbol] = self._block(symbol[1:-1]) if symbol[0] == "<" else self._literal(symbol)
        return self._pieces[symbol]

    def _block(self, name: str) -> Piece:
        return _any_of(self._parse(self._blocks[name]))

    def _literal(self, symbol: str) -> Piece:
        words = [fold(token) for token in tokens(symbol)]
        if not words:
            raise KeyError(symbol)
        if symbol.endswith("*"):
            return Piece(f"{' '.join(words)}[^ ]* ")
        if symbol.startswith("*"):
            return Piece(f"[^ ]*{' '.join(words)} ")
        self.vocabulary.update(words)
        return Piece(f"{' '.join(words)} ", tuple(frozenset({word}) for word in words))


def _in_order(pieces: list[Piece]) -> Piece:
    needs = dict.fromkeys(need for piece in pieces for need in piece.needs)
    return Piece("".join(piece.regex for piece in pieces), tuple(needs))


def _any_of(options: list[Piece]) -> Piece:
    if len(options) == 1:
        return options[0]
    regex = f"(?:{'|'.join(option.regex for option in options)})"
    if not all(option.needs for option in options):
        return Piece(regex)
    # Joining one need from each option gives a need of the whole, whichever are taken.
    ranked = [rarest_first(option.needs) for option in options]
    needs = (frozenset().union(*(each[rank % len(each)] for each in ranked)) for rank in range(3))
    return Piece(regex, tuple(dict.fromkeys(needs)))


class Patterns:
    """Alternative patterns. Each is compiled when a passage first has the words that it needs."""

    def __init__(self, pieces: Iterable[Piece], sieve: Sieve) -> None:
        self._sources = {sieve.add(piece.needs): piece.regex for piece in pieces}
        self.bits = sum(self._sources)

    def find(self, passage: Passage) -> list[Span]:
        """Every match, as a span of the passage's line."""
        spans: list[Span] = []
        candidates = passage.candidates & self.bits
        while candidates:
            lowest = candidates & -candidates
            candidates ^= lowest
            spans += [found.span(1) for found in _compiled(self._sources[lowest]).finditer(passage.line)]
        return spans


@cache
def _compiled(source: str) -> re.Pattern[str]:
    # Most places in a line can be passed over quickly when the pattern has to start at a mark.
    lead = (
        r"\A\." if source.startswith(_MESSAGE_START) else "[,.?]" if source.startswith(_CLAUSE_START) else ""
    )
    # Inside a lookahead, matches may overlap, so one that is ruled out cannot hide another.
    return re.compile(f"{lead} (?=({source}))")
