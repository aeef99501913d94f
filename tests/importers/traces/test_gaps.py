"""Traces that name no conversation, when some of them are lost or very late."""

import json
import random
from itertools import permutations

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.importers.traces.test_files import take
from tests.importers.traces.test_staging import TALK, age, session
from tests.support.erasing import erase
from tests.support.events import work
from tests.support.state import stored_state
from tests.support.traces import chat, exchange, hex_id, post, request, said, span
from tests.support.verdicts import judge
from triage.privacy.undoing import request_undo
from triage.projects.projects import project_named

HELLO = ["Hi", "Hello! How can I help?"]
DONE = ["OK", "Done"]
LONG = "Soak the lentils for an hour, then simmer them with an onion. " * 2


@pytest.fixture
def sender(with_token):
    return with_token()


def about(subject, count):
    return [text for n in range(count) for text in (f"Tell me of {subject} {n}", f"Fact {n} of {subject}.")]


def traces_of(talk, prefix="t", *, start=0, window=99, **owner):
    """One span each, a hundred seconds apart."""
    named = {"user.id": "ines"} | {f"{key}.id": name for key, name in owner.items()}
    return [
        [
            span(
                f"{prefix}{n // 2}",
                "root",
                chat(talk[: n + 1][-window:], talk[n + 1]) | named,
                start=start + n * 50,
            )
        ]
        for n in range(0, len(talk), 2)
    ]


@pytest.mark.parametrize("days", [0, 2, 31], ids=["at once", "sealed", "forgotten"])
@pytest.mark.parametrize("order", [(0, 2), (2, 0), (4, 2, 0), (0, 4, 2), (1, 0)], ids=str)
def test_turns_are_stored_once_across_a_gap(project, sender, order, days):
    for number in order:
        age(project, days=days)
        post(sender, session("")[number])
    assert list(said(project).values()) == [TALK[: 2 * max(order) + 2]]
    assert project.cases.get(source="correction").answer.key == hex_id("t0")


@pytest.mark.parametrize("window", [3, 5, 99])
def test_a_gap_that_is_filled_leaves_no_mark(with_token, window):
    states = []
    for order in permutations(range(3)):
        project = project_named(str(order))
        for number in order:
            post(with_token(project=project), session("", window=window)[number])
            work(project)
        states.append((said(project), stored_state(project)))
    assert states == states[:1] * 6
    assert states[0][0] == {hex_id("t0"): TALK[:6]}


@pytest.mark.parametrize("days", [2, 31])
@pytest.mark.parametrize("window", [5, 99])
def test_an_old_export_joins_a_newer_one_batch_by_batch_and_may_be_sent_again(project, sender, window, days):
    traces = traces_of(talk := about("owls", 8), window=window)
    post(sender, traces[6] + traces[7])
    for _ in range(2):
        age(project, days=days)
        for number in (0, 1, 3, 4, 0):
            post(sender, traces[number])
        assert list(said(project).values()) == [talk]


@pytest.mark.parametrize("days", [0, 2, 31])
def test_a_case_that_was_judged_on_a_copy_stays_across_a_gap(project, sender, reviewer, days):
    post(sender, session("")[3])
    work(project)
    verdict = judge(project.cases.get(source="correction"), reviewer)
    for number in (0, 2, 0, 1):
        age(project, days=days)
        post(sender, session("")[number])
        assert list(said(project).values()) == [TALK[:8]]
    case = project.cases.get(source="correction")
    assert (case.verdicts.get(), case.answer.key) == (verdict, hex_id("t0"))


@pytest.mark.parametrize("days", [0, 2, 31])
@pytest.mark.parametrize("newer", [1, 2])
def test_undoing_an_old_export_leaves_the_turns_of_the_newer_one(project, newer, days):
    take(project, json.dumps(request(session("")[newer])))
    age(project, days=days)
    take(project, json.dumps(request(session("")[0])))
    request_undo(origin=project.imports.latest("pk"))
    assert list(said(project).values()) == [TALK[2 : 2 * newer + 2]]


@pytest.mark.django_db(transaction=True)
def test_erasure_leaves_nothing_of_traces_that_were_joined_across_a_gap(project, sender):
    for number in (4, 0, 2):
        age(project, days=31 if number == 0 else 0)
        post(sender, session("")[number])
    erase(project, "ines")
    assert (said(project), project.traces.count()) == ({}, 0)


ALIKE = {
    "a greeting": (HELLO, HELLO + about("bats", 2), [2]),
    "a long greeting": (["Good morning", LONG], ["Good morning", LONG, *about("bats", 2)], [2]),
    "a greeting that went on": (HELLO + about("owls", 1), HELLO + about("bats", 1), [1]),
    "the answer to a greeting": (HELLO, ["Hey", HELLO[1], *about("bats", 1)], [1]),
    "the last exchange": (about("owls", 1) + DONE, about("bats", 1) + DONE + about("eels", 1), [2]),
    "an earlier exchange": (about("owls", 1) + DONE, about("bats", 1) + DONE + about("eels", 2), [3]),
    "an opening": (DONE, about("bats", 1) + DONE + about("eels", 1), [2]),
    "an answer": (["Book a table", "Done"], ["Cancel my order", "Done", *about("eels", 1)], [1]),
    "a long answer": (["Book a table", LONG], ["Cancel my order", LONG, *about("eels", 2)], [2]),
    "a real question": (about("owls", 1) + TALK[:2], about("bats", 1) + TALK[:2] + about("eels", 2), [3]),
}


@pytest.mark.parametrize("days", [0, 31])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("shared", ALIKE)
def test_conversations_that_only_share_some_words_stay_apart(project, sender, shared, order, days):
    first, second, arriving = ALIKE[shared]
    later = [traces_of(second, "u", start=1000)[number] for number in arriving]
    for traces in [traces_of(first), later][::order]:
        age(project, days=days)
        post(sender, [one for trace in traces for one in trace])
    assert sorted(said(project).values()) == sorted([first, second])


