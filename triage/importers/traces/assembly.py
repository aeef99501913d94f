"""Makes the events of traces that may share conversations. The order of the traces does not matter."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from triage.importers.overlap import MOST_KNOWN, first_new
from triage.importers.traces.interpreting import Interpreted, Round, interpret
from triage.importers.traces.placing import Event, Placed, marks_of, place
from triage.importers.traces.spans import Span, TraceTurn, moment_at
from triage.importers.traces.tree import Owner

QUESTION = "/q"
"""Ends the id of a message that is the question of a trace, and not a turn of its history."""

_ONLY_A_CUE = re.compile(r"\W*+(?:\w+[>:：]\W*+)?")
"""Such as a closing tag, or "Title:"."""

_start = attrgetter("start")


class KnownTurn(NamedTuple):
    """A message that a conversation is known to have."""

    start: int
    user: str
    turn: TraceTurn
    trace: str = ""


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
