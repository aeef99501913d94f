"""Questions about a store at a moment."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from evals.history.memories import LATEST, Held, MemoryHistory, State
from evals.history.records import WriteRecord


class Gap(StrEnum):
    """Why a store is not known whole."""

    NO_SNAPSHOT = "no_snapshot"
    NO_SHARED_SNAPSHOT = "no_shared_snapshot"
    TRIMMED = "trimmed"


@dataclass(eq=False)
class StoreHistory:
    """One owner's memories over time. Once folded it is cached and shared, so never change it."""

    shared: bool = False
    memories: dict[str, MemoryHistory] = field(default_factory=dict)
    by_text: dict[int, list[MemoryHistory]] = field(default_factory=dict)
    refusals: list[WriteRecord] = field(default_factory=list)  # Rejected writes and no-ops, in order.
    whole_since: datetime = LATEST  # The first complete snapshot whose later writes are reported.
    partial_since: datetime = LATEST  # From then on, it has memories that are never reported.

    def size(self, moment: datetime) -> int:
        if moment == LATEST:
            return sum(
                memory.versions[-1].state(moment)[0] is State.LIVE for memory in self.memories.values()
            )
        starts, ends = self._live_edges
        return bisect_right(starts, moment) - bisect_right(ends, moment)

    def hides_text(self, moment: datetime) -> bool:
        """Whether a live memory's text was cut short or never sent."""
        if self.partial_since <= moment and self.partial_since != LATEST:
            return True
        held = filter(None, (memory.at(moment) for memory in self._ever_hidden))
        return any(one.state is State.LIVE and _is_hidden(one.version.content) for one in held)

    @cached_property
    def _live_edges(self) -> tuple[list[datetime], list[datetime]]:
        spans = [span for memory in self.memories.values() for span in memory.live_spans()]
        return sorted(start for start, _ in spans), sorted(end for _, end in spans)

    @cached_property
    def _ever_hidden(self) -> list[MemoryHistory]:
        return [m for m in self.memories.values() if any(_is_hidden(v.content) for v in m.versions)]


def _is_hidden(content: WriteRecord) -> bool:
    return content.trimmed or not content.text


@dataclass(frozen=True)
class History:
    """A user's own memories and, if their tenant reports any, its shared ones."""

    own: StoreHistory = field(default_factory=StoreHistory)
    shared: StoreHistory | None = None
    every_write_reported: bool = False

    @property
    def parts(self) -> list[StoreHistory]:
        return [self.own, self.shared] if self.shared else [self.own]

    def store(self, moment: datetime) -> list[Held]:
        """Every memory known by then, in whatever state."""
        return [held for part in self.parts for m in part.memories.values() if (held := m.at(moment))]

    def size(self, moment: datetime) -> int:
        """How many memories were live."""
        return sum(part.size(moment) for part in self.parts)

    def gap(self, moment: datetime) -> Gap | None:
        """None if the store is known whole, so that what it lacks was not stored."""
        for part in self.parts:
            if not self.every_write_reported and (part.whole_since > moment or part.whole_since == LATEST):
                return Gap.NO_SHARED_SNAPSHOT if part.shared else Gap.NO_SNAPSHOT
        return Gap.TRIMMED if any(part.hides_text(moment) for part in self.parts) else None

    def with_id(self, name: str) -> list[MemoryHistory]:
        """The user's own first: an id is unique only for its owner."""
        return [part.memories[name] for part in self.parts if name in part.memories]

    def with_text(self, fingerprint: int) -> list[MemoryHistory]:
        return [memory for part in self.parts for memory in part.by_text.get(fingerprint, ())]

    def ancestors(self, held: Held, moment: datetime) -> Iterator[Held]:
        """What it was derived from, directly or through other memories, nearest first."""
        seen, queue = {held.memory}, [held]
        for child in queue:
            for name in child.version.content.derived_from:
                # A shared memory is never made from one user's.
                inputs = [m for m in self.with_id(name) if m.shared or not child.memory.shared]
                if inputs and inputs[0] not in seen and (parent := inputs[0].at(moment)):
                    seen.add(parent.memory)
                    queue.append(parent)
                    yield parent

    def derivatives(self, name: str, moment: datetime) -> list[Held]:
        """What was derived from a memory, directly or through others."""
        return [
            held
            for held in self.store(moment)
            if any(parent.id == name for parent in self.ancestors(held, moment))
        ]
