"""Loads what the arriving traces bear on: later traces of their conversations, and the messages before."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import reduce
from itertools import islice
from operator import attrgetter, itemgetter, or_
from typing import Any, NamedTuple

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from triage.importers.overlap import MOST_KNOWN
from triage.importers.traces.assembly import MOST_ALIKE, Endings, KnownTurn, Placed, marks_of, place
from triage.importers.traces.expiry import TRACES_KEPT
from triage.importers.traces.interpreting import Interpreted
from triage.importers.traces.likeness import MOST_SMALL_TALK, AnswerMarks, answers_in, ending_of
from triage.importers.traces.retraction import Stub
from triage.importers.traces.spans import moment_at, nanoseconds, nanoseconds_at, turn
from triage.importers.traces.tree import Owner
from triage.intake.bulk import pages
from triage.intake.models import Conversation, Message, Trace
from triage.projects.models import Project

TURNS_BEFORE = MOST_KNOWN + 100
"""Some of them are the traces' own, and their order by time is not quite that of their rounds."""
LONGEST_ROUND = timedelta(days=1)
REACH_WHEN_FORGOTTEN = 20
"""How many turns back a history is searched for the end of a conversation whose traces have no rows."""


class StoredAnswer(NamedTuple):
    """What is left of an answer when its trace's row has expired, or if only a history told of it."""

    id: str
    identity: int
    start: int
    owner: Owner
    ending: int | None


class Neighbours(NamedTuple):
    affected: list[Trace]
    """The other traces that must be read again."""
    before: dict[str, Placed]
    owners: list[Placed]
    """They only say whose the conversations' other traces are."""
    copies: list[StoredAnswer]


def around(project: Project, traces_read: Sequence[Interpreted], rows: Mapping[str, Trace]) -> Neighbours:
    marks = [marks_of(interpreted) for interpreted in traces_read]
    before = followed(project, marks, rows)
    offers: dict[int | None, int] = {}
    for one in sorted(marks, key=lambda one: -one.start):
        offers[one.ending], offers[one.response] = one.start, 0
        if _follows_small_talk(one):  # It may take the place of another that does.
            offers[one.follows] = one.start
    offers.pop(None, None)
    after = _placed(project, rows, Q(follows__in=offers)).values() if offers else ()
    copies = _copies(project, traces_read, marks, after)

    arrived = list(place(marks, list(before.values())).values())
    changes = [(one.owner.conversation, one.start) for one in arrived]
    changes += [(one.owner.conversation, one.start) for one in after if one.start >= offers[one.follows]]
    for one, copy in copies_of(arrived, copies):
        if copy.owner.conversation != one.owner.conversation:  # Either conversation may move to the other.
            changes += [(copy.owner.conversation, one.start), (one.owner.conversation, 0)]
    changes += [(row.conversation, row.start) for row in rows.values() if row.pk]
    # While a revision is put off, a trace's events are still in the conversation that it had before.
    changes += [(Stub(*stub).conversation, row.start) for row in rows.values() for stub in row.events]
    since = dict(sorted(changes, key=lambda change: -change[1]))
    with_user = {one.owner.conversation for one in arrived if one.owner.user}
    with_tenant = {one.owner.conversation for one in arrived if one.owner.tenant}

    beside, latest = _owners_in(project, since.keys(), rows.values())
    outdated = {key: Q(start__gte=since[key]) for key, start in latest.items() if start >= since[key]}
    lack_tenant = Counter[str]()
    for (key, _, tenant, _), count in beside.items():
        lack_tenant[key] += -count if tenant else count
    for key in with_user:
        if Owner(key) in beside:
            outdated[key] = outdated.get(key, Q()) | Q(user="")
    for key in with_tenant:
        if lack_tenant[key]:
            outdated[key] = outdated.get(key, Q()) | Q(tenant="")
    affected = [
        row
        for page in pages((Q(condition, conversation=key) for key, condition in outdated.items()), 100)
        for row in project.traces.filter(reduce(or_, page)).exclude(spans="")
        if row.key not in rows
    ]
    beside -= Counter(_namings(affected))
    return Neighbours(affected, before, [Placed("", 0, owner) for owner in beside], copies)


def _namings(rows: Iterable[Trace]) -> Iterator[Owner]:
    """Each trace's user, even if blank, and apart from that its tenant if it has one."""
    for row in rows:
        yield Owner(row.conversation, row.user)
        if row.tenant:
            yield Owner(row.conversation, tenant=row.tenant)


