import random
from contextlib import contextmanager, nullcontext
from datetime import timedelta

import pytest
from django.db.models import F

from tests.support.events import message, send, work
from tests.support.state import stored_state
from tests.support.traces import (
    chat,
    evaluation,
    exchange,
    hex_id,
    log,
    memory,
    post,
    said,
    span,
    transcripts,
)
from tests.support.verdicts import judge
from triage.harvest.dispatch import dispatch
from triage.importers.traces import known
from triage.importers.traces.spans import turn
from triage.intake.changes import Harvest
from triage.intake.models import Feedback, Message, Write
from triage.jobs import leases
from triage.projects.projects import project_named
from triage.reports.status import status_of
from triage.review.review_states import save_draft

SEEDS = 4
TALK = [
    *("What should I cook?", "A seared steak is quick."),
    *("I already told you I am vegetarian.", "Sorry. Lentils?"),
    *("yes", "Anything else?"),
    *("yes", "Anything else?"),
    *("No, thanks.", "Enjoy."),
]


def session(name="s1", *, window=99, user="ines", prefix="t", talk=TALK):
    return [
        exchange(
            f"{prefix}{n // 2}", talk[: n + 1][-window:], talk[n + 1], start=n * 10, session=name, user=user
        )
        for n in range(0, len(talk), 2)
    ]


@pytest.fixture
def sender(with_token):
    return with_token()


@contextmanager
def harvesting(project):
    job = project.jobs.create(kind="harvest", lane="cases", state="running")
    yield
    job.delete()


def age(project, **time):
    project.traces.update(touched=F("touched") - timedelta(**time))
    project.trace_names.update(seen=F("seen") - timedelta(**time))
    project.jobs.update(due=F("due") - timedelta(**time))
    work(project)


@pytest.mark.parametrize("window", [1, 3, 4, 99])
def test_history_is_stored_once_and_two_yes_turns_stay_two(project, sender, window):
    for trace in session(window=window):
        post(sender, trace)
    assert said(project) == {"s1": TALK}


@pytest.mark.parametrize("late", [None, 1, 9])
def test_only_the_turns_near_a_trace_are_read_of_a_long_conversation(project, sender, monkeypatch, late):
    monkeypatch.setattr(known, "TURNS_BEFORE", 6)
    talk = [f"Turn {number}" for number in range(26)]
    *traces, last = session(window=5, talk=talk)
    post(sender, [one for number, trace in enumerate(traces) if number != late for one in trace])
    if late:
        post(sender, traces[late])
    read = []
    monkeypatch.setattr(known, "turn", lambda role, text: read.append(text) or turn(role, text))
    post(sender, last)
    assert sorted(read) == talk[-8:-2]
    assert said(project) == {"s1": talk}


@pytest.mark.parametrize(("users", "owner"), [(["ines", "ines"], "ines"), (["ines", "omar"], "")])
def test_a_trace_that_names_nobody_goes_to_its_conversations_only_user(project, sender, users, owner):
    for number, user in enumerate([*users, ""]):
        post(sender, exchange(f"t{number}", [f"Question {number}"], "Yes.", start=10 * number, user=user))
    assert project.traces.get(key=hex_id("t2")).user == owner


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("naming", [0, 1])
def test_a_conversations_traces_share_the_owner_that_one_names(project, sender, order, naming):
    owners = [{"user.id": "ines", "tenant.id": "acme"} if number == naming else {} for number in range(2)]
    for number, owner in list(enumerate(owners))[::order]:
        said = chat([f"Question {number}"], "Yes.") | {"session.id": "s1"} | owner
        post(sender, [span(f"t{number}", "root", said, start=10 * number)])
    assert list(project.traces.values_list("tenant", "user")) == [("acme", "ines")] * 2


def test_staging_does_not_keep_the_history_again(project, sender):
    for trace in session():
        post(sender, trace)
    assert "".join(project.traces.values_list("spans", flat=True)).count("seared steak") == 1


def test_a_correction_in_the_next_trace_opens_a_case_with_that_answers_recall(project, sender):
    first, second, *_ = session(window=1)
    post(sender, first)
    post(sender, second)
    assert status_of(project)["jobs"]["pending"] == 1
    answered = transcripts(project)["s1"].exchanges[0]
    case = project.cases.get(source="correction")
    assert (case.answer, case.answer.key, case.user.name) == (answered.answer, hex_id("t0"), "ines")
    assert [result["text"] for recall in answered.recalls for result in recall.results] == ["Plays the oboe"]
    assert status_of(project)["jobs"]["pending"] == 0


