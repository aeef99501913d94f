"""Reads histories from the database."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import Any

from django.db.models import Count, Q

from evals.hashing import fingerprint
from evals.history.folding import fold_store
from evals.history.records import SnapshotRecord, WriteRecord
from evals.history.stores import History, StoreHistory
from triage.intake.bulk import pages
from triage.intake.models import Listing, Snapshot, User, Write
from triage.projects.models import Project

_LISTING_FIELDS = WriteRecord._fields[: WriteRecord._fields.index("op")]
_SNAPSHOT_FIELDS = SnapshotRecord._fields[: SnapshotRecord._fields.index("listed")]
_BATCH = 500  # The database probes its index for every pair of owner and memory in a query.
_STORES_AT_ONCE = 200
_MOST_ROWS_OF_A_SMALL_STORE = 200

Wanted = set[tuple[int, str | int]]  # An owner, and a memory's id or fingerprint.


def load_history(project: Project, user: User) -> History:
    """A user's whole history. While neither their store nor their tenant's changes, it takes one query."""
    owners = User.objects.filter(project=project, tenant=user.tenant, name__in={user.name, ""})
    parts = {
        pk: _whole_store(project.created, pk, revision, shared=not name)
        for pk, name, revision in owners.values_list("pk", "name", "revision")
    }
    own = parts.pop(user.pk, StoreHistory())
    return History(own, next(iter(parts.values()), None), project.settings.every_write_reported)


def sharers_of(project: Project, users: Iterable[User]) -> dict[str, User]:
    """By tenant, the owner of its shared memories, if it has reported any."""
    tenants = {user.tenant for user in users if user.tenant}
    return {one.tenant: one for one in project.users.filter(name="", tenant__in=tenants)} if tenants else {}


@lru_cache(maxsize=16)
def _whole_store(created: datetime, owner: int, revision: int, *, shared: bool) -> StoreHistory:
    """The project's creation time is in the key because a new database uses the same pks again."""
    if not revision:  # Nothing was ever written to it.
        return fold_store([], shared=shared)
    rows = _Rows([owner])
    rows.read(Q(user=owner))
    return fold_store(rows.events(owner), shared=shared)


class Histories:
    """For going through many users in the given order. Small stores are read ahead, many to a query."""

    def __init__(self, project: Project, users: Sequence[User]) -> None:
        self._project, self._users = project, users
        self._places = {user.pk: place for place, user in enumerate(users)}
        self._sharers: dict[str, User] = {}
        self._ahead = range(0)
        self._small: dict[int, StoreHistory] = {}

    def of(self, user: User) -> History:
        if (place := self._places[user.pk]) not in self._ahead:
            self._ahead = range(place, place + _STORES_AT_ONCE)
            self._read(self._users[place : self._ahead.stop])
        sharer = None if user.is_shared else self._sharers.get(user.tenant)
        shared = self._store(sharer) if sharer else None
        return History(self._store(user), shared, self._project.settings.every_write_reported)

    def _store(self, owner: User) -> StoreHistory:
        if owner.pk in self._small:
            return self._small[owner.pk]
        return _whole_store(self._project.created, owner.pk, owner.revision, shared=owner.is_shared)

    def _read(self, users: Sequence[User]) -> None:
        self._sharers, self._small = sharers_of(self._project, users), {}
        owners = [owner for owner in {*users, *self._sharers.values()} if owner.revision]
        if len(self._users) == 1 or not owners:  # One user's stores may be cached.
            return
        sizes = Counter[int]()
        for table in (Write.objects, Listing.objects):
            sizes.update(dict(table.filter(user__in=owners).values_list("user").annotate(Count("pk"))))
        small = {owner.pk: owner for owner in owners if sizes[owner.pk] <= _MOST_ROWS_OF_A_SMALL_STORE}
        rows = _Rows(small)
        rows.read(Q(user__in=small))
        self._small = {pk: fold_store(rows.events(pk), shared=owner.is_shared) for pk, owner in small.items()}


