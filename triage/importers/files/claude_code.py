"""Claude Code's transcripts, where most lines marked `user` are not a person speaking."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from triage.importers.files.chats import Chat, Fields, memory_effects
from triage.importers.files.steps import ChatStep, ChatText, ToolCall, ToolReply, output_of, steps_of, text_of
from triage.importers.records import ImportContext, Record, Sample
from triage.intake.loose import as_dict, as_text, dicts_in
from triage.intake.occurrences import Occurrences
from triage.intake.payloads import first_text
from triage.intake.values import hash64, made_up_id

NAME = "claude-code"
TITLE = "Claude Code transcript"

_INJECTED = re.compile(r"<(system-reminder|ide_opened_file|ide_selection)>.*?(</\1>|$)", re.DOTALL)
_NOTICE = re.compile(r"<(command-|local-command-|bash-(input|std)|task-notification)|\[Request interrupted")
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_CLEAR = "<command-name>/clear<"


def recognises(sample: Sample) -> bool:
    return any(
        line.get("type") in ("user", "assistant")
        and "content" in as_dict(line.get("message"))
        and line.keys() & {"sessionId", "uuid", "timestamp"}
        for line in sample
    )


def read(records: Iterator[Record], context: ImportContext) -> Iterator[Record]:
    for _, lines in groupby(records, lambda record: record.file):
        with Occurrences() as tally:
            yield from _Transcript(context).events(_merged(_spoken_once(lines, tally)))


def _spoken_once(records: Iterable[Record], tally: Occurrences) -> Iterator[Record]:
    """Compaction and branching write lines again. What is typed during a turn is made a user's line."""
    for record in records:
        line, attachment = record.value, as_dict(record.value.get("attachment"))
        if attachment.get("type") == "queued_command":
            line = attachment | line | {"type": "user", "message": {"content": attachment.get("prompt")}}
        if line.get("type") in ("user", "assistant"):
            key = first_text(line, "uuid") or made_up_id(line)
            if tally.count(hash64(key)) == 1:
                yield replace(record, value=line | {"uuid": key, "message": as_dict(line.get("message"))})


def _merged(records: Iterable[Record]) -> Iterator[Record]:
    """One reply is written as a line for each block."""
    for _, group in groupby(records, lambda each: first_text(each.value["message"], "id") or each.line):
        first, *rest = group
        contents = [each.value["message"].get("content") for each in (first, *rest)]
        blocks = [block for one in contents for block in (one if isinstance(one, list) else [one])]
        yield replace(
            first, value=first.value | {"message": {"role": first.value["type"], "content": blocks}}
        )


class _Transcript:
    def __init__(self, context: ImportContext) -> None:
        self._context = context
        self._chats: dict[str, Chat] = {}
        self._session = ""
        self._line: Fields = {}

    def events(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            line = self._line = record.value
            self._session = first_text(line, "sessionId") or self._session or line["uuid"]
            key = self._session
            if line.get("isSidechain"):
                key += f"/agent-{first_text(line, 'agentId')}".rstrip("-")
            if key not in self._chats:
                self._chats[key] = self._chat(key)
            if line["type"] == "user" and _is_clear(text_of(line["message"]["content"])):
                yield from self._chats[key].end_turn()
                self._chats[key] = self._chat(f"{key}/{line['uuid']}")
            for index, step in enumerate(_steps(line)):
                own = line["uuid"] if isinstance(step, ChatText) else made_up_id(line["uuid"], index)
                yield from self._chats[key].take(record, step, own, time=line.get("timestamp"))
        for chat in self._chats.values():
            yield from chat.end_turn()

    def _chat(self, key: str) -> Chat:
        return Chat({"conversation": key, "user": self._context.owner()}, self._effects)

    def _effects(self, call: ToolCall, returned: ToolReply) -> list[Fields]:
        arguments, outcome = as_dict(call.arguments), as_dict(self._line.get("toolUseResult"))
        path = first_text(arguments, "file_path").replace("\\", "/")
        if returned.failed or not _is_memory(path, as_text(self._line.get("cwd")).replace("\\", "/")):
            return memory_effects(call, returned, context=self._context)
        memory = path[-255:]
        if call.name == "Read":
            text = _LINE_NUMBER.sub("", _INJECTED.sub("", output_of(returned.content))).strip()
            # What is loaded at the start leaves no line, so a read is not all that the model saw.
            return [
                {"type": "recall", "query": path, "results": [{"id": memory, "text": text}], "trimmed": True}
            ]
        if call.name == "Write":
            op = "update" if outcome.get("type") == "update" else "add"
            return [{"type": "write", "op": op, "memory": memory, "text": first_text(arguments, "content")}]
        if call.name in ("Edit", "MultiEdit"):
            return [{"type": "write", "op": "update", "memory": memory, **_edited(arguments, outcome)}]
        return []


def _steps(line: Fields) -> Iterator[ChatStep]:
    origin = first_text(line.get("origin"), "kind") or "human"
    is_injected = line.get("isMeta") or line.get("isCompactSummary") or line.get("isApiErrorMessage")
    for step in steps_of(line["message"]):
        if not isinstance(step, ChatText):
            yield step
        elif is_injected:
            continue
        elif step.role == "assistant":
            yield step
        elif (text := _INJECTED.sub("", step.text).strip()) and not _NOTICE.match(text):
            if line.get("isSidechain"):  # The parent agent's instructions.
                yield ChatText("system", text)
            elif origin == "human":
                yield ChatText("user", text)


def _is_clear(text: str) -> bool:
    return _CLEAR in text and bool(_NOTICE.match(text.lstrip()))


def _is_memory(path: str, project: str) -> bool:
    if re.search(r"(^|/)(CLAUDE(\.local)?|MEMORY)\.md$", path):
        return True
    is_source_code = project and path.startswith(project) and "/.claude/" not in path
    return "memory/" in path and path.endswith(".md") and not is_source_code


def _edited(arguments: Fields, outcome: Fields) -> Fields:
    """The whole file if the transcript holds what it was before, and otherwise only the new words."""
    edits = dicts_in(arguments.get("edits")) or [arguments]
    text = first_text(outcome, "originalFile", "originalFileContents")
    if not text or len(edits) > 1 or arguments.get("replace_all"):
        return {"text": "\n".join(first_text(edit, "new_string") for edit in edits), "trimmed": True}
    return {"text": text.replace(first_text(edits[0], "old_string"), first_text(edits[0], "new_string"), 1)}
