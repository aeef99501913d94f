"""Takes back the events that a trace gave before a late span changed what it means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from triage.intake.bulk import pages
from triage.intake.changes import EDIT_WINDOW, WHOLE, Change
from triage.intake.exchanges import Spoken
from triage.intake.models import (
    HAS_NOTHING,
    IN_CONVERSATIONS,
    Conversation,
    Feedback,
    Message,
    Prompt,
    Recall,
    Trace,
    Write,
)
from triage.intake.outdating import outdate

_COUNTED: list[tuple[str, type[Spoken], str]] = [
    ("message", Message, "measurements__time"),
    ("recall", Recall, "measurement__time"),
    ("feedback", Feedback, "time"),
]
"""Each type of event, with the time at which Health counts it."""


class Stub(NamedTuple):
    """What a trace remembers of an event that it gave."""

    type: str
    identity: int
    content_hash: int
    conversation: str
    tenant: str
    user: str


def identities_in(rows: Iterable[Trace]) -> set[int]:
    """Of the events that these traces have given."""
    return {Stub(*stub).identity for row in rows for stub in row.events}


def retract(change: Change, stubs: Sequence[Stub]) -> int:
    """Says how many events went. An answer stays if a member has worked on its case."""
    project = change.project
    conversations = project.conversations.filter(key__in={stub.conversation for stub in stubs})
    found = list(conversations.values_list("pk", "key", "user__name"))
    users = project.users.filter(name__in={stub.user for stub in stubs} | {user for *_, user in found})
    named: dict[str, list[int]] = defaultdict(list)
    for pk, key, _ in found:
        named[key].append(pk)

    gone, times = 0, list[datetime | None]()
    if prompts := _stored(Prompt, "prompt", stubs, named):
        times += Prompt.objects.filter(pk__in=prompts).values_list("time", flat=True)
        Prompt.objects.filter(pk__in=prompts).delete()  # It was counted with its answer.
    for type, model, counted_at in _COUNTED:
        pks = _stored(model, type, stubs, named)
        if model is Message and pks and (cases := project.cases.filter(answer__in=pks)).exists():
            pks -= set(cases.worked_on().values_list("answer", flat=True))
        if pks:
            rows = model.objects.filter(pk__in=pks)
            counted = rows.values_list("conversation__user", "conversation", Coalesce(counted_at, "time"))
            outdate(project.pk, counted)
            times += rows.values_list("time", flat=True)
            gone += rows.delete()[1].get(model._meta.label, 0)
    if written := {stub.identity for stub in stubs if stub.type == "write"}:
        writes = Write.objects.filter(user__in=users, identity__in=written)
        if since := writes.aggregate(since=Min("time"))["since"]:
            owners = list(users.filter(pk__in=writes.values("user")))
            change.to_stores(owners)
            change.to_parts(change.following(dict.fromkeys(owners, since - EDIT_WINDOW)))
        outdate(project.pk, ((user, None, None) for user in writes.values_list("user", flat=True)))
        gone += writes.delete()[1].get(Write._meta.label, 0)

    emptied = _delete_empty(conversations)
    if times:
        earliest = min(filter(None, times)) - EDIT_WINDOW if all(times) else None
        change.to_conversations(conversations, change.since(earliest) if earliest else WHOLE)
    if written or emptied:
        users.filter(HAS_NOTHING).delete()
    return gone


def _stored(model: type[Spoken], type: str, stubs: Sequence[Stub], named: dict[str, list[int]]) -> set[int]:
    """One condition for each conversation's id: two plain IN lists would probe the index for every pair."""
    wanted = defaultdict(list)
    for stub in stubs:
        if stub.type == type:
            wanted[stub.conversation].append(stub.identity)
    conditions = [Q(conversation__in=named[key], identity__in=some) for key, some in wanted.items()]
    rows = model.objects.values_list("pk", flat=True)
    return {pk for page in pages(conditions, 200) for pk in rows.filter(reduce(or_, page))}


def _delete_empty(conversations: QuerySet[Conversation]) -> int:
    """A join would go through all of a long conversation's events, where the first is enough."""
    cited = Write.objects.filter(user=OuterRef("user"), conversation=OuterRef("key"))
    held = (~Exists(model.objects.filter(conversation=OuterRef("pk"))) for model in IN_CONVERSATIONS)
    return conversations.filter(*held, ~Exists(cited)).delete()[0]
