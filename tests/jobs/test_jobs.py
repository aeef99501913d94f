import errno
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from datetime import timedelta

import pytest
from celery import Celery
from django.db import connection, transaction
from django.utils import timezone

from tests.support.ports import free_port
from triage.jobs import leases, queue, sweeper
from triage.jobs.isolation import isolate
from triage.jobs.models import Job
from triage.jobs.queue import HANDLERS, Work, retry


def enqueue(kind, *, project, payload=None, key="", lane="", delay=timedelta()):
    declared = {"kind": kind, "key": key, "lane": lane, "payload": payload or {}}
    type("Made", (Work,), declared)().enqueue(project, delay=delay)


@pytest.fixture
def done(monkeypatch):
    payloads = []
    monkeypatch.setitem(HANDLERS, "note", lambda job: payloads.append(job.payload))
    monkeypatch.setitem(HANDLERS, "poison", lambda job: 1 / 0)
    return payloads


def make_due():
    Job.objects.update(due=timezone.now() - timedelta(seconds=1))


def test_a_job_is_owed_only_if_its_transaction_commits(project):
    with transaction.atomic():
        enqueue("note", project=project)
        transaction.set_rollback(True)
    assert not Job.objects.exists()


def test_a_finished_job_leaves_no_row_and_a_second_hint_does_nothing(project, done):
    enqueue("note", project=project, payload={"n": 1})
    pk = Job.objects.get().pk
    assert [leases.run(pk), leases.run(pk)] == [True, False]
    assert done == [{"n": 1}]
    assert not Job.objects.exists()


def test_pending_jobs_with_one_key_merge_and_the_earlier_time_wins(project):
    enqueue("note", project=project, key="k", delay=timedelta(hours=1))
    assert sweeper.counts(project)["pending"] == 0
    enqueue("note", project=project, key="k")
    assert Job.objects.count() == sweeper.counts(project)["pending"] == 1


def test_work_asked_for_while_its_twin_runs_waits_for_the_lane(project):
    enqueue("note", project=project, key="k", lane="l")
    first = leases.claim(Job.objects.get().pk)
    enqueue("note", project=project, key="k", lane="l")
    second = Job.objects.exclude(pk=first.pk).get()
    assert leases.claim(second.pk) is None
    assert not sweeper.startable().exists()
    first.delete()
    assert leases.claim(second.pk)


@pytest.mark.django_db(transaction=True)
def test_a_running_job_can_ask_for_work_that_another_worker_is_trying_to_claim(project):
    enqueue("note", project=project, lane="l")
    running = leases.claim(Job.objects.get().pk)
    enqueue("note", project=project, key="k", lane="l")
    twin = Job.objects.get(key="k")

    def claim():
        with closing(connection):
            return leases.claim(twin.pk)

    with ThreadPoolExecutor() as pool:
        with leases.holding(running):
            claimed = pool.submit(claim)
            wait([claimed], timeout=0.3)
            enqueue("note", project=project, key="k", lane="l")  # Neither side may end in a deadlock.
        assert claimed.result() is None


def test_a_worker_that_outlived_its_lease_cannot_commit(project):
    enqueue("note", project=project)
    slow = leases.claim(Job.objects.get().pk)
    make_due()
    sweeper.requeue_overdue()
    successor = leases.claim(slow.pk)
    with pytest.raises(leases.LeaseLost), leases.holding(slow):
        pass
    with leases.holding(successor):
        assert successor.attempt == 2


def test_a_poisonous_job_is_parked_without_blocking_its_lane_and_can_be_retried(
    project, done, admin, signed_in
):
    enqueue("poison", project=project, lane="l")
    enqueue("note", project=project, lane="l")
    for _ in range(leases.MOST_FAILURES):
        make_due()
        sweeper.drain(project)
    assert done == [{}]
    assert sweeper.counts(project) == {"pending": 0, "failed": 1}

    client = signed_in(admin)
    assert "ZeroDivisionError" in client.get("/p/default/settings/jobs/").text
    client.post(f"/p/default/settings/jobs/{Job.objects.get().pk}/retry/")
    assert sweeper.counts(project) == {"pending": 1, "failed": 0}


