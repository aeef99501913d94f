"""Reads every recall of a conversation with the trace rules, and stores what they saw."""

from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import chain
from operator import attrgetter

from django.db.models import Q

from evals.history import History, Label, State, label_results
from triage.harvest import traces
from triage.harvest.cases import lot
from triage.harvest.models import Measurement
from triage.intake.bulk import delete, insert, pages
from triage.intake.exchanges import Exchange
from triage.intake.histories import load_history
from triage.intake.models import Conversation, Event, Recall
from triage.intake.tails import ANSWERS_BEFORE

_contents = attrgetter(
    *(column.attname for column in Measurement._meta.concrete_fields if not column.primary_key)
)


@dataclass
class Seen:
    """What an answer's recalls showed."""

    measurements: list[Measurement] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    rules: dict[str, str] = field(default_factory=dict)
    """Each rule that was tripped, and the first memory that tripped it."""


class Measurer:
    """Takes one conversation's answers and strays, in order. `history` is None if no store is known."""

    def __init__(self, conversation: Conversation, history: History | None, skipped: int) -> None:
        self._conversation, self._history, self._skipped = conversation, history, skipped
        self._lately: deque[list[Label]] = deque(maxlen=ANSWERS_BEFORE)

    def answer(self, exchange: Exchange) -> Seen:
        seen, answer, length = Seen(), exchange.answer, exchange.position + 1
        for recall in exchange.recalls:
            self._recall(recall, recall.time or answer.time, length, seen)
        self._lately.append(seen.labels)
        seen.measurements = seen.measurements or [self._measurement(answer, answer.time, length)]
        first = seen.measurements[0]
        first.lot, first.rules = lot("sample", self._conversation, exchange), " ".join(sorted(seen.rules))
        first.week = self._conversation.project.week_of(answer.moment)
        for measurement in seen.measurements:
            measurement.answer_id = answer.pk
        return seen

    def stray(self, recall: Recall, length: int) -> Measurement:
        """A recall whose answer never came still says how the search is doing."""
        self._recall(recall, recall.time, length, seen := Seen())
        seen.measurements[0].rules = " ".join(sorted(seen.rules))
        return seen.measurements[0]

    def _recall(self, recall: Recall, moment: datetime | None, length: int, seen: Seen) -> None:
        conversation, results = self._conversation, recall.results or []
        user = conversation.user.name if conversation.user else ""
        labels = label_results(
            results, self._history or History(), moment, tenant=conversation.tenant, user=user
        )
        settings = conversation.project.settings
        for rule, memory in traces.tripped(recall, labels, settings, partial(self._has_memories, moment)):
            seen.rules.setdefault(str(rule), memory)
        earlier = chain(*self._lately, seen.labels)
        served = {label.id or label.text for label in earlier if not label.duplicate_of}
        seen.labels += labels

        measurement = self._measurement(recall, moment, length)
        measurement.recall_id, measurement.latency_ms = recall.pk, recall.latency_ms
        seen.measurements.append(measurement)
        if traces.captured(recall):
            names = [label.id or label.text for label in labels if not label.duplicate_of]
            measurement.results, measurement.duplicates = len(labels), len(labels) - len(names)
            measurement.served_again = sum(name in served for name in names)
            measurement.ghosts = sum(label.ghost for label in labels) if moment else None
            measurement.top_score = traces.top_score(recall)
            measurement.channels = dict(
                Counter(result["channel"] for result in results if "channel" in result)
            )
            measurement.memories = [label.id for label in labels if label.id and not label.owner]

    def _measurement(self, event: Event, moment: datetime | None, length: int) -> Measurement:
        project, time = self._conversation.project, moment or event.origin.created
        return Measurement(
            project_id=project.pk,
            conversation_id=self._conversation.pk,
            time=time,
            week=project.week_of(time),
            length=self._skipped + length,
        )

    def _has_memories(self, moment: datetime | None) -> bool:
        user = self._conversation.user
        if not (user and moment and self._history):
            return False
        # One that was lately recalled usually settles it, with no need to read the whole store.
        recalled = (label.held.memory.at(moment) for label in chain(*self._lately) if label.held)
        if any(held and held.state is State.LIVE for held in recalled):
            return True
        return load_history(self._conversation.project, user).size(moment) > 0


def save_measurements(whole: Collection[int], measurements: Sequence[Measurement]) -> list[Measurement]:
    """Replaces those of the same answers and recalls, and all of the `whole` conversations'.

    It writes only what differs, and returns the changed ones.
    """
    replaced = [Q(conversation__in=page) for page in pages(whole)]
    for page in pages(one for one in measurements if one.conversation_id not in whole):
        answers, recalls = {one.answer_id for one in page}, {one.recall_id for one in page}
        replaced.append(Q(answer__in=answers) | Q(recall__in=recalls))
    stored = {
        (each.answer_id, each.recall_id): each
        for some in replaced
        for each in Measurement.objects.filter(some)
    }
    new = []
    for measurement in measurements:
        key = (measurement.answer_id, measurement.recall_id)
        if key in stored and _contents(stored[key]) == _contents(measurement):
            del stored[key]
        else:
            new.append(measurement)
    delete(Measurement, (measurement.pk for measurement in stored.values()))
    insert(Measurement, map(vars, new))
    return [*new, *stored.values()]
