"""Whose an event is, when several users have a conversation with its id and it does not say."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter

from triage.intake.models import Conversation

Naming = tuple[datetime, Conversation]
"""A moment at which an event said whose conversation it was in."""
Fitting = Mapping[int, Conversation]
"""The conversations that an event could be in, by `id()`, since a new one has no key yet."""

_time = itemgetter(0)


@dataclass
class Filed:
    """An event, stored or new, and the conversation that it is in so far."""

    conversation: Conversation
    time: datetime | None
    tenant: str
    user: str
    identity: object = None
    content_hash: int = 0
    message: str = ""
    """Its id, if it is a message."""
    answer: str = ""
    """The id of the message that it serves or rates."""


def owners_of(
    events: Sequence[Filed], namings: Iterable[Naming], fitting: Callable[[str, str], Fitting]
) -> list[Conversation]:
    """Where each belongs. The events are in the order in which they were sent."""

    def is_named(event: Filed) -> bool:
        return bool(event.tenant or event.user) and len(fitting(event.tenant, event.user)) == 1

    known = [*namings, *((one.time, one.conversation) for one in events if one.time and is_named(one))]
    # A conversation whose owner was named with no time, or by its import, is theirs all the way through.
    dated = {id(conversation) for _, conversation in known}
    known += [
        (one.time, one.conversation) for one in events if one.time and id(one.conversation) not in dated
    ]
    known.sort(key=_time)

    owners: list[Conversation] = []
    previous: dict[int, Conversation] = {}
    holders: dict[str, dict[int, Conversation]] = defaultdict(dict)
    for one in events:
        owner = one.conversation
        if not is_named(one):
            possible, before = fitting(one.tenant, one.user), previous.get(id(owner), owner)
            owner = _nearest(one, known, possible) if one.time else possible.get(id(before), owner)
        previous[id(one.conversation)] = holders[one.message][id(owner)] = owner
        owners.append(owner)

    # A rating can come days after its answer, so the answer's id says more than the time does.
    for index, one in enumerate(events):
        if one.answer and not is_named(one):
            possible = fitting(one.tenant, one.user)
            holding = {key: holder for key, holder in holders[one.answer].items() if key in possible}
            if len(holding) == 1:
                (owners[index],) = holding.values()
            elif holding and id(owners[index]) not in holding:
                owners[index] = _nearest(one, known, holding)
    return _unless_ids_clash(events, owners)


def _unless_ids_clash(events: Sequence[Filed], owners: Sequence[Conversation]) -> list[Conversation]:
    """Conversations that each have their own event with one id ran side by side: time cannot part them."""
    pairs = list(zip(events, owners, strict=True))
    staying = {
        (id(owner), one.identity): one.content_hash for one, owner in pairs if owner is one.conversation
    }
    side_by_side = {
        (id(one.conversation), id(owner))
        for one, owner in pairs
        if staying.get((id(owner), one.identity), one.content_hash) != one.content_hash
    }
    return [
        one.conversation if (id(one.conversation), id(owner)) in side_by_side else owner
        for one, owner in pairs
    ]


def _nearest(event: Filed, known: Sequence[Naming], possible: Fitting) -> Conversation:
    """Of two that are equally near, the earlier. If several were named at that one moment, it stays put."""
    if (time := event.time) is None:
        return event.conversation
    at = bisect_left(known, time, key=_time)
    sides = (range(at - 1, -1, -1), range(at, len(known)))
    found = [next((known[n][0] for n in side if id(known[n][1]) in possible), None) for side in sides]
    moment = min(filter(None, found), key=lambda one: abs(one - time), default=None)
    if moment is None:
        return event.conversation
    then = known[bisect_left(known, moment, key=_time) : bisect_right(known, moment, key=_time)]
    first, *others = {id(one): one for _, one in then if id(one) in possible}.values()
    return event.conversation if others else first
