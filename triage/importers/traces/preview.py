"""Shows what some settings would make of a pasted payload. Nothing is stored."""

from dataclasses import dataclass
from typing import Any

from evals.errors import Refused
from triage.importers.libraries import mem0
from triage.importers.traces.condensing import condense_span
from triage.importers.traces.spans import RawSpan, Span
from triage.intake.payloads import CutJson, decoded
from triage.intake.values import storable, storable_json
from triage.projects.settings import ProjectSettings

PRESETS = {"mem0": mem0.SETTINGS}


@dataclass(frozen=True)
class Previewed:
    question: str
    answer: str
    tenant: str
    query: str
    results: list[dict[str, Any]] | None


def preview(text: str, settings: ProjectSettings) -> Previewed:
    """Reads it both as an exchange and as a search. Without the keys input or output, it is an output."""
    payload = decoded(text)
    if isinstance(payload, CutJson) or not isinstance(payload, dict | list):
        raise Refused('Paste whole JSON, such as {"input": {…}, "output": {…}, "metadata": {…}}.')
    if not (isinstance(payload, dict) and {"input", "output", "metadata"} & payload.keys()):
        payload = {"output": payload}
    attributes = {name: payload.get(name) for name in ("input", "output", "metadata")}
    settings = settings.model_copy(update={"memory_retrievers": "*", "memory_tools": ""})

    def read_as(kind: str) -> Span:
        return condense_span(RawSpan("", "", attributes | {"langfuse.observation.type": kind}), settings)[0]

    exchange, recall = read_as("agent"), read_as("retriever").events[0]
    return Previewed(
        question=exchange.turns[-1].text if exchange.turns else "",
        answer=exchange.answer.text if exchange.answer else "",
        tenant=exchange.tenant,
        query=storable(recall.get("query", "")),
        results=storable_json(recall.get("results")),
    )
