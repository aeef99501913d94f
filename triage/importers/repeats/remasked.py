"""A trace's events are made from spans that are masked already, so both sides may have placeholders."""

from typing import Any

from triage.importers.repeats.likeness import fits
from triage.intake import rows
from triage.intake.identity import Identified
from triage.intake.masking import Masker

_READ_SINCE = {"filtered"}
"""A row that an earlier release made of the same span may lack these."""


def differs_only_in_masking(masker: Masker, item: Identified, pk: int) -> bool:
    """Of the stored row with its id. Masked once more, that hides all that either side does."""
    row: Any = rows.model_for(item.event).objects.values().get(pk=pk)
    stored, sent = masker.record(row), rows.columns_for(item.event)
    return all(
        fits(stored[name], sent[name], lambda text: [text], is_free=name == "metadata")
        for name in (stored.keys() & sent.keys()) - rows.DERIVED - _READ_SINCE
    )
