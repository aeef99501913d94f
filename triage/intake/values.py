"""The kinds of value in an event, read leniently and made safe for either database."""

import math
import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evals.hashing import hash64
from triage.intake import dates
from triage.intake.models import ID_LENGTH

MOST_CHARACTERS = 1_000_000
MOST_NESTING = 32
YEARS = range(1971, 2200)

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CUT = re.compile(
    r"[\[<(](?=[^\[\]<>()]{0,80}+[\]>)])[\w .…]{0,30}?(?:redacted|truncated|masked)|__redacted__",
    re.IGNORECASE,
)
MADE_UP = re.compile("[0-9a-f]{16}")
_EXCEL_CELL = 32_767


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and half a surrogate pair cannot be encoded at all."""
    if text.isascii():
        return text.replace("\0", "\ufffd")
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def storable_json(value: Any, depth: int = 0) -> Any:
    if depth > MOST_NESTING:
        raise ValueError(f"is nested deeper than the limit of {MOST_NESTING} levels")
    match value:
        case str():
            return storable(value)
        case float() if not math.isfinite(value):
            return None
        case dict():
            return {storable(str(key)): storable_json(item, depth + 1) for key, item in value.items()}
        case list():
            return [storable_json(item, depth + 1) for item in value]
    return value


class MadeUp(str):
    """An id that no sender gave. What it names may be stored under another: see `importers.repeats`."""


class Growing(MadeUp):
    """Of a conversation whose turns are rows of their own, so that a later export may have more."""


def made_up_id(*parts: Any) -> MadeUp:
    """Made from content, so that another import makes the same. It is stored, so mask any text first."""
    return MadeUp(f"{hash64(*parts) % 2**64:016x}")


def is_cut(text: str) -> bool:
    """Whether a logger, a privacy filter or a spreadsheet has evidently left part of it out."""
    return len(text) == _EXCEL_CELL or bool(_CUT.search(text))


def _text(value: Any) -> str:
    if type(value) is not str and (isinstance(value, bool) or not isinstance(value, str | int | float)):
        raise ValueError("must be text")
    text = storable(str(value))
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MOST_CHARACTERS:,} characters")
    return text


def _id(value: Any) -> str:
    if type(value) is str and len(value) <= ID_LENGTH and value.isprintable():  # As nearly all are.
        return value
    text = _text(int(value) if isinstance(value, float) and value.is_integer() else value)
    if len(text) > ID_LENGTH:
        raise ValueError(f"is longer than the limit of {ID_LENGTH} characters")
    return text


def _time(value: Any) -> datetime:
    try:
        moment = value if type(value) is datetime and value.tzinfo is UTC else dates.moment(value)
    except dates.AmbiguousDate:
        raise
    except (ValueError, OverflowError, OSError):
        raise ValueError("must be ISO 8601, such as 2026-04-13T09:00:05Z, or epoch (milli)seconds") from None
    if moment.year not in YEARS:
        raise ValueError(f"must be between the years {YEARS[0]} and {YEARS[-1]}")
    return moment


def _bound(value: Any) -> datetime | None:
    """Stores spell "always" and "never" as the years 1 and 9999."""
    try:
        moment = dates.moment(value)
    except OverflowError:
        return None
    except (ValueError, OSError):
        return _time(value)
    return moment if moment.year in YEARS else None


def _finite(value: Any) -> Any:
    try:
        return value if math.isfinite(float(value)) else None
    except OverflowError:
        return None
    except (TypeError, ValueError):
        raise ValueError("must be a number") from None


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_text)]
Id = Annotated[str, BeforeValidator(_id)]
RequiredId = Annotated[str, Field(min_length=1), BeforeValidator(_id)]
Time = Annotated[datetime, BeforeValidator(_time)]
Bound = Annotated[datetime | None, BeforeValidator(_bound)]
Number = Annotated[float | None, BeforeValidator(_finite)]
Count = Annotated[Annotated[int, Field(ge=0, lt=2**63)] | None, BeforeValidator(_finite)]
Position = Annotated[int, Field(gt=-(2**63), lt=2**63)]
Metadata = Annotated[dict[str, Any], BeforeValidator(lambda value: storable_json(value))]
