"""Erasing a user or a tenant. The request bars them at once, and a job does the rest."""

import secrets
from collections import Counter
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from triage.intake import ledger
from triage.intake.ledger import CASES_LANE
from triage.intake.models import ID_LENGTH, Erasure, Import, Ledger, Recall, Tombstone
from triage.intake.tombstones import Tombstones, owner_names
from triage.intake.values import storable
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue, retry
from triage.operations.erasure import mentions, rewriting, traffic
from triage.operations.erasure.regressions import remove_regressions
from triage.operations.erasure.subject import Subject
from triage.operations.undoing import HAS_NOTHING
from triage.projects import audit
from triage.projects.errors import Conflict, Refused
from triage.projects.models import Member, Project
from triage.reports.past import count_out

JOB_KIND = "erase"
_TURN = timedelta(seconds=1)
_PAUSE = timedelta(seconds=3)
_LOG_IN_USE = "Their rows are deleted. It waits for a long read, such as a backup, to leave the log."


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
    """An unfinished erasure of the same subject is taken up again."""
    project = subject.project
    locked = ledger.advance(project)
    locked.key = locked.key or secrets.token_hex(32)
    Ledger.objects.filter(project=project).update(key=locked.key)
    tombstones, name = Tombstones(locked), owner_names(subject.tenant, subject.user)[0]
    new = {"member": member, "tenant": subject.tenant, "user": subject.user, "is_of_tenant": not subject.user}
    erasure, _ = project.erasures.get_or_create(mark=tombstones.mark(name), finished=None, defaults=new)
    tombstones.add(erasure.pk, [name])
    detail = f"{erasure}, of a {'user' if subject.user else 'tenant'}"
    audit.record("erased", project=project, member=member, detail=detail)
    if job := jobs_of(erasure).first():
        retry(job=job)
    else:
        _enqueue(erasure)
    return erasure


@transaction.atomic
def lift(*, erasure: Erasure, member: Member | None = None) -> None:
    """Their events are accepted again, however often they were erased. Nothing comes back by itself."""
    ledger.advance(erasure.project)
    standing = erasure.project.erasures.filter(mark=erasure.mark, lifted=None)
    if not standing.contains(erasure) or standing.filter(finished=None).exists():
        raise Conflict("They are still being erased, or this erasure was lifted already.")
    Tombstone.objects.filter(erasure__in=standing).delete()
    standing.update(lifted=timezone.now())
    audit.record("lifted an erasure", project=erasure.project, member=member, detail=str(erasure))


def jobs_of(erasure: Erasure) -> QuerySet[Job]:
    return erasure.project.jobs.filter(kind=JOB_KIND, key=f"erase-{erasure.pk}")


def _enqueue(erasure: Erasure, delay: timedelta = timedelta(), *, rewritten: bool = False) -> None:
    # In harvest's lane, so that no case or evidence is made from rows while they go.
    payload, key = {"erasure": erasure.pk, "rewritten": rewritten}, f"erase-{erasure.pk}"
    enqueue(JOB_KIND, project=erasure.project, payload=payload, key=key, lane=CASES_LANE, delay=delay)


def erase(job: Job) -> None:
    """Each step commits with its counts, so the job can be cut off and run again."""
    project = job.project
    if "conversations" in job.payload:  # They were stored before an event named their erased owner.
        traffic.remove_latecomers(job, job.payload["conversations"])
        return
    erasure = project.erasures.get(pk=job.payload["erasure"])
    if erasure.tenant or erasure.user:
        if project.jobs.filter(kind="import").exclude(state=Job.State.FAILED).exists():
            _enqueue(erasure, _TURN)  # A confirmed upload is kept as it came until it has been read.
            return
        _remove(job, erasure, Subject(project, erasure.tenant, erasure.user))
    if not settings.EMBEDDED or _overwrite(job, erasure):
        project.erasures.filter(pk=erasure.pk, finished=None).update(finished=timezone.now())


def _overwrite(job: Job, erasure: Erasure) -> bool:
    """False if a later job has to finish it."""
    if not job.payload.get("rewritten"):
        rewriting.rewrite_file()
    if rewriting.empty_log():
        return True
    with holding(job):
        _enqueue(erasure, _PAUSE, rewritten=True)
        jobs_of(erasure).update(error=_LOG_IN_USE)
    return False


def _remove(job: Job, erasure: Erasure, subject: Subject) -> None:
    project, note = job.project, partial(_note, erasure)
    suspects = mentions.leaking_recalls(subject)
    traffic.unname_imports(subject)
    with holding(job):
        revision = ledger.advance(project).revision
        recalls = Recall.objects.filter(pk__in=suspects).select_related("conversation")
        found = [cases for recall in recalls if (cases := mentions.blank_leaks(subject, recall)) is not None]
        removed = remove_regressions(subject, {case for cases in found for case in cases})
        Tombstones.of(project).add(erasure.pk, removed.names)
        if shared := mentions.unlink_shared(subject):
            project.users.filter(tenant=subject.tenant, name="").update(revision=revision)
        traffic.remove_traces(erasure, subject, recalls)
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
        subject.namesakes.filter(HAS_NOTHING, tenant="").delete()
        note(Counter(namesakes=subject.namesakes.filter(tenant="").count()))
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
