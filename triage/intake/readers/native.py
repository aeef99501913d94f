"""Our own events, which need no translation."""

from collections.abc import Iterator

from triage.intake.events import TYPES
from triage.intake.readers.records import Context, Record, Sample, as_text

NAME = "events"
TITLE = "badcase events"


def recognises(sample: Sample) -> bool:
    return any(as_text(value.get("type")).strip().lower() in TYPES for value in sample)


def read(records: Iterator[Record], context: Context) -> Iterator[Record]:
    return records
