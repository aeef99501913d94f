"""Model-written events for tests, and the ordinary way to take them in."""

from datetime import UTC, datetime, timedelta

from triage.importers.imports import import_records, start_import
from triage.importers.records import Record
from triage.intake.models import Import
from triage.jobs.sweeper import drain

START = datetime(2026, 5, 4, 9, tzinfo=UTC)  # A Monday.


def at(days=0, seconds=0):
    return (START + timedelta(days=days, seconds=seconds)).isoformat()


def message(conversation, role, text, **fields):
    return {"type": "message", "conversation": conversation, "role": role, "text": text, **fields}


def story(user="ines", *, stored=True, returned=False, day=14, complaint="correction", tenant=None):
    """A user says that they are vegetarian, and days later is offered a steak."""
    owner = {"user": user} | ({"tenant": tenant} if tenant else {})
    before, now = f"{user}/before", f"{user}/now"
    filler = {"id": "m0", "text": "Plays the oboe"}
    fact = {"id": "m1", "text": "Is vegetarian"}
    events = [
        {"type": "snapshot", **owner, "time": at(-1), "complete": True, "memories": [filler]},
        message(before, "user", "I am vegetarian, so no meat for dinner.", id="s", time=at(), **owner),
        message(before, "assistant", "Good to know.", id="ok", time=at(0, 2)),
        message(now, "user", "What should I cook for dinner?", id="q", time=at(day), **owner),
        {
            "type": "recall",
            "conversation": now,
            "time": at(day, 1),
            "query": "What should I cook for dinner?",
            "k": 1,
            "results": [(fact if returned else filler) | {"score": 0.8}],
        },
        message(now, "assistant", "A seared steak is quick.", id="a", time=at(day, 2)),
    ]
    if stored:
        write = {"type": "write", **owner, "op": "add", "memory": "m1", "text": fact["text"]}
        events.append(write | {"conversation": before, "sources": ["s"], "time": at(0, 3)})
    if complaint == "correction":
        events.append(message(now, "user", "I already told you I am vegetarian.", id="c", time=at(day, 9)))
    elif complaint == "feedback":
        rating = {"type": "feedback", "conversation": now, "rating": "down", "time": at(day, 9)}
        events.append(rating | {"expected": "Something vegetarian"})
    return events


def send(project, events, *, harvest=True, user=""):
    """Imports the events and, unless told not to, does the jobs that follow."""
    origin = start_import(project=project, source=Import.Source.COMMAND, name="test", user=user)
    records = (Record(line, event) for line, event in enumerate(events, 1))
    receipt = import_records(origin=origin, records=records)
    if harvest:
        work(project)
    return receipt


def work(project):
    drain(project)
    assert not list(project.jobs.exclude(error="").values_list("error", flat=True))
