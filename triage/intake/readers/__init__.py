"""The formats that can be read. Each is a module that fits `Reader`."""

from collections.abc import Iterator, Sequence
from typing import IO

from triage.intake.readers import claude_code, langfuse, messages, native, open_webui, otlp, sharegpt, table
from triage.intake.readers.files.containers import File, from_stream
from triage.intake.readers.records import Choices, Context, Reader, Record, Unreadable
from triage.intake.readers.source import Source

__all__ = ["FORMATS", "Choices", "Context", "Record", "Unreadable", "read", "source_of"]

# The first that recognises a file reads it.
READERS: list[Reader] = [otlp, open_webui, claude_code, native, langfuse, sharegpt, messages, table]
FORMATS = {reader.NAME: reader for reader in READERS}


def source_of(files: Sequence[File], context: Context, *, format: str = "") -> Source:
    if format and format not in FORMATS:
        raise Unreadable(f"There is no format called {format}. Choose from: {', '.join(FORMATS)}.")
    return Source(files, context, READERS, FORMATS.get(format))


def read(stream: IO[bytes], context: Context | None = None, *, format: str = "") -> Iterator[Record]:
    """The events of a file in any format. The stream must be seekable."""
    with source_of([from_stream(stream)], context or Context(), format=format) as source:
        yield from source.records()
