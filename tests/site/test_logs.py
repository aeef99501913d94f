"""Real failures, each of which quotes a user's words, and what the log keeps of them."""

import io
import logging
import socket
import threading
import warnings
from pathlib import Path

import httpx
import pytest
from django.db import connection, transaction
from django.test import Client

from tests.support.services import until
from triage.jobs import leases, queue
from triage.projects import accounts, downloads
from triage.projects.models import Member
from triage.projects.settings import ProjectSettings
from triage.site import logs
from triage.site.celery import app
from triage.site.server import server_on

WORDS = "quokka"


@pytest.fixture
def log(settings):
    """log() is what the configured handler has written."""
    settings.LOGGING_CONFIG = None  # A new server would replace the handler.
    handler = next(it for it in logging.root.handlers if isinstance(it.formatter, logs.Formatter))
    stream, before = io.StringIO(), handler.stream
    handler.stream = stream

    def written():
        assert WORDS not in stream.getvalue()
        return stream.getvalue()

    yield written
    handler.stream = before


def invalid(*_):
    ProjectSettings.model_validate({"weekly_goal": WORDS})


def refused_by_the_database(*_):
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SELECT {WORDS}")


def chained(*_):
    try:
        {}[WORDS]
    except KeyError as error:
        error.add_note(WORDS)
        raise ExceptionGroup(WORDS, [error]) from error


def unreadable(*_):
    Path("/nowhere", WORDS).read_text()


@pytest.mark.parametrize(
    ("fail", "kind"),
    [
        (invalid, "ValidationError"),
        (refused_by_the_database, "django.db.utils."),
        (chained, "KeyError\nwhich led to:"),
        (unreadable, "FileNotFoundError [ENOENT]"),
    ],
)
def test_a_failed_job_is_logged_by_id_type_and_frames(project, log, monkeypatch, fail, kind):
    monkeypatch.setitem(queue.HANDLERS, "fragile", fail)
    project.jobs.create(kind="fragile", payload={"text": WORDS})
    job = project.jobs.get()
    leases.run(job.pk)
    assert f"Job {job.pk} (fragile) failed." in log()
    assert f"in {fail.__name__}" in log()
    assert kind in log()
    assert WORDS in project.jobs.get().error


def test_a_failed_page_is_logged_by_its_route_without_a_links_secret_or_a_query(db, log, monkeypatch):
    monkeypatch.setattr(accounts, "find_link", invalid)
    assert Client(raise_request_exception=False).get(f"/link/{WORDS}?q={WORDS}").status_code == 500
    assert "GET /link/<secret> got 500." in log()
    assert "in follow_link" in log()


def test_refused_requests_are_logged_without_what_they_sent(db, log):
    Client(headers={"Host": f"{WORDS}.example"}).get(f"/link/{WORDS}")
    Client(enforce_csrf_checks=True, headers={"Origin": f"http://{WORDS}"}).post(f"/link/{WORDS}")
    Client().post("/sign-in/", {"username": WORDS, "password": WORDS}, headers={"User-Agent": WORDS})
    assert "set BADCASE_URL" in log()
    assert "csrf: POST /link/<secret> got 403." in log()
    assert "login failure" in log()


def test_celery_names_a_failed_task_and_not_its_arguments(log):
    app.task(name="fragile", shared=False)(invalid).apply([WORDS], task_id="7")
    app.tasks.unregister("fragile")
    assert "Task fragile[7] raised unexpected" in log()
    assert "ValidationError" in log()


def test_waitress_logs_a_download_that_breaks_off(
    transactional_db, project, admin, signed_in, log, monkeypatch
):
    monkeypatch.setattr(downloads, "cell", invalid)
    cookies = {name: morsel.value for name, morsel in signed_in(admin).cookies.items()}
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = server_on(listener, is_secure=False)
        serving = threading.Thread(target=server.run, daemon=True)
        serving.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/p/default/settings/audit/export.csv?q={WORDS}"
        with pytest.raises(httpx.RemoteProtocolError):
            httpx.get(url, cookies=cookies, trust_env=False, timeout=60)
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        serving.join(60)
    assert "waitress: Exception while serving … (waitress/channel.py:" in log()
    assert "ValidationError" in log()


def test_a_warning_and_a_dying_thread_keep_their_place_and_type(log, monkeypatch):
    monkeypatch.setattr(threading, "excepthook", threading.__excepthook__)
    logging.captureWarnings(False)
    logs.take_over_stderr()
    with warnings.catch_warnings(action="always"):
        ProjectSettings.model_construct(weekly_goal=WORDS).model_dump()
    logging.captureWarnings(False)
    thread = threading.Thread(target=invalid)
    thread.start()
    thread.join()
    assert "UserWarning" in log()
    assert "A thread ended with an error." in log()


def test_even_our_own_lines_hold_no_exception_or_row(log):
    logging.getLogger("triage.jobs").warning("50%% of %s: %s in %r", 4, KeyError(WORDS), Member(name=WORDS))
    assert "50% of 4: KeyError in …" in log()


def test_a_real_worker_keeps_to_the_same_rules(instance):
    instance.serve()
    script = (
        "from triage.projects.models import Project;"
        f"Project.objects.get().jobs.create(kind='digest', payload={{'week': '{WORDS}'}})"
    )
    instance.run("manage", "shell", "--command", script)
    path = (instance.workers[0] if instance.is_team else instance.server).log
    until(lambda: "ValidationError" in path.read_text(), seconds=120)
    assert "(digest) failed." in path.read_text()
    assert WORDS not in path.read_text()
