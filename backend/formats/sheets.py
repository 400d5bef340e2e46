"""From a spreadsheet as people keep it to typed records. Whatever is left out or in doubt gets a note."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from backend.core.errors import BadInput
from backend.core.strings import one_line
from backend.core.texts import Note
from backend.formats import layout
from backend.formats.columns import RawColumn, looks_like_a_value
from backend.formats.grids import Grid, Row, grids_of
from backend.formats.layout import Numbered
from backend.formats.source import Source
from backend.formats.spool import batch_length, write_batch
from backend.formats.sums import Sums, Verdict, is_labelled
from backend.formats.values import ColumnType

MAX_RECORDS = 500_000
MAX_COLUMNS = 200
MAX_CELL = 32_767  # what a cell of Excel holds, so that every table can be exported
MAX_NAME = 100
MAX_SHEETS = 50
HEAD_ROWS = 30
FOOT_ROWS = 10

_YEAR = re.compile(r"(?:19|20)\d\d")


@dataclass(frozen=True)
class Hints:
    """What a person can say of a file that does not explain itself."""

    sheet: str | None = None
    header_row: int | None = None  # 0: it has none
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


@dataclass
class ReadSheet:
    name: str
    spool: Path
    columns: list[tuple[str, ColumnType]] = field(default_factory=list[tuple[str, ColumnType]])
    count: int = 0
    notes: list[Note] = field(default_factory=list[Note])


def read_sheets(source: Source, hints: Hints, folder: Path) -> list[ReadSheet]:
    """Every sheet that has anything in it and is not hidden, or the one that the hints name."""
    grids = grids_of(source)
    if hints.sheet and grids[0].name:
        wanted = [each for each in grids if each.name.strip() == hints.sheet.strip()]
        if not wanted:
            raise BadInput("no_such_sheet", sheet=hints.sheet, sheets=", ".join(each.name for each in grids))
    elif len(wanted := [each for each in grids if not each.hidden]) > MAX_SHEETS:
        raise BadInput("too_many_sheets", limit=MAX_SHEETS)
    sheets = [read_grid(source, grid, hints, folder / f"sheet-{number}") for number, grid in enumerate(wanted)]
    if not (sheets := [each for each in sheets if each.columns]):
        raise BadInput("file_empty", name=source.name)
    sheets.sort(key=lambda each: not each.count)  # a cover sheet is not the one to open
    if others := [each.name for each in grids if each not in wanted]:
        sheets[0].notes.append(
            Note("import.other_sheets" if hints.sheet else "import.hidden_sheets", sheets=", ".join(others))
        )
    return sheets


def read_grid(source: Source, grid: Grid, hints: Hints, spool: Path) -> ReadSheet:
    """An empty one has no columns."""
    sheet = ReadSheet(grid.name, spool)
    columns = _Reader(sheet, f"{source.name} › {grid.name}" if grid.name else source.name, hints).read(grid.rows())
    shown = ({each.shown_decimal for each in columns} | {grid.decimal}) - {None}
    decimal = hints.decimal or (shown.pop() if len(shown) == 1 else None)
    sheet.notes += [note for each in columns for note in each.settle({decimal, hints.date_order})]
    sheet.columns = [(each.name, each.type) for each in columns]
    with spool.open("wb") as file:
        for batch in range(len(columns[0].batches) if columns else 0):
            write_batch(file, [each.read(batch) for each in columns])
    return sheet


class _Reader:
    def __init__(self, sheet: ReadSheet, place: str, hints: Hints) -> None:
        self.sheet, self.place, self.hints = sheet, place, hints
        self.header: Row = []
        self.columns: list[RawColumn] = []
        self.noted: dict[str, list[Numbered]] = {
            why: [] for why in ("above", "units", "sums", "doubtful", "repeated", "below")
        }

    def read(self, all_rows: Iterator[Row]) -> list[RawColumn]:
        rows = ((number, row) for number, row in enumerate(all_rows, 1) if "".join(row).strip())
        if not (head := list(itertools.islice(rows, HEAD_ROWS + (self.hints.header_row or 0)))):
            return []
        rows = itertools.chain(self._take_header(head), rows)
        length, foot, sums = batch_length(len(self.columns)), [], Sums(self.columns)
        while batch := list(itertools.islice(rows, length)):
            batch[:0] = foot
            foot = batch[-FOOT_ROWS:]
            self._take(batch[:-FOOT_ROWS], sums)
        self._take(self._without_footer(foot), sums, closing=True)
        for why, left in self.noted.items():
            if left:
                numbers = ", ".join(str(number) for number, _ in sorted(left)[:10]) + ("…" if left[10:] else "")
                self.sheet.notes.append(
                    Note(f"import.rows_{why}", rows=numbers, text=one_line(" ".join(left[0][1]), 60))
                )
        return self._named([each for each in self.columns if each.name or each.filled])

    def _take_header(self, head: list[Numbered]) -> list[Numbered]:
        """Return the rows below it."""
        wanted = self.hints.header_row
        if wanted == 0:
            self.columns = [RawColumn("") for _ in range(max(len(row) for _, row in head))]
            return head
        at = (
            layout.header_of(head)
            if wanted is None
            else next((i for i, (n, _) in enumerate(head) if n == wanted), None)
        )
        if at is None:
            raise BadInput("no_such_header_row", name=self.place, row=wanted)
        number, self.header = head[at]
        self.noted["above"] = head[:at]
        upper = head[at - 1][1] if at and head[at - 1][0] == number - 1 and layout.filled(head[at - 1][1]) > 1 else []
        self.columns = [RawColumn(one_line(name, MAX_NAME)) for name in layout.names_in(self.header, upper)]
        if sum(bool(each.name) for each in self.columns) > MAX_COLUMNS:
            raise BadInput("too_many_columns", limit=MAX_COLUMNS)
        values = [cell for cell in map(str.strip, self.header) if looks_like_a_value(cell)]
        if wanted is None and not all(map(_YEAR.fullmatch, values)):
            self.sheet.notes.append(Note("import.header_doubtful", row=number))
        below = head[at + 1 :]
        if below[1:] and layout.gives_units(below[0][1], below[1][1]):
            self.noted["units"].append(below.pop(0))
        return below

    def _without_footer(self, foot: list[Numbered]) -> list[Numbered]:
        """Such as a signature or a source, set off by an empty row or following the total."""
        width = sum(bool(each.name) for each in self.columns)
        for at in range(1, len(foot)):
            (number, row), (number_above, above) = foot[at], foot[at - 1]
            begins = is_labelled(above) or (number > number_above + 1 and layout.reads_as_a_remark(row))
            if begins and all(layout.is_narrow(each, width) and not is_labelled(each) for _, each in foot[at:]):
                self.noted["below"] = foot[at:]
                return foot[:at]
        return foot

    def _take(self, batch: list[Numbered], sums: Sums, *, closing: bool = False) -> None:
        rows = [row for _, row in batch]
        verdicts = sums.judge(rows, closing=closing)
        why = {at: "sums" if verdict is Verdict.SUM else "doubtful" for at, verdict in verdicts.items()}
        if len(self.header) > 1 and self.header in rows:
            why |= {at: "repeated" for at, row in enumerate(rows) if row == self.header}
        if why:
            for at, reason in why.items():
                self.noted[reason].append(batch[at])
            batch = [each for at, each in enumerate(batch) if why.get(at) in (None, "doubtful")]
        if not batch:
            return
        self.sheet.count += len(batch)
        if self.sheet.count > MAX_RECORDS:
            raise BadInput("too_many_records", limit=MAX_RECORDS)
        for column, its_cells in itertools.zip_longest(self.columns, self._by_column(batch), fillvalue=None):
            self._fill(column, its_cells or [""] * len(batch), batch)  # pyright: ignore[reportArgumentType]

    def _by_column(self, batch: list[Numbered]) -> list[Sequence[str]]:
        rows, width = [row for _, row in batch], len(self.columns)
        if rows and max(map(len, rows)) > width:
            for number, row in batch:
                if "".join(row[width:]).strip():
                    raise BadInput("row_too_wide", name=self.place, row=number, cells=len(row), columns=width)
            rows = [row[:width] for row in rows]
        return list(itertools.zip_longest(*rows, fillvalue=""))

    def _fill(self, column: RawColumn, cells: Sequence[str], batch: list[Numbered]) -> None:
        column.take(cells)
        if len(column.batches[-1]) > MAX_CELL and len(longest := max(cells, key=len)) > MAX_CELL:
            raise BadInput("cell_too_long", name=self.place, row=batch[cells.index(longest)][0], limit=MAX_CELL)

    def _named(self, columns: list[RawColumn]) -> list[RawColumn]:
        if len(columns) > MAX_COLUMNS:
            raise BadInput("too_many_columns", limit=MAX_COLUMNS)
        written, taken = {each.name for each in columns}, set[str]()
        for place, column in enumerate(columns, 1):
            if not column.name or column.name in taken:
                stem = column.name[: MAX_NAME - 4]
                others = (f"{stem} {n}" if stem else f"#{n}" for n in itertools.count(2 if stem else place))
                column.name = next(name for name in others if name not in taken | written)
            taken.add(column.name)
        return columns
