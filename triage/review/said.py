"""All that a user has said. A long history is kept for a while, so that only its new messages are read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Count, F, Sum

from evals.history.memories import EARLIEST
from evals.reading.situation import Utterance, Utterances
from triage.importers.traces.assembly import QUESTION
from triage.intake.models import Message
from triage.projects.models import Project

FEW = 200
"""A user with no more messages than this is read afresh each time."""


class Stamp(NamedTuple):
    """Of a user's messages in any role. What they said is never edited, so any change shows in this."""

    messages: int = 0
    checksum: int = 0


@dataclass(frozen=True)
class _Read:
    stamp: Stamp = field(default_factory=Stamp)
    last_place: int = -1
    said: Utterances = field(default_factory=Utterances)


class Sayings:
    """What each of these users has said. Those who have said little are read at once, in one query."""

    def __init__(self, project: Project, users: Collection[int]) -> None:
        theirs = Message.objects.filter(conversation__user__in=users).values_list("conversation__user")
        sums = theirs.annotate(Count("place"), checksum=Sum(F("place") + F("conversation")))
        self._project = project
        self._stamps = {user: Stamp(count, int(total)) for user, count, total in sums if count > FEW}
        self._few: dict[int, list[Utterance]] = defaultdict(list)
        for row in _messages(conversation__user__in={*users} - self._stamps.keys(), role=Message.Role.USER):
            self._few[row.user].append(utterance(row, row.conversation_key))

    def of(self, user: int) -> Utterances:
        if not (stamp := self._stamps.get(user)):
            return _with(Utterances(), self._few[user])
        slot = _slot(self._project.created, user)
        read = before = slot[0]
        if read.stamp != stamp:
            read = _read_on(user, before)
        if read.stamp != stamp and before.stamp.messages:  # Some have gone, or come from another user.
            read = _read_on(user, _Read())
        slot[0] = read
        return read.said


@lru_cache(maxsize=16)
def _slot(created: datetime, user: int) -> list[_Read]:
    """The project's creation time is in the key because a new database uses the same pks again."""
    return [_Read()]


def _messages(**lookups: Any) -> Iterable[Any]:
    found = Message.objects.filter(**lookups).defer("metadata")
    return found.annotate(user=F("conversation__user"), conversation_key=F("conversation__key"))


def _read_on(user: int, before: _Read) -> _Read:
    new, (messages, checksum), last_place = list[Utterance](), before.stamp, before.last_place
    for row in _messages(conversation__user=user, place__gt=before.last_place):
        messages, checksum = messages + 1, checksum + row.place + row.conversation_id
        last_place = max(last_place, row.place)
        if row.role == Message.Role.USER:
            new.append(utterance(row, row.conversation_key))
    return _Read(Stamp(messages, checksum), last_place, _with(before.said, new))


def _with(earlier: Utterances, new: list[Utterance]) -> Utterances:
    if not (new := sorted(new, key=_order)):
        return earlier
    said = [*earlier.items, *new]
    follows = not earlier.items or _order(earlier.items[-1]) < _order(new[0])
    if not follows:
        said.sort(key=_order)
    following: dict[str, datetime | None] = {}
    for index in reversed(range(len(said))):
        one = said[index]
        if one.is_traced and one.until != (until := following.get(one.conversation)):
            said[index] = one._replace(until=until)
        following[one.conversation] = one.time
    earlier.earlier = None  # Or all that came before would be kept alive.
    return Utterances(said, earlier if follows else None)


def _order(message: Utterance) -> tuple[datetime, int]:
    return message.time or EARLIEST, message.place


def utterance(message: Message, conversation: str) -> Utterance:
    return Utterance(
        message.pk,
        message.public_id,
        conversation,
        message.text,
        message.time,
        message.name,
        message.seq,
        message.place,
        message.trimmed,
        is_traced=message.key.endswith(QUESTION),
    )
