"""Knows what was erased when it comes again, without knowing what it was."""

import json
from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from triage.intake.models import EventLog, Tombstone
from triage.projects.models import Project

ERASED = "[erased]"
"""Stands where an erased user's name or memory was, in somebody else's data."""

Name = tuple[str, ...]
"""What a tombstone is for: a kind of thing, and the ids that make it one."""

_PAGE = 5000


def owner_names(tenant: str, user: str) -> list[Name]:
    """The user's own, then their tenant's."""
    own: list[Name] = [("owner", tenant, user)] if user else []
    return [*own, ("owner", tenant, "")] if tenant else own


def conversation_name(key: str, tenant: str, user: str) -> Name:
    return "conversation", key, tenant, user


def conversation_names(key: str, tenant: str, user: str) -> set[Name]:
    """Every way in which an event may point to it, since most leave their owner out."""
    return {conversation_name(key, some, one) for some in (tenant, "") for one in (user, "")}


def trace_name(key: str) -> Name:
    return "trace", key


class Tombstones:
    """A project's. Until its first erasure this is false, and costs no query."""

    def __init__(self, event_log: EventLog | None) -> None:
        self.project = event_log.pk if event_log else 0
        self._keys = (
            [key.encode() for key in (event_log.key, *event_log.other_keys) if key] if event_log else []
        )
        self._erasures: dict[Name, int | None] = {}

    @classmethod
    def of(cls, project: Project) -> "Tombstones":
        return cls(EventLog.objects.filter(project=project).first())

    @classmethod
    def held(cls, project: Project) -> "Tombstones":
        """No erasure starts or goes on until the caller's transaction ends."""
        return cls(EventLog.objects.select_for_update().filter(project=project).first())

    def __bool__(self) -> bool:
        return bool(self._keys)

    def look_up(self, names: Iterable[Name]) -> None:
        """Reads ahead, so that asking about each of a batch takes no more queries."""
        unread = (name for name in names if name not in self._erasures)
        while self and (page := {mark: name for name in islice(unread, _PAGE) for mark in self.marks(name)}):
            found = Tombstone.objects.filter(mark__in=page).values_list("mark", "erasure")
            self._erasures.update(dict.fromkeys(page.values()))
            self._erasures.update({page[mark]: erasure for mark, erasure in found})

    def erasure_of(self, *names: Name) -> int | None:
        if not self:
            return None
        self.look_up(names)
        return next(filter(None, map(self._erasures.get, names)), None)

    def add(self, erasure: int, names: Iterable[Name]) -> None:
        new = dict.fromkeys(names, erasure)
        rows = (Tombstone(erasure_id=erasure, mark=self.marks(name)[0]) for name in new)
        Tombstone.objects.bulk_create(rows, ignore_conflicts=True, batch_size=_PAGE)
        self._erasures.update(new)

    def marks(self, name: Name) -> list[int]:
        """One for each key. A new tombstone holds the first."""
        text = json.dumps(name).encode()
        digests = (blake2b(text, key=key, digest_size=8).digest() for key in self._keys)
        return [int.from_bytes(digest, signed=True) for digest in digests]