def _owners_in(
    project: Project, conversations: Collection[str], but: Iterable[Trace]
) -> tuple[Counter[Owner], dict[str, int]]:
    """The other traces' `_namings`, and for each conversation a start that none of them is later than."""
    found = project.traces.filter(conversation__in=conversations)
    own = Counter(_namings(row for row in but if row.pk))
    counts, latest = Counter[Owner](), dict[str, int]()
    users = found.values_list("conversation", "user").annotate(count=Count("*"), last=Max("start"))
    for key, user, count, start in users:
        if count > own[owner := Owner(key, user)]:
            counts[owner], latest[key] = count, max(start, latest.get(key, 0))
    tenants = project.traces.filter(conversation__in=latest).exclude(tenant="")
    for key, tenant, count in tenants.values_list("conversation", "tenant").annotate(count=Count("*")):
        counts[Owner(key, tenant=tenant)] = count
    return counts - own, latest


def followed(project: Project, marks: Sequence[Placed], but: Collection[str]) -> dict[str, Placed]:
    """The stored traces that these may go on from. It looks further back only for those after a gap."""
    if not any(one.follows or one.history for one in marks):
        return {}
    rated = {one.follows for one in marks if not one.history} - {None}
    last = {one.follows for one in marks if one.history} - {None}
    found = _placed(project, but, Q(response__in=rated)) | _placed(project, but, Q(ending__in=last))
    lost = _after_a_gap(marks, found)
    earlier = {told.ending for one in lost for told in answers_in(one.owner, one.history)} - last - {None}
    for page in pages(earlier, 20_000):
        found |= _placed(project, but, Q(ending__in=page))
    found = _forgotten(project, _after_a_gap(marks, found) if lost else [], but) | found
    rivals = {one.follows for one in marks if _follows_small_talk(one)}
    return found | _placed(project, but, Q(follows__in=rivals))


def _follows_small_talk(one: Placed) -> bool:
    return bool(one.last_told and one.follows and not one.last_told.topic)


def _after_a_gap(marks: Sequence[Placed], found: Mapping[str, Placed]) -> list[Placed]:
    """Those of a known user that have a history, and go on from none of these traces."""
    endings, lost = Endings(), []
    if any(one.history for one in marks):
        for one in sorted([*marks, *found.values()], key=attrgetter("start", "trace")):
            if one.history and one.owner.user and not endings.before(one):
                lost.append(one)
            endings.add(one)
    return lost


def _placed(project: Project, but: Collection[str], condition: Q) -> dict[str, Placed]:
    found = project.traces.filter(condition).values_list(
        *("key", "start", "conversation", "user", "tenant"),
        *("answer", "ending", "response", "follows", "question", "topic"),
    )
    return {
        key: Placed(key, start, Owner(conversation, user, tenant), *marks)
        for key, start, conversation, user, tenant, *marks in found
        if key not in but
    }


def _forgotten(project: Project, lost: Sequence[Placed], but: Collection[str]) -> dict[str, Placed]:
    """Stands in for the last trace of each unnamed conversation that they go on from, if its row is gone."""
    if not lost:
        return {}
    its = Message.objects.filter(conversation=OuterRef("pk"), role="assistant")
    last = Subquery(its.exclude(time=None).order_by("-time").values("pk")[:1])
    old = _conversations_of(project, lost).filter(ended__lt=timezone.now() - TRACES_KEPT)
    named_after = Message.objects.filter(
        conversation=OuterRef("conversation"), key=OuterRef("conversation__key")
    )
    messages = Message.objects.filter(Exists(named_after), pk__in=old.annotate(last=last).values("last"))
    texts = (
        said.text for one in lost for said in one.history[-REACH_WHEN_FORGOTTEN:] if said.role == "assistant"
    )
    answers = [one for one in _answers(messages, texts) if one.id not in but]
    return {
        one.id: Placed(one.id, one.start, one.owner, one.id, ending, None, follows, question, topic)
        for one, (ending, question, topic, follows, _) in marks_in_place(project, answers).items()
    }


def _copies(
    project: Project, traces_read: Sequence[Interpreted], marks: Sequence[Placed], after: Iterable[Placed]
) -> list[StoredAnswer]:
    """Where the answers of those that name no conversation may be stored already, as a history told them."""
    unnamed = [
        (one, read)
        for one, read in zip(marks, traces_read, strict=True)
        if one.ending and moment_at(one.start)
    ]
    if not unnamed:
        return []
    since = moment_at(min(one.start for one, _ in unnamed))
    later = Message.objects.filter(
        Q(key__contains="/h") | Q(key__in=[one.answer for one, _ in unnamed]), time__gte=since
    )
    texts = [round.answer.text for _, read in unnamed for round in read.rounds if round.answer]
    theirs = _conversations_of(project, [one for one, _ in unnamed]).filter(ended__gte=since)
    nobodys = project.conversations.filter(
        key__in={one.owner.conversation for one in after if not one.owner.user}
    )
    return [
        copy for some in (theirs, nobodys) for copy in _answers(later.filter(conversation__in=some), texts)
    ]


