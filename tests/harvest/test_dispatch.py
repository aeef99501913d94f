"""How a project's harvest is divided among jobs."""

from unittest.mock import patch

import pytest

from tests.support.events import at, message, send, story, work
from triage.harvest import dispatch, harvest
from triage.intake.holds import HarvestSome
from triage.jobs import leases, sweeper
from triage.privacy.undoing import request_undo

pytestmark = pytest.mark.both_modes


@pytest.fixture(autouse=True)
def _small(monkeypatch):
    for name, value in {"CONVERSATIONS": 4, "AT_ONCE": 3, "HEAVY": 10}.items():
        monkeypatch.setattr(dispatch, name, value)


def hand_out(project):
    """Returns the jobs by their users' names."""
    with patch.object(dispatch, "turn_into", return_value=False):
        assert leases.run(project.jobs.get(kind="harvest").pk)
    names = dict(project.users.values_list("pk", "name"))
    return {
        " ".join(sorted(names[pk] for pk in job.payload["held"]["users"])): job
        for job in project.jobs.filter(kind=HarvestSome.kind)
    }


def talk(user, count, start=0):
    return [message(user, "user", "Hm", id=f"m{n}", user=user, time=at(0, n)) for n in range(start, count)]


def test_jobs_have_different_users_and_run_side_by_side(project):
    send(project, [event for user in "abcdefgh" for event in story(user)], harvest=False)
    jobs = hand_out(project)
    assert list(jobs) == ["a b", "c d", "e f"]
    assert all(leases.claim(job.pk) for job in jobs.values())


@pytest.mark.parametrize("has_killed_a_worker", [False, True])
def test_the_job_that_hands_out_does_a_share_unless_that_might_kill_its_worker(project, has_killed_a_worker):
    if has_killed_a_worker:
        project.jobs.create(kind=HarvestSome.kind, state="failed", lapses=leases.MOST_LAPSES)
    send(project, story("ines"), harvest=False)
    assert leases.run(project.jobs.get(kind="harvest").pk, by_worker=True)
    assert project.cases.exists() != has_killed_a_worker
    assert project.jobs.filter(kind=HarvestSome.kind, state="pending").exists() == has_killed_a_worker


def test_a_new_conversation_with_no_user_goes_last_since_its_owner_may_be_in_the_next_request(project):
    send(project, [*talk("ines", 2), message("cut", "user", "Hm", user="", time=at())], harvest=False)
    job = hand_out(project)["ines"]
    assert project.unharvested.get().conversation.key == "cut"
    assert leases.run(job.pk)
    assert not project.unharvested.exists()


def test_a_heavy_user_holds_up_nobody_and_their_own_news_waits_for_their_job(project):
    send(project, [*talk("max", 20), *story("ines")], harvest=False)
    jobs = hand_out(project)
    assert set(jobs) == {"max", "ines"}
    slow = leases.claim(jobs["max"].pk)

    send(project, [*talk("max", 22, 20), *story("jo")], harvest=False)
    while job := sweeper.startable().first():
        assert leases.run(job.pk)
    assert sorted(project.cases.values_list("user__name", "suggestion__cause")) == [
        (name, "below_cutoff") for name in ("ines", "jo")
    ]
    assert project.unharvested.get().conversation.key == "max"

    leases.perform_claimed(slow.pk, slow.attempt)
    work(project)
    assert not project.unharvested.exists()


def test_a_job_that_takes_events_back_waits_for_those_at_work_and_is_not_overtaken(project):
    send(project, story("ines"), harvest=False)
    running = leases.claim(hand_out(project)["ines"].pk)
    request_undo(origin=project.imports.get())
    send(project, story("jo"), harvest=False)
    assert not sweeper.startable().exists()

    leases.perform_claimed(running.pk, running.attempt)
    assert sweeper.startable().get().kind == "undo"
    work(project)
    assert project.cases.get().user.name == "jo"


def test_a_job_that_keeps_failing_is_tried_alone_and_the_others_go_on(project, monkeypatch):
    monkeypatch.setattr(dispatch, "AT_ONCE", 1)
    save = harvest._save
    monkeypatch.setattr(
        harvest, "_save", lambda *its: 1 / 0 if its[1][0].conversation.user.name == "a" else save(*its)
    )
    send(project, [event for user in "abc" for event in story(user)], harvest=False)
    for _ in range(2):
        project.jobs.update(due=at())
        sweeper.drain(project)
    assert project.cases.get().user.name == "c"
    assert project.jobs.values_list("is_shared", "failures").get() == (False, 2)


def test_a_write_that_comes_while_a_recall_is_being_read_still_shows_the_leak(project, monkeypatch):
    theirs = {"id": "6f1d2c3e-1111-4222-8333-444455556666", "text": "Has a peanut allergy"}
    recall = {"type": "recall", "conversation": "c", "user": "ines", "time": at(1), "results": [theirs]}
    send(project, [recall, message("c", "assistant", "No nuts, then.", time=at(1, 1))], harvest=False)
    job, examine = hand_out(project)["ines"], harvest.examine

    def overtaken(*arguments):
        monkeypatch.setattr(harvest, "examine", examine)
        found = examine(*arguments)
        write = {"type": "write", "user": "jo", "op": "add", "memory": theirs["id"], "text": theirs["text"]}
        send(project, [write | {"time": at()}], harvest=False)
        hand_out(project)
        return found

    monkeypatch.setattr(harvest, "examine", overtaken)
    assert leases.run(job.pk)
    work(project)
    assert project.cases.get().urgent
