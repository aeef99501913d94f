"""What changed between two versions of a set."""

from difflib import unified_diff
from typing import Any, Literal, NamedTuple

from evals.sets import Set
from evals.sets.files import dump_document


class ChangedPart(NamedTuple):
    part: str  # "settings", "case ID" or "store NAME".
    kind: Literal["added", "removed", "changed"]
    lines: list[str]  # Of its YAML, each led by "+", "-" or a space.


def diff_sets(older: Set, newer: Set) -> list[ChangedPart]:
    old, new = _parts(older), _parts(newer)
    return [_difference(part, old, new) for part in new | old if old.get(part) != new.get(part)]


def _parts(content: Set) -> dict[str, Any]:
    data = content.as_dict()
    cases, stores = data.pop("cases"), data.pop("stores")
    return {
        "settings": data,
        **{f"case {case['id']}": case for case in cases},
        **{f"store {name}": store for name, store in stores.items()},
    }


def _difference(part: str, old: dict[str, Any], new: dict[str, Any]) -> ChangedPart:
    before, after = (dump_document(s[part]).splitlines() if part in s else [] for s in (old, new))
    hunks = list(unified_diff(before, after, n=2, lineterm=""))[3:]
    lines = [" …" if line.startswith("@@") else line for line in hunks]
    return ChangedPart(part, "added" if part not in old else "changed" if part in new else "removed", lines)
