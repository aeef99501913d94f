"""The two channels of the search. Each scores one pair of texts, whatever else the store holds."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import Stemmer

from triage.operations.demo.memory.knowledge import HAN, KNOWLEDGE

_TOKEN = re.compile(r"[\u4e00-\u9fff]+|[^\W\u4e00-\u9fff]+")
_STOP_WORDS = frozenset(KNOWLEDGE.stop_words.split())
_OTHER_WORD_WEIGHT = 0.5


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """English stems and pairs of Chinese characters."""
    stemmer = Stemmer.Stemmer("english")  # One must not be shared between threads.
    found: set[str] = set()
    for token in _TOKEN.findall(text.lower()):
        if HAN.match(token):
            found.update(token[start : start + 2] for start in range(len(token) - 1))
        elif token not in _STOP_WORDS:
            found.add(stemmer.stemWord(token))
    return frozenset(found)


_TOPIC_OF_CUE = {cue: name for name, topic in KNOWLEDGE.topics.items() for cue in terms(topic.cues)}


def topics_of(text: str) -> Counter[str]:
    return Counter(_TOPIC_OF_CUE[term] for term in terms(text) if term in _TOPIC_OF_CUE)


def keyword(query: str, text: str) -> float:
    return _cosine(dict.fromkeys(terms(query), 1), dict.fromkeys(terms(text), 1))


def semantic(query: str, text: str) -> float:
    return _cosine(_embed(query), _embed(text))


def count_tokens(text: str) -> int:
    characters = len(HAN.findall(text))
    return characters + math.ceil((len(text) - characters) / 4)


@lru_cache(maxsize=4096)
def _embed(text: str) -> Mapping[str, float]:
    """Cues of one topic share a dimension. Other words dilute it, so a wordy memory scores lower."""
    vector = {term: _OTHER_WORD_WEIGHT for term in terms(text) if term not in _TOPIC_OF_CUE}
    return vector | {f"#{topic}": count for topic, count in topics_of(text).items()}


def _cosine(left: Mapping[str, float], right: Mapping[str, float]) -> float:
    shared = sum(left[name] * right[name] for name in left.keys() & right.keys())
    return shared and shared / math.sqrt(_square(left) * _square(right))


def _square(vector: Mapping[str, float]) -> float:
    return sum(weight * weight for weight in vector.values())
