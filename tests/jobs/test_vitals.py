"""/healthz, the status page and the banner. tests/site/test_compose.py shows them with real workers."""

import socket
import threading
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from celery import current_app
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from tests.support.services import Redis
from triage.jobs import broker, leases, probe, sweeper, vitals
from triage.jobs.models import Heartbeat, Job
from triage.projects.projects import project_named

STATUS = "/p/default/settings/jobs/"
BANNER = 'class="banner"'


def ago(**length):
    return timezone.now() - timedelta(**length)


def names(reply):
    return [problem["name"] for problem in reply.json()["problems"]]


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    usage = SimpleNamespace(free=10 << 30)
    monkeypatch.setattr(vitals.shutil, "disk_usage", lambda _: usage)
    monkeypatch.setattr(probe, "TRUSTED_SECONDS", 0)
    return usage


@pytest.fixture
def swept(db):
    sweeper.beat_heart()


@pytest.fixture
def redis(db, settings):
    """Team mode's view of a Redis of this test's own."""
    with Redis() as server:
        settings.EMBEDDED, settings.REDIS_URL = False, server.url
        yield server


def publish(redis, task, **options):
    with current_app.connection_for_write(redis.url) as link:
        current_app.send_task(task, connection=link, **options)


def test_a_healthy_instance_is_ok_to_everyone(swept, client, admin, signed_in):
    for url in ("/healthz", "/healthz?strict"):
        reply = client.get(url)
        assert reply.status_code == 200
        assert reply.json() == {"status": "ok", "database": True, "worker": True, "problems": []}
    assert "all is well" in signed_in(admin).get(STATUS).text
    assert BANNER not in signed_in(admin).get("/p/default/").text


def test_a_dead_worker_fails_only_the_strict_check(db, client, settings):
    settings.EMBEDDED = True
    Heartbeat.objects.create(time=ago(seconds=16))
    reply = client.get("/healthz")
    assert (reply.status_code, reply.json()["status"], names(reply)) == (200, "degraded", ["no_worker"])
    assert "restarts its worker" in reply.text
    assert client.get("/healthz?strict").status_code == 503


def test_the_queue_in_redis_tells_a_dead_worker_from_a_dead_beat(redis, project, client):
    def seen():
        reply = client.get("/healthz")
        assert reply.status_code == 200
        return names(reply), reply.json()["worker"]

    assert seen() == (["no_beat"], None)
    publish(redis, "badcase.sweep", expires=ago(seconds=5))
    assert seen() == (["no_worker", "no_beat"], False)
    publish(redis, "badcase.sweep", expires=600)
    publish(redis, "badcase.run", args=[1])
    assert seen() == (["no_worker"], False)
    leases.claim(Job.objects.create(project=project, kind="a command's").pk)
    assert seen() == (["no_worker"], False)
    leases.claim(Job.objects.create(project=project, kind="long").pk, by_worker=True)  # No thread is free.
    assert seen() == ([], True)
    Job.objects.update(due=ago(seconds=1))
    redis.stop()
    assert seen() == (["broker_down"], None)


