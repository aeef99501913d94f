from dataclasses import dataclass
from typing import Any

from triage.projects.errors import Refused


class Unreadable(Refused):
    """The file as a whole cannot be read."""

    status = 400


@dataclass(frozen=True)
class Record:
    """One value of a file, or the reason why there is none. In a JSON array, `line` is its position."""

    line: int
    value: Any = None
    problem: str = ""
