"""A text as the words that carry its meaning."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import zip_longest
from typing import NamedTuple

from evals.reading.rules import vocabulary
from evals.text import Kind, Term, terms
from evals.text.lexicon import MONTHS

MOST_CHARACTERS = 8000  # Of a pasted document, only the start is read.
_FAMILY = 5  # Keys that begin with this many of the same letters may be forms of one word.
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|(?<=\b[DM]r)\.|(?<=\bSt)\.|\.(?=\w))+[.!?。！？]*")
_QUESTION = re.compile(r"[?？]\W*$|[吗呢]\W*$")
_COPULA = re.compile(r"\b(?:is|are)\b")
_TWO_READINGS = re.compile(r"(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]\d{4}|[1-9]\d{0,2}\.\d{3}")
_DETAILS = (Kind.NAME, Kind.NUMBER, Kind.DATE)
_DAYS_AWAY = {"yesterday": -1, "tomorrow": 1}
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our|im|mi|soy|ich|meine?|je|mon|ma|eu|meu|minha)\b|[我私]", re.I)


class Word(NamedTuple):
    key: str
    kind: Kind
    start: int
    end: int
    clause: int
    against: bool | None  # Denied or disliked. None: it follows such a clause, and may be part of its list.
    or_else: str = ""  # Its key in the other reading of "03/04/2026" or "1.000".

    @property
    def detail(self) -> bool:
        return self.kind in _DETAILS and self.key not in vocabulary.LIGHT

    @property
    def light(self) -> bool:
        return self.key in vocabulary.LIGHT

    @property
    def family(self) -> str:
        return family(self.key)


@lru_cache(maxsize=65536)
def family(key: str) -> str:
    return key[:_FAMILY] if key.isalpha() else key


class Wording:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = tuple(_words(text))
        self.by_key = {word.key: word for word in reversed(self.words)}

    @cached_property
    def topics(self) -> frozenset[str]:
        plain = (word.key for word in self.words if word.kind is not Kind.NAME)
        return frozenset(topic for key in plain for topic in vocabulary.TOPICS.get(key, ()))

    @cached_property
    def solid(self) -> list[Word]:
        """Each word that is not light, once."""
        return [word for word in self.words if not word.light and self.by_key[word.key] is word]

    @cached_property
    def characters(self) -> frozenset[int]:
        """Where the Chinese characters stand that are no part of a known word."""
        return frozenset(word.start for word in self.words if word.kind is Kind.CHARACTER)

    @cached_property
    def _by_family(self) -> dict[str, Word]:
        return {word.family: word for word in self.words}

    @cached_property
    def _by_other_key(self) -> dict[str, Word]:
        """Other readings of its figures. "6 July: went yesterday" also gives the 5th."""
        shifts = [shift for key, shift in _DAYS_AWAY.items() if key in self.by_key]
        days = (
            word for word in self.words if word.kind is Kind.DATE and word.key.isdigit() and len(word.key) < 3
        )
        shifted = {str(int(day.key) + shift): day for day in days for shift in shifts}
        return shifted | {word.or_else: word for word in self.words if word.or_else}

    @property
    def is_personal(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text))

    @property
    def stands_alone(self) -> bool:
        """Whether it has a subject of its own, as "the gate code is 12" has and "it is 12" has not."""
        copula = _COPULA.search(self.text)
        return self.is_personal or bool(copula and self.solid and self.solid[0].end < copula.start())

    @property
    def is_question(self) -> bool:
        return bool(_QUESTION.search(self.text[-20:]))

    @property
    def tells_of_change(self) -> bool:
        return bool(vocabulary.CHANGE & (self.by_key.keys() | {term.key for term in terms(self.text)}))

    def written(self, word: Word) -> str:
        return self.text[word.start : word.end]

    def find(self, word: Word, source: "Wording") -> tuple[float, Word | None]:
        """How surely this text has a word of another, from 0 to 1, and as which of its own."""
        if not self.words:
            return 0.0, None
        if found := self.by_key.get(word.key):
            return (self._character_credit(word, source) if word.kind is Kind.CHARACTER else 1.0), found
        if found := self.by_key.get(word.or_else) or self._by_other_key.get(word.key):
            return 0.8, found
        for key in vocabulary.SYNONYMS.get(word.key, ()):
            if key in self.by_key:
                return 0.8, self.by_key[key]
        implying = vocabulary.RULED_OUT_BY if word.against else vocabulary.RULES_OUT
        for key in implying.get(word.key, ()):
            if key in self.by_key and bool(self.by_key[key].against) != bool(word.against):
                return 0.8, self.by_key[key]._replace(against=word.against)
        kin = self._by_family.get(word.family)
        if not kin or word.detail:
            return 0.0, None
        if kin.key.startswith(word.key[:-1]) or word.key.startswith(kin.key[:-1]):
            return 0.8, kin
        return 0.0, None

    def has(self, word: Word, source: "Wording") -> bool:
        return self.find(word, source)[0] > 0.5

    def _character_credit(self, word: Word, source: "Wording") -> float:
        """Most Chinese words are two characters, so one that has lost both its neighbours counts for less."""
        firsts = (min(at, word.start) for at in (word.start - 1, word.end) if at in source.characters)
        pairs = [source.text[first : first + 2] for first in firsts]
        return 1.0 if not pairs or any(pair in self.text for pair in pairs) else 0.5


_read = lru_cache(maxsize=8192)(Wording)
_read_long = lru_cache(maxsize=64)(Wording)


def read(text: str) -> Wording:
    return _read(text) if len(text) < 1000 else _read_long(text[:MOST_CHARACTERS])


def sentences(text: str) -> list[str]:
    return [found for match in _SENTENCE.finditer(text[:MOST_CHARACTERS]) if (found := match[0].strip())]


def mark(text: str, words: Iterable[Word]) -> tuple[tuple[int, int], ...]:
    spans: list[tuple[int, int]] = []
    for start, end in sorted((word.start, word.end) for word in words):
        if spans and not text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(spans)


def _words(text: str) -> Iterator[Word]:
    found = list(_joined(text, terms(text)))
    averse = {term.clause for term in found if term.key in vocabulary.AVERSE}
    negative = averse | {term.clause for term in found if term.negated}
    # "Avoids meat, eggs and dairy": a clause of a word or two carries on from the one before.
    lengths: dict[int, int] = {}
    for term in found:
        opens = term.key in vocabulary.LIGHT or not (term.meaningful or term.key in ("and", "or"))
        lengths[term.clause] = lengths.get(term.clause, 0) + (3 if opens else term.meaningful)
    listed: set[int] = set()
    for clause, length in lengths.items():
        if length <= 2 and clause not in negative and {clause - 1, clause - 2} & (negative | listed):
            listed.add(clause)
    for term in found:
        if term.meaningful:
            against = term.negated != (term.clause in averse and term.key not in vocabulary.AVERSE)
            side = None if term.clause in listed else against
            yield Word(
                term.key, term.kind, term.start, term.end, term.clause, side, _other_reading(text, term)
            )


def _other_reading(text: str, term: Term) -> str:
    if not (term.detail and (found := _TWO_READINGS.fullmatch(text, term.start, term.end))):
        return ""
    if not found["first"]:
        return found[0].replace(".", "")
    day, month = int(found["first"]), int(found["second"])
    if day == month or max(day, month) > len(MONTHS):
        return ""
    return {str(day): str(month), MONTHS[month - 1]: MONTHS[day - 1]}.get(term.key, term.key)


def _joined(text: str, found: Sequence[Term]) -> Iterator[Term]:
    """Joins the terms that make one word of the vocabulary."""
    end = 0
    for term, after in zip_longest(found, found[1:]):
        if term.end <= end:
            continue
        if after and (term.key, after.key) in vocabulary.QUITTING:
            end = after.end
            term = term._replace(key="quit", end=end)
        elif after and term.key == "left" and after.kind is Kind.NAME:
            term = term._replace(key="quit")
        elif after and (term.key, after.key) == ("any", "more"):
            end = after.end
            term = terms("anymore")[0]._replace(
                start=term.start, end=end, negated=term.negated, clause=term.clause
            )
        elif text[term.start : term.end].lower() == "one" and not (after and after.kind is Kind.WORD):
            continue  # "A blue one" counts nothing.
        elif text.endswith("for a living", 0, term.end):
            term = term._replace(key="job")
        elif term.kind is Kind.CHARACTER:
            runs = (text[term.start : term.start + length] for length in (3, 2))
            if word := next((run for run in runs if run in vocabulary.CHINESE_WORDS), None):
                end = term.start + len(word)
                term = term._replace(key=word, kind=Kind.WORD, end=end)
        yield term
