"""A turn that an app both traces and reports through the client is kept once, as the client told it.

Its trace then adds only what the client lacks, such as the prompt and the thumbs. Either may arrive first.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from triage.importers.traces.assembly import QUESTION
from triage.importers.traces.placing import Event, Placed
from triage.importers.traces.spans import nanoseconds_at
from triage.importers.traces.tree import Owner
from triage.intake import events
from triage.intake.bulk import pages
from triage.intake.models import Conversation, Import, Message, Recall, Write
from triage.intake.storing import ReviseTraces
from triage.projects.models import Project

CLIENT = "client-"
"""Starts the id of each of the client's events."""
_ASKS = "-q"
"""The client's id for a question is its answer's, and then this."""
NEAR = timedelta(minutes=1)
"""A gateway that traces has a clock of its own, and an app may tell the client of a turn afterwards."""
_LONGEST_TRACE = timedelta(minutes=15)
_ROUND = re.compile(r"(.*?)(/q|/h\d+)?", re.DOTALL)


@dataclass
class _Turn:
    """A round of a trace, or a turn of the client's."""

    id: str
    owner: Owner
    names_conversation: bool
    texts: dict[str, str] = field(default_factory=dict)
    times: list[datetime] = field(default_factory=list)
    traces: set[str] = field(default_factory=set)
    """A round's own trace, or the stored traces that were taken for a client's turn."""

    def add(self, role: str, text: str, time: datetime) -> None:
        self.texts[role] = text.strip()
        self.times.append(time)

    def shared_texts(self, other: "_Turn") -> int:
        return sum(other.texts.get(role) == text for role, text in self.texts.items())

    def differs(self, other: "_Turn", role: str) -> bool:
        """An app may wrap or cut a text, and a missing one says nothing."""
        ours, theirs = self.texts.get(role, ""), other.texts.get(role, "")
        return ours not in theirs and theirs not in ours

    def agrees(self, other: "_Turn") -> bool:
        return bool(self.shared_texts(other)) and not any(self.differs(other, role) for role in self.texts)

    def gap(self, other: "_Turn") -> timedelta:
        return max(min(other.times) - max(self.times), min(self.times) - max(other.times), timedelta())


def leave_out_repeats(project: Project, placed: Collection[Placed]) -> list[str]:
    """In place. Returns the traces that vie for one turn and were not read together, as they must be."""
    times = [event["time"] for here in placed for event in here.events if event["time"]]
    live = project.imports.filter(source=Import.Source.API, name__startswith="/api/v1/events")
    if not times or not live.exists():
        return []
    window = min(times) - NEAR, max(times) + NEAR
    rounds = {here.trace: list(_rounds(here)) for here in placed}
    reported = _reported(project, [one for some in rounds.values() for one in some], window)
    own = {one.id: one for some in rounds.values() for one in some}
    _note_traces(project, reported, window)
    pairs = [(one, turn) for one in own.values() for turn in reported if _may_be(one, turn)]
    twins = _twins(pairs, rounds.keys())
    for here in placed:
        here.events = [event for event in here.events if not _is_repeat(event, own, twins)]
        _readdress(here, [twins[one.id] for one in rounds[here.trace] if one.id in twins], twins)
    # A trace that has an exchange of its own tells of a turn that the client did not see.
    beside = [here for here in placed if all(one.id in twins for one in rounds[here.trace])]
    _leave_out_memory_calls(project, beside, window)
    rivals = [
        one.traces | turn.traces
        for one, turn in pairs
        if one.shared_texts(turn) and twins.get(one.id, turn) is turn and turn.traces - rounds.keys()
    ]
    return sorted(set().union(*rivals))


def _rounds(here: Placed) -> Iterable[_Turn]:
    found: dict[str, _Turn] = {}
    is_named = not here.follows and here.owner.conversation != here.trace
    for event in here.events:
        if event["type"] == "message" and event["time"]:
            name, part = _round_of(event["id"])
            if part in ("", QUESTION):
                owner = Owner(event["conversation"], event["user"], event["tenant"])
                turn = found.setdefault(name, _Turn(name, owner, is_named, traces={here.trace}))
                turn.add(event["role"], event["text"], event["time"])
    return found.values()


