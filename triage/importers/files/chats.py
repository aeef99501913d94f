"""Turns a conversation's steps into events. A call of a memory tool becomes a recall or writes."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from evals.hashing import hash64
from triage.importers.files.request_logs import Logged, RequestLog
from triage.importers.files.steps import ChatStep, ChatText, ToolCall, ToolReply, output_of
from triage.importers.filters import is_filtered
from triage.importers.libraries import library_of
from triage.importers.libraries.shape import Fields, MemoryCall
from triage.importers.records import SOLE_USER, ImportContext, Record
from triage.importers.words import rating_named
from triage.intake.events import BadRecord
from triage.intake.identity import Occurrences
from triage.intake.payloads import as_dict, first, first_text
from triage.intake.values import made_up_id

MOST_TOOL_OUTPUT = 10_000

_CONVERSATION = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "chat_id")
_TIME = ("timestamp", "time", "created_at", "createdAt", "created")


@dataclass
class Chat:
    """Takes one conversation's steps in order."""

    shared: Fields
    """The conversation and its owner."""
    context: ImportContext
    app: str = ""
    answer: str = ""
    """The id of the last one."""
    _calls: list[ToolCall] = field(default_factory=list)
    _recalls: list[Record] = field(default_factory=list)

    def take(self, record: Record, step: ChatStep, key: str, **when: Any) -> Iterator[Record]:
        shared = self.shared | when
        if isinstance(step, ToolCall):
            self._calls.append(step)
        elif isinstance(step, ToolReply):
            yield from self._returned(record, step, key, shared)
        else:
            if step.role == "user":
                yield from self.end_turn()
            elif step.role == "assistant":
                self._answered(key)
            yield record.event("message", **shared, id=key, role=step.role, text=step.text, name=step.name)

    def pass_over(self, step: ChatStep, key: str) -> None:
        """For a step that an earlier record gave."""
        if isinstance(step, ToolCall):
            self._calls.append(step)
        elif isinstance(step, ToolReply):
            self._call_of(step)
        elif step.role == "assistant":
            self._answered(key)

    def end_turn(self) -> Iterator[Record]:
        """An agent talks while it works, so its searches serve the turn's last answer, not its next."""
        yield from self._recalls
        self._recalls = []

    def _answered(self, key: str) -> None:
        self.answer = key
        for recall in self._recalls:
            recall.value["answer"] = key

    def _call_of(self, reply: ToolReply) -> ToolCall | None:
        call = next((call for call in self._calls if reply.call in ("", call.id) or not call.id), None)
        if call:
            self._calls.remove(call)
        return call

    def _returned(self, record: Record, step: ToolReply, key: str, shared: Fields) -> Iterator[Record]:
        call, output = self._call_of(step), output_of(step.content)
        cut = {"text": output[:MOST_TOOL_OUTPUT], "trimmed": len(output) > MOST_TOOL_OUTPUT}
        yield record.event(
            "message", **shared, **cut, id=key, role="tool", name=call.name[:255] if call else ""
        )
        if call:
            is_listed = self.context.settings.is_memory_tool(call.name)
            used = MemoryCall(
                call.name, call.arguments, output, is_listed, step.failed, app=self.app, logged=record.value
            )
            for index, fields in enumerate(_effects(used)):
                event = record.event(**shared | fields, id=made_up_id(shared["conversation"], key, index))
                if fields["type"] == "recall":
                    self._recalls.append(event)
                else:
                    event.value["user"] = shared["user"] or SOLE_USER
                    yield event


def _effects(call: MemoryCall) -> list[Fields]:
    """The recall or the writes of one call, each with its type."""
    if not (op := library_of(call).operation(call)):
        return []
    call = replace(call, op=op)
    if op == "search":
        narrowed = {"filtered": True} if is_filtered(call.arguments) else {}
        return [{"type": "recall"} | narrowed | library_of(call).recall(call)]
    return [{"type": "write"} | write for write in library_of(call).writes(call)]


def masked(step: ChatStep, context: ImportContext) -> Fields:
    """What a step's id may be made from."""
    if isinstance(step, ChatText):
        return vars(step) | {"text": context.masker.text(step.text)}
    return {name: context.masker.data(value) for name, value in vars(step).items()}


Split = Callable[[Fields], Iterable[tuple[ChatStep, Fields]]]
"""A record's steps, each with the message that it came from."""


def read_whole(records: Iterator[Record], context: ImportContext, split: Split) -> Iterator[Record]:
    """For formats with a whole conversation in each record, and often no ids or times."""
    with Occurrences() as tally, closing(RequestLog()) as log:
        for record in records:
            try:
                steps = list(split(record.value))
                if not steps:
                    raise BadRecord("It holds no messages.")
            except BadRecord as error:
                yield record.rejected(str(error))
                continue
            shared = _shared(record, steps, context, tally)
            logged = log.marked(hash64(shared), _logged(record, steps, context))
            for event in _events(record, logged, Chat(shared, context)):
                if event.value["type"] != "feedback" or tally.count(hash64(shared, event.value["id"])) == 1:
                    yield event


def _shared(
    record: Record, steps: list[tuple[ChatStep, Fields]], context: ImportContext, tally: Occurrences
) -> Fields:
    about = as_dict(record.value.get("metadata")) | record.value
    tenant = first_text(about, "tenant", "tenant_id")
    user = first_text(about, "user_id", "userId", "user") or context.owner()
    key = first_text(about, *_CONVERSATION, "conversation") or first_text(record.value, "id")
    if not key:
        times = [first(each, _TIME) for each in (record.value, *(message for _, message in steps))]
        content = hash64(tenant, user, times, [masked(step, context) for step, _ in steps])
        key = made_up_id(content, tally.count(hash64(record.file, content)))
    return {"conversation": key, "user": user, "tenant": tenant}


def _logged(record: Record, steps: list[tuple[ChatStep, Fields]], context: ImportContext) -> list[Logged]:
    logged, history, time = [], "", first(record.value, _TIME)
    for step, message in steps:
        key = made_up_id(history, masked(step, context))
        if not (isinstance(step, ChatText) and step.role == "system"):  # It often changes with each request.
            history = key
        time = first(message, _TIME) or time
        own = first_text(message, "id") if isinstance(step, ChatText) else ""
        logged.append(Logged(step, own or key, time, has_id=bool(own)))
    return logged


def _events(record: Record, steps: list[Logged], chat: Chat) -> Iterator[Record]:
    for one in steps:
        if one.is_new:
            yield from chat.take(record, one.step, one.key, time=one.time)
        else:
            chat.pass_over(one.step, one.key)
    yield from chat.end_turn()
    label = first(record.value, ["label", "kto_tag"])
    rating = rating_named(str(label) if isinstance(label, bool) else first_text(record.value, "rating"))
    if rating and chat.answer:
        key = made_up_id(chat.answer, rating)
        yield record.event(
            "feedback", **chat.shared, id=key, time=steps[-1].time, answer=chat.answer, rating=rating
        )
