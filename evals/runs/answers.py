"""Whether an answer gives what was expected, which it may do in an order of its own."""

import re

from evals.text import Kind, mentions, terms

_BETWEEN_ITEMS = re.compile(r"[;、，；]|,(?!\d| [12]\d{3}\b)|\band\b")
_FEWEST_TO_REORDER = 2


def gives(answer: str, expected: str) -> bool:
    """Every item of a list must be there, in any order. A denied item or another number never counts."""
    if mentions(answer, expected):
        return True
    if any(term.negated for term in terms(expected)):
        return False  # Taken apart, "no nuts, eggs" would ask for eggs.
    items = [item for item in _BETWEEN_ITEMS.split(expected) if any(t.meaningful for t in terms(item))]
    return bool(items) and all(_gives_item(answer, item) for item in items)


def _gives_item(answer: str, item: str) -> bool:
    """Plain words may move about within a clause. Numbers, dates and names keep their places."""
    wanted = [term for term in terms(item) if term.meaningful]
    if mentions(answer, item[wanted[0].start : wanted[-1].end]) and _only_filler_around(item):
        return True
    movable = all(term.kind is Kind.WORD for term in wanted[1:]) and wanted[0].kind is Kind.WORD
    if not movable or len(wanted) < _FEWEST_TO_REORDER or not _only_filler_around(item):
        return False
    clauses: dict[int, set[str]] = {}
    for term in terms(answer):
        if not term.negated:
            clauses.setdefault(term.clause, set()).add(term.key)
    return any(keys >= {term.key for term in wanted} for keys in clauses.values())


def _only_filler_around(item: str) -> bool:
    """A preposition such as "in" may be lost, but "since May" and "vitamin A" say more than one word."""
    return not re.search(r"(?i:\b(?:since|from|to|than|by|or|within)\b)|\w A\b|\w[+#]", item)
