"""Results that name no owner, are not in their user's store, and have the id and text of another's memory.

Each such result is noted, owner or none, because the other user's write may arrive after the recall.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from django.db.models import Exists, OuterRef, Q, QuerySet

from evals.hashing import fingerprint, hash64
from evals.history import History
from triage.harvest.models import Cursor, Stranger
from triage.intake.bulk import insert, pages
from triage.intake.changes import BATCH, begin_change
from triage.intake.exchanges import Transcript
from triage.intake.leaks import Described, is_unique
from triage.intake.models import Conversation, EventLog, Listing, Recall, StoredResult, User, Write
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.projects.models import Project


def mark_of(result: Described) -> int:
    return hash64(result.get("id", ""), fingerprint(result.get("text", "")))


def find_strangers(
    project: Project,
    conversations: Sequence[Conversation],
    transcripts: Mapping[int, Transcript],
    histories: Mapping[int | None, History],
) -> dict[int, list[Stranger]]:
    """By conversation. It also names the owners in the transcripts, as a careful sender would have."""
    unplaced: list[tuple[int, User, StoredResult]] = []
    for conversation in conversations:
        if user := conversation.user:
            history = histories.get(user.pk, History())
            history = replace(history, every_write_reported=project.settings.every_write_reported)
            for recall, moment in _recalls(transcripts[conversation.pk]):
                results = (one for one in recall.results or () if _is_not_theirs(one, history, moment))
                unplaced += ((conversation.pk, user, result) for result in results)
    holders = _holders(project, {fingerprint(result["text"]) for *_, result in unplaced})
    found: dict[int, dict[int, Stranger]] = defaultdict(dict)
    for pk, user, result in unplaced:
        mark = mark_of(result)
        stranger = found[pk][mark] = Stranger(conversation_id=pk, mark=mark)
        match list(holders.get(mark, ())):
            # What several users have is nobody's in particular. A namesake may only lack the tenant.
            case [User() as owner] if _is_another(owner, user):
                stranger.owner = owner.pk
                _name(result, owner)
    return {pk: list(marked.values()) for pk, marked in found.items()}


def name_owners(transcripts: Mapping[int, Transcript]) -> None:
    """Names the owners that harvest found, in the results of these conversations."""
    rows = list(Stranger.objects.filter(conversation__in=transcripts, owner__isnull=False))
    users = User.objects.in_bulk({row.owner for row in rows})
    owners = {(row.conversation_id, row.mark): users.get(row.owner) for row in rows}
    for pk in {row.conversation_id for row in rows}:
        for result in (one for recall, _ in _recalls(transcripts[pk]) for one in recall.results or ()):
            if not _names_owner(result) and (owner := owners.get((pk, mark_of(result)))):
                _name(result, owner)


def save_strangers(whole: Collection[int], strangers: Sequence[Stranger]) -> None:
    """A conversation that was not read `whole` keeps its others."""
    for page in pages(whole):
        Stranger.objects.filter(conversation__in=page).delete()
    for pk, found in groupby(strangers, attrgetter("conversation_id")):
        for page in () if pk in whole else pages(one.mark for one in found):
            Stranger.objects.filter(conversation=pk, mark__in=page).delete()
    insert(Stranger, map(vars, strangers))


def latest_revision(project: Project) -> int:
    return EventLog.objects.filter(project=project).values_list("revision", flat=True).first() or 0


def follow_stores(job: Job) -> None:
    """One user's write can show that a recall of another's was a leak."""
    project = job.project
    revisions = EventLog.objects.filter(project=project).values_list("revision", "project__cursor__stores")
    for latest, reached in revisions:
        if reached is None:
            Cursor.objects.get_or_create(project=project)
        if latest > (reached or 0):
            _read_again(job, Stranger.objects.filter(conversation__project=project), after=reached or 0)
            Cursor.objects.filter(project=project, stores__lt=latest).update(stores=latest)


def look_again(job: Job, conversations: Collection[int], *, after: int) -> None:
    """Their strangers were found as of that revision. `follow_stores` may have passed it meanwhile."""
    if latest_revision(job.project) > after:
        _read_again(job, Stranger.objects.filter(conversation__in=conversations), after=after)


def _read_again(job: Job, strangers: QuerySet[Stranger], *, after: int) -> None:
    """The conversations whose strangers may have gained or lost an owner since that revision."""
    if not strangers.exists():
        return
    users = job.project.users
    unchanged = users.filter(pk=OuterRef("owner"), revision__lte=after)
    lost = strangers.filter(~Exists(unchanged), owner__isnull=False)
    found = set(lost.values_list("conversation", flat=True))
    is_new = Q(user__in=users.filter(revision__gt=after), place__gte=(after + 1) * BATCH)
    written, listed = (
        one.objects.filter(is_new).values_list("memory", "fingerprint") for one in (Write, Listing)
    )
    for page in pages({hash64(*memory) for memory in written.union(listed).iterator()}):
        found.update(strangers.filter(mark__in=page).values_list("conversation", flat=True))
    for page in pages(found):
        with holding(job):
            begin_change(job.project).to_conversations(job.project.conversations.filter(pk__in=page))


def _recalls(transcript: Transcript) -> Iterator[tuple[Recall, datetime | None]]:
    for exchange in transcript.exchanges:
        yield from ((recall, recall.time or exchange.answer.time) for recall in exchange.recalls)
    yield from ((recall, recall.time) for recall in transcript.stray_recalls)


def _names_owner(result: StoredResult) -> bool:
    return bool(result.get("user") or result.get("tenant"))


def _is_not_theirs(result: StoredResult, history: History, moment: datetime | None) -> bool:
    """Many users have a `diet` that says "Vegan", so such an id needs a store that is known whole."""
    if _names_owner(result) or not (result.get("id") and result.get("text")):
        return False
    own = history.with_id(result["id"])
    if own and any(memory in own for memory in history.with_text(fingerprint(result["text"]))):
        return False
    return (is_unique(result["id"]) and not own) or (moment is not None and history.gap(moment) is None)


def _holders(project: Project, fingerprints: Collection[int]) -> dict[int, set[User]]:
    """Who has had a memory with one of these texts, by its mark."""
    rows: list[tuple[str, int, int]] = []
    for page in pages(fingerprints, 500):
        written, listed = (
            table.filter(fingerprint__in=page, user__project=project)
            for table in (Write.objects.filter(op__in=["add", "update"]), Listing.objects)
        )
        columns = ("memory", "fingerprint", "user")
        rows += written.values_list(*columns).union(listed.values_list(*columns))
    users, holders = User.objects.in_bulk({pk for *_, pk in rows}), defaultdict[int, set[User]](set)
    for memory, text, pk in rows:
        holders[hash64(memory, text)].add(users[pk])
    return holders


def _is_another(owner: User, user: User) -> bool:
    pairs = ((owner.tenant, user.tenant), (owner.name, user.name))
    return any(theirs and ours and theirs != ours for theirs, ours in pairs)


def _name(result: StoredResult, owner: User) -> None:
    result.update({"tenant": owner.tenant, "user": owner.name})
