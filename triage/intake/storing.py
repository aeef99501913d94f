"""Commits a batch of events: each at most once, and with the harvest that it calls for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from triage.intake import rows
from triage.intake.bearing import note_changes
from triage.intake.bulk import Columns, insert, pages
from triage.intake.changes import CASES_LANE, Change, begin_change
from triage.intake.events import BadRecord, Event, PromptEvent, SnapshotEvent, WriteEvent
from triage.intake.identity import Identified
from triage.intake.leaks import names_in, shows_a_leak, without_leaks
from triage.intake.models import (
    Conversation,
    EventLog,
    Import,
    Message,
    Prompt,
    Recall,
    Repeat,
    User,
)
from triage.intake.outdating import outdate
from triage.intake.owners import AMBIGUOUS, OWNER_ERASED, Owners
from triage.intake.passages import save_texts
from triage.intake.refiling import Placed, refile
from triage.intake.snapshots import Sent, save_snapshots
from triage.intake.tombstones import ERASED, Tombstones, conversation_names, owner_names
from triage.jobs.queue import Work
from triage.projects.models import Project

MOST_LISTED_REJECTIONS = 1000

Scope = Conversation | User
IsAlike = Callable[[Identified, int], bool]
"""Whether an event is the stored row that has its id, although their hashes differ."""


class EraseLatecomers(Work):
    """Conversations that were stored before an event named their erased owner."""

    kind, lane = "erase latecomers", CASES_LANE
    conversations: list[int]


class ReviseTraces(Work):
    """Makes these traces' events again."""

    kind, lane = "revise traces", CASES_LANE
    traces: list[str]


@dataclass(frozen=True, order=True)
class Rejected:
    line: int
    reason: str
    file: str = ""


class _Stored(NamedTuple):
    content_hash: int
    pk: int = 0
    origin: int = 0
    names_user: bool = True


@dataclass
class Receipt:
    accepted: int = 0
    duplicates: int = 0
    rejected: list[Rejected] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    conversations: list[int] = field(default_factory=list)
    """Those that a batch used last under each id, for the file's next batch."""
    more_rejected: int = 0
    """The rejections that `rejected` had no room for."""

    @property
    def rejected_count(self) -> int:
        return len(self.rejected) + self.more_rejected

    def add(self, other: "Receipt") -> None:
        self.accepted += other.accepted
        self.duplicates += other.duplicates
        self.rejected += other.rejected
        self.more_rejected += other.more_rejected + len(self.rejected[MOST_LISTED_REJECTIONS:])
        if len(self.rejected) > MOST_LISTED_REJECTIONS:
            self.rejected.sort(key=lambda bad: bad.line > 0)  # A whole file matters more than any row.
            del self.rejected[MOST_LISTED_REJECTIONS:]

    def reject(self, item: Identified, reason: str) -> None:
        if item.is_counted:
            self.rejected.append(Rejected(item.line, reason, item.file))


def store(
    change: Change,
    *,
    origin: Import,
    batch: Sequence[Identified],
    recent: Sequence[int] = (),
    is_alike: IsAlike = lambda item, pk: False,
) -> Receipt:
    """Stores up to BATCH events, in a change that stores no others."""
    project, outcome = origin.project, Receipt()
    tombstones = change.tombstones
    owners = Owners(origin, [item.event for item in batch], tombstones, recent)

    placed: list[Placed] = []
    for item in batch:
        try:
            placed.append((item, _scope(item.event, owners, change.log.horizon)))
        except BadRecord as error:
            outcome.reject(item, str(error))
    placed = refile(placed, owners, change)
    for item in (item for item, scope in placed if scope is owners.nowhere):
        outcome.reject(item, AMBIGUOUS)
    placed = [(item, scope) for item, scope in placed if scope is not owners.nowhere]
    if tombstones:
        placed = _without_leaked_prompts(project, _without_erased(placed, owners.erased, tombstones, outcome))
        _request_erasure(project, [conversation.pk for conversation in owners.erased if conversation.pk])

    fresh = _fresh(origin, placed, outcome, is_alike)
    if fresh or owners.adopted:
        _save_conversations(change, fresh, owners.adopted)
        snapshots = _save_events(origin, fresh, change.since().place)
        note_changes(change, fresh, owners.adopted, save_snapshots(snapshots) if snapshots else {})
        _release_writes(project, owners.adopted)
    outcome.conversations = [found.pk for found in owners.last_used.values() if found.pk]
    return outcome


