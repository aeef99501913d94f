"""Excel workbooks. Calamine holds a sheet in memory as a full grid, so its size is checked first."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import IO
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from triage.importers.files.opening.tables import keyed
from triage.importers.limits import MIB, MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES
from triage.importers.records import Record, Unreadable

_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,8})(\d{1,12})""")


def is_workbook(archive: ZipFile) -> bool:
    return "xl/workbook.xml" in archive.namelist()


def sheet_names(archive: ZipFile, stream: IO[bytes]) -> list[str]:
    """Of the sheets that a person sees."""
    if sum(member.file_size for member in archive.infolist()) > MOST_WORKBOOK_BYTES:
        limit = f"{MOST_WORKBOOK_BYTES // MIB} MiB"
        raise Unreadable(f"The workbook unpacks to more than the limit of {limit}. Save it as CSV.")
    for name in archive.namelist():
        if name.lower().endswith(".xml") and _grid_size(archive.read(name)) > MOST_SHEET_CELLS:
            raise Unreadable(
                f"A sheet spans more than the limit of {MOST_SHEET_CELLS:,} cells. Save it as CSV."
            )
    with _opened(stream) as workbook:
        return [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]


def sheet_rows(stream: IO[bytes], name: str) -> Iterator[Record]:
    with _opened(stream) as workbook:
        sheet = workbook.get_sheet_by_name(name)
        rows, merged = sheet.to_python(), sheet.merged_cell_ranges or []
        above, left = sheet.start or (0, 0)
    for (top, column), (bottom, _) in merged:  # A cell that is merged downwards holds for each of its rows.
        if 0 <= top - above < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[top - above + 1 : bottom - above + 1]:
                row[column - left] = rows[top - above][column - left]
    return keyed((line, [_text(cell) for cell in row]) for line, row in enumerate(rows, above + 1))


@contextmanager
def _opened(stream: IO[bytes]) -> Iterator[CalamineWorkbook]:
    stream.seek(0)
    content = io.BytesIO(stream.read())
    try:
        with CalamineWorkbook.from_filelike(content) as workbook:
            yield workbook
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # A panic in Calamine's Rust is not an Exception.
        raise Unreadable("The workbook is damaged. Open it and save it again, or save it as CSV.") from None


def _grid_size(xml: bytes) -> int:
    height, columns = 0, {b"A"}
    for cell in _CELL.finditer(xml):
        height = max(height, int(cell[2]))
        columns.add(cell[1].upper())
    return height * max(
        sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(column)))
        for column in columns
    )


def _text(cell: object) -> str:
    match cell:
        case float() if cell.is_integer():
            return str(int(cell))
        case bool():
            return str(cell).lower()
        case date():
            return cell.isoformat()
    return str(cell).replace("\r\n", "\n")