@pytest.mark.parametrize("lost", [1, 2])
@pytest.mark.parametrize("order", list(permutations(range(3))), ids=str)
def test_an_opening_that_went_on_otherwise_is_another_conversation(project, sender, order, lost):
    opening = ["Planea mi semana", LONG]
    first, second = opening + about("owls", lost), opening + about("bats", lost)
    traces = [traces_of(first)[0], traces_of(first)[lost], traces_of(second, "u", start=1000)[lost]]
    for number in order:
        post(sender, traces[number])
    assert sorted(said(project).values()) == sorted([first, second])


@pytest.mark.parametrize("next_one", [1, 2])
def test_a_second_answer_that_was_regenerated_stays_in_its_conversation(project, sender, next_one):
    talk = about("owls", 3)
    again = traces_of([*talk[:3], "Owls hoot.", *talk[4:]], "u", start=10)
    for trace in (*traces_of(talk)[:2], again[next_one]):
        post(sender, trace)
    assert list(said(project)) == [hex_id("t0")]


@pytest.mark.parametrize("order", [1, -1])
def test_two_conversations_at_once_are_told_apart_by_what_came_before(project, sender, order):
    talks = [HELLO + about(subject, 1) + DONE + about(f"more {subject}", 1) for subject in ("owls", "bats")]
    for pair in list(zip(traces_of(talks[0]), traces_of(talks[1], "u", start=10), strict=True))[::order]:
        for trace in pair:
            post(sender, trace)
    assert sorted(said(project).values()) == sorted(talks)


@pytest.mark.parametrize("days", [0, 31])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "owners",
    [({}, {"user": "omar"}), ({"tenant": "acme"}, {"tenant": "zenith"}), ({"user": ""}, {"user": ""})],
    ids=["users", "tenants", "nobody known"],
)
def test_a_gap_never_joins_two_peoples_traces(project, sender, owners, order, days):
    for trace in [traces_of(TALK, **owners[0])[0], traces_of(TALK, **owners[1])[2]][::order]:
        age(project, days=days)
        post(sender, trace)
    assert sorted(said(project).values()) == [TALK[:2], TALK[:6]]


def test_a_late_trace_of_nobody_known_joins_the_next_one(project, sender):
    first, second, *_ = traces_of(TALK, user="")
    post(sender, second)
    age(project, days=2)
    post(sender, first)
    assert list(said(project).values()) == [TALK[:4]]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("answer", "count"), [(LONG, 1), ("Done", 2)], ids=["long", "short"])
def test_a_window_that_starts_with_an_answer_joins_only_by_a_long_one(project, sender, order, answer, count):
    for trace in traces_of([TALK[0], answer, *about("owls", 2)], window=4)[::2][::order]:
        post(sender, trace)
    assert len(said(project)) == count


@pytest.mark.parametrize(("answer", "next_one"), [("Lentils.", 1), (LONG, 2)], ids=["next", "after a gap"])
def test_a_question_in_a_programs_words_is_found_in_a_history(project, sender, answer, next_one):
    post(sender, exchange("t0", [f"Be brief.\nQuestion: {TALK[0]}"], answer, session=""))
    post(sender, traces_of([TALK[0], answer, *about("owls", 2)])[next_one])
    assert [len(texts) for texts in said(project).values()] == [2 * next_one + 2]


@pytest.mark.parametrize("next_one", [2, 3])
def test_a_trace_of_several_rounds_is_followed_too(project, sender, next_one):
    talk = about("owls", 1) + DONE + about("eels", 2)
    calls = [span("t", f"call {n}", chat(talk[: n + 1], talk[n + 1]), start=10 + n) for n in (0, 2)]
    post(sender, [*calls, span("t", "root", {"user.id": "ines"}, end=20)])
    post(sender, traces_of(talk)[next_one])
    assert list(said(project).values()) == [talk[: 2 * next_one + 2]]


def test_a_regenerated_answer_stays_in_its_conversation(project, sender):
    first, _, third, *_ = traces_of(TALK)
    for trace in (first, third, traces_of([*TALK[:5], "Soup?"], "u", start=10)[2]):
        post(sender, trace)
    assert list(said(project)) == [hex_id("t0")]
    assert project.cases.filter(source="correction").count() == 1


@pytest.mark.parametrize("seed", range(8))
def test_each_turn_of_sampled_traces_is_stored_once_in_any_order(project, sender, seed):
    chance, traces, told = random.Random(seed), [], set()
    window = chance.choice([3, 5, 9, 99])
    for number, subject in enumerate(["owls", "bats", "eels"]):
        talk = about(subject, 10)
        for n, trace in enumerate(traces_of(talk, subject, start=number, window=window)):
            if chance.random() < 0.5:
                traces.append(trace)
                told.update(talk[: 2 * n + 2][-window - 1 :])
    chance.shuffle(traces)
    while traces:
        post(sender, [one for _ in range(chance.randint(1, 4)) if traces for one in traces.pop()])
    stored = list(said(project).values())
    assert sorted(text for texts in stored for text in texts) == sorted(told)
    assert all(texts == sorted(texts, key=about(texts[0].split()[3], 10).index) for texts in stored)
    assert window < 99 or len(stored) == 3


def test_a_turn_asks_the_same_of_the_database_however_long_its_history(project, sender):
    asked = []
    for trace in traces_of(about("owls", 30)):
        with CaptureQueriesContext(connection) as queries:
            post(sender, trace)
        asked.append([query["sql"].count(",") for query in queries if query["sql"].startswith("SELECT")])
    assert asked[-1] == asked[3]
