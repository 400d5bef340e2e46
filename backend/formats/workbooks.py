"""The sheets of an Excel or OpenDocument workbook, with each cell as the text that a CSV file would have."""

import html
import itertools
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import python_calamine as calamine

from backend.core.errors import BadInput
from backend.core.strings import clean
from backend.formats.number_formats import as_code, makes_codes
from backend.formats.source import Locked, Source
from backend.formats.values import END, EXACT, POINT, narrow

Row = list[str]

_FORMAT = re.compile(r'formatCode="([^"]*)"')
_NEVER_CALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def sheets_of(source: Source) -> Iterator[tuple[str, Callable[[], Iterator[Row]], bool]]:
    """Each one's name, its rows, and whether it is hidden."""
    with source.parsing():
        try:
            book = calamine.load_workbook(source.path.open("rb"))
        except calamine.PasswordError:
            raise Locked("file_encrypted", name=source.name) from None
        padded = zipfile.is_zipfile(source.path) and _look_inside(source)
    for each in book.sheets_metadata:
        if each.typ == calamine.SheetTypeEnum.WorkSheet:
            rows = partial(_rows, source, book, each.name, padded=padded)
            yield clean(each.name), rows, each.visible != calamine.SheetVisibleEnum.Visible


def _look_inside(source: Source) -> bool:
    """Calamine sees neither formats nor formulas. Return whether a format makes a code of a number."""
    with zipfile.ZipFile(source.path) as archive:
        for name in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                for part in iter(partial(sheet.read, 2**22), b""):
                    if b"<f>" in part and (cell := _NEVER_CALCULATED.search(part)):
                        raise BadInput("formulas_not_calculated", name=source.name, cell=cell[1].decode())
        styles = archive.read("xl/styles.xml").decode(errors="replace") if "xl/styles.xml" in archive.namelist() else ""
    return any(makes_codes(html.unescape(each)) for each in _FORMAT.findall(styles))


def _rows(source: Source, book: calamine.CalamineWorkbook, name: str, *, padded: bool) -> Iterator[Row]:
    with source.parsing():
        sheet = _load(source, book, name)
        if not sheet.start:
            return
        left, merged_down = sheet.start[1], _merged_down(sheet)
        formats = _cells_with_formats(source, name) if padded else itertools.repeat(())
        previous: Row = []
        for number, cells in enumerate(sheet.iter_rows(preserve_errors=True)):
            row = [clean(cell) if type(cell) is str else _as_text(cell) for cell in cells]
            for column, cell in enumerate(next(formats, ())[left : left + len(row)]):
                if row[column].isdecimal() and cell.data_type == "n" and makes_codes(cell.number_format):
                    row[column] = as_code(row[column], cell.number_format)
            for column in merged_down.get(number, ()):
                if previous and 0 <= column - left < len(row) and not _is_amount(previous[column - left]):
                    row[column - left] = previous[column - left]
            yield (previous := row)


def _is_amount(cell: str) -> bool:
    """Repeated in each row that its cell spans, it would be counted as often."""
    return POINT.misfit(narrow(cell).strip() + END) is None


def _load(source: Source, book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)
    except calamine.CalamineError as error:
        if "Cell limit" in str(error):
            raise BadInput("cells_far_apart", name=source.name, sheet=name) from None
        raise


def _merged_down(sheet: calamine.CalamineSheet) -> dict[int, list[int]]:
    """By row, the columns whose cell is part of the one above, and so has its value."""
    columns = defaultdict[int, list[int]](list)
    with suppress(calamine.CalamineError):  # it knows none in an OpenDocument file
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            for row in range(top + 1, min(bottom, sheet.total_height) + 1) if left == right else ():
                columns[row].append(left)
    return columns


def _cells_with_formats(source: Source, name: str) -> Iterator[Any]:
    import openpyxl  # ten times slower than calamine, so only for a workbook that needs it

    sheet: Any = openpyxl.load_workbook(source.path.open("rb"), read_only=True, data_only=True)[name]
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _as_text(cell: object) -> str:
    if type(cell) is float:
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}{EXACT}"  # the digits that a spreadsheet keeps
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, calamine.CellError) else str(cell).partition(".")[0]
