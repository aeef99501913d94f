"""The read path. By default it ranks on similarity alone, blind to time, repeats and deletions."""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from triage.operations.demo.memory.knowledge import KNOWLEDGE
from triage.operations.demo.memory.options import Options
from triage.operations.demo.memory.similarity import keyword, semantic, terms
from triage.operations.demo.memory.store import DemoMemory

SEMANTIC_WEIGHT = 0.7


class Hit(NamedTuple):
    memory: DemoMemory
    score: float
    channel: str


class SortedHits(NamedTuple):
    returned: list[Hit]
    below_cutoff: list[Hit]
    below_floor: list[Hit]


def search(memories: Sequence[DemoMemory], query: str, now: datetime, options: Options) -> SortedHits:
    stored = [memory for memory in memories if memory.written <= now]
    hits = [hit for memory in stored if (hit := _score(query, memory)).score]
    hits.sort(key=lambda hit: (-hit.score, hit.memory.written, hit.memory.text))
    if options.recency == "strict" or (options.recency == "on" and not KNOWLEDGE.past.search(query)):
        hits = _bring_up_to_date(hits, stored)
    if options.expiry:
        hits = [hit for hit in hits if not hit.memory.expired(now)]
    if options.cascade:
        ids = {memory.id for memory in stored}
        hits = [hit for hit in hits if ids.issuperset(hit.memory.derived_from)]
    if options.dedupe:
        hits = _first_of_each(hits, lambda memory: terms(memory.text))
    relevant = [hit for hit in hits if hit.score >= options.floor]
    return SortedHits(relevant[: options.k], relevant[options.k :], hits[len(relevant) :])


def _score(query: str, memory: DemoMemory) -> Hit:
    by_meaning, by_words = semantic(query, memory.text), keyword(query, memory.text)
    score = SEMANTIC_WEIGHT * by_meaning + (1 - SEMANTIC_WEIGHT) * by_words
    return Hit(memory, round(score, 3), "keyword" if 2 * by_words > by_meaning else "semantic")


def _bring_up_to_date(hits: list[Hit], stored: list[DemoMemory]) -> list[Hit]:
    """Each superseded memory hands its rank to its latest successor, and summaries of it go."""
    successors = {memory.supersedes: memory for memory in stored if memory.supersedes}

    def latest(memory: DemoMemory) -> DemoMemory:
        for _ in successors:  # Bounded, since a seeded store may supersede in a circle.
            memory = successors.get(memory.id, memory)
        return memory

    current = [
        hit._replace(memory=latest(hit.memory))
        for hit in hits
        if successors.keys().isdisjoint(hit.memory.derived_from)
    ]
    return _first_of_each(current, lambda memory: memory.id)


def _first_of_each(hits: list[Hit], key: Callable[[DemoMemory], Hashable]) -> list[Hit]:
    firsts: dict[Hashable, Hit] = {}
    for hit in hits:
        firsts.setdefault(key(hit.memory), hit)
    return list(firsts.values())
