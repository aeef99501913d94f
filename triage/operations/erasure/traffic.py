"""Deletes an erased user's conversations, traces and store, and their name where an import kept it."""

from collections import Counter
from collections.abc import Callable, Iterator

from django.db.models import Q, QuerySet

from triage.intake import ledger
from triage.intake.models import (
    Conversation,
    Erasure,
    Feedback,
    Import,
    Listing,
    Message,
    Recall,
    Snapshot,
    Write,
)
from triage.intake.tombstones import Tombstones, conversation_name, conversation_names, trace_name
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.operations.erasure.subject import Subject, unnamer
from triage.projects.models import Project

PAGE = 200
ROWS = 5000
_NOUNS = {
    Message: "messages",
    Recall: "recalls",
    Feedback: "feedback",
    Write: "writes",
    Snapshot: "snapshots",
}

Note = Callable[[Counter[str]], None]
"""Adds to the receipt, in the transaction that did the work."""


def remove_conversations(job: Job, erasure: Erasure, subject: Subject, note: Note) -> None:
    project = job.project
    while page := list(subject.conversations.values_list("pk", flat=True)[:PAGE]):
        with holding(job):
            locked = ledger.advance(project)
            tombstones, going = Tombstones(locked), project.conversations.filter(pk__in=page)
            tombstones.add(erasure.pk, (name for one in _owned(going) for name in conversation_names(*one)))
            tombstones.add(erasure.pk, map(trace_name, _delete_traces(project, going)))
            strays = _delete_stray_writes(project, going, locked.revision) if subject.tenant else 0
            deleted = going.delete()[1]
            counts = Counter({noun: deleted.get(model._meta.label, 0) for model, noun in _NOUNS.items()})
            note(counts + Counter(conversations=deleted.get(Conversation._meta.label, 0), writes=strays))


def remove_latecomers(job: Job, conversations: list[int]) -> None:
    """Conversations that were stored before an event named their erased owner."""
    project = job.project
    with holding(job):
        tombstones = Tombstones(ledger.advance(project))
        for pk, key in list(project.conversations.filter(pk__in=conversations).values_list("pk", "key")):
            going = project.conversations.filter(pk=pk)
            traces = _delete_traces(project, going)
            if erasure := tombstones.erasure_of(conversation_name(key, "", "")):
                tombstones.add(erasure, map(trace_name, traces))
            going.delete()


def _owned(conversations: QuerySet[Conversation]) -> Iterator[tuple[str, str, str]]:
    for key, tenant, user in conversations.values_list("key", "tenant", "user__name"):
        yield key, tenant, user or ""


def _delete_traces(project: Project, conversations: QuerySet[Conversation]) -> list[str]:
    """Returns their ids. A trace may leave out the user or the tenant, which another event then gave."""
    names = {name for one in _owned(conversations) for name in conversation_names(*one)}
    traces = project.traces.filter(conversation__in=conversations.values("key"))
    keys = [
        key
        for key, conversation, tenant, user in traces.values_list("key", "conversation", "tenant", "user")
        if conversation_name(conversation, tenant, user) in names
    ]
    project.traces.filter(key__in=keys).delete()
    return keys


def _delete_stray_writes(project: Project, conversations: QuerySet[Conversation], revision: int) -> int:
    """A write that leaves out the tenant is stored under a namesake, though it was made from their words."""
    theirs = {(user, key) for key, _, user in _owned(conversations) if user}
    total = 0
    for namesake in project.users.filter(tenant="", name__in={user for user, _ in theirs}):
        keys = {key for user, key in theirs if user == namesake.name}
        keys -= set(namesake.conversations.values_list("key", flat=True))
        strays = [
            pk
            for pk, key, sources in namesake.writes.values_list("pk", "conversation", "sources")
            if keys.intersection([key, *(source["conversation"] for source in sources)])
        ]
        if strays:
            total += Write.objects.filter(pk__in=strays).delete()[0]
            project.users.filter(pk=namesake.pk).update(revision=revision)
            if namesake.conversations.update(revision=revision):
                ledger.request_harvest(project)
    return total


def remove_traces(erasure: Erasure, subject: Subject, leaks: QuerySet[Recall]) -> None:
    """Under the ledger's lock. Somebody else's trace that mentions them loses its spans early."""
    project = subject.project
    theirs = project.traces.filter(Q(user=subject.user) if subject.user else Q(), tenant=subject.tenant)
    Tombstones.of(project).add(erasure.pk, map(trace_name, theirs.values_list("key", flat=True)))
    theirs.delete()
    leaked = Q(conversation__in=leaks.values("conversation__key"))
    mentioning = project.traces.filter(subject.in_json("spans", separator=":") | leaked)
    mentioning.update(spans="", events=[], sealed=True)


def remove_stores(job: Job, subject: Subject, note: Note) -> None:
    for model in (Listing, Write, Snapshot):
        rows = model.objects.filter(user__in=subject.users)
        while page := list(rows.values_list("pk", flat=True)[:ROWS]):
            with holding(job):
                model.objects.filter(pk__in=page).delete()
                note(Counter({_NOUNS[model]: len(page)} if model in _NOUNS else {}))


def unname_imports(subject: Subject) -> None:
    """A file of theirs is often called after them."""
    pks = set[int]()
    for spoken in (Message, Recall, Feedback):
        pks.update(
            spoken.objects.filter(conversation__in=subject.conversations)
            .values_list("origin", flat=True)
            .distinct()
        )
    for stored in (Write, Snapshot):
        pks.update(stored.objects.filter(user__in=subject.users).values_list("origin", flat=True).distinct())
    files = subject.project.imports.exclude(source=Import.Source.API)
    ids, unnamed = subject.user_ids, unnamer({subject.name, *subject.user_ids})
    pks.update(pk for pk, user in files.values_list("pk", "default_user") if user in ids)
    for origin in files.filter(Q(pk__in=pks) | Q(accepted=0) | Q(state=Import.State.UNDONE)):
        origin.name, origin.error = unnamed(origin.name)[-255:], unnamed(origin.error)
        origin.notices = list(map(unnamed, origin.notices))
        if origin.is_finished and origin.default_user in ids:
            origin.default_user = ""
        origin.save(update_fields=["name", "error", "notices", "default_user"])
        for rejection in origin.rejections.all():
            rejection.file, rejection.reason = unnamed(rejection.file), unnamed(rejection.reason)
            rejection.save(update_fields=["file", "reason"])