def test_history_stands_in_for_a_missing_trace_until_it_comes(project, sender):
    first, second, *_ = session()
    post(sender, second)
    assert said(project) == {"s1": TALK[:4]}
    post(sender, first)
    assert said(project) == {"s1": TALK[:4]}
    assert project.cases.get(source="correction").answer.key == hex_id("t0")


@pytest.mark.parametrize("is_its_own", [True, False])
def test_a_late_span_waits_only_for_the_harvest_of_its_own_conversation(project, sender, is_its_own):
    *children, root = session()[0]
    post(sender, children)
    if not is_its_own:
        work(project)
        send(project, [message("other", "user", "Hello", user="jo")], harvest=False)
    running = leases.claim(project.jobs.get(kind="harvest").pk)
    dispatch(running, Harvest())
    post(sender, [root])
    assert project.jobs.filter(kind="revise traces").exists() == is_its_own
    assert project.conversations.filter(key="s1").exists() != is_its_own

    leases.perform_claimed(running.pk, running.attempt)
    work(project)
    assert said(project)["s1"] == TALK[:2]
    assert not project.conversations.filter(key=hex_id("t0")).exists()


def test_nothing_is_taken_back_under_a_running_harvest_and_the_work_is_pending(project, sender):
    *children, root = session()[0]
    post(sender, children)
    work(project)
    with harvesting(project):
        post(sender, [root])
    assert (project.conversations.get().key, status_of(project)["jobs"]["pending"]) == (hex_id("t0"), 1)
    assert said(project) == {"s1": TALK[:2]}


@pytest.mark.parametrize("note", ["Offers meat", ""])
def test_a_late_span_takes_away_a_case_only_if_no_member_worked_on_it(project, sender, reviewer, note):
    first, second, *_ = session()
    post(sender, second)
    work(project)
    case = project.cases.get(source="correction")
    save_draft(case=case, member=reviewer, draft={"note": note})
    post(sender, first)
    work(project)
    assert project.cases.filter(pk=case.pk).exists() == bool(note)


def test_traces_that_name_no_conversation_are_joined_by_their_history(project, sender):
    for trace in reversed(session("", window=3)):
        post(sender, trace)
    assert said(project) == {hex_id("t0"): TALK}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("ending", "reply", "is_kept"),
    [
        ("Title:", "Dinner", False),
        ("List the facts in it.", "", False),
        ("User: And to drink?", "Cider.", True),
    ],
)
def test_a_trace_that_only_quotes_the_last_exchange_is_no_turn(
    project, sender, order, ending, reply, is_kept
):
    quoting = f"User: {TALK[0]}\nAssistant: {TALK[1]}\n{ending}"
    for trace in [exchange("t", TALK[:1], TALK[1]), exchange("u", [quoting], reply, start=10)[1:]][::order]:
        post(sender, trace)
    assert said(project) == {"s1": TALK[:2] + [quoting, reply] * is_kept}


def test_two_users_may_number_their_sessions_alike(project, sender):
    for trace in session("1")[:2] + session("1", user="omar", prefix="o")[:2]:
        for one in trace:
            sender.post(
                "/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}, "application/json"
            )
    assert {(one.user.name, one.messages.count()) for one in project.conversations.all()} == {
        ("ines", 4),
        ("omar", 4),
    }


def test_a_write_waits_for_another_trace_of_its_session_to_name_the_user(project, sender):
    post(sender, [span("w", "write", memory("create_memory", "Is vegetarian") | {"session.id": "s1"})])
    assert not Write.objects.exists()
    post(sender, exchange("t", ["Hi"], "Hello", start=50))
    assert (Write.objects.get().user.name, Write.objects.get().text) == ("ines", "Is vegetarian")


