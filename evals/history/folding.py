"""Turns one owner's writes and snapshots, in any order, into the versions of each memory."""

from collections.abc import Iterable
from datetime import datetime

from evals.history.memories import EARLIEST, LATEST, MemoryHistory, MemoryVersion, State
from evals.history.records import SnapshotRecord, WriteRecord
from evals.history.stores import StoreHistory

_PLACEHOLDER = "client-unlisted"
"""The client lists this to say that the user has memories which it cannot list. It is none itself."""


def fold_store(events: Iterable[WriteRecord | SnapshotRecord], *, shared: bool = False) -> StoreHistory:
    fold = _Fold(StoreHistory(shared=shared))
    for event in sorted(events, key=_order):
        if isinstance(event, SnapshotRecord):
            fold.snapshot(event)
        elif event.op in ("reject", "noop"):
            fold.store.refusals.append(event)
        elif event.op == "delete":
            fold.delete(event)
        else:
            fold.write(event)
    return fold.store


def _order(event: WriteRecord | SnapshotRecord) -> tuple[datetime, int, bool, int]:
    # A snapshot goes before a write of the same instant, which it may or may not have caught.
    return event.time or LATEST, event.seq or 0, isinstance(event, WriteRecord), event.place


class _Fold:
    def __init__(self, store: StoreHistory) -> None:
        self.store = store
        self.last_complete = EARLIEST
        self.agreed: dict[str, WriteRecord] = {}
        """By memory: a listing that changed nothing, and so will not until the memory changes."""

    def write(self, record: WriteRecord) -> None:
        memory = self._memory(record.memory)
        if record.time is None and record.op == "add" and memory.versions and memory.versions[0].time:
            self._undated_add(memory, record)
        else:
            self._put(memory, record, record.time or LATEST, None if record.time else EARLIEST)

    def delete(self, record: WriteRecord) -> None:
        since = record.time or LATEST
        # A delete may name its memory only by text.
        by_text = record.text and record.memory not in self.store.memories
        named = self.store.by_text.get(record.fingerprint) if by_text else None
        for memory in named or [self._memory(record.memory)]:
            last = memory.versions[-1] if memory.versions else MemoryVersion(since, "delete", record, since)
            self._append(
                memory,
                last._replace(
                    since=since,
                    change="delete",
                    requested=record.requested or last.requested,
                    reason=record.reason,
                    not_before=None if record.time else EARLIEST,
                ),
            )

    def snapshot(self, snapshot: SnapshotRecord) -> None:
        memories, agreed, time = self.store.memories, self.agreed, snapshot.time
        for record in snapshot.listed:
            if agreed.get(record.memory) is record and not snapshot.trimmed:
                memories[record.memory].last_seen = time
            else:
                self._list(record._replace(trimmed=True) if snapshot.trimmed else record, time)
        if not snapshot.complete or snapshot.trimmed:
            return
        for name in sorted(memories.keys() - {record.memory for record in snapshot.listed}):
            self._miss(memories[name], time)
        self.last_complete = snapshot.time
        if snapshot.writes_follow:
            self.store.whole_since = min(self.store.whole_since, snapshot.time)

    def _list(self, record: WriteRecord, time: datetime) -> None:
        if record.memory == _PLACEHOLDER:
            self.store.partial_since = min(self.store.partial_since, time)
            return
        memory = self._memory(record.memory)
        last = memory.versions[-1] if memory.versions else None
        known = max(memory.last_seen, self.last_complete)
        unchanged = last and (record.trimmed or last.content.fingerprint == record.fingerprint)
        if last and unchanged and last.requested:
            return  # What the user had deleted stays deleted, even if the store still lists it.
        if last and unchanged and not last.deleted:
            content = _inherit(record._replace(text=""), last.content)
            if content._replace(op=last.content.op, time=last.content.time) != last.content:
                self._put(memory, record._replace(text=""), time, memory.last_seen)
            else:
                self.agreed[memory.id] = record
        elif record.time and known < record.time <= time:
            self._put(memory, record, record.time, None)
        else:
            self._put(memory, record, time, known)
        memory.last_seen = time

    def _miss(self, memory: MemoryHistory, time: datetime) -> None:
        last = memory.versions[-1]
        # Many stores leave superseded and expired memories out of a listing, so that is no deletion.
        if last.state(time)[0] is State.LIVE and not last.content.unlisted:
            gone = last._replace(since=time, change="missing", reason="", not_before=memory.last_seen)
            self._append(memory, gone)

    def _put(
        self, memory: MemoryHistory, record: WriteRecord, since: datetime, not_before: datetime | None
    ) -> None:
        version = MemoryVersion(since, record.op, record, since, reason=record.reason, not_before=not_before)
        last = memory.versions[-1] if memory.versions else None
        if last and not last.deleted:
            reworded = bool(record.text) and record.fingerprint != last.content.fingerprint
            if record.op != "add":
                before = self._rebuilt(last.content) if reworded else last.content
                version = version._replace(
                    content=_inherit(record, before),
                    superseded_by=last.superseded_by,
                    superseded_at=last.superseded_at,
                )
            if not reworded:
                version = version._replace(stored=last.stored)
        self._append(memory, version)
        if record.supersedes and record.supersedes != memory.id:
            self._supersede(self._memory(record.supersedes), version)

    def _rebuilt(self, content: WriteRecord) -> WriteRecord:
        """New words keep neither the old ones' sources and dates, nor an input that was since deleted."""
        inputs = [(name, self.store.memories.get(name)) for name in content.derived_from]
        kept = [name for name, held in inputs if not (held and held.versions and held.versions[-1].deleted)]
        return content._replace(derived_from=kept, sources=(), valid_from=None, valid_to=None)

    def _supersede(self, old: MemoryHistory, new: MemoryVersion) -> None:
        last = (
            old.versions[-1] if old.versions else MemoryVersion(new.since, "", WriteRecord(old.id), new.since)
        )
        if not last.deleted and not last.superseded_by:
            self._append(
                old,
                last._replace(
                    since=max(new.since, last.since),
                    change="superseded",
                    superseded_by=new.content.memory,
                    superseded_at=max(new.since, last.since, new.content.valid_from or EARLIEST),
                    reason=new.reason,
                    not_before=new.not_before,
                ),
            )

    def _undated_add(self, memory: MemoryHistory, record: WriteRecord) -> None:
        """An add comes before its memory's other events, so it only supplies a text that they lack."""
        for index, version in enumerate(memory.versions):
            if not version.content.text:
                memory.versions[index] = version._replace(content=record)
                self._note_text(memory, record)

    def _memory(self, name: str) -> MemoryHistory:
        if name not in self.store.memories:
            self.store.memories[name] = MemoryHistory(name, self.store.shared)
        return self.store.memories[name]

    def _append(self, memory: MemoryHistory, version: MemoryVersion) -> None:
        memory.versions.append(version)
        self.agreed.pop(memory.id, None)
        memory.last_seen = max(memory.last_seen, version.since)
        self._note_text(memory, version.content)

    def _note_text(self, memory: MemoryHistory, content: WriteRecord) -> None:
        if content.text and memory not in (holders := self.store.by_text.setdefault(content.fingerprint, [])):
            holders.append(memory)


def _inherit(record: WriteRecord, before: WriteRecord) -> WriteRecord:
    """An update or a listing keeps what it does not mention."""
    worded = record if record.text else before
    return worded._replace(
        op=record.op,
        time=record.time,
        sources=record.sources or before.sources,
        supersedes=record.supersedes or before.supersedes,
        derived_from=record.derived_from or before.derived_from,
        valid_from=record.valid_from or before.valid_from,
        valid_to=record.valid_to or before.valid_to,
        kind=record.kind or before.kind,
        unlisted=record.unlisted or before.unlisted,
    )
