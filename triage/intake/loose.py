"""Takes what is expected out of JSON that may hold anything."""

from typing import Any

_SCALARS = (str, int, float)


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return str(value) if isinstance(value, _SCALARS) and not isinstance(value, bool) else ""