@transaction.atomic
def adopt_ownerless(*, origin: Import, name: str) -> int:
    """Gives the import's conversations that name no user to this one. If erased, says how many go."""
    project, change = origin.project, begin_change(origin.project)
    tombstones, erased = change.tombstones, list[int]()
    ownerless = project.conversations.filter(
        user=None, pk__in=Message.objects.filter(origin=origin).values("conversation")
    )
    for tenant in set(ownerless.values_list("tenant", flat=True)):
        theirs = ownerless.filter(tenant=tenant)
        if erasure := tombstones.erasure_of(*owner_names(tenant, name)):
            keys = dict(theirs.values_list("pk", "key"))
            tombstones.add(
                erasure, (one for key in keys.values() for one in conversation_names(key, tenant, name))
            )
            erased += keys
        else:
            user = project.users.get_or_create(tenant=tenant, name=name)[0]
            change.to_conversations(theirs)
            outdate(project.pk, ((user.pk, pk, None) for pk in theirs.values_list("pk", flat=True)))
            theirs.update(user=user, is_given=True)
    _request_erasure(project, erased)
    return len(erased)


def horizon_of(project: Project) -> datetime | None:
    return EventLog.objects.filter(project=project).values_list("horizon", flat=True).first()


def _request_erasure(project: Project, conversations: list[int]) -> None:
    if conversations:
        EraseLatecomers(conversations).enqueue(project)


def _release_writes(project: Project, adopted: list[Conversation]) -> None:
    """The writes of a trace that names no user go to its conversation's, if that has just one."""
    if keys := {conversation.key for conversation in adopted if conversation.user_id}:
        ownerless = Q(user="", origin__default_user="") & ~Q(spans="")
        waiting = project.traces.filter(Q(waiting__gt=0) | ownerless, conversation__in=keys)
        if traces := list(waiting.values_list("key", flat=True)):
            ReviseTraces(traces).enqueue(project)


def _without_erased(
    placed: list[Placed], erased: list[Conversation], tombstones: Tombstones, outcome: Receipt
) -> list[Placed]:
    gone, kept = set(map(id, erased)), []
    tombstones.look_up(name for item, scope in placed for name in names_in(item.event, scope.tenant))
    for item, scope in placed:
        if id(scope) in gone:
            outcome.reject(item, OWNER_ERASED)
        else:
            kept.append((without_leaks(item, scope.tenant, tombstones), scope))
    return kept


def _without_leaked_prompts(project: Project, placed: list[Placed]) -> list[Placed]:
    """A prompt may quote a memory in any form, so none is kept where an erased user's has leaked."""
    leaking = [scope for item, scope in placed if shows_a_leak(item.event)]
    if Prompt.objects.filter(conversation__in={scope.pk for scope in leaking} - {None}).delete()[0]:
        EraseLatecomers([]).enqueue(project)  # It drops their passages.
    prompted = {scope.pk for item, scope in placed if isinstance(item.event, PromptEvent)} - {None}
    stored = Recall.objects.filter(conversation__in=prompted, results__icontains=ERASED)
    leaked, now = set(stored.values_list("conversation", flat=True)), set(map(id, leaking))
    return [
        (item, scope)
        for item, scope in placed
        if not (isinstance(item.event, PromptEvent) and (scope.pk in leaked or id(scope) in now))
    ]


