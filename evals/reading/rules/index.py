"""Finds the few texts worth reading among a user's many."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from evals.history import Memory, StoreHistory, Version, WriteRecord
from evals.reading.rules.wording import MOST_CHARACTERS, Wording
from evals.reading.situation import Utterance

T = TypeVar("T")

# A word in more texts than this only reorders what rarer words found.
_COMMON = 400
# A write with no sources that comes this soon after a message is probably about it.
_SOON = timedelta(minutes=15)


class Index(Generic[T]):
    def __init__(self, texts: Iterable[tuple[T, str]]) -> None:
        self.items: list[T] = []
        self._postings: dict[str, set[int]] = defaultdict(set)
        for position, (item, text) in enumerate(texts):
            self.items.append(item)
            for key in _cached_keys(text) if len(text) < 1000 else _keys(text):
                self._postings[key].add(position)

    def count(self, key: str) -> int:
        return len(self._postings.get(key, ()))

    def search(self, weights: Mapping[str, float]) -> Iterator[T]:
        """Items by the total weight of the keys that they have, and then the latest first."""
        scores: dict[int, float] = defaultdict(float)
        for key in sorted(weights, key=self.count):
            holders = self._postings.get(key, set())
            for position in holders & scores.keys() if scores and len(holders) > _COMMON else holders:
                scores[position] += weights[key]
        ranked = sorted(scores, key=lambda position: (scores[position], position), reverse=True)
        return (self.items[position] for position in ranked)


def _keys(text: str) -> tuple[str, ...]:
    wording = Wording(text[:MOST_CHARACTERS])
    return (*{word.family for word in wording.words}, *wording.topics)


# One more write or message then costs a new index, but not a new reading of every text.
_cached_keys = lru_cache(maxsize=60_000)(_keys)


class MessageIndex(Index[Utterance]):
    def __init__(self, messages: Sequence[Utterance]) -> None:
        super().__init__((message, message.text) for message in messages)
        names = {message.name for message in messages}
        self.speakers = frozenset(word.key for name in names for word in Wording(name).words[:1])


class Entry(NamedTuple):
    """One wording that a memory has had, or a write that was refused."""

    content: WriteRecord
    memory: Memory | None = None
    version: Version | None = None


class StoreIndex(Index[Entry]):
    def __init__(self, store: StoreHistory) -> None:
        entries = [Entry(record) for record in store.refusals]
        for memory in store.memories.values():
            wordings = {version.content.text: version for version in reversed(memory.versions)}
            entries += [Entry(version.content, memory, version) for text, version in wordings.items() if text]
        super().__init__((entry, entry.content.text) for entry in entries)
        self._citing: dict[str | None, list[Entry]] = defaultdict(list)
        self._unsourced: list[tuple[datetime, Entry]] = []
        for entry in entries:
            for source in entry.content.sources:
                self._citing[source["message"]].append(entry)
            if not entry.content.sources and entry.content.time:
                self._unsourced.append((entry.content.time, entry))
        self._unsourced.sort(key=lambda pair: pair[0])

    def written_from(self, message: Utterance) -> list[Entry]:
        entries = [entry for entry in self._citing.get(message.id, ()) if cites(entry.content, message)]
        if message.time:
            first = bisect_left(self._unsourced, message.time, key=lambda pair: pair[0])
            entries += [e for _, e in self._unsourced[first : first + 10] if follows(e.content, message)]
        return entries


def cites(content: WriteRecord, message: Utterance) -> bool:
    return any(
        source["message"] == message.id and source.get("conversation") in (None, "", message.conversation)
        for source in content.sources
    )


def follows(content: WriteRecord, message: Utterance) -> bool:
    if content.sources or content.conversation not in ("", message.conversation):
        return False
    return bool(content.time and message.time and message.time <= content.time <= message.time + _SOON)


class Library(NamedTuple):
    """All that one user said and had stored."""

    messages: MessageIndex
    stores: list[StoreIndex]

    def rarity(self, key: str) -> float:
        """From 1 for a word that no memory has, towards 0 for one that they all have."""
        size = 20 + sum(len(store.items) for store in self.stores)
        return math.log(size / (1 + sum(store.count(key) for store in self.stores))) / math.log(size)

    def has(self, key: str) -> bool:
        return any(store.count(key) for store in self.stores)
