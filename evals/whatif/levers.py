"""Which lever to pull, from where the needed memories sit in a deep search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import Literal

from evals.runs.results import Observed

Lever = Literal["none", "extractor", "floor", "deduplication", "reranker", "pool", "embedder"]

_MEDIOCRE = 0.6
_FEWEST_CATEGORIES = 2
_SMALLEST_CATEGORY = 10


class Place(StrEnum):
    FOUND = "found"
    CROWDED_OUT = "crowded_out"
    RANKED_LOW = "ranked_low"
    BEYOND_POOL = "beyond_pool"
    WITHHELD = "withheld"
    NOT_STORED = "not_stored"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Place.FOUND: "In the top k",
    Place.CROWDED_OUT: "Pushed out by duplicates",
    Place.RANKED_LOW: "In the deep search, below k",
    Place.BEYOND_POOL: "Not in the deep search",
    Place.WITHHELD: "Held back by a floor, filter or cap",
    Place.NOT_STORED: "Not in the store",
}
_LEVERS: dict[Place, tuple[Lever, str]] = {
    Place.CROWDED_OUT: ("deduplication", "Drop duplicates: {} would be in the top k without them."),
    Place.RANKED_LOW: ("reranker", "Try a reranker: {} are in the deep search, but ranked below k."),
    Place.BEYOND_POOL: ("pool", "Try a larger pool: {} are stored, but not even in the deep search."),
    Place.WITHHELD: ("floor", "Look at the floor and filters: {} are stored, but held back."),
    Place.NOT_STORED: ("extractor", "Look at the extractor: {} are not in the store for any search to find."),
}


@dataclass(frozen=True)
class Need:
    """A source message or a fact that a case's search should bring back."""

    ranks: tuple[int, ...]
    place: Place
    tags: tuple[str, ...] = ()


class Advice(Observed):
    lever: Lever
    reason: str
    places: dict[Place, int]


def advise(needs: Sequence[Need]) -> Advice:
    counts = Counter(need.place for need in needs)
    places = {place: counts[place] for place in Place}
    if not (missed := len(needs) - counts[Place.FOUND]):
        return Advice(lever="none", reason="All the evidence is already in the top k.", places=places)
    commonest = max(_LEVERS, key=lambda place: counts[place])
    if commonest in (Place.RANKED_LOW, Place.BEYOND_POOL) and _is_mediocre_everywhere(needs):
        reason = (
            f"Try another embedder: under every tag, less than {_MEDIOCRE:.0%} of what is stored is found."
        )
        return Advice(lever="embedder", reason=reason, places=places)
    lever, reason = _LEVERS[commonest]
    share = f"{counts[commonest]:,} of the {missed:,} missed pieces of evidence"
    return Advice(lever=lever, reason=reason.format(share), places=places)


def _is_mediocre_everywhere(needs: Sequence[Need]) -> bool:
    by_tag = defaultdict(list)
    for need in needs:
        for tag in need.tags if need.place is not Place.NOT_STORED else ():
            by_tag[tag].append(need.place is Place.FOUND)
    rates = [fmean(found) for found in by_tag.values() if len(found) >= _SMALLEST_CATEGORY]
    return len(rates) >= _FEWEST_CATEGORIES and max(rates) < _MEDIOCRE
