import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.utils import timezone

from triage.jobs import leases, sweeper
from triage.jobs.models import Job
from triage.jobs.queue import HANDLERS, enqueue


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
