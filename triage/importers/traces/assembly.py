"""Makes the events of traces that may share conversations. The order of the traces does not matter."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from evals.hashing import hash64
from triage.importers.overlap import MOST_KNOWN, first_new
from triage.importers.traces.interpreting import Interpreted, Round, interpret
from triage.importers.traces.likeness import AnswerMarks, answers_in, likeness
from triage.importers.traces.spans import Span, TraceTurn, moment_at
from triage.importers.traces.tree import Owner

QUESTION = "/q"
"""Ends the id of a message that is the question of a trace, and not a turn of its history."""
MOST_ALIKE = 50
"""How many of the latest traces with the same answer are compared."""

_ONLY_A_CUE = re.compile(r"\W*+(?:\w+[>:：]\W*+)?")
"""Such as a closing tag, or "Title:"."""

Event = dict[str, Any]
_start = attrgetter("start")
_in_order = attrgetter("start", "trace")


class KnownTurn(NamedTuple):
    """A message that a conversation is known to have."""

    start: int
    user: str
    turn: TraceTurn
    trace: str = ""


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

    def add(self, one: Placed) -> None:
        for before in self._latest(one.follows):
            if before.owner.conversation == one.owner.conversation and before.trace not in self._continued:
                self._continued.add(before.trace)
                break
        if one.ending:
            self._traces[one.ending].append(one)

    def before(self, one: Placed) -> Placed | None:
        """The trace whose answer is latest in its history. Across a gap, only for a known user."""
        earlier = islice(answers_in(one.owner, one.history), 1, None) if one.owner.user else ()
        for gap, told in enumerate(chain([one.last_told], earlier) if one.last_told else ()):
            alike = [
                (score, before)
                for before in self._latest(told.ending)
                # Small talk that went on in two ways is two conversations, and not a regenerated answer.
                if told.topic or (told.is_long and before.topic) or before.trace not in self._continued
                if (score := likeness(told, before.marks, is_last=not gap))
            ]
            if alike:
                return max(alike, key=itemgetter(0))[1]
        return None

    def _latest(self, ending: int | None) -> Iterator[Placed]:
        return islice(reversed(self._traces.get(ending, ())), MOST_ALIKE)


def events_of(spans: Iterable[Span]) -> list[Event]:
    """For spans that stand alone, with nothing stored before them."""
    by_trace: dict[str, list[Span]] = defaultdict(list)
    for span in spans:
        if span.is_needed:
            by_trace[span.trace].append(span)
    traces_read = [interpret(trace, found) for trace, found in by_trace.items()]
    placed = place(map(marks_of, traces_read), [])
    assemble(traces_read, placed, {})
    return [event for one in placed.values() for event in one.events]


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
    placed = {one.trace: one for one in sorted(marks, key=_in_order)}
    everyone = sorted([*others, *placed.values()], key=_in_order)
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


def assemble(
    traces_read: Sequence[Interpreted], placed: Mapping[str, Placed], known: dict[str, list[KnownTurn]]
) -> None:
    """Fills in each trace's events. `known` has the other messages, in order, and gains these."""
    rounds = [(round, interpreted) for interpreted in traces_read for round in interpreted.rounds]
    for round, interpreted in sorted(rounds, key=lambda pair: (pair[0].start, pair[0].id)):
        here = placed[interpreted.trace]
        owner = _owner(interpreted, round.span, here)
        said = known.setdefault(owner.conversation, [])
        if not (round.may_be_an_aside and _is_about_the_last_exchange(round, said)):
            here.events += _messages(interpreted.trace, round, owner, said)
            here.events += _prompts(interpreted, round, owner)
    for interpreted in traces_read:
        here = placed[interpreted.trace]
        here.events += [
            *_recalls(interpreted, here),
            *_writes(interpreted, here),
            *_feedback(interpreted, here),
        ]


def shorten_histories(interpreted: Interpreted, known: Sequence[KnownTurn]) -> None:
    """Leaves only the mark of each turn whose text an earlier trace's message holds."""
    at = bisect_left(known, interpreted.start, key=_start)
    own = {
        said.turn.mark
        for said in known[max(0, at - MOST_KNOWN) : at + MOST_KNOWN]
        if said.trace == interpreted.trace
    }
    held = {said.turn.mark for said in known[max(0, at - MOST_KNOWN) : at]} - own
    for span in interpreted.tree.spans:
        for index, (role, text, mark, trimmed) in enumerate(span.turns[:-1]):
            if text and mark in held:
                span.turns[index] = TraceTurn(role, "", mark, trimmed)


def _owner(interpreted: Interpreted, span: Span, here: Placed) -> Owner:
    owner = interpreted.tree.owner_of(span)
    return owner if owner == here.owner else owner.filled_from(here.owner)


