"""Saving a member's edit of a case, when the set may have changed since their page was loaded."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

from django.db import transaction

from evals import sets
from evals.errors import Conflict, Refused
from evals.sets.files import build_set
from triage.projects.models import Member
from triage.replay.merging import Clash, Merger
from triage.replay.models import Set
from triage.replay.sets import freeze, locked_set, put_case, refuse_erased, remove_case, taken_store

_PREFIXES = {"memories": "m", "shared": "s", "messages": "u"}


@dataclass(frozen=True)
class Excerpt:
    """One case and some stores, as in a set file. `case` is None if the set does not have it."""

    case: dict[str, Any] | None
    stores: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, content: sets.Set, key: str, more: Iterable[str] = ()) -> Self:
        """With the stores that the case uses, and those of `more` that exist."""
        case = next((case for case in content.cases if case.id == key), None)
        names = [*(case.store_names if case else ()), *more]
        stores = {name: content.stores[name].as_dict() for name in names if name in content.stores}
        return cls(case.as_dict() if case else None, stores)


class EditConflict(Conflict):
    """Nothing was saved. `merged` has both edits, with this member's where they clash with `current`."""

    def __init__(self, message: str, merged: Excerpt, current: Excerpt, clashes: Sequence[Clash]) -> None:
        super().__init__(message)
        self.merged, self.current, self.clashes = merged, current, clashes


@transaction.atomic
def edit_case(
    *,
    regression_set: Set,
    key: str,
    shown: Excerpt,
    case: Any,
    stores: Mapping[str, Any],
    overruling: bool = False,
    member: Member | None = None,
) -> sets.Case:
    """Applies what differs from `shown`, and nothing else, so that others' changes since then hold.

    With `overruling`, the member has seen a clash. The set is frozen first, which keeps the text that loses.
    """
    stored = locked_set(regression_set.project, regression_set.name)
    content, head = stored.content, {"name": stored.name}
    known = {**content.stores, **shown.stores}
    old = build_set(head | {"stores": known, "cases": [shown.case] if shown.case else []})
    typed = build_set(head | {"stores": {**old.stores, **stores}, "cases": [case]})
    # A page that was open during an erasure still holds the user's words, and an edit would disguise them.
    refuse_erased(stored.project, old.cases, {name: old.stores[name] for name in shown.stores})
    if typed.cases[0].id != key:
        raise Refused("A case keeps its id, which ties it to earlier runs. To rename it, add a new case.")
    mine = Excerpt.of(typed, key, [*shown.stores, *map(str, stores)])
    current = Excerpt.of(content, key, mine.stores)
    for name in mine.stores.keys() & current.stores.keys() - shown.stores.keys():
        if mine.stores[name] != current.stores[name]:
            raise taken_store(name)

    merged, clashes = _merged(shown, mine, current)
    if shown.case and not current.case:
        message = "This case was removed from the set while you were editing it. Save again to put it back."
        raise EditConflict(message, merged, current, clashes)
    if clashes:
        message = "Someone else changed the same thing while you were editing, so nothing is saved yet."
        raise EditConflict(message, merged, current, clashes)
    if overruling and stored.size:
        freeze(regression_set=stored, member=member)
    try:
        return put_case(regression_set=stored, case=merged.case, stores=merged.stores, replacing=key)
    except Refused as refusal:
        if merged == mine:
            raise
        message = f"The set changed while you were editing, and the two edits do not fit together: {refusal}"
        raise EditConflict(message, merged, current, ()) from refusal


@transaction.atomic
def remove_shown_case(*, regression_set: Set, key: str, shown: Excerpt) -> None:
    current = Excerpt.of(locked_set(regression_set.project, regression_set.name).content, key, shown.stores)
    if current.case and current != shown:
        raise Conflict("This case or its store changed after you opened it, so it was not removed.")
    remove_case(regression_set=regression_set, key=key)


def _merged(shown: Excerpt, mine: Excerpt, current: Excerpt) -> tuple[Excerpt, list[Clash]]:
    merger = Merger()
    # A case that was removed took its stores along, and can only come back with them.
    theirs = current if current.case else Excerpt(shown.case, shown.stores | current.stores)
    case = merger.merge(shown.case, mine.case, theirs.case, ("case",))
    stores = _renumbered(shown, mine, theirs)
    stores = merger.merge(shown.stores, stores, theirs.stores, ("stores",))
    return Excerpt(case, stores), merger.clashes


def _renumbered(shown: Excerpt, mine: Excerpt, theirs: Excerpt) -> dict[str, dict[str, Any]]:
    """Two people who each add a memory both get the next id. Mine moves on, unless something refers to it."""
    stores: dict[str, dict[str, Any]] = json.loads(json.dumps(mine.stores))
    for name in stores.keys() & shown.stores.keys() & theirs.stores.keys():
        old, their, my = (_items(side[name]) for side in (shown.stores, theirs.stores, stores))
        text, taken = json.dumps([mine.case, stores[name]]), {*old, *their, *my}
        for part, prefix in _PREFIXES.items():
            for item in stores[name].get(part, ()):
                is_rival = item["id"] not in old and their.get(item["id"], item) != item
                if is_rival and text.count(json.dumps(item["id"])) == 1:
                    item["id"] = next(new for n in count(1) if (new := f"{prefix}{n}") not in taken)
                    taken.add(item["id"])
    return stores


def _items(store: dict[str, Any]) -> dict[str, Any]:
    return {item["id"]: item for part in _PREFIXES for item in store.get(part, ())}
