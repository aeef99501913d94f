"""An erased user's memories in other users' recalls. That there was a leak stays; whose and what goes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from triage.intake.events import RecallEvent, RecallResult
from triage.intake.identity import Identified
from triage.intake.models import Result
from triage.intake.tombstones import ERASED, Tombstones, owner_names


def owner_of(result: Mapping[str, Any], tenant: str) -> tuple[str, str]:
    """A result that names only a user is taken to be of its conversation's tenant."""
    named = result.get("tenant") or "", result.get("user") or ""
    return (named[0] or tenant, named[1]) if any(named) else named


def blanked(result: Mapping[str, Any]) -> Result:
    blank = Result(text=ERASED)
    for name in ("score", "channel", "injected"):
        if name in result:
            blank[name] = result[name]
    for part in ("tenant", "user"):
        if result.get(part):
            blank[part] = ERASED
    return blank


def without_leaks(item: Identified, tenant: str, tombstones: Tombstones) -> Identified:
    """Its digest stays, so that it is still the same event."""
    event = item.event
    if not (isinstance(event, RecallEvent) and event.results):
        return item
    results = [
        RecallResult(**blanked(vars(one)))
        if tombstones.erasure_of(*owner_names(*owner_of(vars(one), tenant)))
        else one
        for one in event.results
    ]
    return replace(item, event=event.model_copy(update={"results": results}))
