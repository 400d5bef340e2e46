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
from backend.formats.columns import RawColumn, looks_like_a_value
from backend.formats.grids import Grid, Row, grids_of
from backend.formats.source import Source
from backend.formats.spool import batch_length, write_batch
from backend.formats.values import END, ColumnType

MAX_RECORDS = 500_000
MAX_COLUMNS = 200
MAX_CELL = 32_767  # what a cell of Excel holds, so that every table can be exported
MAX_NAME = 100
MAX_SHEETS = 50
HEAD_ROWS = 30
FOOT_ROWS = 10

_SUM = r"(?:[小合總总] *[計计]|總和|sub-?total|grand total)[:：]?"
_SUM_CELL = re.compile(rf"{END} *{_SUM} *{END}", re.IGNORECASE)
_SUM_LABEL = re.compile(_SUM, re.IGNORECASE)
_LAST_SUM_LABEL = re.compile(r"(?:totals?|sum|總額|共計)[:：]?", re.IGNORECASE)  # further up it may be a name
_UNIT = re.compile(r"[-—%元€£¥]?|[A-Z]{0,2}\$|[(\[（]\D{1,12}[)\]）]")
_YEAR = re.compile(r"(?:19|20)\d\d")

Numbered = tuple[int, Row]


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
    shown = {each.shown_decimal for each in columns} - {None}
    decimal = hints.decimal or (None if len(shown) > 1 else next(iter(shown), grid.decimal))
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
        self.left_out: dict[str, list[Numbered]] = {"above": [], "units": [], "sums": [], "repeated": [], "below": []}

    def read(self, all_rows: Iterator[Row]) -> list[RawColumn]:
        rows = ((number, row) for number, row in enumerate(all_rows, 1) if "".join(row).strip())
        if not (head := list(itertools.islice(rows, HEAD_ROWS + (self.hints.header_row or 0)))):
            return []
        rows = itertools.chain(self._take_header(head), rows)
        length, foot = batch_length(len(self.columns)), []
        while batch := list(itertools.islice(rows, length)):
            batch[:0] = foot
            foot = batch[-FOOT_ROWS:]
            self._take(batch[:-FOOT_ROWS])
        self._take(self._without_footer(foot))
        for why, left in self.left_out.items():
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
        at = _header_of(head) if wanted is None else next((i for i, (n, _) in enumerate(head) if n == wanted), None)
        if at is None:
            raise BadInput("no_such_header_row", name=self.place, row=wanted)
        number, self.header = head[at]
        self.left_out["above"] = head[:at]
        upper = head[at - 1][1] if at and head[at - 1][0] == number - 1 and _filled(head[at - 1][1]) > 1 else []
        self.columns = [RawColumn(one_line(name, MAX_NAME)) for name in _names(self.header, upper)]
        if sum(bool(each.name) for each in self.columns) > MAX_COLUMNS:
            raise BadInput("too_many_columns", limit=MAX_COLUMNS)
        values = [cell for cell in map(str.strip, self.header) if looks_like_a_value(cell)]
        if wanted is None and not all(map(_YEAR.fullmatch, values)):
            self.sheet.notes.append(Note("import.header_doubtful", row=number))
        below = head[at + 1 :]
        if below[1:] and all(_UNIT.fullmatch(cell.strip()) for cell in below[0][1]) and _has_values(below[1][1]):
            self.left_out["units"].append(below.pop(0))
        return below

    def _without_footer(self, foot: list[Numbered]) -> list[Numbered]:
        """Such as a signature or a source, set off by an empty row or following the total."""
        width = sum(bool(each.name) for each in self.columns)
        for at in range(1, len(foot)):
            (number, row), after = foot[at], foot[at + 1 :]
            if all(_filled(each) * 2 <= width and _is_prose(each) for _, each in after):
                if _is_sum(row, _LAST_SUM_LABEL) or _is_sum(row, _SUM_LABEL):
                    self.left_out["sums"].append(foot[at])
                    self.left_out["below"] = after
                    return foot[:at]
                set_off = number > foot[at - 1][0] + 1
                if set_off and _filled(row) * 2 <= width and _is_prose(row) and _reads_as_a_remark(row, width):
                    self.left_out["below"] = foot[at:]
                    return foot[:at]
        return foot

    def _take(self, batch: list[Numbered]) -> None:
        cells = self._by_column(batch)
        first = END.join(("", *itertools.chain(*cells[:3]), ""))
        if _SUM_CELL.search(first) or (len(self.header) > 1 and cells and self.header[0] in cells[0]):
            sums = [each for each in batch if _is_sum(each[1], _SUM_LABEL)]
            repeated = [each for each in batch if each[1] == self.header]
            self.left_out["sums"] += sums
            self.left_out["repeated"] += repeated
            dropped = {number for number, _ in sums + repeated}
            cells = self._by_column(batch := [each for each in batch if each[0] not in dropped])
        if not batch:
            return
        self.sheet.count += len(batch)
        if self.sheet.count > MAX_RECORDS:
            raise BadInput("too_many_records", limit=MAX_RECORDS)
        for column, its_cells in itertools.zip_longest(self.columns, cells, fillvalue=None):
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


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_values(row: Row) -> bool:
    return any(looks_like_a_value(cell.strip()) for cell in row)


def _names(header: Row, upper: Row) -> Iterator[str]:
    """Of a header in two rows, the upper one names what the lower one leaves empty, and tells its repeats apart."""
    names, group = [cell.strip() for cell in header], ""
    for name, above in itertools.zip_longest(names, map(str.strip, upper[: len(names)]), fillvalue=""):
        group = above or group
        yield f"{group} {name}" if name and names.count(name) > 1 else name or above


def _is_sum(row: Row, label: re.Pattern[str]) -> bool:
    """Its label, at most one word before that, and otherwise only figures."""
    words = [cell for cell in map(str.strip, row) if cell.strip("-") and not looks_like_a_value(cell)]
    return 0 < len(words) <= 2 and bool(label.fullmatch(words[-1])) and _filled(row) > len(words)  # noqa: PLR2004


def _is_prose(row: Row) -> bool:
    return not looks_like_a_value(next(cell.strip() for cell in row if cell.strip()))


def _reads_as_a_remark(row: Row, width: int) -> bool:
    """A record that has only its name filled in is no footer."""
    text = " ".join(row).strip()
    return width > 1 and (bool(re.search(r"[:：*※。]|\.$|\d+ ?(?:筆|rows|records)", text)) or len(text.split()) > 3)  # noqa: PLR2004


def _header_of(head: list[Numbered]) -> int:
    """The first row that is no title. A title is much narrower than the table, or narrower and above its names."""
    width = max(_filled(row) for _, row in head)
    for at, ((number, row), (next_number, below)) in enumerate(itertools.pairwise(head)):
        names_below = _filled(below) >= _filled(row) and not _has_values(below)
        set_off = any(cell.strip().endswith((":", "：")) for cell in row) or next_number > number + 1
        figures_follow = any(_has_values(each) for _, each in head[at + 2 : at + 3])
        above_names = names_below and (set_off or figures_follow or _has_values(row))
        if _filled(row) == width or not (_filled(row) * 2 <= width or above_names):
            return at
    return len(head) - 1
