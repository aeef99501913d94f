"""mem0 decides for itself what a call changes, and its reply names that event for each memory."""

from typing import Any

from triage.importers.libraries import generic
from triage.importers.libraries.shape import Fields, MemoryCall
from triage.intake.payloads import first_text

SETTINGS = {"query_path": "input.query", "results_path": "output.results", "memory_tools": "*memor*, *mem0*"}
"""For spans that an app puts around mem0's calls."""

_EVENTS = {"add": "add", "update": "update", "delete": "delete", "none": "noop", "noop": "noop"}

operation, recall = generic.operation, generic.recall


def recognises(call: MemoryCall) -> bool:
    """By its reply, since each app names the call in its own way."""
    return call.op in generic.WRITES and any(map(_event, generic.changes(call)[1]))


def writes(call: MemoryCall) -> list[Fields]:
    return generic.writes(call, op_of=_event)


def _event(record: Any) -> str:
    return _EVENTS.get(first_text(record, "event").lower(), "")
