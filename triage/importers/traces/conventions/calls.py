"""The terms that all conventions are put into."""

from dataclasses import dataclass
from typing import Any, Self

from triage.importers.traces.spans import SpanKind


@dataclass
class SpanCall:
    """None is whatever the span does not say."""

    kind: SpanKind | None = None
    name: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    prompt: Any = None
    """The messages that a model was given, where the convention lists them."""
    completion: Any = None
    query: Any = None
    records: list[Any] | None = None
    count: Any = None
    """Of the records, where they may not all be listed."""
    k: Any = None
    op: str | None = None
    """Set when the span itself says that it is a memory operation: search, add, update or delete."""
    weak: bool | None = None

    def fill(self, other: Self) -> Self:
        for name, value in vars(other).items():
            if value is not None and getattr(self, name) is None:
                setattr(self, name, value)
        return self


@dataclass(frozen=True)
class Score:
    """Stored ids are made from its repr, so its name and its fields must stay as they are."""

    name: str
    value: float | None = None
    label: str = ""
    comment: str = ""
    by_machine: bool = False
    is_about_session: bool = False
