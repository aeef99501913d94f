"""Loads the stored messages that a trace's history may repeat."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from operator import itemgetter
from typing import Any

from django.db.models import Exists, OuterRef

from triage.importers.overlap import MOST_KNOWN
from triage.importers.traces.assembly import KnownTurn
from triage.importers.traces.interpreting import Interpreted
from triage.importers.traces.placing import Placed
from triage.importers.traces.retraction import identities_in
from triage.importers.traces.spans import moment_at, nanoseconds, nanoseconds_at, turn
from triage.intake.bulk import pages
from triage.intake.models import Message, Trace
from triage.projects.models import Project

TURNS_BEFORE = MOST_KNOWN + 100
"""Some of them are the traces' own, and their order by time is not quite that of their rounds."""
LONGEST_ROUND = timedelta(days=1)


def messages_around(
    project: Project, traces_read: Sequence[Interpreted], placed: Mapping[str, Placed], rows: Iterable[Trace]
) -> dict[str, list[KnownTurn]]:
    """The stored messages that a history may repeat, but for those of the traces that are being read."""
    starts: dict[str, list[int]] = defaultdict(list)
    for interpreted in traces_read:
        for round in interpreted.rounds:
            if round.history or round.may_be_an_aside:
                named = interpreted.tree.owner_of(round.span).conversation
                starts[named or placed[interpreted.trace].owner.conversation].append(round.start)
    return known_around(project, starts, but=identities_in(rows))


def known_around(
    project: Project, starts: Mapping[str, list[int]], but: Collection[int]
) -> dict[str, list[KnownTurn]]:
    known = defaultdict(list)
    for key, user, identity, time, seq, role, text in _near(project, starts):
        if identity not in but:
            known[key].append(KnownTurn(start_of(time, seq or 0), user, turn(role, text)))
    return {key: sorted(messages, key=lambda said: said.start) for key, messages in known.items()}


def _near(project: Project, starts: Mapping[str, list[int]]) -> Iterator[tuple[Any, ...]]:
    """All of each short conversation, in one query, and of a long one the stretch around its rounds."""
    if not starts:
        return
    has_many = Exists(Message.objects.filter(conversation=OuterRef("pk"))[TURNS_BEFORE:])
    found = project.conversations.filter(key__in=starts).annotate(is_long=has_many)
    spoken = Message.objects.filter(role__in=["user", "assistant"]).values_list(
        "conversation", "place", "identity", "time", "seq", "role", "text"
    )
    names, whole, messages = {}, [], list[tuple[Any, ...]]()
    for pk, key, user, is_long in found.values_list("pk", "key", "user__name", "is_long"):
        names[pk] = key, user or ""
        if is_long and (since := moment_at(min(starts[key]))) and (last := moment_at(max(starts[key]))):
            its = spoken.filter(conversation=pk)
            messages += (earlier := its.filter(time__lt=since).order_by("-time", "-place")[:TURNS_BEFORE])
            messages += its.filter(time__range=(since, last + LONGEST_ROUND))
            messages += its.filter(time=None) if len(earlier) < TURNS_BEFORE else []
        else:
            whole.append(pk)
    for page in pages(whole):
        messages += spoken.filter(conversation__in=page)
    for pk, _, *rest in sorted(messages, key=itemgetter(1)):
        yield *names[pk], *rest


def start_of(time: datetime | None, seq: int) -> int:
    """A trace's messages have their round's start as their seq. Others were sent as events."""
    return nanoseconds_at(time) if time and not nanoseconds(seq) else seq
