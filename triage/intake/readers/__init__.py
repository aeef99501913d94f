"""Turns a file's bytes into records in the event format."""

import io
from collections.abc import Iterator
from typing import IO

from triage.intake.readers.json_values import json_values
from triage.intake.readers.records import Record, Unreadable

__all__ = ["FORMATS", "Record", "Unreadable", "read"]

FORMATS = ("events",)


def read(stream: IO[bytes], *, format: str = "") -> Iterator[Record]:
    if format and format not in FORMATS:
        raise Unreadable(f"There is no format called {format}. Choose from: {', '.join(FORMATS)}.")
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
    try:
        yield from json_values(text)
    finally:
        text.detach()
