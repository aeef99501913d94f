"""How team mode's workers share the hints."""

import json
import time

import pytest
import redis

from tests.support.services import until

pytestmark = pytest.mark.team_mode

SEND_THREE_HINTS = "from triage.jobs.queue import hint; assert all(map(hint, range(3)))"
RESTORE_OVERDUE = """
from triage.site.celery import app
app.connection_for_read().default_channel.qos.restore_visible(interval=1)
"""
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"


def test_a_busy_worker_leaves_hints_for_the_others(instance):
    instance.run("manage", "shell", "-c", SEND_THREE_HINTS)
    with redis.Redis.from_url(instance.redis.url) as broker, instance.connect() as database:
        with database.transaction():
            database.execute("LOCK TABLE jobs_job")
            instance.start("worker", "--concurrency", 1)
            until(lambda: instance.sql(WAITING))
            time.sleep(0.5)
            assert broker.llen("badcase") == 2
        until(lambda: not broker.llen("badcase"))


def test_a_worker_leaves_alone_what_another_app_on_the_same_redis_is_doing(instance):
    with redis.Redis.from_url(instance.redis.url) as broker:
        message = {"body": "", "headers": {}, "properties": {"delivery_info": {}, "delivery_tag": "theirs"}}
        broker.hset("unacked", "theirs", json.dumps([message, "", "celery"]))
        broker.zadd("unacked_index", {"theirs": time.time() - 2 * 3600})
        instance.run("manage", "shell", "-c", RESTORE_OVERDUE)
        assert (broker.hkeys("unacked"), broker.llen("celery")) == ([b"theirs"], 0)
