"""Finds a search's query and results, and the changes to a store, in a call's input and output."""

import re
from typing import Any

from triage.intake.loose import as_dict, as_id, as_text
from triage.intake.payloads import REDACTED, CutJson, decoded, first, first_text
from triage.intake.results import ID_KEYS, as_result, text_in

QUERY_KEYS = ["query", "q", "question", "search", "text", "input", "kwargs", "inputs", "args"]
LIST_KEYS = ["results", "memories", "documents", "matches", "hits", "records", "items", "output", "outputs"]
VERBS = {
    "search": "search recall retrieve query lookup find fetch load read get",
    "delete": "delete remove forget",
    "update": "update replace edit",
    "add": "add create save store write remember upsert insert put append manage",
}
OPS = {"add": "add", "update": "update", "delete": "delete", "none": "noop", "noop": "noop"}


def operation(name: str) -> str:
    """What a memory tool does, by the first verb in its name. Blank if it has none."""
    words = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    found = [op for word in words if word != "store" for op, verbs in VERBS.items() if word in verbs.split()]
    return found[0] if found else "add" if "store" in words else ""


def query_in(payload: Any) -> str:
    value = decoded(payload)
    for _ in range(3):
        if isinstance(value, dict):
            value = next((value[key] for key in QUERY_KEYS if value.get(key)), None)
        elif isinstance(value, list):
            value = next((item for item in value if isinstance(item, str | dict)), None)
    return "" if value == REDACTED else as_text(value)


def records_in(payload: Any) -> list[Any] | None:
    """None when the payload has no list of memories."""
    value = decoded(payload)
    if (
        isinstance(value, CutJson)
        and len(value) == 1
        and isinstance(inner := first(value[0], LIST_KEYS), list)
    ):
        return CutJson(inner)
    if isinstance(value, dict):
        named = [value[key] for key in value if "memor" in key and isinstance(value[key], list)]
        value = decoded(first(value, [*LIST_KEYS, "content"]) if not named else named[0])
        value = first(value, LIST_KEYS) if isinstance(value, dict) else value
    return value if isinstance(value, list) else None


def recalled(records: list[Any] | None) -> dict[str, Any]:
    """The `results` and `trimmed` of a recall."""
    if records is None:
        return {}
    found = [as_result(record) for record in records]
    results = [result for result in found if "text" in result or "id" in result]
    if isinstance(records, CutJson) or not all("text" in result for result in found):
        return {"trimmed": True} | ({"results": results} if results else {})
    return {"results": results}


def written(op: str, *, arguments: Any, reply: Any) -> list[dict[str, Any]]:
    """One call's writes. A reply such as mem0's says what was stored, which counts over what was asked."""
    arguments, reply = decoded(arguments), decoded(reply)
    records = records_in(reply)
    if records is not None and all(isinstance(record, dict) for record in records):
        return [
            _write(op, record) | ({"trimmed": True} if isinstance(records, CutJson) else {})
            for record in records
        ]
    if isinstance(arguments, dict):
        action = operation(first_text(arguments, "action"))
        op = action if action in OPS else op
        arguments = {"id": first(reply, ID_KEYS)} | arguments | as_dict(arguments.get("kwargs"))
    return [_write(op, arguments if isinstance(arguments, dict | str) else None)]


def _write(op: str, record: Any) -> dict[str, Any]:
    op = OPS.get(first_text(record, "event").lower(), op)
    memory, text = as_id(first(record, ID_KEYS)), text_in(record)
    is_whole = bool(text or (memory and op == "delete"))
    return {"op": op, "memory": memory, "text": text} | ({} if is_whole else {"trimmed": True})