def copies_of(
    placed: Iterable[Placed], copies: Iterable[StoredAnswer]
) -> Iterator[tuple[Placed, StoredAnswer]]:
    """Each trace with each later answer to its user that is in the same words as its own."""
    alike = defaultdict(list)
    for copy in sorted(copies, key=attrgetter("start")):
        alike[copy.ending].append(copy)
    for one in placed if alike else ():
        later = (copy for copy in alike[one.ending] if copy.start >= one.start) if one.ending else ()
        yield from ((one, copy) for copy in islice(later, MOST_ALIKE))


def _conversations_of(project: Project, placed: Iterable[Placed]) -> QuerySet[Conversation]:
    users = project.users.filter(name__in={one.owner.user for one in placed} - {""})
    return Conversation.objects.filter(user__in=users)


def _answers(messages: QuerySet[Message], texts: Iterable[str]) -> Iterator[StoredAnswer]:
    for page in pages({spaced for text in texts for spaced in (text, text.strip())}, 10_000):
        found = messages.filter(role="assistant", text__in=page).values_list(
            *("key", "identity", "time", "seq", "text"),
            *("conversation__key", "conversation__user__name", "conversation__tenant"),
        )
        for id, identity, time, seq, text, where, user, tenant in found:
            owner = Owner(where, user or "", tenant)
            yield StoredAnswer(
                id, identity, _start(time, seq or 0), owner, ending_of(owner, turn("assistant", text))
            )


def marks_in_place(project: Project, answers: Collection[StoredAnswer]) -> dict[StoredAnswer, AnswerMarks]:
    """By the messages that come before each in its conversation."""
    starts = defaultdict(list)
    for one in answers:
        starts[one.owner.conversation].append(one.start)
    known, marks = _known(project, starts, but=()), {}
    for one in answers:
        its = known.get(one.owner.conversation, [])
        end = bisect_right(its, one.start, key=attrgetter("start"))
        turns = [said.turn for said in its[max(0, end - 2 * MOST_SMALL_TALK) : end]]
        marks[one] = next(answers_in(one.owner, turns), AnswerMarks())
    return marks


def messages_around(
    project: Project, traces_read: Sequence[Interpreted], placed: Mapping[str, Placed], rows: Iterable[Trace]
) -> dict[str, list[KnownTurn]]:
    """The stored messages that a history may repeat, but for those of the traces that are being read."""
    starts: dict[str, list[int]] = defaultdict(list)
    for interpreted in traces_read:
        for round in interpreted.rounds:
            if round.history or round.may_be_an_aside:
                named = interpreted.tree.owner_of(round.span).conversation
                starts[named or placed[interpreted.trace].owner.conversation].append(round.start)
    return _known(project, starts, but={Stub(*stub).identity for row in rows for stub in row.events})


def _known(
    project: Project, starts: Mapping[str, list[int]], but: Collection[int]
) -> dict[str, list[KnownTurn]]:
    known = defaultdict(list)
    for key, user, identity, time, seq, role, text in _near(project, starts):
        if identity not in but:
            known[key].append(KnownTurn(_start(time, seq or 0), user, turn(role, text)))
    return {key: sorted(messages, key=lambda said: said.start) for key, messages in known.items()}


def _near(project: Project, starts: Mapping[str, list[int]]) -> Iterator[tuple[Any, ...]]:
    """All of each short conversation, in one query, and of a long one the stretch around its rounds."""
    if not starts:
        return
    has_many = Exists(Message.objects.filter(conversation=OuterRef("pk"))[TURNS_BEFORE:])
    found = project.conversations.filter(key__in=starts).annotate(is_long=has_many)
    spoken = Message.objects.filter(role__in=["user", "assistant"]).values_list(
        "conversation", "place", "identity", "time", "seq", "role", "text"
    )
    names, whole, messages = {}, [], list[tuple[Any, ...]]()
    for pk, key, user, is_long in found.values_list("pk", "key", "user__name", "is_long"):
        names[pk] = key, user or ""
        if is_long and (since := moment_at(min(starts[key]))) and (last := moment_at(max(starts[key]))):
            its = spoken.filter(conversation=pk)
            messages += (earlier := its.filter(time__lt=since).order_by("-time", "-place")[:TURNS_BEFORE])
            messages += its.filter(time__range=(since, last + LONGEST_ROUND))
            messages += its.filter(time=None) if len(earlier) < TURNS_BEFORE else []
        else:
            whole.append(pk)
    for page in pages(whole):
        messages += spoken.filter(conversation__in=page)
    for pk, _, *rest in sorted(messages, key=itemgetter(1)):
        yield *names[pk], *rest


def _start(time: datetime | None, seq: int) -> int:
    """A trace's messages have their round's start as their seq. Others were sent as events."""
    return nanoseconds_at(time) if time and not nanoseconds(seq) else seq
