"""Loads a language's data file, and tells which languages a turn is written in."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import Stemmer

from triage.harvest.corrections.patterns import Notation, Patterns
from triage.harvest.corrections.values import KINDS, Kind
from triage.harvest.corrections.words import HAN, HIRAGANA, MARKS, Passage, Spelling, fold, tokens

ALPHABETIC = ("en",)
CODES = (*ALPHABETIC,)

_HIRAGANA = re.compile(f"[{HIRAGANA}]")
_HAN = re.compile(f"[{HAN}]")


@dataclass(frozen=True)
class Rule:
    id: str
    language: str
    kind: Kind
    example: str


@dataclass(frozen=True)
class Construction:
    """How a rule is recognised. Each line of `needs` must hold, through any one of its conditions."""

    rule: Rule
    match: Patterns
    unless: Patterns
    needs: tuple[tuple[str, ...], ...]
    doubtful: bool


class Language:
    def __init__(self, code: str) -> None:
        data = _data(code)
        notation = Notation(data["blocks"], data["gap"])
        self.constructions = [
            Construction(
                rule=rule,
                match=notation.read(entry["match"]),
                unless=notation.read(entry.get("unless", "")),
                needs=tuple(tuple(need.split(" | ")) for need in entry.get("needs", ())),
                doubtful=entry.get("doubtful", False),
            )
            for rule, entry in zip(rules_of(code), data["rules"], strict=True)
        ]
        self.never = notation.read(data["never"])
        self.pasted = notation.read(data["pasted"])
        self.turn_cues = {name: notation.read(source) for name, source in data["turn"].items()}
        self.answer_cues = {name: notation.read(source) for name, source in data["answer"].items()}
        self._empty = _common_words(code) | _folded(data.get("light", "")) | MARKS
        self._spelling = Spelling(
            variants={
                variant: standard
                for standard, variants in data.get("spellings", {}).items()
                for variant in variants.split()
            },
            keywords=_folded(data.get("misspelt", "")),
            known=notation.vocabulary | self._empty | _folded(data.get("lookalikes", "")),
        )
        stem = Stemmer.Stemmer(code, 0).stemWord if code in ALPHABETIC else str
        self._stem = lru_cache(maxsize=50_000)(stem)

    def read(self, text: str) -> Passage:
        return Passage(text, self._spelling)

    def topic(self, words: Iterable[str]) -> set[str]:
        """The stems of the words that say what something is about."""
        return {self._stem(word) for word in words if word not in self._empty}


@cache
def language(code: str) -> Language:
    return Language(code)


def rules_of(code: str) -> list[Rule]:
    return [
        Rule(id=f"{code}.{entry['id']}", language=code, kind=KINDS[entry["kind"]], example=entry["example"])
        for entry in _data(code)["rules"]
    ]


def languages_of(text: str) -> list[Language]:
    """Chinese and Japanese are known by their script, the others by their commonest words."""
    words = set(map(fold, tokens(text)))
    counts = {code: len(words & _common_words(code)) for code in ALPHABETIC}
    most = max(counts.values())
    codes = [code for code, count in counts.items() if count == most]
    return [language(code) for code in codes]


@cache
def _data(code: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "languages" / f"{code}.toml").read_text(encoding="utf-8"))


@cache
def _common_words(code: str) -> frozenset[str]:
    return _folded(_data(code)["common"])


def _folded(words: str) -> frozenset[str]:
    return frozenset(map(fold, tokens(words))) - MARKS
