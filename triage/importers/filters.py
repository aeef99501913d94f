"""Whether a search's arguments kept it to a part of the user's store."""

import re
from typing import Any

from evals.literals import literal
from triage.intake.payloads import as_dict, decoded

_NARROWING = {
    *("filter", "filters", "query_filter", "where", "where_document", "expr", "metadata", "offset"),
    *("run_id", "agent_id", "app_id", "category", "categories", "tags"),
}
_JOINING = {"and", "or", "$and", "$or", "must", "should", "filters", "metadata"}
_OWNER = re.compile(r"(metadata\.)?(user|tenant)(_?id)?", re.IGNORECASE)
_EQUATION = re.compile(r"""\s*([\w.]+)\s*==?\s*("[^"]*"|'[^']*'|\w+)\s*""")
_DEEPEST = 6


def is_filtered(arguments: Any) -> bool:
    given = as_dict(decoded(arguments))
    given = given | as_dict(given.get("kwargs"))
    return any(narrows(given[name]) for name in given.keys() & _NARROWING)


def narrows(condition: Any, depth: int = 0) -> bool:
    """Every search names its user, so that is no filter. Any other condition may have left the fact out."""
    if isinstance(condition := decoded(condition), str) and condition.startswith("{"):
        condition = literal(condition) or condition
    if isinstance(condition, str):
        equation = _EQUATION.fullmatch(condition)
        return not _OWNER.fullmatch(equation[1]) if equation else condition not in ("", "None")
    if depth > _DEEPEST or not isinstance(condition, dict | list):
        return bool(condition)
    if isinstance(condition, list):
        return any(narrows(part, depth + 1) for part in condition)
    if "key" in condition:  # As Qdrant names a field.
        return not _OWNER.fullmatch(str(condition["key"]))
    return any(
        narrows(part, depth + 1) if str(name).lower() in _JOINING else not _OWNER.fullmatch(str(name))
        for name, part in condition.items()
        if part is not None
    )
