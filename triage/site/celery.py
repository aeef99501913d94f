import os

from celery import Celery, signals
from django.conf import settings
from django.db import close_old_connections

from triage.jobs.sweeper import SWEEP_EVERY

os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view into every worker.
app = Celery("badcase")
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost",
    broker_transport_options=(
        {"polling_interval": 0.02}
        if settings.EMBEDDED
        else {"socket_connect_timeout": 2, "socket_timeout": 5}
    ),
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    # With a prefetch of one, a busy worker then leaves hints to those that have a free thread.
    task_acks_late=not settings.EMBEDDED,
    task_default_queue="badcase",
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0 if settings.EMBEDDED else 1,
    CELERY_DB_REUSE_MAX=10**9,  # Or else it connects anew for each task.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "sweep": {"task": "badcase.sweep", "schedule": SWEEP_EVERY, "options": {"expires": 10}},
        "digests": {"task": "badcase.digests", "schedule": 5, "options": {"expires": 5}},
    },
)
app.set_default()
signals.task_prerun.connect(lambda **_: close_old_connections(), weak=False)  # As before a request.
