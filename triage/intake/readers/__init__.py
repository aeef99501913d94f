"""The formats that can be read. Each is a module that fits `Reader`."""

import io
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from triage.intake.readers import native
from triage.intake.readers.json_values import json_values
from triage.intake.readers.records import Context, Reader, Record, Unreadable

__all__ = ["FORMATS", "Context", "Record", "Unreadable", "read"]

# The first that recognises a file reads it.
READERS: list[Reader] = [
    native,
]
FORMATS = {reader.NAME: reader for reader in READERS}


def read(stream: IO[bytes], context: Context | None = None, *, format: str = "") -> Iterator[Record]:
    if format and format not in FORMATS:
        raise Unreadable(f"There is no format called {format}. Choose from: {', '.join(FORMATS)}.")
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    try:
        records = json_values(text)
        head = list(islice(records, 50))
        sample = [record.value for record in head if isinstance(record.value, dict)]
        reader = FORMATS.get(format) or next((one for one in READERS if one.recognises(sample)), native)
        bad: deque[Record] = deque()

        def objects() -> Iterator[Record]:
            for record in chain(head, records):
                if isinstance(record.value, dict):
                    yield record
                else:
                    bad.append(record.rejected(record.problem or "An event must be a JSON object."))

        for event in reader.read(objects(), context or Context()):
            while bad:
                yield bad.popleft()
            yield event
        yield from bad
    finally:
        text.detach()
