from celery import shared_task
from django.utils import timezone

from triage.harvest.cases import Alert
from triage.reports import deferred, webhook

deferred.MakeReport.handle_with(deferred.make_report)
webhook.SendDigest.handle_with(webhook.send_digest)
Alert.handle_with(webhook.send_alert)
webhook.Deliver.handle_with(webhook.deliver)


@shared_task(name="badcase.digests")
def digests() -> None:
    webhook.request_digests(timezone.now())
