"""The lists of vocabulary.toml, by the keys that words are compared by."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files

from evals.text import terms

_LISTS = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))


def _keys(words: str) -> list[str]:
    return [terms(word)[0].key if word.isascii() else word for word in words.split()]


def _lines(name: str) -> list[list[str]]:
    return [_keys(line) for line in _LISTS[name].strip().splitlines()]


def _linked(pairs: Iterable[tuple[str, Iterable[str]]]) -> dict[str, tuple[str, ...]]:
    linked: dict[str, set[str]] = defaultdict(set)
    for key, others in pairs:
        linked[key].update(others)
    return {key: tuple(sorted(others - {key})) for key, others in linked.items()}


LIGHT = frozenset(_keys(_LISTS["light"]))
VAGUE = frozenset(_keys(_LISTS["vague"]))
AVERSE = frozenset(_keys(_LISTS["averse"]))
CHANGE = frozenset(_keys(_LISTS["change"]))
FOND = frozenset(_keys(_LISTS["fond"]))
QUITTING = frozenset(tuple(_keys(pair)) for pair in _LISTS["quitting"].split(","))
PEOPLE = frozenset(_keys(_LISTS["people"]))
SYNONYMS = _linked((key, line) for line in _lines("synonyms") for key in line)
ALTERNATIVES = _linked((key, line) for line in _lines("alternatives") for key in line)
RULES_OUT = _linked((line[0], line[1:]) for line in _lines("abstentions"))
RULED_OUT_BY = _linked((key, line[:1]) for line in _lines("abstentions") for key in line[1:])
TOPICS = _linked((key, [f"#{name}"]) for name, words in _LISTS["topics"].items() for key in _keys(words))

CHINESE_WORDS = frozenset(
    key
    for keys in (LIGHT, VAGUE, AVERSE, CHANGE, PEOPLE, SYNONYMS, ALTERNATIVES, TOPICS)
    for key in keys
    if len(key) > 1 and not key.isascii()
)
