"""The formats that can be read. Each is a module that fits `Reader`."""

from collections.abc import Sequence

from triage.importers.files import claude_code, langfuse, messages, native, open_webui, otlp, sharegpt, table
from triage.importers.files.opening.containers import File
from triage.importers.files.recognising import Recognised
from triage.importers.records import ImportContext, Importer, Unreadable

# The first that recognises a file reads it.
IMPORTERS: list[Importer] = [otlp, open_webui, claude_code, native, langfuse, sharegpt, messages, table]
FORMATS = {importer.NAME: importer for importer in IMPORTERS}


def recognise(files: Sequence[File], context: ImportContext, *, format: str = "") -> Recognised:
    if format and format not in FORMATS:
        raise Unreadable(f"There is no format called {format}. Choose from: {', '.join(FORMATS)}.")
    return Recognised(files, context, IMPORTERS, FORMATS.get(format))
