"""Looks for the fact, and for what kept it out, in the recalls that served the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evals.diagnosis.evidence import Returned, Search
from evals.diagnosis.stored import Reader
from evals.history import History, Label, State, label_results
from evals.reading.rules.matching import Fit, is_used
from evals.reading.rules.wording import read
from evals.reading.situation import Recalled, Situation

# A result with less than this share of the best memory's strength has only a part of the fact.
_NEARLY_AS_GOOD = 0.7


@dataclass(frozen=True)
class Slot:
    label: Label
    sent: Mapping[str, Any]
    fit: Fit | None
    holds: bool
    used: bool  # The answer repeats words that only this result supplied.

    @property
    def injected(self) -> bool:
        return bool(self.sent.get("injected", True))

    def shown(self) -> Returned:
        label = self.label
        return Returned(
            text=label.text,
            spans=self.fit.marked.spans if self.fit and self.fit.related else (),
            rank=label.rank,
            id=label.id,
            score=self.sent.get("score"),
            channel=self.sent.get("channel", ""),
            injected=self.injected,
            state=label.state,
            ghost=label.ghost,
            from_deleted=label.deleted_input.id if label.deleted_input else "",
            owner=label.owner,
            duplicate_of=label.duplicate_of,
            holds=self.holds,
            conflict=self.fit.conflict if self.fit else None,
        )


@dataclass(frozen=True)
class Ranking:
    """One recall with its results read."""

    recall: Recalled
    slots: list[Slot]

    @property
    def ran(self) -> bool:
        return bool(self.slots) or not (self.recall.search.skipped or self.recall.search.error)

    @property
    def captured(self) -> bool:
        return self.recall.results is not None and not self.recall.trimmed

    @property
    def is_full(self) -> bool:
        search = self.recall.search
        return len(self.slots) >= search.k if search.k else bool(self.slots) and not search.floor_dropped

    @property
    def expired(self) -> int:
        return sum(slot.label.state is State.EXPIRED for slot in self.slots)

    @property
    def duplicates(self) -> int:
        return sum(slot.label.duplicate_of is not None for slot in self.slots)

    def shown(self) -> Search:
        results = None if self.recall.results is None else tuple(slot.shown() for slot in self.slots)
        return self.recall.search.model_copy(update={"results": results})


def label_recalls(situation: Situation, history: History) -> list[list[Label]]:
    return [
        label_results(
            recall.results or (),
            history,
            recall.time or situation.answer.time,
            tenant=situation.tenant,
            user=situation.user,
        )
        for recall in situation.recalls
    ]


def look_in_recalls(
    situation: Situation, labels: Sequence[Sequence[Label]], reader: Reader | None, best: Fit | None
) -> list[Ranking]:
    question, answer = read(situation.asked), read(situation.answer.text)
    least = _NEARLY_AS_GOOD * best.strength if best else 0.0

    def slot(label: Label, sent: Mapping[str, Any]) -> Slot:
        if reader is None:
            text = read(label.text)
            own = [word for word in text.solid if not question.has(word, text)]
            return Slot(label, sent, None, False, is_used(text, own, answer))
        fit = reader.fit(label.id, label.text, label.held.version.content if label.held else None)
        # A result's text may be cut short, or reworded, on its way out of the store.
        is_holder = best is not None and label.held is not None and label.held.text == best.text
        holds = not label.owner and (is_holder or (fit.holds and fit.strength >= least))
        return Slot(label, sent, fit, holds, fit.used)

    return [
        Ranking(recall, [slot(*pair) for pair in zip(labelled, recall.results or (), strict=True)])
        for recall, labelled in zip(situation.recalls, labels, strict=True)
    ]
