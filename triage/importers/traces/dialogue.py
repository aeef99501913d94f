"""Finds what the user and the assistant said in a call's input and output, in any provider's shape."""

import re
from typing import Any, NamedTuple

from triage.importers.traces.spans import TraceTurn, turn
from triage.importers.words import role_named
from triage.intake.payloads import REDACTED, CutJson, as_dict, as_text, decoded, first, first_text

MOST_HISTORY = 200
MOST_DEPTH = 6

QUESTION_KEYS = [
    *("messages", "contents", "question", "user_message", "new_message", "message", "user_input", "input"),
    *("query", "prompt", "text", "content", "inputs", "kwargs", "args"),
]
ANSWER_KEYS = [
    *("answer", "reply", "response", "final_output", "output_text", "output", "outputs", "completion"),
    *("choices", "candidates", "generations", "message", "messages", "text", "content", "result"),
]
_CALLS = ("tool_calls", "function_call", "toolCallId", "functionCall")
_CALL_TYPES = ("tool_call", "tool_use", "tool-call", "function_call")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
_ATTACHMENTS = ("image", "audio", "video", "file", "document")
_FENCE = re.compile(r"\s*```(?:json)?\s*(.*)```\s*", re.DOTALL)


class ModelReply(NamedTuple):
    answer: TraceTurn | None = None
    is_data: bool = False


def turns_in(payload: Any) -> list[TraceTurn]:
    """The history, up to and with the user's last turn."""
    payload = decoded(payload)
    turns = _turns(payload, 0)
    if isinstance(payload, CutJson):
        # The cut took the end, so the last turn that is left is the question only if it is the only one.
        return [turns[0]._replace(trimmed=True)] if len(turns) == 1 and turns[0].role == "user" else []
    while turns and turns[-1].role != "user":
        turns.pop()
    return turns[-MOST_HISTORY:]


def _turns(value: Any, depth: int) -> list[TraceTurn]:
    if depth > MOST_DEPTH:
        return []
    if isinstance(value, str):
        return [_said("user", value)] if value.strip() else []
    if isinstance(value, list):
        messages = [message for item in value if (message := _message(item))]
        if not messages:
            return _turns(decoded(value[0]), depth + 1) if len(value) == 1 else []
        return [said for role, fields in messages if (said := spoken(role, fields))]
    if message := _message(value):
        return _turns([message[1] | {"role": message[0]}], depth + 1)
    for key in QUESTION_KEYS:
        if key in as_dict(value) and (turns := _turns(decoded(value[key]), depth + 1)):
            return _turns(first(value, ["chat_history", "history"]) or [], MOST_DEPTH) + turns
    return []


def reply_in(payload: Any, *, is_state: bool = False) -> ModelReply:
    """A model's several messages are alternatives. An agent's are its state, which ends with the answer."""
    payload = decoded(payload)
    reply = _reply(payload, 0, is_state)
    if isinstance(payload, CutJson) and reply.answer:
        return ModelReply(reply.answer._replace(trimmed=True))
    return reply


def _reply(value: Any, depth: int, is_state: bool) -> ModelReply:
    if depth > MOST_DEPTH or value is None:
        return ModelReply()
    if isinstance(value, str):
        return _reply_text(value, depth)
    items = value if isinstance(value, list) else [value]
    if messages := [message for item in items if (message := _message(item))]:
        role, fields = messages[-1 if is_state else 0]
        said = spoken(role, fields) if role == "assistant" and not any(map(_is_call, items[-1:])) else None
        return _reply_text(said.text, depth) if said and not said.trimmed else ModelReply(said)
    if any(map(_is_call, items)):
        return ModelReply()
    if isinstance(value, list):
        return _reply(value[0], depth + 1, is_state) if value else ModelReply(is_data=True)
    for key in ANSWER_KEYS:
        if key in as_dict(value):
            inner = _reply(value[key], depth + 1, is_state or key == "messages")
            if inner.answer or key in ("choices", "output", "messages", "generations", "candidates"):
                return inner
    return ModelReply(is_data=True)


def _reply_text(text: str, depth: int) -> ModelReply:
    fenced = _FENCE.fullmatch(text)
    data = decoded(fenced[1] if fenced else text)
    if isinstance(data, str):
        return ModelReply(_said("assistant", text) if text.strip() else None)
    return _reply(data, depth + 1, False) if isinstance(data, dict) else ModelReply(is_data=True)


def spoken(role: str, message: dict[str, Any]) -> TraceTurn | None:
    """None for instructions, for tools' results, and for the turns in which a model calls a tool."""
    content = first(message, ["parts", "content", "contents", "text", "refusal"])
    parts = content if isinstance(content, list) else [content]
    if role not in ("user", "assistant"):
        return None
    if role == "assistant" and any(map(_is_call, [message, message.get("additional_kwargs"), *parts])):
        return None
    text = "\n".join(filter(None, map(_part_text, parts)))
    return _said(role, text) if text.strip() else None


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    if part.get("type") in _TEXT_TYPES and not part.get("thought"):
        return first_text(part, "text", "content", "refusal")
    # A turn that is only a picture must still be a turn, or the one before would pass for the question.
    kind = first_text(part, "modality", "type")
    return next((f"[{word}]" for word in _ATTACHMENTS if word in kind), "")


def _said(role: str, text: str) -> TraceTurn:
    return turn(role, "", trimmed=True) if text == REDACTED else turn(role, text)


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and (value.get("type") in _CALL_TYPES or any(map(value.get, _CALLS)))


def _message(value: Any) -> tuple[str, dict[str, Any]] | None:
    """Its role and fields. LangChain also writes a message as a pair, or with its fields one level down."""
    if isinstance(value, list) and len(value) == 2:
        value = {"role": value[0], "content": value[1]}
    if not isinstance(value, dict):
        return None
    fields = value if "role" in value else as_dict(first(value, ["kwargs", "data"])) or value
    role = role_named((first_text(fields, "role", "type") or first_text(value, "type")).removesuffix("Chunk"))
    return (role, fields) if role else None
