"""Takes what is expected out of JSON that may hold anything."""

from typing import Any

from triage.intake.models import ID_LENGTH
from triage.intake.values import is_plain_id, made_up_id, storable

_SCALARS = (str, int, float)


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, _SCALARS) and not isinstance(value, bool) else ""


def as_id(value: Any) -> str:
    """An id that is too long for a column ends in its hash, so that it stays apart from the others."""
    if value is None:
        return ""
    if is_plain_id(value):
        return str(value)
    text = storable(as_text(int(value) if isinstance(value, float) and value.is_integer() else value))
    return text if len(text) <= ID_LENGTH else f"{text[: ID_LENGTH - 17]}-{made_up_id(text)}"
