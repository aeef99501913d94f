"""Scalars that keep their spelling, so that `no`, `007` and `1.10` can be expected as words."""

import json
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any

from pydantic import BeforeValidator

from evals.errors import RunError


def read_scalar(spelling: str) -> Any:
    """A number, boolean or null only where `as_text` gives the same spelling back; otherwise text."""
    try:
        value = json.loads(spelling, parse_constant=str)
    except ValueError:
        return spelling
    return value if as_text(value) == spelling else spelling


def read_options(pairs: Iterable[str]) -> dict[str, Any]:
    """A run's options from `NAME=VALUE` pairs. Values are JSON where they can be, and otherwise text."""
    options = {}
    for pair in pairs:
        name, equals, spelling = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise RunError(f"Write an option as NAME=VALUE, such as k=3, not {pair!r}.")
        try:
            options[name] = json.loads(spelling)
            json.dumps(options[name], allow_nan=False)
        except ValueError:
            options[name] = spelling
    return options


def option_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_text(value: Any) -> Any:
    """Spell a scalar as text. Anything else is left for validation to refuse."""
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date) else value


Text = Annotated[str, BeforeValidator(as_text)]
