from celery import shared_task
from django.utils import timezone

from triage.jobs.queue import handler
from triage.reports.slow import make_report
from triage.reports.webhook import deliver, request_digests, send_alert, send_digest

handler("report")(make_report)
handler("digest")(send_digest)
handler("alert")(send_alert)
handler("webhook")(deliver)


@shared_task(name="badcase.digests")
def digests() -> None:
    request_digests(timezone.now())
