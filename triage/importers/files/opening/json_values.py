"""Streams the values of JSON Lines, of a JSON array, or of objects that span lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from triage.importers.files.opening.text import BLOCK, TOO_LONG, lines
from triage.importers.limits import MOST_RECORD_CHARACTERS, MOST_RECORD_NESTING
from triage.importers.records import Record, Unreadable

_TOO_DEEP = f"It is nested deeper than the limit of {MOST_RECORD_NESTING} levels."
# Between values there may also be a comment, a fence of Markdown, or the marks that joining files leaves.
_GAP = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|(?://|#).*\n|```\w*)*+")
_OPENS = re.compile(r"""\s*(\{\s*(["'}]|\w+:|$)|\[\s*([\[{"\]]|null|-?\d+\s*,|$))""")
# Python refuses to make an int of thousands of digits.
_decoder = json.JSONDecoder(
    strict=False, parse_int=lambda digits: int(digits) if len(digits) < 400 else digits
)


def is_json(head: str) -> bool:
    return bool(_OPENS.match(head, _skip(head, 0))) or _has_an_object_line(head)


def json_values(head: str, blocks: Iterator[str]) -> Iterator[Record]:
    """`head` is the text's first block or so."""
    start = head[_skip(head, 0) :]
    first, _, rest = start.partition("\n")
    text = chain([head], blocks)
    if first.startswith("[") and _OPENS.match(start):
        is_lines = _skip(rest, 0) < len(rest) and json_in(first) is not None
    else:
        is_lines = not (first.startswith("{") and _spans_lines(start))
    return _line_values(text) if is_lines else _Scanner(text).values()


def json_in(value: Any) -> Any:
    """The list or object that a text holds, or None. What is not text is returned as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    try:
        found, end = _value_at(text, 0)
    except (ValueError, RecursionError):
        return None
    return found if end == len(text) and isinstance(found, dict | list) else None


def _has_an_object_line(head: str) -> bool:
    return any(line.startswith("{") and json_in(line) for line in head.split("\n", 200)[:200])


def _spans_lines(head: str) -> bool:
    try:
        return "\n" in head[: _value_at(head, 0)[1]]
    except json.JSONDecodeError as error:
        return "\n" in head.rstrip() and (_is_cut_short(error) or not _has_an_object_line(head))
    except RecursionError:
        return False


def _line_values(text: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines(text), 1):
        at = _skip(line, 0)
        try:
            while at < len(line):
                value, end = _value_at(line, at)
                yield Record(number, value)
                at = _skip(line, end) if isinstance(value, dict | list) else len(line)
        except (ValueError, RecursionError) as error:
            yield Record(number, problem=_problem(error))


class _Scanner:
    """Moves through a buffer by index, and cuts it only to refill it, so the work is linear."""

    def __init__(self, blocks: Iterator[str]) -> None:
        self._blocks, self._buffer, self._at = blocks, "", 0

    def values(self) -> Iterator[Record]:
        position, in_array = 0, False
        while next_character := self._peek():
            if next_character == ("]" if in_array else "["):
                self._at, in_array = self._at + 1, not in_array
                continue
            position += 1
            try:
                yield Record(position, self._value())
            except (ValueError, RecursionError) as error:
                yield Record(position, problem=f"{_problem(error)} Nothing after it was read.")
                return
        if in_array:
            yield Record(position + 1, problem="The array is never closed, so the file may be cut short.")

    def _peek(self) -> str:
        while (at := _skip(self._buffer, self._at)) == len(self._buffer):
            self._at = at
            if not self._refill():
                return ""
        self._at = at
        return self._buffer[at]

    def _value(self) -> Any:
        while True:
            try:
                value, self._at = _value_at(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not (_is_cut_short(error) and self._refill()):
                    raise
            else:
                return value

    def _refill(self) -> bool:
        """Doubles what is left, so that a long value is parsed only a few times."""
        parts = [self._buffer[self._at :]]
        if len(parts[0]) > MOST_RECORD_CHARACTERS:
            raise Unreadable(TOO_LONG)
        wanted, added = max(BLOCK, min(len(parts[0]), MOST_RECORD_CHARACTERS - len(parts[0]))), 0
        for block in self._blocks:
            parts.append(block)
            added += len(block)
            if added >= wanted:
                break
        self._buffer, self._at = "".join(parts), 0
        return added > 0


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _value_at(text: str, at: int) -> tuple[Any, int]:
    value, end = _decoder.raw_decode(text, at)
    if text.count("[", at, end) + text.count("{", at, end) > MOST_RECORD_NESTING:
        level = [value]
        for _ in range(MOST_RECORD_NESTING):
            inner = (each.values() if isinstance(each, dict) else each for each in level)
            level = [item for item in chain.from_iterable(inner) if isinstance(item, dict | list)]
        if level:
            raise RecursionError
    return value, end


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    return error.msg.startswith("Unterminated") or error.pos >= len(error.doc) - len("-Infinity\\u")


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"Not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting')}."
    return _TOO_DEEP
