"""The last step of an erasure in embedded mode."""

import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.support.events import send, story
from triage.jobs.leases import MOST_FAILURES
from triage.jobs.sweeper import drain
from triage.privacy.erasure import request_erasure, rewriting, subject_of

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.one_mode]


@pytest.fixture
def subject(project):
    send(project, story("zelda"))
    return subject_of(project, tenant="", user="zelda")


def vacuums_in(project, *, attempts):
    with CaptureQueriesContext(connection) as queries:
        for _ in range(attempts):
            project.jobs.update(due=timezone.now())
            drain(project)
    return [query["sql"] for query in queries].count("VACUUM")


def test_a_long_read_delays_the_receipt_but_no_writer_and_costs_one_rewrite(project, subject):
    request_erasure(subject=subject)
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM intake_message").fetchall()
        assert vacuums_in(project, attempts=MOST_FAILURES + 1) == 1
        assert "such as a backup" in project.jobs.get(state="pending").error
        started = time.monotonic()
        assert not rewriting.empty_log()
        assert time.monotonic() - started < 10
        assert connection.cursor().execute("PRAGMA busy_timeout").fetchone() == (30_000,)
        assert not project.erasures.get().finished
    assert vacuums_in(project, attempts=1) == 0
    assert project.erasures.get().finished


def test_with_too_little_room_it_stops_and_says_so_until_it_is_asked_again(project, subject, monkeypatch):
    request_erasure(subject=subject)
    with monkeypatch.context() as patch:
        patch.setattr(rewriting.shutil, "disk_usage", lambda _: SimpleNamespace(free=10_000))
        assert vacuums_in(project, attempts=MOST_FAILURES) == 0
    assert "MB free" in project.jobs.get(state="failed").error
    request_erasure(subject=subject)
    assert vacuums_in(project, attempts=1) == 1
    assert project.erasures.get().finished


def test_a_rewrite_that_runs_out_of_room_is_not_tried_without_end(project, subject):
    def fill_up(execute, sql, *others):
        if sql == "VACUUM":
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            with connection.wrap_database_errors:
                raise error
        return execute(sql, *others)

    request_erasure(subject=subject)
    with connection.execute_wrapper(fill_up):
        assert vacuums_in(project, attempts=MOST_FAILURES + 2) == MOST_FAILURES
    assert "MB free" in project.jobs.get(state="failed").error
