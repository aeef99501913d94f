"""LangMem's two tools, which keep memories in a LangGraph store."""

from triage.importers.libraries import generic
from triage.importers.libraries.shape import MemoryCall

operation, recall, writes = generic.operation, generic.recall, generic.writes


def recognises(call: MemoryCall) -> bool:
    return call.name in ("manage_memory", "search_memory")
