"""What makes an event the same event when it is sent again."""

import sqlite3
from dataclasses import dataclass

from triage.intake.events import Event, SnapshotEvent, WriteEvent
from triage.intake.values import hash64


@dataclass(frozen=True)
class Identified:
    line: int
    event: Event
    identity: int
    digest: int


class Identifier:
    """Identifies the events of one file or request, which must pass through it in order."""

    def __init__(self) -> None:
        # An unnamed SQLite database spills to disk, so a file's size does not become memory.
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (hash INTEGER PRIMARY KEY, times INTEGER)")

    def close(self) -> None:
        self._counts.close()

    def identify(self, line: int, event: Event) -> Identified:
        # Only one event of a conversation has to name its owner, so the owner is not content.
        content = event.model_dump(exclude={"id", "tenant", "user"}, exclude_defaults=True)
        if isinstance(event, SnapshotEvent):
            content["memories"].sort(key=lambda memory: memory["id"])
        digest = hash64(content)
        if event.id:
            identity = hash64("id", event.id)
        elif event.time:
            identity = digest
        else:
            owner = (event.tenant, event.user) if isinstance(event, WriteEvent) else ()
            identity = hash64(digest, self._count(hash64(digest, *owner)))
        return Identified(line, event, identity, digest)

    def _count(self, key: int) -> int:
        upsert = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        return int(self._counts.execute(upsert, [key]).fetchone()[0])
