"""A conversation in each record, as a list of turns with `from` and `value`."""

from collections.abc import Iterator
from typing import Any

from triage.importers.files.chats import read_whole
from triage.importers.files.steps import ChatStep, ChatText, call_in, steps_of, text_of
from triage.importers.records import ImportContext, Record, Sample
from triage.intake.payloads import decoded, dicts_in, first

NAME = "sharegpt"
TITLE = "ShareGPT"


def recognises(sample: Sample) -> bool:
    return any("from" in turn and "value" in turn for value in sample for turn in _turns(value))


def read(records: Iterator[Record], context: ImportContext) -> Iterator[Record]:
    return read_whole(records, context, _split)


def _split(value: dict[str, Any]) -> Iterator[tuple[ChatStep, dict[str, Any]]]:
    if instructions := text_of(value.get("system")):
        yield ChatText("system", instructions), {}
    for turn in _turns(value):
        if turn.get("from") == "function_call":
            calls = decoded(turn.get("value"))
            steps: Iterator[ChatStep] = map(call_in, dicts_in(calls) or dicts_in([calls]))
        else:
            steps = steps_of({"role": turn.get("from"), "content": turn.get("value")})
        yield from ((step, turn) for step in steps)


def _turns(value: dict[str, Any]) -> list[dict[str, Any]]:
    return dicts_in(decoded(first(value, ["conversations", "conversation", "items", "messages"])))
