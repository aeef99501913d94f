"""Takes a chat message apart, in the shapes that OpenAI, Anthropic and their imitators give it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from triage.importers.words import role_named
from triage.intake.events import BadRecord
from triage.intake.payloads import as_dict, as_text, dicts_in, first, first_text

_TEXTS = ("", "text", "input_text", "output_text", "refusal")
_ATTACHMENTS = ("image", "audio", "video", "file", "document")


@dataclass(frozen=True)
class ChatText:
    role: str
    text: str
    name: str = ""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolReply:
    call: str
    """Blank: the oldest call that has not returned."""
    content: Any
    failed: bool = False


ChatStep = ChatText | ToolCall | ToolReply


def steps_of(message: dict[str, Any]) -> Iterator[ChatStep]:
    kind, speaker = as_text(message.get("type")), first_text(message, "role")
    content = first(message, ["content", "parts", "text", "refusal"])
    if not speaker and not role_named(kind):
        if kind.endswith("_call_output"):
            yield ToolReply(first_text(message, "call_id"), message.get("output"))
        elif kind in ("function_call", "custom_tool_call"):
            yield call_in(message)
        elif not kind:
            raise BadRecord("A message has no role.")
        return
    role = role_named(speaker or kind)
    if not role:
        raise BadRecord("A message's role must be user, assistant, system or tool.")
    if role == "tool":
        yield ToolReply(first_text(message, "tool_call_id"), content)
        return
    blocks = dicts_in(content)
    for block in blocks:
        if block.get("type") == "tool_result":
            yield ToolReply(
                first_text(block, "tool_use_id"), block.get("content"), bool(block.get("is_error"))
            )
    if (text := text_of(content)).strip():
        yield ChatText(role, text, first_text(message, "name"))
    calls = [block for block in blocks if block.get("type") == "tool_use"]
    yield from map(
        call_in, calls + dicts_in(message.get("tool_calls")) + dicts_in([message.get("function_call")])
    )


def call_in(call: dict[str, Any]) -> ToolCall:
    inner = as_dict(first(call, ["function", "custom"])) or call
    arguments = first(inner, ["arguments", "input", "args"])
    return ToolCall(first_text(call, "call_id", "id"), first_text(inner, "name"), arguments)


def text_of(content: Any) -> str:
    """What a person would read. Reasoning and calls are left out, and an attachment leaves its kind."""
    return "\n".join(filter(None, map(_part_text, content if isinstance(content, list) else [content])))


def output_of(content: Any) -> str:
    """A tool's output is text, parts of a message, or any data."""
    parts = dicts_in(content)
    is_parts = parts and all(as_text(part.get("type")) in (*_TEXTS[1:], "image") for part in parts)
    if isinstance(content, dict | list) and not is_parts:
        return json.dumps(content, ensure_ascii=False)
    return text_of(content)


def _part_text(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    kind = as_text(part.get("type"))
    if kind in _TEXTS:
        return "" if part.get("thought") else first_text(part, "text", "value", "refusal", "content")
    return next((f"[{word}]" for word in _ATTACHMENTS if word in kind), "")
