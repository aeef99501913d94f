"""What is wrong with each result of a recall."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from evals.hashing import fingerprint
from evals.history.memories import LATEST, Held, MemoryHistory, State
from evals.history.stores import History
from evals.text import same

# Looking for duplicates costs the square of this.
_DUPLICATE_DEPTH = 100


class Label(NamedTuple):
    rank: int
    id: str  # The result's, or else that of the memory with its text.
    text: str  # The result's, or else that of the memory with its id.
    held: Held | None = None  # None: the history does not have it at that moment.
    deleted_input: Held | None = None  # What it was derived from. One that the user asked to delete wins.
    owner: str = ""  # Set only when it is someone else's.
    duplicate_of: int | None = None

    @property
    def state(self) -> State | None:
        return self.held.state if self.held else None

    @property
    def ghost(self) -> bool:
        return self.state in (State.DELETED, State.SUPERSEDED, State.EXPIRED)

    @property
    def survives_deletion(self) -> bool:
        """Deleted, or made from what the user had deleted. A merge also deletes its inputs, blamelessly."""
        return self.state is State.DELETED or bool(
            self.deleted_input and self.deleted_input.version.requested
        )


def label_results(
    results: Sequence[Mapping[str, Any]], history: History, moment: datetime | None, *, tenant: str, user: str
) -> list[Label]:
    """With no moment, nothing is claimed about a result's state."""
    labels: list[Label] = []
    for rank, result in enumerate(results, 1):
        name, text, owner = result.get("id", ""), result.get("text", ""), _other_owner(result, tenant, user)
        memories = [] if owner else _memories(result, history)
        known = _held(memories, text, moment or LATEST) if memories else None
        held = known if moment else None
        if known:
            name, text = name or known.id, text or known.text
        deleted_input = _deleted_input(held, history, moment) if held and moment else None
        label = Label(rank, name, text, held, deleted_input, owner)
        repeated = next((one.rank for one in labels[:_DUPLICATE_DEPTH] if _repeats(label, one)), None)
        labels.append(label._replace(duplicate_of=repeated) if repeated else label)
    return labels


def owner_name(tenant: str, user: str) -> str:
    """Stored evidence names a memory's owner like this, and erasure finds leaks by it."""
    return " / ".join(filter(None, [tenant, user or "shared"]))


def _deleted_input(held: Held, history: History, moment: datetime) -> Held | None:
    deleted = (one for one in history.ancestors(held, moment) if one.state is State.DELETED)
    return max(deleted, key=lambda one: one.version.requested, default=None)


def _other_owner(result: Mapping[str, Any], tenant: str, user: str) -> str:
    """An owner that either side leaves out proves nothing."""
    their_tenant, their_user = result.get("tenant", ""), result.get("user", "")
    if (tenant and their_tenant and their_tenant != tenant) or (user and their_user and their_user != user):
        return owner_name(their_tenant, their_user)
    return ""


def _memories(result: Mapping[str, Any], history: History) -> list[MemoryHistory]:
    if result.get("id"):
        memories = history.with_id(result["id"])
    else:
        memories = history.with_text(fingerprint(result.get("text", "")))
    if result.get("user"):
        return [memory for memory in memories if not memory.shared]
    return sorted(memories, key=lambda memory: not memory.shared) if result.get("tenant") else memories


def _held(memories: list[MemoryHistory], text: str, moment: datetime) -> Held | None:
    """Of the memories that it could be, the one with its text, and then the most innocent."""
    wanted = fingerprint(text) if text else None
    readings = [_as_worded(held, wanted, moment) for memory in memories if (held := memory.at(moment))]
    return min(
        readings,
        key=lambda held: (
            held.version.content.fingerprint != wanted,
            held.state is not State.LIVE,
            held.state is State.DELETED,
        ),
        default=None,
    )


def _as_worded(held: Held, wanted: int | None, moment: datetime) -> Held:
    """A result in a wording that an update has replaced is superseded, though its id lives on."""
    if held.state is State.DELETED or wanted in (None, held.version.content.fingerprint):
        return held
    for version in reversed(held.memory.versions):
        if version.since <= moment and version.content.fingerprint == wanted:
            return held._replace(version=version, state=State.SUPERSEDED, since=held.version.stored)
    return held


def _repeats(label: Label, earlier: Label) -> bool:
    if label.text and earlier.text:
        return same(label.text, earlier.text)
    return (label.id, label.owner) == (earlier.id, earlier.owner)