def load_recalled(
    project: Project, results: Mapping[User, Iterable[Mapping[str, Any]]]
) -> dict[User, History]:
    """For each user, only the memories that these results name, and what those were derived from.

    It is enough for `label_results`. It says nothing true about a store's size or its other memories.
    """
    shared = {tenant: owner.pk for tenant, owner in sharers_of(project, results).items()}
    tenant_of = {user.pk: shared[user.tenant] for user in results if user.tenant in shared}
    wanted: Wanted = {
        (user.pk, result.get("id") or fingerprint(result.get("text", "")))
        for user, named in results.items()
        for result in named
    }
    rows = _Rows([*(user.pk for user in results), *shared.values()])
    asked: Wanted = set()
    while wanted := (wanted | {(tenant_of[pk], key) for pk, key in wanted if pk in tenant_of}) - asked:
        asked |= wanted
        wanted = set(_leads(rows.read_only(wanted), wanted))
    stores = {pk: fold_store(rows.events(pk), shared=True) for pk in shared.values()}
    return {
        user: History(fold_store(rows.events(user.pk)), stores.get(tenant_of.get(user.pk, 0)))
        for user in results
    }


def _leads(records: Iterable[tuple[int, WriteRecord]], wanted: Wanted) -> Iterator[tuple[int, str | int]]:
    """What else must be read to know these memories' states."""
    for owner, record in records:
        if (owner, record.memory) in wanted:
            yield from ((owner, name) for name in record.derived_from)
            if record.text:
                yield owner, record.fingerprint  # A delete may name it by text.
        elif (owner, record.fingerprint) in wanted:
            yield owner, record.memory


class _Rows:
    def __init__(self, owners: Collection[int]) -> None:
        self.writes: dict[int, dict[int, WriteRecord]] = defaultdict(dict)
        self.listings: dict[int, dict[int, WriteRecord]] = defaultdict(dict)
        self.snapshots: dict[int, list[tuple[SnapshotRecord, list[list[int]]]]] = defaultdict(list)
        found = Snapshot.objects.filter(user__in=owners).values_list("user", "listed", *_SNAPSHOT_FIELDS)
        for owner, runs, *fields in found:
            self.snapshots[owner].append((SnapshotRecord(*fields), runs))

    def read(self, *conditions: Q) -> list[tuple[int, WriteRecord]]:
        """Apart, each condition has an index. Joined by OR, they would read all of an owner's rows."""
        records = []
        tables = [(Write, WriteRecord._fields, self.writes), (Listing, _LISTING_FIELDS, self.listings)]
        for model, columns, kept in tables if self.snapshots else tables[:1]:
            rows = model._base_manager
            first, *others = (rows.filter(one) for one in conditions)
            if others:
                first = rows.filter(pk__in=first.values("pk").union(*(one.values("pk") for one in others)))
            for owner, pk, *fields in first.values_list("user", "pk", *columns):
                kept[owner][pk] = record = WriteRecord(*fields)
                records.append((owner, record))
        return records

    def read_only(self, wanted: Wanted) -> list[tuple[int, WriteRecord]]:
        records = []
        for batch in pages(sorted(wanted, key=lambda pair: pair[0]), _BATCH):
            owned = Q(user__in={owner for owner, _ in batch})
            names = {key for _, key in batch if isinstance(key, str)}
            conditions = [Q(memory__in=names), Q(supersedes__in=names) & ~Q(supersedes="")] if names else []
            if texts := {key for _, key in batch if isinstance(key, int)}:
                conditions.append(Q(fingerprint__in=texts))
            records += self.read(*(owned & one for one in conditions))
        return records

    def events(self, owner: int) -> Iterator[WriteRecord | SnapshotRecord]:
        yield from self.writes[owner].values()
        pks = sorted(self.listings[owner])
        records = [self.listings[owner][pk] for pk in pks]
        for snapshot, runs in self.snapshots[owner]:
            some = (records[bisect_left(pks, first) : bisect_right(pks, last)] for first, last in runs)
            yield snapshot._replace(listed=list(chain.from_iterable(some)))