def _round_of(message: str) -> tuple[str, str]:
    found = _ROUND.fullmatch(message)
    return (found[1], found[2] or "") if found else (message, "")


def _active(project: Project, window: tuple[datetime, datetime]) -> QuerySet[Conversation]:
    return project.conversations.filter(ended__gte=window[0], started__lte=window[1])


def _reported(project: Project, rounds: Sequence[_Turn], window: tuple[datetime, datetime]) -> list[_Turn]:
    """The client's turns in the conversations that these rounds may repeat."""
    active, sent = (
        _active(project, window),
        Message.objects.filter(key__startswith=CLIENT, time__range=window),
    )
    pks = set[int]()
    for page in pages(rounds, 200):
        users, keys = {one.owner.user for one in page}, {one.owner.conversation for one in page}
        pks.update(active.filter(Q(user__name__in=users) | Q(key__in=keys)).values_list("pk", flat=True))
        if texts := {text for one in page if not one.owner.user for text in one.texts.values()}:
            pks.update(
                sent.filter(conversation__in=active, text__in=texts).values_list("conversation", flat=True)
            )
    turns: dict[str, _Turn] = {}
    for some in pages(pks):
        for message in sent.filter(conversation__in=some).select_related("conversation__user"):
            name, where = message.key.removesuffix(_ASKS), message.conversation
            owner = Owner(where.key, where.user.name if where.user else "", where.tenant)
            turn = turns.setdefault(name, _Turn(name, owner, not where.key.startswith(CLIENT)))
            turn.add(message.role, message.text, message.moment)
    return list(turns.values())


def _note_traces(project: Project, reported: Sequence[_Turn], window: tuple[datetime, datetime]) -> None:
    turns = {turn.id: turn for turn in reported}
    for page in pages(reported, 200):
        taken = project.traces.filter(
            conversation__in={turn.owner.conversation for turn in page},
            user__in={turn.owner.user for turn in page},
            start__range=_starts_near(window),
            answer__in=[turn.id for turn in page],
        )
        for trace, answer in taken.values_list("key", "answer"):
            turns[answer].traces.add(trace)


def _starts_near(window: tuple[datetime, datetime]) -> tuple[int, int]:
    return nanoseconds_at(window[0] - NEAR - _LONGEST_TRACE), nanoseconds_at(window[1] + NEAR)


def _twins(pairs: Iterable[tuple[_Turn, _Turn]], being_read: Collection[str]) -> dict[str, _Turn]:
    """A turn may hold several calls of the model. Of those outside it, only the likeliest can be the turn."""
    twins, taken = dict[str, _Turn](), set[str]()
    for one, turn in sorted(pairs, key=lambda pair: _unlikeness(*pair)):
        is_held = not one.traces & turn.traces and turn.traces.difference(being_read)
        if one.id not in twins and not (one.gap(turn) and (turn.id in taken or is_held)):
            twins[one.id] = turn
            if one.shared_texts(turn):
                taken.add(turn.id)
    return twins


def _unlikeness(one: _Turn, turn: _Turn) -> tuple[bool, bool, int, timedelta, str, str]:
    """Words come first, since by another clock a trace can fall within the turn before or after its own."""
    gap, is_alike = one.gap(turn), one.agrees(turn) and len(one.texts) == len(turn.texts) == 2
    return not is_alike, bool(gap), -one.shared_texts(turn), gap, one.id, turn.id


