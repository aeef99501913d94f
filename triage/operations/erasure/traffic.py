"""Deletes an erased user's conversations, traces and store, and their name where an import kept it."""

from collections import Counter
from collections.abc import Callable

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
from triage.intake.tombstones import Tombstones, conversation_names, trace_name
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.operations.erasure.subject import Subject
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
    while page := list(subject.conversations.values_list("pk", "key", "tenant", "user__name")[:PAGE]):
        with holding(job):
            tombstones = Tombstones(ledger.advance(job.project))
            for_page = (
                name for _, key, tenant, user in page for name in conversation_names(key, tenant, user or "")
            )
            tombstones.add(erasure.pk, for_page)
            going = job.project.conversations.filter(pk__in=[pk for pk, *_ in page])
            tombstones.add(erasure.pk, map(trace_name, _unowned_traces(job.project, going)))
            note(delete_conversations(job.project, going))


def delete_conversations(project: Project, conversations: QuerySet[Conversation]) -> Counter[str]:
    """Under the ledger's lock."""
    project.traces.filter(key__in=_unowned_traces(project, conversations)).delete()
    deleted = conversations.delete()[1]
    counts = Counter({noun: deleted.get(model._meta.label, 0) for model, noun in _NOUNS.items()})
    return counts + Counter(conversations=deleted.get(Conversation._meta.label, 0))


def _unowned_traces(project: Project, conversations: QuerySet[Conversation]) -> list[str]:
    """Those that named no user, and whose conversation got its owner in another way."""
    traces = project.traces.filter(conversation__in=conversations.values("key"), user="")
    return list(traces.values_list("key", flat=True))


def remove_traces(erasure: Erasure, subject: Subject) -> None:
    """Under the ledger's lock. Somebody else's trace that mentions them loses its spans early."""
    project = subject.project
    theirs = project.traces.filter(Q(user=subject.user) if subject.user else Q(), tenant=subject.tenant)
    Tombstones.of(project).add(erasure.pk, map(trace_name, theirs.values_list("key", flat=True)))
    theirs.delete()
    project.traces.filter(subject.in_json("spans", separator=":")).update(spans="", events=[], sealed=True)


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
    given = Q(default_user=subject.user) if subject.user else Q(pk__in=[])
    for origin in files.filter(Q(pk__in=pks) | Q(accepted=0) | Q(state=Import.State.UNDONE) | given):
        origin.name, origin.error = subject.unnamed(origin.name)[-255:], subject.unnamed(origin.error)
        origin.notices = list(map(subject.unnamed, origin.notices))
        if origin.is_finished and origin.default_user == subject.user:
            origin.default_user = ""
        origin.save(update_fields=["name", "error", "notices", "default_user"])
        for rejection in origin.rejections.all():
            rejection.file, rejection.reason = (
                subject.unnamed(rejection.file),
                subject.unnamed(rejection.reason),
            )
            rejection.save(update_fields=["file", "reason"])
