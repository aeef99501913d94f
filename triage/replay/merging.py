"""Two people's edits of the same plain data, made into one. No database is read here."""

import json
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

Place = tuple[str, ...]


@dataclass(frozen=True)
class Clash:
    """Something that each changed in their own way. None stands for its removal."""

    place: Place
    mine: Any
    theirs: Any


@dataclass
class Merger:
    """Keeps both sides' changes to `base`. Where they clash it takes mine, and lists the clash."""

    clashes: list[Clash] = field(default_factory=list)

    def merge(self, base: Any, mine: Any, theirs: Any, place: Place = ()) -> Any:
        if _same(mine, base):
            return theirs
        if _same(theirs, base) or _same(theirs, mine):
            return mine
        if all(isinstance(side, dict) for side in (base, mine, theirs)):
            return self._mappings(base, mine, theirs, place)
        # A set file leaves an empty list out, unless it means something: `writes: []`.
        if all(isinstance(side, list | None) for side in (base, mine, theirs)) and [] not in (mine, theirs):
            return self._lists(base or [], mine or [], theirs or [], place)
        return self._clash(place, mine, theirs)

    def _clash(self, place: Place, mine: Any, theirs: Any) -> Any:
        self.clashes.append(Clash(place, mine, theirs))
        return mine

    def _mappings(
        self, base: dict[str, Any], mine: dict[str, Any], theirs: dict[str, Any], place: Place
    ) -> dict[str, Any]:
        merged = {
            key: self.merge(base.get(key), mine.get(key), theirs.get(key), (*place, key))
            for key in mine | theirs
        }
        return {key: value for key, value in merged.items() if value is not None}

    def _lists(self, base: list[Any], mine: list[Any], theirs: list[Any], place: Place) -> Any:
        old, my, their = map(_keyed, (base, mine, theirs))
        # An item with no id cannot be followed through a rewording: it only seems to go, and another to come.
        both_dropped = any(not _id_of(old[key]) for key in old.keys() - my.keys() - their.keys())
        if both_dropped and my.keys() - old.keys() != their.keys() - old.keys():
            return self._clash(place, mine, theirs)
        kept = old.keys() & my.keys() & their.keys()
        if len({tuple(key for key in side if key in kept) for side in (old, my, their)}) == 3:
            self._clash((*place, "order"), list(my), list(their))
        merged = self._mappings(old, my, their, place)
        ranks: dict[str, tuple[int, ...]] = {key: (index, 1) for index, key in enumerate(old)}
        for turn, side in enumerate((list(their), list(my))):
            for change, at, _, first, last in SequenceMatcher(None, list(old), side, False).get_opcodes():
                if change != "equal":
                    ranks |= {side[n]: (at, change == "replace", turn, n) for n in range(first, last)}
        return [merged[key] for key in sorted(merged, key=ranks.__getitem__)]


def _spelled(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _same(one: Any, other: Any) -> bool:
    return _spelled(one) == _spelled(other)  # Python would take 1 for true.


def _id_of(item: Any) -> str:
    """An id by itself, as in a check, only refers to something."""
    return str(item.get("id", "")) if isinstance(item, dict) and len(item) > 1 else ""


def _keyed(items: list[Any]) -> dict[str, Any]:
    """By id, or else by content. A repeat is numbered."""
    seen, keyed = Counter[str](), {}
    for item in items:
        key = _id_of(item) or _spelled(item)
        seen[key] += 1
        keyed[key if seen[key] == 1 else f"{key} ({seen[key]})"] = item
    return keyed
