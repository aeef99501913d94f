"""One conversation that never ends is harvested a little at a time, with the result of reading it whole."""

import random
from functools import partial

import pytest

from tests.support.events import at, message, send, work
from triage.harvest import measuring, signals
from triage.harvest.harvest import HarvestAgain
from triage.harvest.models import Measurement, Signal
from triage.intake import tails
from triage.intake.changes import Since
from triage.intake.exchanges import load_transcripts
from triage.intake.models import Message
from triage.intake.tails import load_tails
from triage.operations.configuring import configure
from triage.review import gathering, said

OWNER = {"user": "ines"}
SAID = ["Good morning", "What should I cook?", "I keep bees.", "I already told you I am vegetarian."]
OPENING = [
    {
        "type": "snapshot",
        **OWNER,
        "time": at(-1),
        "complete": True,
        "memories": [{"id": "m0", "text": "Sings"}],
    },
    message("c", "user", "I am vegetarian, so no meat for dinner.", id="told", time=at(0, -60), **OWNER),
]


@pytest.fixture(autouse=True)
def _short_is_long(monkeypatch):
    monkeypatch.setattr(tails, "LONG", 60)
    monkeypatch.setattr(said, "FEW", 20)


@pytest.fixture
def short_tails(monkeypatch):
    """These turns need no more of what came before, so a shorter conversation is enough to test on."""
    monkeypatch.setattr(tails, "LONG", 20)
    monkeypatch.setattr(signals, "load_tails", partial(load_tails, turns_before=8))
    for module in (tails, signals, measuring):
        monkeypatch.setattr(module, "ANSWERS_BEFORE", 2)


def turn(number, text="Good morning", results=("m0",), **recall):
    def when(second):
        return at(0, 300 * number + second)

    found = [{"id": name, "score": 0.8} for name in results]
    return [
        message("c", "user", text, id=f"q{number}", time=when(0)),
        {"type": "recall", "conversation": "c", "time": when(1), "query": text, "results": found, **recall},
        message("c", "assistant", "A seared steak is quick.", id=f"a{number}", time=when(2)),
    ]


def rating(number, value="down", **fields):
    return {"type": "feedback", "conversation": "c", "answer": f"a{number}", "rating": value, **fields}


def write(op, memory, time, **fields):
    return {"type": "write", **OWNER, "op": op, "memory": memory, "time": time, **fields}


def odd_turn(number, chance):
    """With times left out, ties, bubbles, strays, and ratings and writes that reach back or ahead."""
    results = chance.sample([f"m{n}" for n in range(6)], chance.choice([0, 1, 2]))
    named = (
        {"answer": f"a{number + chance.choice([0, 0, 0, 0, 0, 1, -9, 900])}"} if chance.random() < 0.4 else {}
    )
    events = turn(number, chance.choices(SAID, [5, 2, 2, 1])[0], results, **named)
    now, other = at(0, 300 * number + 9), max(0, number + chance.choice([0, 0, -1, -8, -20, 3, 15]))
    extras = [
        rating(
            other, chance.choice(["down", "down", "up"]), time=chance.choice([now, None]), id=f"r{number}"
        ),
        {"type": "feedback", "conversation": "c", "rating": "down", "time": now},
        message("c", "assistant", "And a salad.", id=f"b{number}", time=events[2]["time"], seq=number),
        message("c", "tool", "{}", id=f"t{number}"),
        write("add", f"m{chance.randint(1, 5)}", now, text=f"Fact {number}"),
        write("update", f"m{chance.randint(0, 5)}", now, text=f"Edit {number}", requested=True),
        write("delete", f"m{chance.randint(1, 5)}", now, requested=chance.random() < 0.5),
    ]
    if chance.random() < 0.1:
        events[1] |= {"time": None, "id": f"s{number}"}
    return events + [extra for extra in extras if chance.random() < 0.08]


def harvested(project):
    measured = [field.attname for field in Measurement._meta.fields if not field.primary_key]
    found = Signal.objects.values_list("case__answer__key", "source", "kind", "message", "memory", "text")
    cases = project.cases.values_list("answer__key", "question", "source", "urgent", "suggestion__cause")
    return [sorted(map(str, rows)) for rows in (Measurement.objects.values_list(*measured), found, cases)]


