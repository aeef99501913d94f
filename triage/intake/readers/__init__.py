"""The formats that can be read. Each is a module that fits `Reader`."""

from collections.abc import Sequence

from triage.intake.readers import claude_code, langfuse, messages, native, open_webui, otlp, sharegpt, table
from triage.intake.readers.files.containers import File
from triage.intake.readers.records import Choices, Context, Reader, Record, Unreadable
from triage.intake.readers.source import Source

__all__ = ["FORMATS", "Choices", "Context", "Record", "Unreadable", "source_of"]

# The first that recognises a file reads it.
READERS: list[Reader] = [otlp, open_webui, claude_code, native, langfuse, sharegpt, messages, table]
FORMATS = {reader.NAME: reader for reader in READERS}


def source_of(files: Sequence[File], context: Context, *, format: str = "") -> Source:
    if format and format not in FORMATS:
        raise Unreadable(f"There is no format called {format}. Choose from: {', '.join(FORMATS)}.")
    return Source(files, context, READERS, FORMATS.get(format))
