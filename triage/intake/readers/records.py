"""What every reader is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from triage.projects.errors import Refused
from triage.projects.settings import ProjectSettings

MOST_NOTICES = 50

Sample = Sequence[dict[str, Any]]
"""A file's first objects, or a table's first rows keyed by their headers."""


class Unreadable(Refused):
    """The file as a whole cannot be read."""

    status = 400


@dataclass(frozen=True)
class Record:
    """One value of a file, or the reason why there is none. In a JSON array, `line` is its position."""

    line: int
    value: Any = None
    problem: str = ""
    file: str = ""
    """Its path in the folder or archive. Blank for a file on its own."""

    def event(self, type: str, **fields: Any) -> "Record":
        """An event that was read from this record. A field that is None is absent."""
        return Record(self.line, {"type": type, **fields}, file=self.file)

    def rejected(self, problem: str) -> "Record":
        return Record(self.line, problem=problem, file=self.file)


@dataclass
class Context:
    settings: ProjectSettings = field(default_factory=ProjectSettings)
    user: str = ""
    """Owns the conversations that name nobody. The import applies it, so a reader may leave `user` out."""
    name: str = ""
    """Of the file, folder or archive."""
    notices: list[str] = field(default_factory=list)

    def notice(self, text: str) -> None:
        """Tells the person once what was assumed or left out. It is kept, so it quotes no user's words."""
        if text not in self.notices and len(self.notices) < MOST_NOTICES:
            self.notices.append(text)


class Reader(Protocol):
    """A module that turns one format into events."""

    NAME: str
    TITLE: str

    def recognises(self, sample: Sample) -> bool: ...

    def read(self, records: Iterator[Record], context: Context) -> Iterator[Record]:
        """Called once for a folder or archive, with the records of all its files in this format, file by file.

        Each value is a dict: a JSON object, or a row's non-empty cells as text under their headers. The same
        records must give the same events in the same order, and a record that makes no sense is `rejected`.
        """


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""
