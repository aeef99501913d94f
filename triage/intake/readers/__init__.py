"""The formats that can be read. Each is a module that fits `Reader`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

from triage.intake.readers import claude_code, langfuse, messages, native, open_webui, otlp, sharegpt, table
from triage.intake.readers.files.containers import File, explained, from_stream, records_in, unpack
from triage.intake.readers.records import Choices, Context, Reader, Record, Unreadable
from triage.intake.readers.source import Source

__all__ = ["FORMATS", "Choices", "Context", "Record", "Unreadable", "read", "rows_in", "source_of"]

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


def rows_in(stream: IO[bytes]) -> Iterator[Record]:
    """The rows of a CSV or TSV file, or of a workbook's first sheet, each as text under its headers."""
    with ExitStack() as stack:
        whole = from_stream(stream)
        for file in (unpack(whole, stack) or [whole])[:1]:
            with explained(), file.open() as opened:
                yield from records_in(opened, file, Context())
