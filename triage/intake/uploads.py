"""An upload is stored whole in the request, and read by a job."""

from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from triage.intake.imports import import_file, start_import
from triage.intake.models import Import
from triage.intake.readers import Unreadable
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.models import Member, Project

PART_SIZE = 4 << 20


@transaction.atomic
def accept_upload(*, project: Project, member: Member, file: "UploadedFile[bytes]", user: str = "") -> Import:
    origin = start_import(
        project=project,
        member=member,
        source=Import.Source.UPLOAD,
        name=file.name or "upload",
        size=file.size or 0,
        user=user,
    )
    Import.objects.filter(pk=origin.pk).update(state=Import.State.WAITING)
    for content in file.chunks(PART_SIZE):
        origin.parts.create(content=content)
    enqueue("import", project=project, payload={"import": origin.pk})
    return origin


def read_upload(job: Job) -> None:
    origin = job.project.imports.filter(pk=job.payload["import"]).first()
    if origin is None:
        return
    if not origin.is_finished:
        with TemporaryFile() as stream, suppress(Unreadable):  # The import keeps the reason.
            for pk in origin.parts.order_by("pk").values_list("pk", flat=True):
                stream.write(origin.parts.get(pk=pk).content)
            stream.seek(0)
            import_file(origin=origin, stream=stream, atomic=partial(holding, job))
    origin.parts.all().delete()
