"""A conversation in each record, as a list of messages with a role and content."""

from collections.abc import Iterator
from typing import Any

from triage.importers.files.chats import read_whole
from triage.importers.files.steps import ChatStep, ChatText, steps_of, text_of
from triage.importers.records import ImportContext, Record, Sample
from triage.intake.payloads import as_dict, decoded, dicts_in

NAME = "messages"
TITLE = "OpenAI-style messages"

_LISTS = ("messages", "conversation", "conversations", "input", "items")


def recognises(sample: Sample) -> bool:
    return any(map(_messages, sample))


def read(records: Iterator[Record], context: ImportContext) -> Iterator[Record]:
    return read_whole(records, context, _split)


def _split(value: dict[str, Any]) -> Iterator[tuple[ChatStep, dict[str, Any]]]:
    if instructions := text_of(value.get("system") or value.get("instructions")):
        yield ChatText("system", instructions), {}
    # A log of requests keeps the answer apart from the messages that led to it.
    response = as_dict(decoded(value.get("response"))) or value
    chosen = [choice.get("message") for choice in dicts_in(response.get("choices"))[:1]]
    for message in _messages(value) + (dicts_in(chosen) or dicts_in(decoded(response.get("output")))):
        for step in steps_of(message):
            yield step, message


def _messages(value: dict[str, Any]) -> list[dict[str, Any]]:
    lists = (dicts_in(decoded(value.get(key))) for key in _LISTS)
    return next((found for found in lists if any(map(_is_message, found))), [])


def _is_message(item: dict[str, Any]) -> bool:
    """One that names its own conversation is a table's row."""
    return "role" in item and not item.keys() & {"conversation", "conversation_id", "session_id"}
