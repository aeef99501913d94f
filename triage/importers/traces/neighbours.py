"""Loads what the arriving traces bear on: the traces that they go on from, and those that come after."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import attrgetter, or_
from typing import NamedTuple

from django.db.models import Count, Max, OuterRef, Q, Subquery

from triage.importers.traces.copies import StoredAnswer, copies_of, find_copies, forgotten
from triage.importers.traces.interpreting import Interpreted
from triage.importers.traces.likeness import answers_in
from triage.importers.traces.placing import Endings, Placed, in_order, marks_of, place
from triage.importers.traces.retraction import Stub
from triage.importers.traces.tree import Owner
from triage.intake.bulk import pages
from triage.intake.models import Trace
from triage.projects.models import Project

MOST_OPENERS = 2000
"""An app that names no users may have very many conversations that open alike."""


class Neighbours(NamedTuple):
    affected: list[Trace]
    """The other traces that must be read again."""
    before: dict[str, Placed]
    owners: list[Placed]
    """They only say whose the conversations' other traces are."""
    copies: list[StoredAnswer]


def around(project: Project, traces_read: Sequence[Interpreted], rows: Mapping[str, Trace]) -> Neighbours:
    marks = [marks_of(interpreted) for interpreted in traces_read]
    before = followed(project, marks, rows)
    offers: dict[int | None, int] = {}
    for one in sorted(marks, key=lambda one: -one.start):
        offers[one.ending], offers[one.response] = one.start, 0
        if _follows_small_talk(one):  # It may take the place of another that does.
            offers[one.follows] = one.start
    offers.pop(None, None)
    after = _placed(project, rows, Q(follows__in=offers)).values() if offers else ()
    copies = find_copies(project, traces_read, marks, after)

    arrived = list(place(marks, list(before.values())).values())
    changes = [(one.owner.conversation, one.start) for one in arrived]
    changes += [(one.owner.conversation, one.start) for one in after if one.start >= offers[one.follows]]
    for one, copy in copies_of(arrived, copies):
        if copy.owner.conversation != one.owner.conversation:  # Either conversation may move to the other.
            changes += [(copy.owner.conversation, one.start), (one.owner.conversation, 0)]
    changes += [(row.conversation, row.start) for row in rows.values() if row.pk]
    # While a revision is put off, a trace's events are still in the conversation that it had before.
    changes += [(Stub(*stub).conversation, row.start) for row in rows.values() for stub in row.events]
    since = dict(sorted(changes, key=lambda change: -change[1]))
    with_user = {one.owner.conversation for one in arrived if one.owner.user}
    with_tenant = {one.owner.conversation for one in arrived if one.owner.tenant}

    beside, latest = _owners_in(project, since.keys(), rows.values())
    outdated = {key: Q(start__gte=since[key]) for key, start in latest.items() if start >= since[key]}
    lack_tenant = Counter[str]()
    for (key, _, tenant, _), count in beside.items():
        lack_tenant[key] += -count if tenant else count
    for key in with_user:
        if Owner(key) in beside:
            outdated[key] = outdated.get(key, Q()) | Q(user="")
    for key in with_tenant:
        if lack_tenant[key]:
            outdated[key] = outdated.get(key, Q()) | Q(tenant="")
    affected = [
        row
        for page in pages((Q(condition, conversation=key) for key, condition in outdated.items()), 100)
        for row in project.traces.filter(reduce(or_, page)).exclude(spans="")
        if row.key not in rows
    ]
    beside -= Counter(_namings(affected))
    return Neighbours(affected, before, [Placed("", 0, owner) for owner in beside], copies)


def _namings(rows: Iterable[Trace]) -> Iterator[Owner]:
    """Each trace's user, even if blank, and apart from that its tenant if it has one."""
    for row in rows:
        yield Owner(row.conversation, row.user)
        if row.tenant:
            yield Owner(row.conversation, tenant=row.tenant)


def _owners_in(
    project: Project, conversations: Collection[str], but: Iterable[Trace]
) -> tuple[Counter[Owner], dict[str, int]]:
    """The other traces' `_namings`, and for each conversation a start that none of them is later than."""
    found = project.traces.filter(conversation__in=conversations)
    own = Counter(_namings(row for row in but if row.pk))
    counts, latest = Counter[Owner](), dict[str, int]()
    users = found.values_list("conversation", "user").annotate(count=Count("*"), last=Max("start"))
    for key, user, count, start in users:
        if count > own[owner := Owner(key, user)]:
            counts[owner], latest[key] = count, max(start, latest.get(key, 0))
    tenants = project.traces.filter(conversation__in=latest).exclude(tenant="")
    for key, tenant, count in tenants.values_list("conversation", "tenant").annotate(count=Count("*")):
        counts[Owner(key, tenant=tenant)] = count
    return counts - own, latest


def followed(project: Project, marks: Sequence[Placed], but: Collection[str]) -> dict[str, Placed]:
    """The stored traces that these may go on from. It looks further back only for those after a gap."""
    if not any(one.follows or one.history for one in marks):
        return {}
    rated = {one.follows for one in marks if not one.history} - {None}
    last = {one.follows for one in marks if one.history} - {None}
    found = _placed(project, but, Q(response__in=rated)) | _placed(project, but, Q(ending__in=last))
    found |= _seconds(project, found.values(), but)
    lost = _after_a_gap(marks, found)
    earlier = {told.ending for one in lost for told in answers_in(one.owner, one.history)} - last - {None}
    for page in pages(earlier, 20_000):
        further = _placed(project, but, Q(ending__in=page))
        found |= further | _seconds(project, further.values(), but)
    if lost:
        found = forgotten(project, _after_a_gap(marks, found), but) | found
    rivals = {one.follows for one in marks if _follows_small_talk(one)}
    return found | _placed(project, but, Q(follows__in=rivals))


def _seconds(project: Project, traces: Iterable[Placed], but: Collection[str]) -> dict[str, Placed]:
    """For those that opened a conversation, the next trace in it."""
    openers = sorted((one for one in traces if one.ending and not one.follows), key=attrgetter("start"))
    if not openers:
        return {}
    later = project.traces.filter(
        conversation=OuterRef("conversation"), user=OuterRef("user"), start__gt=OuterRef("start")
    ).exclude(Q(key__in=list(but)) | Q(ending=None) | Q(follows=None))
    theirs = project.traces.filter(key__in=[one.trace for one in openers[-MOST_OPENERS:]])
    seconds = theirs.values(second=Subquery(later.order_by("start").values("pk")[:1]))
    return _placed(project, but, Q(pk__in=seconds))


def _follows_small_talk(one: Placed) -> bool:
    return bool(one.last_told and one.follows and not one.last_told.topic)


def _after_a_gap(marks: Sequence[Placed], found: Mapping[str, Placed]) -> list[Placed]:
    """Those of a known user that have a history, and go on from none of these traces."""
    endings, lost = Endings(), []
    for one in sorted([*marks, *found.values()], key=in_order):
        if one.history and one.owner.user and not endings.before(one):
            lost.append(one)
        endings.add(one)
    return lost


def _placed(project: Project, but: Collection[str], condition: Q) -> dict[str, Placed]:
    found = project.traces.filter(condition).values_list(
        *("key", "start", "conversation", "user", "tenant"),
        *("answer", "ending", "response", "follows", "question", "topic"),
    )
    return {
        key: Placed(key, start, Owner(conversation, user, tenant), *marks)
        for key, start, conversation, user, tenant, *marks in found
        if key not in but
    }
