"""Finds answers by their stored words, for traces that name no conversation and have no row to go by."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from triage.importers.traces.expiry import TRACES_KEPT
from triage.importers.traces.interpreting import Interpreted
from triage.importers.traces.known import known_around, start_of
from triage.importers.traces.likeness import MOST_SMALL_TALK, AnswerMarks, answers_in, ending_of
from triage.importers.traces.placing import MOST_ALIKE, Placed
from triage.importers.traces.spans import moment_at, turn
from triage.importers.traces.tree import Owner
from triage.intake.bulk import pages
from triage.intake.models import Conversation, Message
from triage.projects.models import Project

REACH_WHEN_FORGOTTEN = 20
"""How many turns back a history is searched for the end of a conversation whose traces have no rows."""


class StoredAnswer(NamedTuple):
    """What is left of an answer when its trace's row has expired, or if only a history told of it."""

    id: str
    identity: int
    start: int
    owner: Owner
    ending: int | None


def forgotten(project: Project, lost: Sequence[Placed], but: Collection[str]) -> dict[str, Placed]:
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


def find_copies(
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
                id, identity, start_of(time, seq or 0), owner, ending_of(owner, turn("assistant", text))
            )


def marks_in_place(project: Project, answers: Collection[StoredAnswer]) -> dict[StoredAnswer, AnswerMarks]:
    """By the messages that come before each in its conversation."""
    starts = defaultdict(list)
    for one in answers:
        starts[one.owner.conversation].append(one.start)
    known, marks = known_around(project, starts, but=()), {}
    for one in answers:
        its = known.get(one.owner.conversation, [])
        end = bisect_right(its, one.start, key=attrgetter("start"))
        turns = [said.turn for said in its[max(0, end - 2 * MOST_SMALL_TALK) : end]]
        marks[one] = next(answers_in(one.owner, turns), AnswerMarks())
    return marks