@pytest.mark.parametrize("seed", range(3))
def test_order_and_batching_do_not_matter(project, seed, short_tails, monkeypatch):
    chance, were_tails = random.Random(seed), []
    configure(project=project, changes={"audit_sample": 3})
    send(project, [*OPENING, *(event for number in range(45) for event in odd_turn(number, chance))])
    events = [event for number in range(45, 62) for event in odd_turn(number, chance)]
    for _ in range(6):  # These come early or late.
        place = chance.randrange(len(events))
        events.insert(max(0, place + chance.choice([-9, -2, 2, 9, 70])), events.pop(place))

    read = tails._Tail.read
    monkeypatch.setattr(tails._Tail, "read", lambda tail: were_tails.append(found := read(tail)) or found)
    while events:
        size = chance.randint(1, 7)
        assert not send(project, events[:size]).rejected
        del events[:size]
    assert sum(map(bool, were_tails)) > len(were_tails) / 3

    piecemeal = harvested(project)
    monkeypatch.setattr(tails, "LONG", 10_000)
    monkeypatch.setattr(said, "FEW", 10_000)
    HarvestAgain().enqueue(project)
    work(project)
    assert piecemeal == harvested(project)


@pytest.mark.parametrize("seed", range(6))
def test_a_tail_has_its_answers_as_the_whole_has_them(project, seed):
    chance = random.Random(seed)
    events = [event for number in range(120) for event in odd_turn(number, chance)]
    for _ in range(15):
        place = chance.randrange(len(events))
        events.insert(max(0, place + chance.choice([-60, -9, 9, 60])), events.pop(place))
    send(project, OPENING + events, harvest=False)
    pk, found = project.conversations.get().pk, 0
    whole = load_transcripts([pk])[pk]
    for one in chance.sample(whole.messages, 25):
        tail = load_tails({pk: Since(one.place, chance.choice([None, one.time]))})[pk]
        found += bool(tail.skipped)
        assert tail.messages == whole.messages[tail.skipped :]
        assert one in tail.messages[tail.first :]
        for exchange in (each for each in tail.exchanges if each.position >= tail.first):
            position = {"position": exchange.position + tail.skipped}
            assert vars(exchange) | position == vars(whole.exchange(exchange.answer.pk))
    assert found > 2


@pytest.fixture
def endless(project):
    turns = [turn(number, SAID[3] if number in (30, 60, 90) else SAID[1]) for number in range(100)]
    send(project, [*OPENING, *(event for events in turns for event in events)])
    return project


def test_a_turn_reads_only_the_last_messages_and_leaves_old_cases_alone(endless, monkeypatch):
    loaded, from_db = [], Message.from_db.__func__
    monkeypatch.setattr(Message, "from_db", classmethod(lambda *row: loaded.append(1) or from_db(*row)))
    gathered = dict(endless.cases.values_list("pk", "suggestion__gathered"))
    send(endless, [*turn(100), write("add", "m1", at(0, 30_005), text="Wakes early", sources=["q100"])])
    assert len(loaded) < 70
    assert dict(endless.cases.values_list("pk", "suggestion__gathered")) == gathered

    loaded.clear()
    send(endless, turn(101, SAID[3]))
    assert len(loaded) < 160
    assert endless.measurements.get(answer__key="a101").length == 205
    case = endless.cases.get(answer__key="a100")
    assert case.suggestion.cause == "in_conversation"
    [(_, situation)] = gathering.situations_of([case])
    assert situation.turns_since(situation.said.items[0]) > 40


def test_a_write_that_lands_late_explains_the_answers_since_its_message(endless):
    late = write("add", "m1", at(2), text="Is vegetarian", sources=["told"], conversation="c")
    assert endless.cases.get(answer__key="a29").suggestion.cause == "not_written"
    send(endless, [late])
    assert endless.cases.get(answer__key="a29").suggestion.cause == "written_late"


def test_a_late_answer_takes_an_edit_from_an_earlier_one(endless):
    edit = write("update", "m0", at(0, 300 * 108), text="Hums", requested=True)
    send(endless, [edit, *(event for number in range(100, 106) for event in turn(number, results=()))])
    edited = endless.cases.filter(signals__source="edit").values_list("answer__key", flat=True)
    assert list(edited.all()) == ["a99"]
    send(endless, turn(106))
    assert list(edited.all()) == ["a106"]


def test_a_thumb_on_an_old_answer_opens_its_case(endless):
    send(endless, [rating(3), rating(60), rating(900)])
    assert set(endless.cases.filter(source="feedback").values_list("answer__key", flat=True)) == {"a3", "a60"}