def _scope(event: Event, owners: Owners, horizon: datetime | None) -> Scope:
    if not isinstance(event, WriteEvent | SnapshotEvent):
        if horizon and event.time and event.time < horizon:
            raise BadRecord(
                "Its week is past the project's retention, and closed. Use a project that keeps it."
            )
        return owners.conversation(event.conversation, event.tenant, event.user, event.time)
    if isinstance(event, WriteEvent) and event.conversation and event.user:
        cited = owners.conversation(event.conversation, event.tenant, event.user, event.time)
        if cited is owners.nowhere:
            raise BadRecord(AMBIGUOUS)
    return owners.user(event.tenant, event.user)


def _fresh(origin: Import, placed: list[Placed], outcome: Receipt, is_alike: IsAlike) -> list[Placed]:
    known = _stored(placed)
    fresh = []
    repeats: dict[str, list[int]] = defaultdict(list)
    for item, scope in placed:
        key = (rows.model_for(item.event), scope.pk or -id(scope), item.identity)
        if key not in known:
            known[key] = _Stored(item.content_hash, origin=origin.pk)
            fresh.append((item, scope))
            outcome.accepted += item.is_counted
        elif known[key].content_hash == item.content_hash or (
            known[key].pk and is_alike(item, known[key].pk)
        ):
            outcome.duplicates += item.is_counted
            if known[key].origin != origin.pk:
                repeats[key[0].__name__].append(known[key].pk)
            if item.event.user and not known[key].names_user:
                key[0].objects.filter(pk=known[key].pk).update(**rows.what_it_names(item.event))
        else:
            reason = "This id is already stored with other content. Events never change: use a new id."
            reason += "" if item.event.user else " If it is another user's, name them on the event."
            outcome.reject(item, reason)
    Repeat.objects.bulk_create(Repeat(origin=origin, model=name, rows=pks) for name, pks in repeats.items())
    return fresh


def _stored(placed: list[Placed]) -> dict[tuple[type, int, int], _Stored]:
    wanted: dict[tuple[type[rows.Row], str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for item, scope in placed:
        if scope.pk:
            column = "user" if isinstance(scope, User) else "conversation"
            wanted[rows.model_for(item.event), column][scope.pk].append(item.identity)

    known: dict[tuple[type, int, int], _Stored] = {}
    for (model, column), by_scope in wanted.items():
        # One condition for each scope: two plain IN lists would probe the index for every pair.
        conditions = [Q(**{column: pk, "identity__in": found}) for pk, found in by_scope.items()]
        for page in pages(conditions, 200):
            stored = model.objects.filter(reduce(or_, page))
            columns = _Stored._fields if column == "conversation" else _Stored._fields[:-1]
            for scope_pk, identity, *row in stored.values_list(column, "identity", *columns):
                known[model, scope_pk, identity] = _Stored(*row)
    return known


def _save_conversations(change: Change, fresh: list[Placed], adopted: list[Conversation]) -> None:
    changed = {id(conversation): conversation for conversation in adopted}
    for item, scope in fresh:
        if isinstance(scope, Conversation):
            changed[id(scope)] = scope
            if time := item.event.time:
                scope.started, scope.ended = min(scope.started or time, time), max(scope.ended or time, time)
    change.save(changed.values())


def _save_events(origin: Import, fresh: list[Placed], first_place: int) -> list[Sent]:
    """But for the snapshots, which it returns."""
    snapshots: list[Sent] = []
    by_model: dict[type[rows.Row], list[Columns]] = defaultdict(list)
    prompts = {item.event.text for item, _ in fresh if isinstance(item.event, PromptEvent)}
    passages = save_texts(origin.project, prompts)
    for index, (item, scope) in enumerate(fresh):
        row = rows.columns_for(
            item.event,
            origin_id=origin.pk,
            identity=item.identity,
            content_hash=item.content_hash,
            place=first_place + index,
            **{"user_id" if isinstance(scope, User) else "conversation_id": scope.pk},
        )
        if isinstance(item.event, PromptEvent):
            row = {**row, "passages": passages[item.event.text]}
        if isinstance(item.event, SnapshotEvent) and isinstance(scope, User):
            snapshots.append((scope, row, rows.listings_for(item.event)))
        else:
            by_model[rows.model_for(item.event)].append(row)
    for model, new in by_model.items():
        insert(model, new)
    return snapshots
