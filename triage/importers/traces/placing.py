"""Gives each trace its conversation and its user, from the traces around it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any

from evals.hashing import hash64
from triage.importers.traces.interpreting import Interpreted
from triage.importers.traces.likeness import AnswerMarks, answers_in, likeness
from triage.importers.traces.spans import TraceTurn
from triage.importers.traces.tree import Owner

Event = dict[str, Any]

MOST_ALIKE = 50
"""How many of the latest traces with the same answer are compared."""
in_order = attrgetter("start", "trace")


@dataclass
class Placed:
    """A trace, where it belongs, and the marks by which traces that name no conversation find each other."""

    trace: str
    start: int
    owner: Owner
    answer: str = ""
    ending: int | None = None
    response: int | None = None
    follows: int | None = None
    question: int | None = None
    topic: int | None = None
    history: Sequence[TraceTurn] = ()
    """Only of one that is being read and names no conversation."""
    last_told: AnswerMarks | None = None
    """The last answer in that history."""
    events: list[Event] = field(default_factory=list)

    @property
    def marks(self) -> AnswerMarks:
        """With several rounds, `follows` is not the answer before its last. 0 says that there was none."""
        follows = (self.follows or 0) if self.answer == self.trace else None
        return AnswerMarks(self.ending, self.question, self.topic, follows)


class Endings:
    """The traces that another may go on from. They are added in order."""

    def __init__(self) -> None:
        self._traces: dict[int | None, list[Placed]] = defaultdict(list)
        self._continued: set[str] = set()
        self._openers: dict[str, Placed] = {}
        self._second: dict[str, Placed] = {}
        """By the trace that opened a conversation, the next one in it."""

    def add(self, one: Placed) -> None:
        for before in self._latest(one.follows):
            if before.owner.conversation == one.owner.conversation and before.trace not in self._continued:
                self._continued.add(before.trace)
                break
        if one.ending:
            self._traces[one.ending].append(one)
            if not one.follows:
                self._openers[one.owner.conversation] = one
            elif opener := self._openers.get(one.owner.conversation):
                self._second.setdefault(opener.trace, one)

    def before(self, one: Placed) -> Placed | None:
        """The trace whose answer is latest in its history. Across a gap, only for a known user."""
        earlier = islice(answers_in(one.owner, one.history), 1, None) if one.owner.user else ()
        for gap, told in enumerate(chain([one.last_told], earlier) if one.last_told else ()):
            alike = [
                (score, before)
                for before in self._latest(told.ending)
                # Small talk that went on in two ways is two conversations, and not a regenerated answer.
                if told.topic or (told.is_long and before.topic) or before.trace not in self._continued
                if not self._went_another_way(before, one)
                if (score := likeness(told, before.marks, is_last=not gap))
            ]
            if alike:
                return max(alike, key=itemgetter(0))[1]
        return None

    def _went_another_way(self, opener: Placed, one: Placed) -> bool:
        """Many conversations open alike. One that shares more, if only the second question, is that one."""
        if not (second := self._second.get(opener.trace)):
            return False
        told = chain([one.marks], answers_in(one.owner, one.history))
        asked = {marks.asked for marks in told if marks.follows == second.follows}
        if second.follows != opener.ending:  # It came after a gap, so a later answer is shared or none is.
            return not asked
        return second.marks.asked not in asked - {None}

    def _latest(self, ending: int | None) -> Iterator[Placed]:
        return islice(reversed(self._traces.get(ending, ())), MOST_ALIKE)


def marks_of(interpreted: Interpreted) -> Placed:
    placed = Placed(interpreted.trace, interpreted.start, interpreted.owner)
    answered = [round for round in interpreted.rounds if round.answer or round.span.kind == "sealed"]
    if answered:
        placed.answer = answered[-1].id
        placed.response = _response(answered[-1].response) if answered[-1].response else None
    if not interpreted.rounds:
        named = [score.response for score in interpreted.scores if score.response and not score.parent]
        placed.follows = _response(named[0]) if named else None
    elif not placed.owner.conversation:
        for last in answered[-1:]:
            turns = [*last.history, *filter(None, [last.question, last.answer])] if last.answer else []
            placed.ending, placed.question, placed.topic, *_ = next(
                answers_in(placed.owner, turns), AnswerMarks()
            )
        placed.history = interpreted.rounds[0].history
        placed.last_told = next(answers_in(placed.owner, placed.history), None)
        placed.follows = placed.last_told.ending if placed.last_told else None
    for seal in (span.events[0] for span in interpreted.tree.of_kind("sealed")):
        vars(placed).update((name, mark) for name, mark in seal.items() if mark)
    return placed


@lru_cache(maxsize=4096)  # Each trace is placed more than once.
def _response(id: str) -> int:
    return hash64("response", id)


def place(marks: Iterable[Placed], others: Sequence[Placed]) -> dict[str, Placed]:
    """In place, gives each trace a conversation, and the user that its conversation's other traces agree on.

    One that names no conversation goes on from a trace whose answer is in its history, or else starts one.
    """
    placed = {one.trace: one for one in sorted(marks, key=in_order)}
    everyone = sorted([*others, *placed.values()], key=in_order)
    responses = {one.response: one for one in everyone if one.response}
    endings = Endings()
    for one in everyone:
        if one.trace in placed and not one.owner.conversation:
            before = endings.before(one)
            one.owner = one.owner._replace(conversation=before.owner.conversation if before else one.trace)
        endings.add(one)

    users: dict[str, set[str]] = defaultdict(set)
    tenants: dict[str, set[str]] = defaultdict(set)
    for one in everyone:
        key, user, tenant, _ = one.owner
        if user:
            users[key].add(user)
        if tenant:
            tenants[key].add(tenant)
    for one in placed.values():
        key, user, tenant, release = one.owner
        if (not user and key in users) or (not tenant and key in tenants):
            one.owner = Owner(key, user or _only(users[key]), tenant or _only(tenants[key]), release)
    for one in placed.values():
        if one.follows and (rated := responses.get(one.follows)):
            one.owner, one.answer = rated.owner._replace(release=""), rated.answer
    return placed


def _only(names: set[str]) -> str:
    return min(names) if len(names) == 1 else ""