@pytest.mark.parametrize("named", ["before", "after", "a week after"])
def test_a_write_waits_for_any_event_to_name_its_conversations_user(project, sender, signed_in, admin, named):
    naming = [message("s1", "user", "Hello.", user="ines", tenant="acme")]
    send(project, naming if named == "before" else [])
    post(sender, [span("w", "write", memory("create_memory", "Is vegetarian") | {"session.id": "s1"})])
    age(project, days=7 if named == "a week after" else 0)
    page = f"/p/{project.slug}/data/"
    assert ("1 write is waiting for a user" in signed_in(admin).get(page).text) == (named != "before")
    send(project, naming)
    assert (str(Write.objects.get().user), Write.objects.get().text) == ("acme / ines", "Is vegetarian")
    assert "waiting for a user" not in signed_in(admin).get(page).text


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(("tenant", "owners"), [({}, []), ({"tenant.id": "acme"}, ["acme / ines"])])
def test_a_write_goes_to_neither_of_two_users_who_share_its_conversations_id(
    project, sender, place, tenant, owners
):
    """Unless its tenant tells them apart."""
    named = [
        message("s1", "user", "Hello.", user="ines", tenant="acme"),
        message("s1", "user", "Hi.", user="jo", tenant="zenith"),
    ]
    send(project, named[:place])
    post(
        sender, [span("w", "write", memory("create_memory", "Is vegetarian") | {"session.id": "s1"} | tenant)]
    )
    for one in named[place:]:
        send(project, [one])
    work(project)
    assert [str(write.user) for write in Write.objects.all()] == owners


ANNOTATION = {"annotations.0.annotation.name": "thumbs", "annotations.0.annotation.label": "down"}
LINK = {"traceId": hex_id("t1"), "spanId": hex_id("chat", 16)}
LATE_FEEDBACK = {
    "trace id": log("gen_ai.evaluation.result", evaluation(0), trace="t1", time=900),
    "response id": log("gen_ai.evaluation.result", evaluation(0) | {"gen_ai.response.id": "r-t1"}, time=900),
    "response id, from another trace": log(
        "gen_ai.evaluation.result", evaluation(0) | {"gen_ai.response.id": "r-t1"}, trace="t2", time=900
    ),
    "link": span("f", "rate", ANNOTATION | {"user.id": "annotator"}, start=900, links=[LINK]),
    "session": span(
        "f",
        "rate",
        {f"session.{key}": one for key, one in ANNOTATION.items()} | {"session.id": "s1"},
        start=30,
    ),
}


@pytest.mark.parametrize("when", ["before", "after", "a week after"])
@pytest.mark.parametrize("by", LATE_FEEDBACK)
def test_feedback_finds_its_answer(project, sender, by, when):
    if when == "before":
        post(sender, [LATE_FEEDBACK[by]])
    post(sender, [one for trace in session()[:3] for one in trace])
    if when == "a week after":
        age(project, days=7)
    post(sender, [LATE_FEEDBACK[by]])
    assert said(project) == {"s1": TALK[:6]}
    assert project.cases.get(source="feedback").answer.key == hex_id("t1")
    assert Feedback.objects.count() == project.users.count() == 1


@pytest.mark.parametrize("name", ["s1", ""])
def test_spans_expire_and_the_conversation_goes_on(project, sender, name):
    traces = session(name)
    post(sender, traces[0] + traces[1])
    age(project, days=2)
    assert set(project.traces.values_list("spans", flat=True)) == {""}
    post(sender, traces[1] + traces[2])
    assert list(said(project).values()) == [TALK[:6]]
    age(project, days=31)
    assert project.traces.count() == project.trace_names.count() == 0
    assert not project.jobs.filter(kind="expire traces").exists()


@pytest.mark.parametrize("days", [2, 31], ids=["sealed", "forgotten"])
@pytest.mark.parametrize("window", [99, 5])
@pytest.mark.parametrize("late", [[[0]], [[1]], [[3]], [[2, 3]], [[3], [2]], [[2], [3]], [[1], [0]]], ids=str)
def test_a_trace_that_comes_days_late_replaces_what_a_history_told_of_it(project, sender, days, window, late):
    traces, held = session(window=window), [number for batch in late for number in batch]
    post(sender, [one for number, trace in enumerate(traces) if number not in held for one in trace])
    for batch in late:
        age(project, days=days)
        post(sender, [one for number in batch for one in traces[number]])
    assert said(project) == {"s1": TALK}
    answers = [one.answer.key for one in transcripts(project)["s1"].exchanges]
    assert answers == [hex_id(f"t{number}") for number in range(5)]
    assert project.cases.get(source="correction").answer.key == hex_id("t0")


@pytest.mark.parametrize("late", [[[0]], [[0, 1]], [[1], [0]]], ids=str)
def test_late_traces_that_name_no_conversation_are_stored_once(project, sender, late):
    traces = session("")
    post(sender, [one for trace in traces[sum(map(len, late)) :] for one in trace])
    for batch in late:
        age(project, days=2)
        post(sender, [one for number in batch for one in traces[number]])
    post(sender, traces[0])
    assert list(said(project).values()) == [TALK]
    assert project.cases.get(source="correction").answer.key == hex_id("t0")


