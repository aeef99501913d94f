"""Several users have a conversation `1`, and not every event says whose it is."""

import random

import pytest

from tests.support.events import at, message, send, work
from tests.support.remains import tables_with
from tests.support.state import stored_state
from triage.harvest.models import Case
from triage.intake.models import Feedback, Message
from triage.privacy.erasure import request_erasure, subject_of
from triage.projects.projects import project_named


def talk(user, day, *, named=1, ids=True, **owner):
    """Only the event at the place `named` says whose it is."""
    events = [
        message("1", "user", f"Hello from {user}", id="q", time=at(day)),
        message("1", "assistant", f"Steak for {user}", id="a", time=at(day, 2)),
        {"type": "recall", "conversation": "1", "query": user, "results": [], "time": at(day, 1)},
        message("1", "user", f"I already told you that {user} is vegan", id="c", time=at(day, 9)),
    ]
    events[named] |= {"user": user, **owner}
    return [event | {"id": f"{user}-{n}"} if ids == "unique" else event for n, event in enumerate(events)]


def filed():
    return set(Message.objects.values_list("conversation__user__name", "text"))


def rightly(*users):
    return {(user, event["text"]) for user in users for event in talk(user, 0) if "text" in event}


def erase(project, user):
    request_erasure(subject=subject_of(project, tenant="", user=user))
    work(project)


@pytest.mark.parametrize("commit", [5, 250])
def test_a_first_message_goes_to_the_user_who_is_named_just_after_it(project, monkeypatch, commit):
    monkeypatch.setattr("triage.importers.imports.EVENTS_IN_A_COMMIT", commit)
    events = [*talk("ines", 0, named=3), *talk("jo", 3), *talk("kim", 1)]
    receipt = send(project, events)
    assert (receipt.accepted, receipt.rejected) == (12, [])
    assert filed() == rightly("ines", "jo", "kim")
    assert send(project, events).duplicates == 12
    assert send(project, [events[4]]).duplicates == 1


@pytest.mark.django_db(transaction=True)
def test_an_event_moves_when_a_nearer_owner_arrives_and_goes_with_their_erasure(project):
    *early, late = talk("quokka", 3, named=3, ids="unique")
    send(project, [*talk("ines", 0), *early])
    send(project, [late])
    assert filed() == rightly("ines", "quokka")
    spans = project.conversations.order_by("started").values_list("started", "ended")
    assert [(start.isoformat(), end.isoformat()) for start, end in spans] == [
        (at(0), at(0, 9)),
        (at(3), at(3, 9)),
    ]
    erase(project, "quokka")
    assert not tables_with("quokka")
    assert filed() == rightly("ines")


def test_a_case_that_was_worked_on_follows_its_answer(project):
    jo = talk("jo", 3, ids="unique")
    del jo[1]["user"]
    send(project, [*talk("ines", 0), *jo])
    case = project.cases.get(answer__text="Steak for jo")
    Case.objects.filter(pk=case.pk).update(touched=True)
    send(project, [{"type": "write", "op": "noop", "user": "jo", "conversation": "1", "time": at(3, 20)}])
    case.refresh_from_db()
    assert (case.user.name, case.conversation.user.name, case.signals.count()) == ("jo", "jo", 1)
    assert project.cases.count() == project.measurements.count() == 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("together", [True, False])
def test_an_erased_users_unnamed_events_are_not_kept_under_another(project, together):
    erase(project, "quokka")
    *early, late = [*talk("ines", 0), *talk("quokka", 3, named=3, ids="unique")]
    for request in [[*early, late]] if together else [early, [late]]:
        send(project, request)
    assert not tables_with("quokka")
    assert filed() == rightly("ines")


def test_a_late_rating_goes_with_its_answer_and_an_event_with_no_time_with_the_one_before(project):
    jo = talk("jo", 3, named=3, ids="unique")
    untimed = {"type": "feedback", "conversation": "1", "rating": "down", "comment": "jo"}
    send(project, [*talk("ines", 0, ids="unique"), *jo[:2], untimed])
    send(project, [*jo[2:], *talk("kim", 5), *talk("lee", 7)])
    send(project, [untimed | {"answer": "ines-1", "comment": "ines", "time": at(8)}])
    assert set(Feedback.objects.values_list("conversation__user__name", "comment")) == {
        ("jo", "jo"),
        ("ines", "ines"),
    }


def test_an_event_that_names_its_tenant_stays_in_it(project):
    events = [*talk("ines", 0, tenant="north"), *talk("jo", 2, tenant="north")]
    send(project, [*events, *talk("kim", 4, tenant="south"), *talk("lee", 6, tenant="south")])
    send(project, [message("1", "user", "Back again", tenant="north", time=at(6, 5))])
    assert ("jo", "Back again") in filed()


def test_numbered_conversations_that_ran_side_by_side_keep_the_order_of_their_file(project):
    events = [
        message("1", "user", f"{user} {n}", id=n, time=at(0, start + 10 * n), user=None if n else user)
        for user, start, length in [("ines", 0, 9), ("jo", 25, 4)]
        for n in range(length)
    ]
    assert not send(project, events).rejected
    assert filed() == {(event["text"].split()[0], event["text"]) for event in events}


def test_files_imported_for_different_users_stay_apart(project):
    for user in ("ines", "jo", "ines"):
        events = [event | {"user": None} for event in talk(user, 0)]
        assert not send(project, events, user=user).rejected
    assert filed() == rightly("ines", "jo")
    assert Message.objects.count() == 6


@pytest.mark.parametrize("seed", range(8))
def test_any_order_and_batching_gives_each_user_their_own(project, seed):
    chance, users = random.Random(seed), ["ines", "jo", "kim", "lee", "max"]
    events = [
        event
        for day, user in enumerate(users)
        for event in talk(user, day, named=chance.randrange(4), ids="unique")
    ]
    send(project, events)
    assert filed() == rightly(*users)

    other, arrivals = project_named("shuffled"), events + chance.sample(events, 5)
    chance.shuffle(arrivals)
    while arrivals:
        size = chance.randint(1, 4)
        assert not send(
            other, arrivals[:size], harvest=chance.random() < 0.5 or size >= len(arrivals)
        ).rejected
        del arrivals[:size]
    assert stored_state(other) == stored_state(project)