def _may_be(traced: _Turn, turn: _Turn) -> bool:
    """Words alone do not tell, since users repeat themselves and so do assistants."""
    theirs, ours = turn.owner, traced.owner
    if (ours.user and ours.user != theirs.user) or (ours.tenant and theirs.tenant not in ("", ours.tenant)):
        return False
    gap, shared = traced.gap(turn), traced.shared_texts(turn)
    if not (ours.user or ours.conversation == theirs.conversation or shared == 2):
        return False
    if gap:
        return gap <= NEAR and traced.agrees(turn)
    are_named = traced.names_conversation and turn.names_conversation
    return not (are_named and ours.conversation != theirs.conversation and traced.differs(turn, "assistant"))


def _is_repeat(event: Event, own: dict[str, _Turn], twins: dict[str, _Turn]) -> bool:
    if event["type"] == "message":
        name, part = _round_of(event["id"])
        return name in twins and (part not in ("", QUESTION) or event["role"] in twins[name].texts)
    # With no words in common, it was some other call of the model, and its prompt is not the answer's.
    twin = twins.get(event["answer"]) if event["type"] == "prompt" else None
    return twin is not None and not own[event["answer"]].shared_texts(twin)


def _readdress(here: Placed, its_twins: Sequence[_Turn], twins: dict[str, _Turn]) -> None:
    """The trace's row takes the client's names too, so that a late thumb finds the answer."""

    def answer_for(name: str) -> str:
        return twins[name].id if name in twins and "assistant" in twins[name].texts else name

    for event in here.events:
        name = _round_of(event["id"])[0] if event["type"] == "message" else event.get("answer", "")
        if twin := twins.get(name) or (its_twins[-1] if its_twins and not name else None):
            event.update(twin.owner._replace(release=event["release"])._asdict())
        if event.get("answer"):
            event["answer"] = answer_for(name)
    if twin := twins.get(here.answer):
        here.owner, here.answer = twin.owner._replace(release=here.owner.release), answer_for(here.answer)


def _leave_out_memory_calls(
    project: Project, placed: Sequence[Placed], window: tuple[datetime, datetime]
) -> None:
    """If the client reported that user's searches or writes then, it was watching their store."""
    users = {
        event["user"] for here in placed for event in here.events if event["type"] in ("recall", "write")
    }
    seen: dict[tuple[str, str], list[datetime | None]] = defaultdict(list)
    sent = Q(key__startswith=CLIENT, time__range=window)
    for page in pages(users):
        theirs = _active(project, window).filter(user__name__in=page)
        recalls = Recall.objects.filter(sent, conversation__in=theirs)
        for user, time in recalls.values_list("conversation__user__name", "time"):
            seen["recall", user].append(time)
        writes = Write.objects.filter(sent, user__in=project.users.filter(name__in=page))
        for user, time in writes.values_list("user__name", "time"):
            seen["write", user].append(time)

    def was_reported(event: Event) -> bool:
        times = seen.get((event["type"], event["user"]), ()) if event["time"] else ()
        return any(time and abs(time - event["time"]) <= NEAR for time in times)

    for here in placed:
        here.events = [event for event in here.events if not was_reported(event)]


def revise_earlier_traces(project: Project, arrived: Iterable[events.Event]) -> None:
    """Has the traces read again that these events, if they are the client's, may repeat."""
    sent = [event for event in arrived if event.id.startswith(CLIENT)]
    if not (times := [event.time for event in sent if event.time]):
        return
    window = min(times) - NEAR, max(times) + NEAR
    near = project.traces.filter(touched__gte=window[0], start__range=_starts_near(window)).exclude(spans="")
    if not near.exists():
        return
    messages = [event for event in sent if isinstance(event, events.MessageEvent)]
    same = Message.objects.filter(
        conversation__in=_active(project, window).filter(user=None),
        time__range=window,
        text__in={message.text for message in messages},
    )
    keys = {message.conversation for message in messages} | set(
        same.values_list("conversation__key", flat=True)
    )
    theirs = near.filter(Q(user__in={event.user for event in sent} - {""}) | Q(conversation__in=keys))
    if traces := list(theirs.values_list("key", flat=True)):
        ReviseTraces(traces).enqueue(project)
