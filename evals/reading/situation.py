"""A case as plain values: all that evidence is drawn from, besides the user's history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from evals.diagnosis.evidence import Marked, Said, Search


class Utterance(NamedTuple):
    pk: int
    id: str
    conversation: str
    text: str
    time: datetime | None = None
    name: str = ""
    seq: int | None = None
    place: int = 0
    trimmed: bool = False

    def shown(self, marked: Marked | None = None) -> Said:
        return Said(
            text=self.text,
            spans=marked.spans if marked else (),
            pk=self.pk,
            id=self.id,
            conversation=self.conversation,
            time=self.time,
            name=self.name,
        )


class Recalled(NamedTuple):
    search: Search  # Without its results.
    results: Sequence[Mapping[str, Any]] | None
    time: datetime | None = None
    trimmed: bool = False
    store_size: int | None = None


@dataclass(frozen=True)
class Situation:
    answer: Utterance
    question: Utterance | None = None
    turns_before: Mapping[int, int] = field(default_factory=dict)  # By pk, for its own conversation.
    recalls: Sequence[Recalled] = ()
    tenant: str = ""
    user: str = ""
    correction: str = ""
    correction_kind: str = ""
    comment: str = ""
    expected: str = ""
    disliked: bool = False  # A thumbs-down or a flag.
    edited: str = ""  # The memory that the user changed afterwards.
    traced: Sequence[str] = ()  # The trace rules that fired.

    @property
    def asked(self) -> str:
        return self.question.text if self.question else ""

    def turns_since(self, message: Utterance) -> int | None:
        """None if it is from another conversation. Negative if it came after the answer."""
        return self.turns_before.get(message.pk)

    def preceded_by(self, message: Utterance) -> bool:
        if (turns := self.turns_since(message)) is not None:
            return turns > 0
        if message.time and self.answer.time:
            return message.time <= self.answer.time
        return message.place < self.answer.place
