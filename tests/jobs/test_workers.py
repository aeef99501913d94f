"""How team mode's workers share the hints."""

import time

import pytest
import redis

from tests.support.instance import Instance
from tests.support.services import Postgres, until

SEND_THREE_HINTS = "from triage.jobs.queue import hint; assert all(map(hint, range(3)))"
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"


@pytest.mark.one_mode
def test_a_busy_worker_leaves_hints_for_the_others(tmp_path):
    with Postgres() as postgres, Instance(tmp_path, postgres_url=postgres.url) as instance:
        instance.run("status")
        instance.run("manage", "shell", "-c", SEND_THREE_HINTS)
        with redis.Redis.from_url(instance.redis.url) as broker, instance.connect() as database:
            with database.transaction():
                database.execute("LOCK TABLE jobs_job")
                instance.start("worker", "--concurrency", 1)
                until(lambda: instance.sql(WAITING))
                time.sleep(0.5)
                assert broker.llen("badcase") == 2
            until(lambda: not broker.llen("badcase"))
