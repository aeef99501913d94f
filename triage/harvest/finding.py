"""Decides which signals a conversation's answers have."""

from collections.abc import Callable, Iterator, Sequence

from triage.harvest.corrections import Phrasebook, Turn, detect
from triage.harvest.models import Signal, Source
from triage.intake.exchanges import Exchange, Transcript
from triage.intake.models import Feedback, Message

TURNS_BEFORE = 40

History = Callable[[], Sequence[str]]


def corrections(
    transcript: Transcript, *, history: History, phrasebook: Phrasebook
) -> Iterator[tuple[int, Signal]]:
    """Each correction, with the answer that it follows."""
    turns: list[Turn] = []
    answer = None
    for message in transcript.messages:
        if message.role == Message.Role.ASSISTANT:
            answer = message.pk
        elif message.role != Message.Role.USER:
            continue
        elif answer and (
            found := detect(
                message.text, before=turns[-TURNS_BEFORE:], history=history, phrasebook=phrasebook
            )
        ):
            spans = [list(span) for span in found.spans]
            signal = Signal(source=Source.CORRECTION, kind=found.kind, rule=found.rule, spans=spans)
            signal.message = message
            yield answer, signal
        turns.append(Turn(message.role, message.text))


def thumbs_down(exchange: Exchange) -> Signal | None:
    """Only the latest rating counts. A comment often arrives apart from the click, and is kept with it."""
    signal = None
    for feedback in exchange.feedback:
        if feedback.rating != Feedback.Rating.DOWN:
            signal = None
            continue
        signal = signal or Signal(source=Source.FEEDBACK, kind="down")
        signal.text = feedback.comment or signal.text
        signal.expected = feedback.expected or signal.expected
    return signal
