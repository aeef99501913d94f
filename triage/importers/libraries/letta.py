"""Letta's tools, for the blocks of core memory that are always in the prompt, and for its archive."""

from triage.importers.libraries import generic
from triage.importers.libraries.shape import MemoryCall

operation, recall, writes = generic.operation, generic.recall, generic.writes


def recognises(call: MemoryCall) -> bool:
    return call.name.startswith(("core_memory_", "archival_memory_"))
