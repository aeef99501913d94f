"""What makes an event the same event when it is sent again."""

from dataclasses import dataclass

from evals.hashing import hash64
from triage.intake.events import Event, SnapshotEvent, WriteEvent
from triage.intake.occurrences import Occurrences


@dataclass(frozen=True)
class Identified:
    line: int
    event: Event
    identity: int
    content_hash: int
    file: str = ""


class Identifier:
    """Identifies the events of one import or request, which must pass through it in order."""

    def __init__(self) -> None:
        self._tally = Occurrences()

    def close(self) -> None:
        self._tally.close()

    def identify(self, line: int, event: Event, file: str = "") -> Identified:
        # Only one event of a conversation has to name its owner, so the owner is not content.
        content = event.model_dump(exclude={"id", "tenant", "user"}, exclude_defaults=True)
        if isinstance(event, SnapshotEvent):
            content["memories"].sort(key=lambda memory: memory["id"])
        content_hash = hash64(content)
        if event.id:
            identity = hash64("id", event.id)
        elif event.time:
            identity = content_hash
        else:
            owner = (event.tenant, event.user) if isinstance(event, WriteEvent) else ()
            identity = hash64(content_hash, self._tally.count(hash64(file, content_hash, *owner)))
        return Identified(line, event, identity, content_hash, file)
