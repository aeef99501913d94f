"""Asking for work. An app answers in its `tasks.py`, with `@handler("kind")`."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import models, transaction
from django.db.models.functions import Least
from django.utils import timezone
from kombu.exceptions import OperationalError

from triage.jobs.models import Job
from triage.projects.models import Project

logger = logging.getLogger(__name__)

Handler = Callable[[Job], None]
HANDLERS: dict[str, Handler] = {}
QUIET_SECONDS = 30

_quiet_until = 0.0


def handler(kind: str) -> Callable[[Handler], Handler]:
    """Registers the function that does one kind of job. It may run more than once for a job."""

    def register(function: Handler) -> Handler:
        HANDLERS[kind] = function
        return function

    return register


def enqueue(
    kind: str,
    *,
    project: Project,
    payload: dict[str, Any] | None = None,
    key: str = "",
    lane: str = "",
    delay: timedelta = timedelta(),
) -> None:
    """Writes the job in the caller's transaction, so it is owed exactly if that commits."""
    due = timezone.now() + delay
    twin = Job.objects.filter(project=project, kind=kind, key=key, state=Job.State.PENDING)
    # Updating the twin also locks it, so no worker starts it before the caller's rows are visible.
    if key and twin.update(due=Least("due", models.Value(due))):
        return
    job = Job.objects.create(project=project, kind=kind, payload=payload or {}, key=key, lane=lane, due=due)
    if not delay and not settings.EMBEDDED:  # The embedded worker's broker is in its own memory.
        transaction.on_commit(partial(_hint_unless_down, job.pk), robust=True)


def hint(job_id: int) -> bool:
    """Tells the workers about a job. If the message is lost, the sweeper sends another."""
    try:
        with current_app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)  # Left to itself, it tries for six seconds.
            current_app.send_task("badcase.run", args=[job_id], retry=False, producer=producer)
    except OperationalError:
        logger.warning("The broker cannot be reached; job %s waits for the sweeper.", job_id)
        return False
    return True


def _hint_unless_down(job_id: int) -> None:
    """A broker that hangs would otherwise cost every sender a timeout."""
    global _quiet_until
    if time.monotonic() >= _quiet_until and not hint(job_id):
        _quiet_until = time.monotonic() + QUIET_SECONDS


def retry(*, job: Job) -> None:
    """Gives a parked job a fresh start."""
    parked = Job.objects.filter(pk=job.pk, state=Job.State.FAILED)
    parked.update(state=Job.State.PENDING, failures=0, lapses=Least("lapses", 1), due=timezone.now())
