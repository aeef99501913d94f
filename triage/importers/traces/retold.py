"""A trace that comes late may find that a later one's history has already told of its turns.

While the later one has its spans, it is simply read again. This is for when they have expired, or its
row too, and for an answer that must stay because a member has worked on its case.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from django.utils import timezone

from triage.importers.traces.assembly import QUESTION
from triage.importers.traces.copies import StoredAnswer, copies_of, marks_in_place
from triage.importers.traces.expiry import SPANS_KEPT
from triage.importers.traces.likeness import likeness
from triage.importers.traces.placing import Event, Placed
from triage.importers.traces.retraction import Stub, identities_in
from triage.importers.traces.spans import nanoseconds_at, turn
from triage.intake import events
from triage.intake.identity import Occurrences, identify
from triage.intake.models import Message, Trace
from triage.intake.storing import horizon_of
from triage.projects.models import Project

_FROM_A_HISTORY = re.compile(r".+/h\d+")


class _Retold(NamedTuple):
    seq: int
    mark: int
    stub: Stub
    pk: int


def join_followers(
    project: Project, placed: Mapping[str, Placed], rows: Mapping[str, Trace], copies: Sequence[StoredAnswer]
) -> None:
    """An unnamed conversation moves to the late trace that starts it. If it cannot, the trace joins it."""
    joins = {
        here.owner.conversation: key
        for key, here in placed.items()
        if here.follows and here.ending and rows[key].conversation == key != here.owner.conversation
    }
    if joins:
        cases = project.cases.filter(conversation__key__in=joins.values()).worked_on()
        staying = set(cases.values_list("conversation__key", flat=True))
        joins = {new: old for new, old in joins.items() if old in staying}
    joins |= _holding_copies(project, placed, rows, copies) | _left_behind(project, placed, rows)
    for here in placed.values() if joins else ():
        if joined := joins.get(here.owner.conversation):
            here.owner = here.owner._replace(conversation=joined)


def _holding_copies(
    project: Project, placed: Mapping[str, Placed], rows: Mapping[str, Trace], copies: Sequence[StoredAnswer]
) -> dict[str, str]:
    """For a trace's conversation, the one in which a trace that cannot be read again has told its turn."""
    if not copies:
        return {}
    read_again = identities_in(rows.values())
    pairs = list(copies_of(placed.values(), (copy for copy in copies if copy.identity not in read_again)))
    marks = marks_in_place(project, {copy for _, copy in pairs})
    best: dict[str, tuple[tuple[bool, int], str]] = {}
    for here, copy in pairs:
        told, where = marks[copy], here.owner.conversation
        is_last = copy.id.endswith("/h1") and told.question == here.question
        # Of small talk, nothing shows here whether it went on in another way too.
        is_alike = likeness(told, here.marks, is_last=is_last) if told.topic or here.topic else 0
        score = copy.id == here.answer, is_alike  # The first is true of a trace that was sent before.
        if any(score) and (where not in best or score > best[where][0]):
            best[where] = score, copy.owner.conversation
    return {where: joined for where, (_, joined) in best.items()}


def _left_behind(project: Project, placed: Mapping[str, Placed], rows: Mapping[str, Trace]) -> dict[str, str]:
    """A trace that joined such a conversation stays in it when it is read again, though the copy is gone."""
    long_ago = nanoseconds_at(timezone.now() - SPANS_KEPT)
    moving = [
        (here, row)
        for key, here in placed.items()
        if here.ending and here.start < long_ago and (row := rows[key]).ending == here.ending
        if row.conversation != here.owner.conversation
    ]
    if not moving:
        return {}
    asked = Message.objects.filter(
        conversation__in=project.conversations.filter(key__in={row.conversation for _, row in moving}),
        key__endswith=QUESTION,
    ).values_list("conversation__key", "identity", "seq")
    read_again = identities_in(rows.values())
    last = {where: seq or 0 for where, identity, seq in asked.order_by("seq") if identity not in read_again}
    return {
        here.owner.conversation: row.conversation
        for here, row in moving
        if last.get(row.conversation, 0) > here.start
    }


def take_over(project: Project, placed: Mapping[str, Placed], rows: Mapping[str, Trace]) -> None:
    """Gives each such trace's row those messages, which it then takes back like any that it has outgrown."""
    had = {key: [Stub(*stub) for stub in row.events] for key, row in rows.items()}
    told = {
        key: said
        for key, here in placed.items()
        if not any(stub.type == "message" for stub in had[key])
        and (said := [event for event in here.events if event["type"] == "message" and event["time"]])
    }
    if not told:
        return
    since = min(said[0]["time"] for said in told.values())
    later = Message.objects.filter(
        conversation__project=project,
        conversation__key__in={said[-1]["conversation"] for said in told.values()},
        conversation__ended__gt=since,
        time__gte=since,
        key__contains="/h",
        seq__isnull=False,
    ).values_list(
        *("pk", "key", "identity", "content_hash", "seq", "role", "text"),
        *("conversation__key", "conversation__tenant", "conversation__user__name"),
    )
    read_again = {stub.identity for stubs in had.values() for stub in stubs}
    retold: dict[str, list[_Retold]] = defaultdict(list)
    for pk, id, identity, content_hash, seq, role, text, where, tenant, user in later.order_by("seq"):
        if _FROM_A_HISTORY.fullmatch(id):
            stub = Stub("message", identity, content_hash, where, tenant, user or "")
            retold[where].append(_Retold(seq, turn(role, text).mark, stub, pk))
    originals: dict[int, tuple[Event, Trace]] = {}
    for key, said in told.items():
        last, theirs = said[-1], retold[said[-1]["conversation"]]
        if not theirs:
            continue
        after = [
            one
            for one in theirs
            if one.seq > last["seq"]
            and (one.stub.user == last["user"] or not (one.stub.user and last["user"]))
        ]
        repeats = _repeats([turn(event["role"], event["text"]).mark for event in said], after)
        for one, event in zip(repeats, said[len(said) - len(repeats) :], strict=True):
            theirs.remove(one)
            originals[one.pk] = event, rows[key]
            if one.stub.identity not in read_again:
                rows[key].events.append(list(one.stub))
    if not originals:
        return
    for pk in project.cases.filter(answer__in=originals).worked_on().values_list("answer", flat=True):
        _turn_into(project, Message.objects.get(pk=pk), *originals[pk])


def _turn_into(project: Project, copy: Message, original: Event, row: Trace) -> None:
    """The copy keeps its row, and so its case, and becomes the message that the late trace gave."""
    if (horizon := horizon_of(project)) and original["time"] < horizon:
        return
    with suppress(events.BadRecord), Occurrences() as tally:
        item = identify(event := events.parse(original), tally, 0, "")
        if not Message.objects.filter(conversation=copy.conversation_id, identity=item.identity).exists():
            copy.key, copy.identity, copy.content_hash = event.id, item.identity, item.content_hash
            copy.time, copy.seq, copy.release = event.time, event.seq, original["release"]
            copy.save()
            owner = original["conversation"], event.tenant, event.user
            row.events.append(list(Stub("message", item.identity, item.content_hash, *owner)))


def _repeats(marks: list[int], later: Sequence[_Retold]) -> Sequence[_Retold]:
    """The longest stretch that ends as these turns do. One "OK" alone is chance, so it takes two."""
    theirs = [one.mark for one in later]
    for size in range(min(len(marks), len(later)), 1, -1):
        for start in range(len(later) - size + 1):
            if theirs[start : start + size] == marks[-size:]:
                return later[start : start + size]
    return ()
