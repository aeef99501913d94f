"""Scalars that keep their spelling, so that `no`, `007` and `1.10` can be expected as words."""

import json
from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator


def read_scalar(spelling: str) -> Any:
    """A number, boolean or null only where `as_text` gives the same spelling back; otherwise text."""
    try:
        value = json.loads(spelling, parse_constant=str)
    except ValueError:
        return spelling
    return value if as_text(value) == spelling else spelling


def as_text(value: Any) -> Any:
    """Spell a scalar as text. Anything else is left for validation to refuse."""
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date) else value


Text = Annotated[str, BeforeValidator(as_text)]