def test_a_late_trace_that_only_has_the_same_answer_stays_apart(project, sender):
    post(sender, session("")[1])
    age(project, days=2)
    post(sender, exchange("other", ["Anything fast?"], TALK[1], session=""))
    assert said(project) == {hex_id("t1"): TALK[:4], hex_id("other"): ["Anything fast?", TALK[1]]}


@pytest.mark.parametrize("is_harvesting", [False, True])
@pytest.mark.parametrize("late", [[0], [1, 0]], ids=str)
@pytest.mark.parametrize("days", [0, 2], ids=["at once", "sealed"])
@pytest.mark.parametrize("name", ["s1", ""])
def test_a_late_trace_keeps_the_case_that_was_judged_on_its_copy(
    project, sender, reviewer, name, days, late, is_harvesting
):
    traces = session(name)
    post(sender, [one for trace in traces[len(late) :] for one in trace])
    work(project)
    verdict = judge(project.cases.get(source="correction"), reviewer)
    for number in late:
        age(project, days=days)
        with harvesting(project) if is_harvesting else nullcontext():
            post(sender, traces[number])
        assert list(said(project).values()) == [TALK]
    case = project.cases.get(source="correction")
    assert (case.verdicts.get(), case.answer.key, case.question.text) == (verdict, hex_id("t0"), TALK[0])
    assert case.time == case.answer.time
    assert len(transcripts(project).popitem()[1].exchanges[0].recalls) == 1


def test_a_late_trace_takes_nothing_of_another_users_history(project, sender):
    post(sender, session(user="omar", prefix="o")[1])
    age(project, days=2)
    post(sender, session()[0])
    assert Message.objects.filter(conversation__user__name="omar").count() == 4


def traffic():
    traces = session(window=3) + session("", user="omar", prefix="o")[:3]
    traces += session("s2", user="", prefix="n")[:2]
    traces.append(exchange("n2", TALK[:5], TALK[5], start=40, session="s2"))
    del traces[2]  # It was sampled away.
    traces[3].pop()  # It lost its root.
    traces += session("", user="jo", prefix="j")[::2] + session("", window=7, user="kim", prefix="k")[::3]
    return [one for trace in traces for one in trace] + [
        span("n0", "write", memory("create_memory", "Cooks at home"), start=4),
        span("n0", "extract", chat(["Anything to keep?"], "Cooks at home."), parent="write", start=4),
        span("t0", "tenant", {"tenant.id": "acme"}),
        LATE_FEEDBACK["link"],
        log("gen_ai.evaluation.result", evaluation(0) | {"gen_ai.response.id": "r-o1"}, time=900),
        log("gen_ai.user.message", body={"content": "Is it late?"}, trace="l", time=500),
        log("gen_ai.choice", body={"message": {"content": "Nearly."}}, trace="l", time=501),
        span("l", "chat", {"gen_ai.conversation.id": "s3"}, start=500),
    ]


def test_any_order_batching_and_repetition_gives_the_same_state(with_token):
    def state_after(name, batches, *, under_harvest=False):
        project = project_named(name)
        sender = with_token(project=project)
        for number, batch in enumerate(batches):
            with harvesting(project) if under_harvest else nullcontext():
                post(sender, batch)
            if number % 5 == 4:
                work(project)
        return said(project), stored_state(project), set(project.users.values_list("tenant", "name"))

    expected = state_after("whole", [traffic()])
    assert len(expected[1]["cases"]) >= 6
    assert (expected[0][hex_id("j0")], expected[0][hex_id("k0")]) == (TALK, TALK[:8])
    for seed in range(SEEDS):
        chance = random.Random(seed)
        items = traffic() + chance.sample(traffic(), 6)
        chance.shuffle(items)
        cuts = sorted(chance.sample(range(1, len(items)), chance.randint(3, 20)))
        batches = [items[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert state_after(f"seed {seed}", batches, under_harvest=seed % 2) == expected, seed


def test_the_number_of_queries_does_not_grow_with_a_batch(project, sender, django_assert_max_num_queries):
    spans = [one for n in range(20) for trace in session(f"s{n}", prefix=f"t{n}-")[:2] for one in trace]
    with django_assert_max_num_queries(50):
        post(sender, spans)
