"""Reads a long conversation from shortly before a change, so that a turn costs the same however many came.

A tail's answers are just as they are in the whole transcript. Where that cannot be shown, more is read.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile

from django.db.models import OuterRef, QuerySet, Subquery

from evals.hashing import hash64
from triage.intake.bulk import pages
from triage.intake.changes import Since
from triage.intake.exchanges import Spoken, Transcript, assemble, kinds_of_event, load_transcripts, timed
from triage.intake.models import Conversation, Message

LONG = 200
"""A conversation with no more messages than this is read whole."""
TURNS_BACK = 2
"""A change bears on the answers to this many of the user's turns before it, which it may be about."""
TURNS_BEFORE = 40
ANSWERS_BEFORE = 10
"""A tail has at least these in front of the first answer that the change bears on."""


def load_tails(
    changes: Mapping[int, Since], *, prompts: bool = False, turns_before: int = TURNS_BEFORE
) -> dict[int, Transcript]:
    """By conversation."""
    tails = {
        pk: tail
        for pk in _long([pk for pk, since in changes.items() if since.place])
        if (tail := _Tail(pk, changes[pk], prompts, turns_before).read())
    }
    return load_transcripts(changes.keys() - tails.keys(), prompts=prompts) | tails


def tail_with(message: Message) -> Transcript:
    return load_tails({message.conversation_id: Since(message.place)})[message.conversation_id]


def _long(conversations: Collection[int]) -> Iterable[int]:
    beyond = Message.objects.filter(conversation=OuterRef("pk")).values("conversation")[LONG : LONG + 1]
    found = Conversation.objects.filter(pk__in=conversations).values_list(Subquery(beyond), flat=True)
    return filter(None, found)


@dataclass
class _Tail:
    conversation: int
    since: Since
    prompts: bool
    turns_before: int

    def read(self) -> Transcript | None:
        """None if it takes the whole conversation."""
        back = self.turns_before + 2 * TURNS_BACK + 8
        while (start := self._start(back)) is not None:
            if tail := self._from(start):
                return tail
            back *= 4
        return None

    @cached_property
    def _tables(self) -> list[QuerySet[Spoken]]:
        """Messages come first."""
        return [
            model.objects.filter(conversation=self.conversation) for model in kinds_of_event(self.prompts)
        ]

    @cached_property
    def _messages(self) -> QuerySet[Message]:
        return Message.objects.filter(conversation=self.conversation)

    def _start(self, back: int) -> int | None:
        """The place of the message that was stored so many before the change."""
        earlier = self._messages.filter(place__lt=self.since.place).order_by("-place")
        return earlier.values_list("place", flat=True)[back : back + 1].first()

    def _from(self, start: int) -> Transcript | None:
        rows = [row for table in self._tables for row in table.filter(place__gte=start)]
        if not (cut := self._cut(start, rows)) or (self.since.time and self.since.time <= cut):
            return None
        ordered = timed(rows)
        early = [row for time, row in ordered if time <= cut]
        events = [row for _, row in ordered[len(early) :]]
        if any(map(self._is_changed, early)):
            return None
        tail = assemble([*self._sent_ahead(events), *events])
        if (first := self._first_borne_on(tail, events)) is None:
            return None
        skipped = self._messages.filter(place__lt=start).count()
        return replace(tail, first=first, skipped=skipped + sum(isinstance(one, Message) for one in early))

    def _cut(self, start: int, rows: Sequence[Spoken]) -> datetime | None:
        """Every event that is later than this was read, and its order is known."""
        times: list[datetime | None] = []
        for table in self._tables:
            # Written with `exclude`, so that SQLite goes by the index of times.
            unread = table.exclude(place__gte=start).filter(time__isnull=False).order_by("-time")
            times += unread.values_list("time", flat=True)[:1]
        if any(row.seq is not None for row in rows):  # Those before the first `seq` inherit an unread one.
            as_sent = sorted(rows, key=lambda row: row.place)
            times += (row.time for row in takewhile(lambda row: row.seq is None, as_sent))
        return max(filter(None, times), default=None)

    def _is_changed(self, event: Spoken) -> bool:
        place, time = self.since
        return event.place >= place or bool(time and event.time and event.time >= time)

    def _sent_ahead(self, events: Sequence[Spoken]) -> Iterable[Spoken]:
        """The earlier events that name one of these answers."""
        answers = (one.public_id for one in events if isinstance(one, Message) and one.role == "assistant")
        for page in pages(answers):
            for table in self._tables[1:]:
                have = {one.pk for one in events if isinstance(one, table.model)}
                naming = table.filter(answer__in=page).exclude(answer="")
                if lacking := set(naming.values_list("pk", flat=True)) - have:
                    yield from table.filter(pk__in=lacking)

    def _first_borne_on(self, tail: Transcript, events: Sequence[Spoken]) -> int | None:
        """As a position among the tail's messages. None if the tail has too little before it."""
        answers = {one.answer.public_id: one.position for one in tail.exchanges}
        changed, position, unplaced = [len(tail.messages)], 0, list[tuple[int, str]]()
        for event in events:
            named = "" if isinstance(event, Message) else event.answer
            if self._is_changed(event):
                changed.append(min(position, answers.get(named, position)))
            if named and named not in answers:
                unplaced.append((position, named))
            position += isinstance(event, Message)
        before = tail.messages[: min(changed)]
        asked = [at for at, one in enumerate(before) if one.role == Message.Role.USER]
        answered = [one.position for one in tail.exchanges if one.position < len(before)]
        if len(asked) < TURNS_BACK or not answered:
            return None
        first = min(asked[-TURNS_BACK], answered[-1])
        turns, earlier = (sum(at < first for at in some) for some in (asked + answered, answered))
        # The very first answer may lack some of its recalls, and so does not count.
        if turns < self.turns_before or earlier <= ANSWERS_BEFORE or asked[0] > first:
            return None
        return None if self._has_any({name for at, name in unplaced if at >= first}) else first

    def _has_any(self, answers: Collection[str]) -> bool:
        """Whether any of them may be further back, as opposed to not having come yet."""
        if any(name.startswith(Message.UNNAMED) for name in answers):
            return True
        stored = self._messages.filter(role=Message.Role.ASSISTANT)
        identities = (hash64("id", name) for name in answers)
        return any(stored.filter(identity__in=page).exists() for page in pages(identities))
