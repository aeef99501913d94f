"""Tells a project's webhook each thing once, however often the processes restart."""

from datetime import date, datetime, timedelta

import httpx
from django.db import transaction

from triage.harvest.models import Case
from triage.jobs.leases import holding
from triage.jobs.models import Job
from triage.jobs.queue import enqueue
from triage.projects.errors import Refused
from triage.projects.models import Project
from triage.projects.weeks import week_name
from triage.reports.digest import Slack, alert_of, digest_of
from triage.reports.models import Notice

DIGEST_HOUR = 9
TIMEOUT = 15


def request_digests(now: datetime) -> None:
    """From Monday morning in each project's zone, last week's digest is owed until it has been asked for."""
    for project in Project.objects.all():
        monday = project.week_of(now)
        last_week = monday - timedelta(weeks=1)
        is_due = project.settings.webhook_url and now >= project.midnight(monday).replace(hour=DIGEST_HOUR)
        if is_due and not project.notices.filter(about=week_name(last_week)).exists():
            with transaction.atomic():
                if project.notices.get_or_create(about=week_name(last_week))[1]:
                    enqueue("digest", project=project, payload={"week": str(last_week)}, lane="webhook")


def send_digest(job: Job) -> None:
    post(job.project, digest_of(job.project, date.fromisoformat(job.payload["week"]), Slack()))


def send_alert(job: Job) -> None:
    project = job.project
    told = set(project.notices.values_list("about", flat=True))
    urgent = project.cases.filter(urgent=True, status=Case.Status.OPEN).order_by("-time")
    if new := [pk for pk in urgent.values_list("pk", flat=True) if str(pk) not in told]:
        post(project, alert_of(project, new, Slack()))
        with holding(job):
            Notice.objects.bulk_create(Notice(project=project, about=str(pk)) for pk in new)


def post(project: Project, text: str) -> None:
    """Errors leave the URL out, since it is the webhook's secret."""
    if not project.settings.webhook_url:
        return
    try:
        response = httpx.post(project.settings.webhook_url, json={"text": text}, timeout=TIMEOUT)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Refused(f"The webhook could not be reached ({type(error).__name__}).") from None
    if not response.is_success:
        raise Refused(f"The webhook answered {response.status_code}. Check its URL in the settings.")
