"""One memory's versions, and its state at a moment."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from evals.history.records import WriteRecord

EARLIEST = datetime.min.replace(tzinfo=UTC)
LATEST = datetime.max.replace(tzinfo=UTC)
"""The moment after everything reported. Writes with no time take effect only here."""


class State(StrEnum):
    LIVE = "live"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    NOT_YET_VALID = "not_yet_valid"
    DELETED = "deleted"


class MemoryVersion(NamedTuple):
    since: datetime
    change: str  # add, update, delete, superseded; or by a snapshot: listed, missing.
    content: WriteRecord
    stored: datetime  # When it got this text.
    superseded_by: str = ""
    superseded_at: datetime = LATEST
    requested: bool = False
    reason: str = ""
    not_before: datetime | None = None  # The change was made at some unknown time from then to `since`.

    @property
    def time(self) -> datetime | None:
        return None if self.since == LATEST else self.since

    @property
    def deleted(self) -> bool:
        return self.change in ("delete", "missing")

    def state(self, moment: datetime) -> tuple[State, datetime]:
        """Its state, and since when."""
        valid_from, valid_to = self.content.valid_from, self.content.valid_to
        if self.deleted:
            return State.DELETED, self.since
        if self.superseded_by and self.superseded_at <= moment:
            return State.SUPERSEDED, self.superseded_at
        if valid_to and valid_to <= moment:
            return State.EXPIRED, valid_to
        if valid_from and moment < valid_from:
            return State.NOT_YET_VALID, self.stored
        return State.LIVE, max(self.stored, valid_from or EARLIEST)


class Held(NamedTuple):
    """A memory as it was at one moment. It is not `certain` if an undated change may have come before."""

    memory: "MemoryHistory"
    version: MemoryVersion
    state: State
    since: datetime
    certain: bool = True

    @property
    def id(self) -> str:
        return self.memory.id

    @property
    def text(self) -> str:
        return self.version.content.text


@dataclass(slots=True, eq=False)
class MemoryHistory:
    id: str
    shared: bool = False
    versions: list[MemoryVersion] = field(default_factory=list)
    last_seen: datetime = EARLIEST  # The last write or snapshot that named it.

    def at(self, moment: datetime) -> Held | None:
        count = bisect_right(self.versions, moment, key=lambda version: version.since)
        if not count:
            return None
        version = self.versions[count - 1]
        certain = not any(later.not_before and later.not_before < moment for later in self.versions[count:])
        return Held(self, version, *version.state(moment), certain)

    def live_spans(self) -> Iterator[tuple[datetime, datetime]]:
        ends = [version.since for version in self.versions[1:]] + [LATEST]
        for version, end in zip(self.versions, ends, strict=True):
            start = max(version.since, version.content.valid_from or EARLIEST)
            end = min(end, version.superseded_at, version.content.valid_to or LATEST)
            if start < end and not version.deleted:
                yield start, end
