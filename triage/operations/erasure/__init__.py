"""Erasing a user or a tenant. The request bars them at once, and a job does the rest."""

import secrets
from collections import Counter
from datetime import timedelta
from functools import partial

from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone

from triage.intake import ledger
from triage.intake.ledger import CASES_LANE
from triage.intake.models import ID_LENGTH, Erasure, Import, Ledger
from triage.intake.tombstones import Tombstones, owner_names
from triage.intake.values import storable
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.operations.erasure import mentions, traffic
from triage.operations.erasure.regressions import remove_regressions
from triage.operations.erasure.subject import Subject
from triage.operations.undoing import HAS_NOTHING
from triage.projects import audit
from triage.projects.errors import Conflict, Refused
from triage.projects.models import Member, Project
from triage.reports.past import count_out

JOB_KIND = "erase"
_TURN = timedelta(seconds=1)


def subject_of(project: Project, *, tenant: str, user: str | None) -> Subject:
    """Refuses what is probably a slip, since a receipt for nobody would reassure."""
    if user == "":  # Such as a script's unset variable, which must not widen it to the whole tenant.
        raise Refused("The user's id is empty. To erase a whole tenant, leave the user out.")
    user = user or ""
    if not (tenant or user):
        raise Refused("Name a user, a tenant, or a user and their tenant.")
    if any(len(name) > ID_LENGTH or storable(name) != name for name in (tenant, user)):
        raise Refused(f"An id is text of at most {ID_LENGTH} characters. Copy it from the Users page.")
    subject = Subject(project, tenant, user)
    namesakes = project.users.filter(name=user) if user else project.users.none()
    tenants = sorted(namesakes.exclude(pk__in=namesakes.filter(HAS_NOTHING)).values_list("tenant", flat=True))
    if (
        tenants
        and tenant not in tenants
        and not Tombstones.of(project).erasure_of(*owner_names(tenant, user))
    ):
        known = ", ".join(f"the tenant {one}" if one else "no tenant" for one in tenants[:5])
        raise Refused(
            f"Nothing is stored for {subject}, but there is a user of that name with {known}. Say which."
        )
    return subject


@transaction.atomic
def request_erasure(*, subject: Subject, member: Member | None = None) -> Erasure:
    project = subject.project
    locked = ledger.advance(project)
    locked.key = locked.key or secrets.token_hex(32)
    Ledger.objects.filter(project=project).update(key=locked.key)
    erasure = project.erasures.create(
        member=member, tenant=subject.tenant, user=subject.user, is_of_tenant=not subject.user
    )
    Tombstones(locked).add(erasure.pk, owner_names(subject.tenant, subject.user)[:1])
    detail = f"{erasure}, of a {'user' if subject.user else 'tenant'}"
    audit.record("erased", project=project, member=member, detail=detail)
    _enqueue(erasure)
    return erasure


@transaction.atomic
def lift(*, erasure: Erasure, member: Member | None = None) -> None:
    """Their events are accepted again. Nothing comes back by itself."""
    if (
        not Erasure.objects.filter(pk=erasure.pk, lifted=None)
        .exclude(finished=None)
        .update(lifted=timezone.now())
    ):
        raise Conflict("This erasure is still under way, or was lifted already.")
    erasure.tombstones.all().delete()
    audit.record("lifted an erasure", project=erasure.project, member=member, detail=str(erasure))


def _enqueue(erasure: Erasure, delay: timedelta = timedelta()) -> None:
    # In harvest's lane, so that no case or evidence is made from rows while they go.
    payload, key = {"erasure": erasure.pk}, f"erase-{erasure.pk}"
    enqueue(JOB_KIND, project=erasure.project, payload=payload, key=key, lane=CASES_LANE, delay=delay)


def erase(job: Job) -> None:
    """Each step commits with its counts, so the job can be cut off and run again."""
    project = job.project
    if "conversations" in job.payload:  # They were stored before an event named their erased owner.
        with holding(job):
            ledger.advance(project)
            traffic.delete_conversations(
                project, project.conversations.filter(pk__in=job.payload["conversations"])
            )
        return
    erasure = project.erasures.get(pk=job.payload["erasure"])
    if project.jobs.filter(kind="import").exclude(state=Job.State.FAILED).exists():
        _enqueue(erasure, _TURN)  # A confirmed upload is kept as it came until it has been read.
        return
    if erasure.tenant or erasure.user:
        _remove(job, erasure, Subject(project, erasure.tenant, erasure.user))
    _overwrite_free_space()
    project.erasures.filter(pk=erasure.pk, finished=None).update(finished=timezone.now())


def _remove(job: Job, erasure: Erasure, subject: Subject) -> None:
    project, note = job.project, partial(_note, erasure)
    suspects = list(mentions.leaking_recalls(subject).values_list("pk", flat=True))
    traffic.unname_imports(subject)
    with holding(job):
        revision = ledger.advance(project).revision
        recalls = mentions.leaking_recalls(subject).filter(pk__in=suspects).select_related("conversation")
        found = [cases for recall in recalls if (cases := mentions.blank_leaks(subject, recall)) is not None]
        removed = remove_regressions(subject, {case for cases in found for case in cases})
        Tombstones.of(project).add(erasure.pk, removed.names)
        if shared := mentions.unlink_shared(subject):
            project.users.filter(tenant=subject.tenant, name="").update(revision=revision)
        traffic.remove_traces(erasure, subject)
        note(
            removed.counts
            + Counter(leaks=len(found), shared_memories=shared, uploads=_discard_uploads(project))
        )

    theirs = {"conversation__in": subject.conversations}
    note(Counter(cases=count_out(job, project.readings.filter(**theirs), project.cases.filter(**theirs))))
    traffic.remove_conversations(job, erasure, subject, note)
    traffic.remove_stores(job, subject, note)
    with holding(job):
        note(Counter(users=subject.users.exclude(name="").count()))
        # These are left when a conversation names its user first and its tenant later.
        project.users.filter(HAS_NOTHING, tenant="", name__in=subject.users.values("name")).delete()
        subject.users.delete()
        _forget_what_was_derived(project)
        project.erasures.filter(pk=erasure.pk).update(tenant="", user="")


def _note(erasure: Erasure, counts: Counter[str]) -> None:
    erasure.counts = Counter(erasure.counts) + counts
    erasure.save(update_fields=["counts"])


def _discard_uploads(project: Project) -> int:
    """What a file holds is not known until it is read, so every unread one goes."""
    unread = project.imports.filter(Q(state=Import.State.PREVIEW) | Q(parts__isnull=False)).distinct()
    uploads = list(unread)
    for upload in uploads:
        upload.parts.all().delete()
        if upload.state == Import.State.PREVIEW:
            upload.delete()
        elif not upload.is_finished:
            upload.state, upload.error = (
                Import.State.FAILED,
                "An erasure discarded this file. Upload it again.",
            )
            upload.save(update_fields=["state", "error"])
    return len(uploads)


def _forget_what_was_derived(project: Project) -> None:
    project.jobs.filter(kind="report").delete()
    project.reports.all().delete()
    for pk, error in project.jobs.filter(error__contains=":").values_list("pk", "error"):
        project.jobs.filter(pk=pk).update(error=error.partition(":")[0])  # The rest can quote anybody.


def _overwrite_free_space() -> None:
    """SQLite keeps deleted text in half-used pages and in its log, until both are written anew."""
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if cursor.fetchone()[0]:
            raise OperationalError("A long read, such as a backup, still uses the database's log.")
