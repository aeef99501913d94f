"""A conversation in order, and each answer with what led to it and what came after."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeVar

from triage.intake.models import IN_CONVERSATIONS, Event, Feedback, Message, Prompt, Recall

E = TypeVar("E", bound=Event)
Spoken = Message | Recall | Prompt | Feedback

_START = datetime.min.replace(tzinfo=UTC)


@dataclass
class Exchange:
    answer: Message
    position: int
    """The answer's index in its transcript's messages."""
    question: Message | None = None
    """The user's last message before the answer."""
    recalls: list[Recall] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)
    """Only where they were asked for."""
    feedback: list[Feedback] = field(default_factory=list)
    replies: list[Message] = field(default_factory=list)
    """What the user said between this answer and the next."""


@dataclass
class Transcript:
    messages: list[Message] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    stray_recalls: list[Recall] = field(default_factory=list)
    """Recalls whose answer has not arrived."""
    recalled_at: dict[int, int] = field(default_factory=dict)
    """By a recall's pk: how many of the messages came before it."""
    skipped: int = 0
    """If it is only a tail: how many messages came before these."""
    first: int = 0
    """If it is only a tail: the position from which it was wanted. The rest only leads up to that."""

    def exchange(self, answer_pk: int) -> Exchange:
        return next(exchange for exchange in self.exchanges if exchange.answer.pk == answer_pk)

    def since(self, moment: datetime) -> "Transcript":
        """With all its messages, but only the answers and stray recalls from then on."""
        exchanges = [exchange for exchange in self.exchanges if exchange.answer.moment >= moment]
        strays = [recall for recall in self.stray_recalls if recall.moment >= moment]
        return replace(self, exchanges=exchanges, stray_recalls=strays)


def in_order(events: Iterable[E]) -> list[E]:
    return [event for _, event in timed(events)]


def timed(events: Iterable[E]) -> list[tuple[datetime, E]]:
    """By time, then seq, then place. An event that lacks one keeps its place behind the one sent before."""
    keyed, time, seq = [], _START, -(2**63)
    for event in sorted(events, key=lambda event: event.place):
        time = event.time or time
        seq = seq if event.seq is None else event.seq
        keyed.append(((time, seq, event.place), event))
    return [(key[0], event) for key, event in sorted(keyed, key=lambda pair: pair[0])]


def transcribe(events: Iterable[Spoken]) -> Transcript:
    return assemble(in_order(events))


def assemble(events: Iterable[Spoken]) -> Transcript:
    """Puts one conversation's events together. They must be in order."""
    transcript, question = Transcript(), None
    waiting: list[Recall] = []
    given: list[Prompt] = []
    addressed: list[Recall | Prompt | Feedback] = []
    for event in events:
        if isinstance(event, Recall):
            transcript.recalled_at[event.pk] = len(transcript.messages)
        last = transcript.exchanges[-1] if transcript.exchanges else None
        if isinstance(event, Message):
            if event.role == Message.Role.USER:
                question = event
                if last:
                    last.replies.append(event)
            elif event.role == Message.Role.ASSISTANT:
                position = len(transcript.messages)
                transcript.exchanges.append(Exchange(event, position, question, waiting, given))
                waiting, given = [], []
            transcript.messages.append(event)
        elif event.answer:
            addressed.append(event)
        elif isinstance(event, Recall):
            waiting.append(event)
        elif isinstance(event, Prompt):
            given.append(event)
        elif last:
            last.feedback.append(event)

    transcript.stray_recalls = waiting
    by_id = {exchange.answer.public_id: exchange for exchange in transcript.exchanges}
    for event in addressed:
        exchange = by_id.get(event.answer)
        if isinstance(event, Recall):
            (exchange.recalls if exchange else transcript.stray_recalls).append(event)
        elif exchange and isinstance(event, Prompt):
            exchange.prompts.append(event)
        elif exchange and isinstance(event, Feedback):
            exchange.feedback.append(event)
    for exchange in transcript.exchanges:
        if len(exchange.recalls) > 1 or len(exchange.feedback) > 1:
            exchange.recalls, exchange.feedback = in_order(exchange.recalls), in_order(exchange.feedback)
    return transcript


def kinds_of_event(prompts: bool) -> Sequence[type[Spoken]]:
    """Messages come first."""
    return IN_CONVERSATIONS if prompts else (Message, Recall, Feedback)


def load_transcripts(conversation_pks: Collection[int], *, prompts: bool = False) -> dict[int, Transcript]:
    """One query for each type of event, however many conversations."""
    events: dict[int, list[Spoken]] = defaultdict(list)
    for model in kinds_of_event(prompts) if conversation_pks else ():
        for event in model.objects.filter(conversation__in=conversation_pks):
            events[event.conversation_id].append(event)
    return {pk: transcribe(events[pk]) for pk in conversation_pks}
