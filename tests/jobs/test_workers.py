"""How team mode's workers share the hints."""

import time

import pytest
import redis

from tests.support.instance import Instance
from tests.support.services import Postgres, until

SEND_THREE_HINTS = "from triage.jobs.queue import hint; assert all(map(hint, range(3)))"
WAITING = "SELECT 1 FROM pg_locks WHERE NOT granted"


@pytest.fixture
def team(tmp_path):
    with Postgres() as postgres, Instance(tmp_path, postgres_url=postgres.url) as instance:
        instance.run("status")
        yield instance


def test_a_busy_worker_leaves_hints_for_the_others(team):
    team.run("manage", "shell", "-c", SEND_THREE_HINTS)
    with redis.Redis.from_url(team.redis.url) as broker, team.connect() as database:
        with database.transaction():
            database.execute("LOCK TABLE jobs_job")
            team.start("worker", "--concurrency", 1)
            until(lambda: team.sql(WAITING))
            time.sleep(0.5)
            assert broker.llen("badcase") == 2
        until(lambda: not broker.llen("badcase"))
