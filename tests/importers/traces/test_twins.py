"""A conversation that comes both from the client and in traces."""

from itertools import permutations

import pytest

from tests.support.events import at, message, work
from tests.support.traces import evaluation, exchange, hex_id, log, memory, post, said, span, transcripts
from triage.intake.models import Message, Recall, Write

TURNS = ["I am vegan", "Noted", "Dinner?", "Noted"]


def reported(number, question, answer, *, user="ines", start=0):
    name, where = f"client-{user}{number}", {"conversation": "s1", "user": user}
    return [
        message("s1", "user", question, id=f"{name}-q", user=user, time=at(0, start - 0.5)),
        {
            "type": "recall",
            "id": f"{name}r",
            "answer": name,
            "results": [],
            "time": at(0, start + 1),
            **where,
        },
        message("s1", "assistant", answer, id=name, user=user, time=at(0, start + 7)),
        {"type": "write", "id": f"{name}w", "op": "add", "text": question, "time": at(0, start + 8), **where},
    ]


def traced(**owner):
    first, second = (
        exchange("t1", TURNS[:1], TURNS[1], **owner),
        exchange("t2", TURNS[:3], TURNS[3], start=10, **owner),
    )
    return [*first, span("t1", "write", memory("create_memory", "Is vegan"), start=4), *second]


@pytest.fixture
def deliver(project, with_token):
    client = with_token()

    def each(*batches):
        for batch in batches:
            if "type" in batch[0]:
                assert not client.post("/api/v1/events", batch, content_type="application/json").json()[
                    "rejected"
                ]
            else:
                post(client, batch)
            work(project)

    return each


@pytest.mark.parametrize("order", ["12t", "t12", "1t2"])
@pytest.mark.parametrize(
    "owner", [{}, {"session": "other"}, {"session": ""}, {"user": "", "session": ""}], ids=str
)
def test_it_is_kept_once_with_the_traces_thumb(project, deliver, order, owner):
    parts = {"1": reported(1, *TURNS[:2]), "2": reported(2, *TURNS[2:], start=10), "t": traced(**owner)}
    deliver(
        *(parts[name] for name in order),
        [log("gen_ai.evaluation.result", evaluation(0), trace="t2", time=30)],
    )
    assert said(project) == {"s1": TURNS}
    assert (Recall.objects.count(), Write.objects.count()) == (2, 2)
    assert [len(one.feedback) for one in transcripts(project)["s1"].exchanges] == [0, 1]


@pytest.mark.parametrize("order", ["12ab", "1a2b", "b2a1"])
@pytest.mark.parametrize("session", ["s1", "other"])
@pytest.mark.parametrize("skew", [-45, -10, 10, 45])
def test_a_trace_by_another_clock_is_still_its_own_turn(project, deliver, order, session, skew):
    """Ten seconds put each trace within the other turn."""
    parts = {
        "1": reported(1, *TURNS[:2]),
        "2": reported(2, *TURNS[2:], start=10),
        "a": exchange("t1", TURNS[:1], TURNS[1], start=skew, session=session),
        "b": exchange("t2", TURNS[:3], TURNS[3], start=10 + skew, session=session),
    }
    thumb = [log("gen_ai.evaluation.result", evaluation(0), trace="t1", time=90)]
    deliver(*(parts[name] for name in order), thumb)
    assert said(project) == {"s1": TURNS}
    assert [len(one.feedback) for one in transcripts(project)["s1"].exchanges] == [1, 0]


def test_other_words_within_the_turn_are_the_same_turn(project, deliver):
    deliver(reported(1, *TURNS[:2]), exchange("t1", ["Rewrite: vegan"], "**Noted**"))
    assert said(project) == {"s1": TURNS[:2]}


def test_a_question_alone_does_not_draw_a_trace_out_of_the_turn_that_it_is_in(project, deliver):
    unanswered = reported(2, "yes", "", start=20)[:1]
    deliver(reported(1, "yes", "Noted") + unanswered, exchange("t1", ["yes"], "A draft"))
    assert said(project) == {"s1": ["yes", "Noted", "yes"]}


def test_a_trace_supplies_an_answer_that_the_client_did_not_report(project, deliver):
    deliver(reported(1, *TURNS[:2])[:1], exchange("t1", TURNS[:1], TURNS[1], session="other"))
    assert said(project) == {"s1": TURNS[:2]}
    assert len(transcripts(project)["s1"].exchanges[0].recalls) == 1


@pytest.mark.parametrize("differs", [{"user": "jo"}, {"start": 600}], ids=str)
def test_the_same_words_from_another_user_or_at_another_time_are_kept(project, deliver, differs):
    deliver(reported(1, *TURNS[:2]), exchange("t1", TURNS[:1], TURNS[1], session="s2", **differs))
    assert said(project) == {"s1": TURNS[:2], "s2": TURNS[:2]}
    assert Recall.objects.count() == 2


@pytest.mark.parametrize("order", ["".join(order) for order in permutations("ab2")])
@pytest.mark.parametrize(
    ("words", "session", "start"),
    [
        (["yes", "Booked"], "s1", 7),
        (["yes", "Booked"], "s2", -20),
        (["yes", "Noted"], "s1", 20),
        (["yes", "Noted"], "", -20),
        (["no", "Noted"], "s1", 20),
    ],
    ids=str,
)
def test_a_like_turn_within_the_minute_is_another_turn(project, deliver, order, start, session, words):
    parts = {
        "a": reported(1, "yes", "Noted"),
        "b": exchange("t1", ["yes"], "Noted"),
        "2": exchange("t2", words[:1], words[1], start=start, session=session),
    }
    deliver(*(parts[name] for name in order))
    assert sorted(text for some in said(project).values() for text in some) == sorted(
        ["yes", "Noted", *words]
    )
    assert Recall.objects.count() == 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("answer", "kept"), [("Booked", {"s2": ["yes", "Booked"]}), ("**Noted**", {})])
def test_at_the_same_time_in_another_conversation_the_answer_tells(project, deliver, order, answer, kept):
    deliver(*[reported(1, "yes", "Noted"), exchange("t1", ["yes"], answer, session="s2")][::order])
    assert said(project) == {"s1": ["yes", "Noted"]} | kept


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("first", ["Booked", "Noted"])
def test_a_turn_that_is_reported_afterwards_replaces_only_the_last_like_it(project, deliver, order, first):
    told = [one | {"time": at(0, 50)} for one in reported(1, "yes", "Noted")]
    deliver(*[told, exchange("t1", ["yes"], first) + exchange("t2", ["yes"], "Noted", start=20)][::order])
    assert said(project) == {"s1": ["yes", first, "yes", "Noted"]}
    assert Message.objects.filter(key=hex_id("t1")).exists()