def _event(type: str, id: str, owner: Owner, time: int, **fields: Any) -> Event:
    return {
        "type": type,
        "id": id,
        "time": moment_at(time),
        "conversation": owner.conversation,
        "user": owner.user,
        "tenant": owner.tenant,
        "release": owner.release,
        **fields,
    }


def _is_about_the_last_exchange(round: Round, known: Sequence[KnownTurn]) -> bool:
    """As an extractor or a title writer is, in a trace of its own.

    An app that flattens its history into one turn quotes the exchange too, but goes on to a new question.
    """
    at = bisect_left(known, round.start, key=_start)
    last = [said.turn for said in known[max(0, at - 2) : at]]
    if [one.role for one in last] != ["user", "assistant"] or not round.question:
        return False
    (asked, answered), text = (one.text.strip() for one in last), round.question.text
    before, quoted, after = text.rpartition(answered) if answered else ("", "", "")
    return bool(quoted and asked and asked in before and (not round.answer or _ONLY_A_CUE.fullmatch(after)))


def _messages(trace: str, round: Round, owner: Owner, known: list[KnownTurn]) -> Iterator[Event]:
    """Turns that only the history tells of have no time of their own. They go just before the question."""
    recounted = _not_yet_known(round, owner, known) if round.history else []
    told = [
        (f"{round.id}/h{len(recounted) - index}", one, round.start, index - len(recounted))
        for index, one in enumerate(recounted)
    ]
    told += [(round.id + QUESTION, round.question, round.start, 0)] if round.question else []
    told += [(round.id, round.answer, round.end, 1)] if round.answer else []
    for id, one, time, offset in told:
        insort(known, KnownTurn(round.start + offset, owner.user, one, trace), key=_start)
        fields = {"role": one.role, "text": one.text, "trimmed": one.trimmed, "seq": round.start + offset}
        yield _event("message", id, owner, time, **fields)


def _not_yet_known(round: Round, owner: Owner, known: list[KnownTurn]) -> list[TraceTurn]:
    earlier = map(known.__getitem__, reversed(range(bisect_left(known, round.start, key=_start))))
    theirs = (said for said in earlier if said.user == owner.user or not (said.user and owner.user))
    marks = [said.turn.mark for said in islice(theirs, MOST_KNOWN)][::-1]
    new = round.history[first_new([one.mark for one in round.history], marks) :]
    texts = {said.turn.mark: said.turn for said in known} if not all(one.text for one in new) else {}
    return [whole for one in new if (whole := one if one.text else texts.get(one.mark)) and whole.text]


def _prompts(interpreted: Interpreted, round: Round, owner: Owner) -> Iterator[Event]:
    """An empty one says that the model had only the conversation, which a search in the trace belies."""
    for number, (text, is_cut, history) in enumerate(round.given if round.answer else (), 1):
        if text or not (is_cut or interpreted.searches):
            fields = {"answer": round.id, "text": text, "trimmed": is_cut, "history": history, "seq": number}
            yield _event("prompt", f"{round.id}/p{number}", owner, round.end, **fields)


def _recalls(interpreted: Interpreted, here: Placed) -> Iterator[Event]:
    """A search in a trace with no answer serves its conversation's next one."""
    answered = [round for round in interpreted.rounds if round.answer]
    for span in interpreted.searches:
        answer = next((round.id for round in answered if round.end >= span.start), here.answer)
        owner = _owner(interpreted, span, here)
        yield _event("recall", f"{span.trace}/{span.id}", owner, span.start, answer=answer, **span.events[0])


def _writes(interpreted: Interpreted, here: Placed) -> Iterator[Event]:
    for span in interpreted.writes:
        owner = _owner(interpreted, span, here)
        if not (interpreted.rounds or interpreted.owner.conversation):
            owner = owner._replace(conversation="")
        for number, write in enumerate(span.events, 1):
            yield _event("write", f"{span.trace}/{span.id}/{number}", owner, span.end, **write)


def _feedback(interpreted: Interpreted, here: Placed) -> Iterator[Event]:
    if not interpreted.scores:
        return
    responses = {span.response for span in interpreted.tree.spans if span.kind != "score"} - {""}
    for span in interpreted.scores:
        if span.parent and span.response and (responses or here.response or not here.answer):
            continue  # It has a twin that waits for the response.
        if not here.answer and (span.response or not interpreted.owner.conversation):
            continue  # What it rates has not arrived.
        answered = (round for round in interpreted.rounds if round.answer)
        rated = next((round for round in answered if interpreted.tree.is_within(span, round.span)), None)
        owner = _owner(interpreted, rated.span, here) if rated else here.owner
        answer = rated.id if rated else here.answer
        time = span.start or max((round.end for round in interpreted.rounds), default=0)
        yield _event("feedback", span.id, owner._replace(release=""), time, answer=answer, **span.events[0])
