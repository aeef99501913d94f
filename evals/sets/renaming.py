"""Replacing names and identifiers throughout a case and its stores, before they go into git."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from evals.errors import SetError

# Their values are the format's own words, or times.
_KEPT = {"role", "op", "time", "valid_from", "valid_to", "split", "tags"}
_SPACED = r"[^\W_\u3040-\u9fff]"  # Chinese has no spaces, so a name may touch any character there.


def read_replacements(lines: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for line in filter(str.strip, lines):
        old, _, new = (part.strip() for part in line.partition("="))
        if not (old and new):
            raise SetError(f"Write a replacement as OLD = NEW, such as Maya = Alex, not {line.strip()!r}.")
        pairs[old] = new
    return pairs


class Renamer:
    """Whole words in any case, in one pass, so that two names can swap. It counts what it replaced."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._olds = sorted(replacements, key=len, reverse=True)
        self._replacements = replacements
        self._pattern = re.compile("|".join(map(_whole, self._olds)) or "(?!)", re.IGNORECASE)
        self.counts = dict.fromkeys(replacements, 0)

    def __call__(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: value if key in _KEPT else self(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self(item) for item in data]
        return self._pattern.sub(self._replace, data) if isinstance(data, str) else data

    def _replace(self, found: re.Match[str]) -> str:
        old = self._olds[(found.lastindex or 1) - 1]
        self.counts[old] += 1
        return self._replacements[old]


def _whole(word: str) -> str:
    before = f"(?<!{_SPACED})" if re.match(_SPACED, word[0]) else ""
    after = f"(?!{_SPACED})" if re.match(_SPACED, word[-1]) else ""
    return f"{before}({re.escape(word)}){after}"
