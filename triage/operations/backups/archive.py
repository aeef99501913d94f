"""The backup file: a ZIP of a marker, a file of JSON lines for each table, and a manifest.

docs/backups.md describes it. Every later release has to read what this one writes.
"""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from typing import IO, Any

from pydantic import BaseModel, ValidationError

from evals.errors import Refused

FORMAT = 1
MARKER, MANIFEST = "badcase-backup", "manifest.json"
BATCH_BYTES = 1 << 20

_NAME_AT = 30  # Where a ZIP names its first member.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)

Row = list[Any]


class Table(BaseModel):
    columns: list[str]
    rows: int
    last_id: int | None


class Manifest(BaseModel):
    release: str
    created: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def starts_as_backup(stream: IO[bytes]) -> bool:
    """True of one that was cut short, too."""
    stream.seek(0)
    start = stream.read(_NAME_AT + len(MARKER))
    return start.startswith(b"PK") and start[_NAME_AT:] == MARKER.encode()


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date | time) else str(value)


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode


def as_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    return "".join(f"{_encode(row)}\n" for row in rows).encode()


class Writer(zipfile.ZipFile):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3)
        self.writestr(MARKER, f"{FORMAT}\n", zipfile.ZIP_STORED)

    def table(self, name: str) -> IO[bytes]:
        return self.open(f"tables/{name}.jsonl", "w", force_zip64=True)

    def finish(self, manifest: Manifest) -> None:
        self.writestr(MANIFEST, manifest.model_dump_json(indent=1))


class Backup:
    """Making one reads the whole file, so that damage is found before anything depends on it."""

    def __init__(self, stream: IO[bytes], *, name: str) -> None:
        self.name = name
        with self._reading():
            # One that was unpacked and packed again may have its marker anywhere.
            is_marked = starts_as_backup(stream)
            if not is_marked and not (zipfile.is_zipfile(stream) and _has_marker(stream)):
                raise Refused(f"{name} is not a backup. Give a file that `badcase backup` wrote.")
            self._zip = zipfile.ZipFile(stream)
            if (number := int(self._zip.read(MARKER))) > FORMAT:
                raise Refused(
                    f"{name} was written by a newer release of badcase, in format {number}. "
                    "Upgrade badcase to restore it."
                )
            try:
                self.manifest = Manifest.model_validate_json(self._zip.read(MANIFEST))
            except ValidationError:
                raise ValueError("its manifest cannot be read") from None
            for table, listed in self.manifest.tables.items():
                if (found := sum(map(len, self._lines(table)))) != listed.rows:
                    raise ValueError(f"{table} has {found:,} rows of {listed.rows:,}")

    def batches(self, table: str) -> Iterator[list[Row]]:
        width = len(self.manifest.tables[table].columns)
        with self._reading():
            for lines in self._lines(table):
                rows = json.loads(b"[%b]" % b",".join(lines))
                if not all(isinstance(row, list) and len(row) == width for row in rows):
                    raise ValueError(f"a row of {table} does not match its columns")
                yield rows

    def damaged(self, reason: str) -> Refused:
        return Refused(
            f"{self.name} is damaged or cut short ({reason}). "
            "Nothing was changed. Copy it again, or use another backup."
        )

    def _lines(self, table: str) -> Iterator[list[bytes]]:
        with io.BufferedReader(self._zip.open(f"tables/{table}.jsonl")) as member:  # type: ignore[type-var]
            while lines := member.readlines(BATCH_BYTES):
                yield lines

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            reason = str(error).strip('"').replace("File is not a zip file", "its end is missing")
            raise self.damaged(reason or "it ends too soon") from error


def _has_marker(stream: IO[bytes]) -> bool:
    return MARKER in zipfile.ZipFile(stream).namelist()
