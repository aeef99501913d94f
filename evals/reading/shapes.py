"""The parts of a case's evidence that a reader is given or gives. They are stored with each verdict."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

Origin = Literal["reviewer", "expected", "comment", "correction", "message", "memory", "edit"]
# Whether the user says that the fact is so, that they never said it, or that it was to be forgotten.
Stance = Literal["stated", "denied", "forgotten"]

NO_MEMORY = ""


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True)


class Choice(Shape):
    """A reviewer's own wording of the fact, or pick of the message or the memory that has it."""

    fact: str = ""
    message: int | None = None
    memory: str | None = None  # NO_MEMORY says that none of them holds it.


class Marked(Shape):
    """A text, and the ordered, disjoint spans of it that match the fact."""

    text: str
    spans: tuple[tuple[int, int], ...] = ()


class Said(Marked):
    """A message."""

    pk: int
    id: str
    conversation: str
    time: datetime | None = None
    name: str = ""


class Fact(Shape):
    text: str
    origin: Origin
    stance: Stance = "stated"
    said: Said | None = None


class Difference(Shape):
    """How a memory on the fact's topic differs from it."""

    kind: Literal["negation", "number", "date", "name", "detail"]
    fact: str
    memory: str
