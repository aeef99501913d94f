"""An upload is kept whole in the request, shown as a preview, and read by a job once it is confirmed."""

from contextlib import suppress
from datetime import timedelta
from functools import lru_cache, partial

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from evals.errors import Refused
from triage.importers.files.opening.containers import File, from_bytes_at
from triage.importers.imports import import_files, start_import
from triage.importers.records import Choices, Unreadable
from triage.intake.models import Import
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Member, Project

PART_SIZE = 4 << 20
PREVIEW_KEPT = timedelta(days=1)


class ReadUpload(Work):
    kind = "import"
    origin: int


class ExpireUpload(Work):
    kind = "expire upload"
    origin: int


def accept_upload(*, project: Project, member: Member, file: "UploadedFile[bytes]", user: str = "") -> Import:
    if project.is_demo:
        raise Refused("The demo holds only made-up data. Start a project of your own, and upload there.")
    with transaction.atomic():
        origin = start_import(
            project=project,
            member=member,
            source=Import.Source.UPLOAD,
            name=file.name or "upload",
            size=file.size or 0,
            user=user,
        )
        Import.objects.filter(pk=origin.pk).update(state=Import.State.PREVIEW)
        ExpireUpload(origin.pk).enqueue(project, delay=PREVIEW_KEPT)
    # A transaction for each part, so that a large file does not keep SQLite's other writers waiting.
    for content in iter(partial(file.read, PART_SIZE), b""):
        origin.parts.create(content=content)
    return origin


def uploaded_file(origin: Import) -> File:
    pks = list(origin.parts.order_by("pk").values_list("pk", flat=True))

    @lru_cache(maxsize=2)
    def part(index: int) -> bytes:
        content = origin.parts.filter(pk__in=pks[index : index + 1]).values_list("content", flat=True).first()
        if content is None:
            raise Unreadable("Part of this upload is missing. Discard it, and upload the file again.")
        return bytes(content)

    def bytes_at(position: int, most: int) -> bytes:
        index, start = divmod(position, PART_SIZE)
        return part(index)[start : start + most]

    return from_bytes_at(bytes_at, origin.size)


def revise_upload(*, origin: Import, format: str, user: str, choices: Choices) -> None:
    _in_preview(origin).update(format=format, default_user=user, choices=choices.model_dump(mode="json"))
    origin.refresh_from_db()


@transaction.atomic
def confirm_upload(*, origin: Import) -> None:
    if _in_preview(origin).update(state=Import.State.WAITING):
        origin.project.jobs.filter(kind=ExpireUpload.kind, payload__origin=origin.pk).delete()
        ReadUpload(origin.pk).enqueue(origin.project)


@transaction.atomic
def discard_upload(*, origin: Import) -> None:
    if _in_preview(origin).select_for_update().exists():
        origin.delete()


def expire_upload(job: Job, work: ExpireUpload) -> None:
    if origin := job.project.imports.filter(pk=work.origin).first():
        discard_upload(origin=origin)


def read_upload(job: Job, work: ReadUpload) -> None:
    origin = job.project.imports.filter(pk=work.origin).first()
    if origin is None:
        return
    if origin.state in (Import.State.WAITING, Import.State.READING):
        with suppress(Refused):  # The import keeps the reason.
            import_files(origin=origin, files=[uploaded_file(origin)], atomic=partial(holding, job))
    origin.parts.all().delete()


def _in_preview(origin: Import) -> QuerySet[Import]:
    return Import.objects.filter(pk=origin.pk, state=Import.State.PREVIEW)
