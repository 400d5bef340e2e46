"""Records as a CSV or XLSX file. Text that looks like a formula stays text."""

import csv
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from backend.core.strings import no_formula
from backend.formats.spool import read_batches
from backend.formats.values import ColumnType, as_text

Columns = Sequence[tuple[str, ColumnType]]

FIRST_EXCEL_DATE = "1900-03-01"
LARGEST_IN_FULL = 1e11  # from here Excel would show 1E+11


def write_csv(columns: Columns, spool: Path, target: Path) -> None:
    with target.open("w", encoding="utf-8-sig", newline="") as file:  # without the mark, Excel guesses the encoding
        writer = csv.writer(file)
        writer.writerow(no_formula(name) for name, _ in columns)
        for batch in read_batches(spool):
            texts = (_texts(cells, kind) for cells, (_, kind) in zip(batch, columns, strict=True))
            writer.writerows(zip(*texts, strict=True))


def _texts(cells: Sequence[Any], kind: ColumnType) -> Iterator[str]:
    if kind is ColumnType.TEXT:
        return (no_formula(cell or "") for cell in cells)
    return (cell.replace("T", " ") if kind is ColumnType.DATE and cell else as_text(cell) for cell in cells)


def write_xlsx(columns: Columns, spool: Path, target: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(target, {"constant_memory": True, "tmpdir": target.parent}) as book:
        book.use_zip64()
        sheet = book.add_worksheet()
        day, moment, whole = (
            book.add_format({"num_format": each}) for each in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "0")
        )

        def write_date(row: int, column: int, date: str) -> None:
            if date < FIRST_EXCEL_DATE:
                sheet.write_string(row, column, date)
            else:
                sheet.write_datetime(row, column, datetime.fromisoformat(date), moment if "T" in date else day)

        def write_number(row: int, column: int, number: float) -> None:
            sheet.write_number(
                row, column, number, whole if abs(number) >= LARGEST_IN_FULL and not number % 1 else None
            )

        by_type: dict[ColumnType, Any] = {
            ColumnType.TEXT: sheet.write_string,
            ColumnType.NUMBER: write_number,
            ColumnType.DATE: write_date,
            ColumnType.BOOLEAN: sheet.write_boolean,
        }
        writers, bold = [by_type[kind] for _, kind in columns], book.add_format({"bold": True})
        for column, (name, _) in enumerate(columns):
            sheet.write_string(0, column, name, bold)
        sheet.set_column(0, len(columns) - 1, 20)
        sheet.freeze_panes(1, 0)
        records = (record for batch in read_batches(spool) for record in zip(*batch, strict=True))
        for row, record in enumerate(records, 1):
            for column, cell in enumerate(record):
                if cell is not None:
                    writers[column](row, column, cell)
