"""Open WebUI also puts memories straight into the prompt, so a search is not all that the model saw."""

from triage.importers.libraries import generic
from triage.importers.libraries.shape import Fields, MemoryCall

operation, writes = generic.operation, generic.writes


def recognises(call: MemoryCall) -> bool:
    return call.app == "open-webui" and call.op == "search"


def recall(call: MemoryCall) -> Fields:
    return generic.recall(call) | {"trimmed": True}