@pytest.mark.django_db(transaction=True)
def test_long_work_renews_its_lease(project, monkeypatch):
    monkeypatch.setattr(leases, "LEASE", timedelta(seconds=0.2))
    ends = set()

    def wait_for_renewals(job):
        for _ in range(1000):
            ends.add(Job.objects.get().due)
            if len(ends) == 3:
                return
            threading.Event().wait(0.02)

    monkeypatch.setitem(HANDLERS, "long", wait_for_renewals)
    enqueue("long", project=project)
    sweeper.drain(project)
    assert len(ends) == 3


@pytest.mark.django_db(transaction=True)
def test_racing_workers_do_each_job_once(project, done):
    for number in range(30):
        enqueue("note", project=project, payload={"n": number})

    def worker():
        sweeper.drain(project)
        connection.close()

    threads = [threading.Thread(target=worker) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(payload["n"] for payload in done) == list(range(30))


def abandon(kind, project, **how):
    enqueue(kind, project=project)
    return leases.claim(Job.objects.latest("pk").pk, **how)


def test_a_dead_workers_job_has_not_failed_but_is_parked_if_no_holder_ever_survives_it(project):
    job = abandon("note", project)
    for _ in range(leases.MOST_LAPSES):
        assert job
        make_due()
        sweeper.requeue_overdue()
        job = leases.claim(job.pk)
    assert Job.objects.values_list("state", "failures").get() == ("failed", 0)
    retry(job=Job.objects.get())
    assert Job.objects.values_list("state", "lapses").get() == ("pending", 1)  # It still runs apart.


def test_a_new_embedded_worker_takes_its_predecessors_jobs_at_once_and_not_a_commands(project):
    abandon("a worker's", project, by_worker=True)
    abandon("a command's", project)
    sweeper.requeue_predecessors()
    assert [job.kind for job in sweeper.startable()] == ["a worker's"]


def test_a_lease_that_ended_in_an_outage_gets_one_grace(project, monkeypatch):
    sweeper.beat_heart()
    abandon("note", project)
    start, states = timezone.now(), []
    for hours in (1, 2):
        monkeypatch.setattr(timezone, "now", lambda hours=hours: start + timedelta(hours=hours))
        sweeper.beat_heart()
        sweeper.requeue_overdue()
        states += Job.objects.values_list("state", flat=True)
    assert states == ["running", "pending"]


def no_room(job):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_an_outage_counts_no_failure_and_a_command_hears_of_it(project, monkeypatch):
    monkeypatch.setitem(HANDLERS, "large", no_room)
    enqueue("large", project=project)
    for _ in range(leases.MOST_FAILURES + 1):
        make_due()
        assert leases.run(Job.objects.get().pk, by_worker=True)
    assert Job.objects.values_list("failures", "error").get() == (0, "The disk is full.")
    assert sweeper.counts(project) == {"pending": 1, "failed": 0}
    make_due()
    with pytest.raises(OSError, match="No space"):
        sweeper.drain(project)


def test_an_outage_sets_no_item_apart():
    with pytest.raises(OSError, match="No space"):
        isolate(no_room, [1, 2])


def test_a_statement_that_can_never_work_is_a_failure_and_no_outage(project, monkeypatch):
    def too_wide(job):  # Both databases answer with an OperationalError.
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT " + ", ".join(["1"] * 3000))

    monkeypatch.setitem(HANDLERS, "wide", too_wide)
    enqueue("wide", project=project)
    sweeper.drain(project)
    job = Job.objects.get()
    assert (job.failures, job.error.partition(":")[0]) == (1, "OperationalError")


def test_a_hint_tries_a_broker_that_is_down_once_and_does_not_wait_for_it(monkeypatch):
    naps = []
    monkeypatch.setattr("kombu.utils.functional.sleep", naps.append)
    with Celery(broker=f"redis://127.0.0.1:{free_port()}", set_as_current=False, fixups=[]) as app:
        monkeypatch.setattr(queue, "current_app", app)
        assert (queue.hint(1), naps) == (False, [])


def test_only_one_sender_waits_for_a_broker_that_is_down(
    project, settings, monkeypatch, django_capture_on_commit_callbacks
):
    tried = []
    settings.EMBEDDED = False
    monkeypatch.setattr(queue, "_quiet_until", 0)
    monkeypatch.setattr(queue, "hint", lambda job_id: bool(tried.append(job_id)))
    with django_capture_on_commit_callbacks(execute=True):
        enqueue("note", project=project)
        enqueue("note", project=project)
    assert (len(tried), sweeper.startable().count()) == (1, 2)