def test_a_redis_that_never_replies_is_down(swept, client, settings, monkeypatch):
    monkeypatch.setattr(broker, "PATIENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings.EMBEDDED, settings.REDIS_URL = False, f"redis://127.0.0.1:{mute.getsockname()[1]}/0"
        assert names(client.get("/healthz")) == ["broker_down"]


def test_a_look_at_redis_that_hangs_is_not_waited_for(swept, client, settings, monkeypatch):
    settings.EMBEDDED, answered = False, threading.Event()
    monkeypatch.setattr(broker, "PATIENCE_SECONDS", 0.1)
    monkeypatch.setattr(broker, "_newest_messages", lambda: answered.wait(60) and [])
    reply = client.get("/healthz")
    answered.set()
    assert names(reply) == ["broker_down"]


def test_a_database_that_is_down_is_a_503(db, client):
    def refuse(*_):
        raise OperationalError("connection to db.internal failed")

    with connection.execute_wrapper(refuse):
        reply = client.get("/healthz")
    assert (reply.status_code, reply.json()["status"], names(reply)) == (503, "down", ["database_down"])
    assert "db.internal" not in reply.text


def test_a_read_only_database_is_down(swept, client, settings):
    run = connection.cursor().execute
    with transaction.atomic():
        run("PRAGMA query_only = ON" if settings.EMBEDDED else "SET TRANSACTION READ ONLY")
        reply = client.get("/healthz")
        run("PRAGMA query_only = OFF" if settings.EMBEDDED else "SELECT 1")
        transaction.set_rollback(True)
    assert (reply.status_code, reply.json()["status"], names(reply)) == (503, "down", ["database_read_only"])
    assert client.get("/healthz").status_code == 200


def test_a_check_leaves_no_table_and_does_not_take_a_busy_database_for_down(transactional_db, client):
    tables = connection.introspection.table_names()
    with closing(connection.copy()) as other:
        other.cursor().execute("BEGIN")
        other.cursor().execute("DELETE FROM jobs_heartbeat")
        assert client.get("/healthz").status_code == 200
    assert connection.introspection.table_names() == tables


def test_a_data_folder_that_runs_out_of_room_is_first_low_and_then_down(swept, client, settings, disk):
    settings.EMBEDDED = True
    for disk.free, expected in [(100 << 20, (200, ["disk_low"])), (0, (503, ["disk_full"]))]:
        reply = client.get("/healthz")
        assert (reply.status_code, names(reply)) == expected


def test_a_queue_is_old_only_if_a_job_could_have_started(swept, project, client):
    long = leases.claim(Job.objects.create(project=project, kind="long", lane="l", created=ago(hours=2)).pk)
    Job.objects.create(project=project, kind="next", lane="l", due=ago(hours=1))
    Job.objects.create(project=project, kind="later", created=ago(hours=1), due=ago(hours=-1))
    assert (names(client.get("/healthz")), vitals.delay(project)) == ([], "")
    long.delete()
    assert (names(client.get("/healthz")), vitals.delay(project)) == (["old_queue"], "behind")
    assert vitals.delay(project_named("other")) == ""


def test_another_projects_jobs_show_on_neither_the_page_nor_healthz(swept, client, admin, signed_in):
    other = project_named("hush")
    Job.objects.create(project=other, kind="whisper", state="failed", error="murmur")
    Job.objects.create(project=other, kind="whisper", due=ago(hours=1))
    reply, page = client.get("/healthz"), signed_in(admin).get(STATUS)
    assert names(reply) == ["old_queue", "parked_jobs"]
    assert "all is well" in page.text
    assert not [word for word in ("hush", "whisper", "murmur") if word in reply.text + page.text]


def test_a_parked_job_is_listed_first_and_its_retry_is_audited_once(swept, project, admin, signed_in):
    Job.objects.bulk_create(Job(project=project, kind="note") for _ in range(60))
    job = Job.objects.create(project=project, kind="harvest", state="failed", error="KeyError")
    client = signed_in(admin)
    page = client.get(STATUS).text
    assert ("A job keeps failing" in page, "KeyError" in page, "of 61" in page) == (True, True, True)

    assert "will be tried again" in client.post(f"{STATUS}{job.pk}/retry/", follow=True).text
    assert "no longer parked" in client.post(f"{STATUS}{job.pk}/retry/", follow=True).text
    assert sweeper.counts(project) == {"pending": 61, "failed": 0}
    acts = project.acts.filter(kind="retried a job")
    assert list(acts.values_list("member", "detail")) == [(admin.pk, "harvest")]


def test_every_member_gets_a_banner_for_one_query(
    project, admin, viewer, signed_in, django_assert_num_queries
):
    Job.objects.create(project=project, kind="note", due=ago(seconds=30))
    with django_assert_num_queries(1):
        assert vitals.delay(project) == "stopped"
    for member, has_link in [(admin, True), (viewer, False)]:
        page = signed_in(member).get("/p/default/cases/").text
        assert ("Background work has stopped" in page, STATUS in page) == (True, has_link)
    assert BANNER not in signed_in(admin).get(STATUS).text


@pytest.mark.parametrize(("is_embedded", "expected"), [(True, ""), (False, "stopped")])
def test_an_embedded_worker_may_start_after_the_first_page(project, settings, is_embedded, expected):
    settings.EMBEDDED = is_embedded
    assert vitals.delay(project) == expected
