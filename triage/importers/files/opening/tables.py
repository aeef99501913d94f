"""Rows of delimited text or of a sheet, keyed by their headers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from triage.importers.files.opening.text import TOO_LONG, lines
from triage.importers.limits import MOST_RECORD_CHARACTERS
from triage.importers.records import Record, TableRow, Unreadable

NumberedCells = tuple[int, Sequence[str]]
"""A row's cells, after the number of its first line."""

_DELIMITERS = ",;\t|"
_SEP = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LOOKED_AT = 40
_NOT_A_NAME = re.compile(r"[\d\s.,:/+TZ-]+|.*[.!?。！？]|.{60,}|\w[\w ]*: .+", re.DOTALL)

csv.field_size_limit(MOST_RECORD_CHARACTERS)


def delimited_rows(head: str, blocks: Iterator[str]) -> Iterator[Record]:
    """`head` is the text's first block or so."""
    declared = _SEP.match(head)
    if declared and declared[1] in _DELIMITERS:
        head, delimiter = head[declared.end() - 1 :], declared[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _regularity(head, each))
    return keyed(_cells(lines(chain([head], blocks)), delimiter))


def keyed(rows: Iterable[NumberedCells]) -> Iterator[Record]:
    """Skips a title above the header, empty rows, and the header where joined exports repeat it."""
    filled = ((line, cells) for line, cells in rows if cells and _width(cells) and not _is_fence(cells))
    top = list(islice(filled, _LOOKED_AT))
    if not top:
        return
    start = _header_index([cells for _, cells in top])
    header = top[start][1]
    names = _names(header)
    for line, cells in chain(top[start + 1 :], filled):
        if _width(cells[len(names) :]):
            yield Record(
                line, problem="It has more cells than the header. Quote text that holds the separator."
            )
        elif [cell.lstrip("\ufeff") for cell in cells] != header:
            row = TableRow((name, cell) for name, cell in zip(names, cells, strict=False) if cell.strip())
            row.headers = names
            yield Record(line, row)


def _cells(text: Iterator[str], delimiter: str) -> Iterator[NumberedCells]:
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from text
        ended = True

    reader, line = csv.reader(watched(), delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            if ended:  # Only a cell that is still open makes csv look past the last line.
                raise Unreadable(f"A quote that opens on line {line} is never closed.")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise Unreadable(TOO_LONG) from None


def _regularity(head: str, delimiter: str) -> tuple[int, int]:
    """How many rows are as wide as a header that reads as names, and how wide that is."""
    reader = csv.reader(io.StringIO(head), delimiter=delimiter, skipinitialspace=True)
    rows = [cells for cells in islice(reader, 5 * _LOOKED_AT) if _width(cells)][:_LOOKED_AT]
    if not rows:
        return 0, 0
    start = _header_index(rows)
    width = len(rows[start])
    if width < 2:
        return 0, 0
    return sum(len(cells) == width for cells in rows[start:]) + _LOOKED_AT * are_names(rows[start]), width


def _header_index(rows: Sequence[Sequence[str]]) -> int:
    """The first row of names that is about as wide as the table."""
    widths = Counter(_width(cells) for cells in rows if _width(cells) > 1)
    usual = max(widths, key=lambda width: (widths[width], width), default=1)
    wide = [index for index, cells in enumerate(rows) if _width(cells) >= max(usual - 1, min(usual, 3))]
    return next((index for index in wide[:3] if are_names(rows[index])), wide[0])


def are_names(cells: Sequence[str]) -> bool:
    odd = sum(bool(_NOT_A_NAME.fullmatch(cell.strip())) for cell in cells)
    return odd * 4 <= _width(cells)


def _is_fence(cells: Sequence[str]) -> bool:
    """Markdown's, around a table that was copied from a chat."""
    return len(cells) == 1 and cells[0].startswith("```")


def _width(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _names(header: Sequence[str]) -> list[str]:
    names, seen = [], Counter[str]()
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
