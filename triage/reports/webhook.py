"""Tells a project's webhook each thing once, however often the processes restart."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import httpx
from django.db import transaction

from evals.errors import Refused
from triage.harvest.cases import Alert
from triage.harvest.models import Case
from triage.jobs.leases import holding, park
from triage.jobs.models import Job
from triage.jobs.queue import Work
from triage.projects.models import Project
from triage.projects.weeks import week_name
from triage.reports.digest import Slack, alert_of, digest_of
from triage.reports.models import Notice

DIGEST_HOUR = 9
TIMEOUT = 15
_BEFORE_SENDING = (
    httpx.ConnectError,
    httpx.ConnectTimeout,
    httpx.PoolTimeout,
    httpx.ProxyError,
    httpx.UnsupportedProtocol,
    httpx.InvalidURL,
)


class SendDigest(Work):
    kind, lane = "digest", Alert.lane
    week: date
    is_written: bool = False


class Deliver(Work):
    kind, lane = "webhook", Alert.lane
    title: str
    text: str
    has_gone: bool = False
    is_reported: bool = False


class Unconfirmed(Refused):
    """The message has gone, and the webhook may have taken it."""


def request_digests(now: datetime) -> None:
    """From Monday morning in each project's zone, last week's digest is owed until it has been asked for."""
    for project in Project.objects.all():
        monday = project.week_of(now)
        last_week = monday - timedelta(weeks=1)
        is_due = project.settings.webhook_url and now >= project.midnight(monday).replace(hour=DIGEST_HOUR)
        if is_due and not project.notices.filter(about=week_name(last_week)).exists():
            with transaction.atomic():
                if project.notices.get_or_create(about=week_name(last_week))[1]:
                    SendDigest(last_week).enqueue(project)


def send_digest(job: Job, work: SendDigest) -> None:
    if not work.is_written:
        text = digest_of(job.project, work.week, Slack())
        with holding(job):
            Deliver(f"The digest of {week_name(work.week)}", text).enqueue(job.project)
            _note(job, replace(work, is_written=True))


def send_alert(job: Job, _: Alert) -> None:
    project = job.project
    told = set(project.notices.values_list("about", flat=True))
    urgent = project.cases.filter(urgent=True, status=Case.Status.OPEN).order_by("-time")
    new = [pk for pk in urgent.values_list("pk", flat=True) if str(pk) not in told]
    if new and project.settings.webhook_url:
        with holding(job):
            Notice.objects.bulk_create(Notice(project=project, about=str(pk)) for pk in new)
            Deliver("An alert of urgent cases", alert_of(project, new)).enqueue(project)


def deliver(job: Job, work: Deliver) -> None:
    """Tries again only while the message has surely not been taken. One that may have been is parked."""
    if work.is_reported:
        return
    if work.has_gone:
        _report(job, work, "Its worker stopped while posting it.")
        return
    with holding(job):
        _note(job, replace(work, has_gone=True))
    try:
        post(job.project, work.text)
    except Unconfirmed as doubt:
        _report(job, work, str(doubt))
    except Refused:
        with holding(job):
            _note(job, work)
        raise


def _report(job: Job, work: Deliver, reason: str) -> None:
    advice = "Look in the channel. Trying this job again only clears it."
    with holding(job):
        _note(job, replace(work, is_reported=True))
        park(job, error=f"{work.title} is not sent again. {reason} {advice}")


def _note(job: Job, progress: Work) -> None:
    job.payload = progress.payload
    job.save(update_fields=["payload"])


def post(project: Project, text: str) -> None:
    """Errors leave the URL out, since it is the webhook's secret."""
    if not (url := project.settings.webhook_url):
        return
    try:
        # The status says all, so a body that is slow to follow it is not waited for.
        with httpx.stream("POST", url, json={"text": text}, timeout=TIMEOUT) as response:
            status = response.status_code
    except _BEFORE_SENDING as error:
        raise Refused(f"The webhook could not be reached ({type(error).__name__}).") from None
    except httpx.HTTPError as error:
        raise Unconfirmed(
            f"The webhook gave no answer ({type(error).__name__}), but may have taken the message."
        ) from None
    if status == httpx.codes.GATEWAY_TIMEOUT:
        raise Unconfirmed(f"The webhook answered {status}, but may have taken the message.")
    if not response.is_success:
        raise Refused(f"The webhook answered {status}. Check its URL in the settings.")
