"""Reads the spans in which memory is searched or changed."""

from dataclasses import replace
from typing import Any

from triage.importers.filters import is_filtered, narrows
from triage.importers.libraries import library_of
from triage.importers.libraries.generic import records_in, refused
from triage.importers.libraries.shape import Fields, MemoryCall
from triage.importers.traces import dialogue
from triage.importers.traces.conventions.calls import SpanCall
from triage.importers.traces.messages import python_literal, tool_output
from triage.importers.traces.spans import RawSpan, Span
from triage.intake.payloads import Attributes, as_dict, as_id, at, decoded, first, first_text, number
from triage.projects.settings import ProjectSettings

_VECTOR_FILTERS = {
    *("db.chroma.query.where", "db.chroma.query.where_document"),
    *("db.milvus.query.filter", "db.milvus.search.filter", "pinecone.query.filter"),
}


def unwrap_tool(raw: RawSpan, call: SpanCall) -> RawSpan:
    """Leaves the tool's own arguments and reply in `call`, and puts the reply's error on the span."""
    if isinstance(arguments := decoded(call.input), dict) and "input_str" in arguments:
        call.input = arguments.get("inputs") or arguments["input_str"]
    call.input = python_literal(call.input)
    call.output, error = tool_output(call.output)
    return replace(raw, error=raw.error or error) if error else raw


def memory_operation(span: Span, call: SpanCall, settings: ProjectSettings) -> str:
    """What the span does to memory, if anything. Notes on it the name that this was decided by."""
    name = as_id(call.name)
    if call.kind == "write":
        return call.op or ""
    if call.kind == "search":
        span.name, span.role = name, "retriever"
        return "search" if settings.is_memory_retriever(name) else ""
    has_payload = call.input is not None or call.output is not None
    if call.kind != "tool" and not (call.kind in ("chain", None) and has_payload):
        return ""
    used = MemoryCall(name, call.input, call.output, settings.is_memory_tool(name))
    op = library_of(used).operation(used)
    if call.kind == "tool" or used.is_listed or op:
        span.name, span.role = name, "tool"
    if call.kind == "tool":
        return op or ("search" if used.is_listed else "")
    # A step such as get_reply_with_memory is the assistant itself.
    talks = op and dialogue.reply_in(call.output, is_state=True).answer
    return "" if talks and (op == "search" or not span.parent) else op


def read_search(
    span: Span, raw: RawSpan, call: SpanCall, payload: Attributes, settings: ProjectSettings
) -> None:
    reply, count = at(payload, settings.results_path), number(call.count)
    if records_in(reply) is None:
        reply = call.output if call.records is None else call.records
    if count == 0 and records_in(reply) is None:
        reply = []
    asked = at(payload, settings.query_path) or call.query or call.input
    used = MemoryCall(as_id(call.name), asked, reply, op="search")
    found, arguments = library_of(used).recall(used), as_dict(decoded(call.input))
    k = number(
        call.k or first(arguments | as_dict(arguments.get("kwargs")), ["top_k", "k", "limit", "count"])
    )
    recall = {
        "k": int(k) if k and k > 0 else None,
        "latency_ms": (span.end - span.start) / 1e6 if raw.start and raw.end else None,
        "error": raw.error or first_text(raw.attributes, "error.type"),
        "trimmed": raw.dropped or (count or 0) > len(found.get("results", [])),
        "filtered": is_filtered(arguments)
        or any(narrows(raw.attributes[name]) for name in _VECTOR_FILTERS if name in raw.attributes),
    }
    recall = {name: value for name, value in recall.items() if value}
    span.kind, span.weak = "search", bool(call.weak) or span.role == "tool"
    span.events = [recall | found]


def read_writes(span: Span, raw: RawSpan, call: SpanCall, op: str, at_path: Any) -> None:
    reply = at_path if call.records is None else call.records
    used = MemoryCall(as_id(call.name), call.input, call.output if reply is None else reply, op=op)
    writes = library_of(used).writes(used)
    if number(call.count) == 0:
        writes = []
    elif raw.dropped or (number(call.count) or 0) > len(writes):
        writes = [write | {"trimmed": True} for write in writes]
    if error := raw.error or first_text(raw.attributes, "error.type"):
        writes = refused(writes, error)
    span.kind, span.weak, span.events = "write", bool(call.weak) or span.role == "tool", writes


def extractors_writes(opening: str, data: Any, call: SpanCall, error: str = "") -> list[Fields] | None:
    """None unless this is a memory library asking a model what to store. `data` is None if it gave none."""
    used = MemoryCall("", opening, data, is_model=True, logged={"input": call.input, "output": call.output})
    if not (op := (library := library_of(used)).operation(used)):
        return None
    writes = library.writes(replace(used, op=op))
    return refused(writes, error) if error else writes
