"""Giving a column of a file its type. Where a value can be read two ways, the column stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from backend.core.strings import one_line
from backend.core.texts import Note
from backend.formats import values
from backend.formats.values import END, EXACT, PLAIN, POINT, READINGS, ColumnType, Reading, Value, narrow

_MARKS = r"-+|—|n/?a|null|none|nan|無|#(?:n/a|div/0!|value!|ref!|name\?|num!|null!)"
_NO_VALUE = re.compile(rf"(?:\A|(?<={END}))(?:{_MARKS})(?={END})", re.IGNORECASE)
# How programs make a spreadsheet take a cell for text: ="0912", or an apostrophe in front.
_FORCED = re.compile(rf"""(?:\A|(?<={END}))(?:="([^"{END}]*)"(?={END})|'(?=[-=+@]|0\d+{END}))""")
_ROC = re.compile(rf"(?:\A|{END})\d{{3}}[-./]")
_SEPARATED = re.compile(r"[.,]")
_WHOLE = Reading("whole", ColumnType.NUMBER, r"-?(?:0|[1-9]\d{0,14})", float)
_CODE = re.compile(r"[0+(][\d() -]+|\d{16,}")
_ONE_DECIMAL = re.compile(rf"(?:\A|(?<={END}))(\d+\.\d0?)(?={END})")


@dataclass
class RawColumn:
    """Its cells are kept as one text a batch, which takes about the memory that they do in the file."""

    name: str
    batches: list[str] = field(default_factory=list[str])
    readings: Sequence[Reading] = READINGS  # those that fit every cell so far
    filled: bool = False
    has_values: bool = False  # anything but marks for "no value"
    two_ways: bool = False  # a number has a point or a comma in it
    units: set[str] = field(default_factory=set[str])
    marks: set[str] = field(default_factory=set[str])
    misfit: str = ""
    reading: Reading | None = None

    def take(self, cells: Sequence[str]) -> None:
        joined = END.join(map(str.strip, cells)) + END
        if values.COMMA in self.readings and EXACT in "".join(cells):
            self.readings = [each for each in self.readings if each is not values.COMMA]
        if '="' in joined or "'" in joined:
            joined = _FORCED.sub(r"\1", joined)
        self.batches.append(joined)
        if len(joined) > len(cells):
            self.filled = True
            if self.readings:
                self._narrow_down(joined)

    def _narrow_down(self, cells: str) -> None:
        plain = PLAIN.misfit(cells) is None
        if not plain:
            cells = narrow(END.join(dict.fromkeys(cells.split(END)[:-1])) + END)
            self.marks.update(_NO_VALUE.findall(cells))
            cells = _NO_VALUE.sub("", cells)
        whole = plain and "." not in cells
        misfits = {
            each: None if (plain and each is POINT) or (whole and each is values.COMMA) else _misfit(each, cells)
            for each in self.readings
        }
        self.readings = [each for each, misfit in misfits.items() if misfit is None]
        if not self.readings:
            self.misfit = _odd_one_out(list(misfits), cells, seen_others=self.has_values)
        elif self.readings[0].type is ColumnType.NUMBER:
            self.two_ways = self.two_ways or bool(_SEPARATED.search(cells))
            self.units |= set() if plain else values.units_in(cells)
        self.has_values = self.has_values or bool(cells.strip(END))

    @property
    def shown_decimal(self) -> str | None:
        """`point` or `comma`, if this column can only be read so."""
        return self.readings[0].name if len(self.readings) == 1 and self.two_ways else None

    def settle(self, preferred: set[str | None]) -> Iterator[Note]:
        """Choose its reading, with the names of those that settle a doubt. Yields what the person should know."""
        if not self.has_values:
            return
        if not self.readings:
            if self.misfit:
                yield Note("import.mixed", column=self.name, value=one_line(self.misfit, 40))
            return
        first, named = self.readings[0], values.distinct_units(self.units)
        # Points alone, as in 192.168.100.101, do not make a number in the continental style.
        only_way = len(self.readings) == 1 and (first is not values.COMMA or any("," in each for each in self.batches))
        agreed = only_way or first is values.YEAR_FIRST or (first is POINT and not self.two_ways)
        chosen = first if agreed else next((each for each in self.readings if each.name in preferred), None)
        if len(named) > 1 or ("%" in named and not self._all_percentages()):
            yield Note("import.mixed_units", column=self.name, units=" ".join(sorted(self.units)))
        elif clause := self._clause_number():
            yield Note("import.clause_numbers", column=self.name, value=clause)
        elif not chosen:
            example = next(cell for cell in self._cells() if len(cell) > 4 and not cell.isdecimal())  # noqa: PLR2004
            yield Note(f"import.two_ways_{first.type}", column=self.name, value=example)
        else:
            self.reading = chosen
            if self.units:
                key = "import.percentages" if "%" in named else "import.currency"
                yield Note(key, column=self.name, unit=min(named))
            if chosen is values.COMMA and self.two_ways:
                yield Note("import.decimal_comma", column=self.name)
            if chosen.type is ColumnType.DATE and _ROC.search(self.batches[0]):
                yield Note("import.roc_years", column=self.name)
            if self.marks:
                yield Note("import.no_value", column=self.name, marks=" ".join(sorted(self.marks)))

    def _cells(self) -> Iterator[str]:
        return (cell for batch in self.batches for cell in _NO_VALUE.sub("", narrow(batch)).split(END) if cell)

    def _clause_number(self) -> str | None:
        """Return a cell such as 1.10 in a column that also has 1.1 and 1.9. As a number it would be the same as 1.1."""
        if not any(f".9{END}" in batch for batch in self.batches):
            return None
        cells = {cell for batch in self.batches for cell in _ONE_DECIMAL.findall(batch)}
        return min(
            (each for each in cells if each.endswith(".10") and {each[:-1], f"{each[:-2]}9"} <= cells), default=None
        )

    def _all_percentages(self) -> bool:
        return all("%" in cell or cell == "0" for cell in self._cells())

    @property
    def type(self) -> ColumnType:
        return self.reading.type if self.reading else ColumnType.TEXT

    def read(self, batch: int) -> list[Value]:
        joined = self.batches[batch]
        if not self.reading:
            return [cell or None for cell in joined.split(END)[:-1]]
        if self.reading.type is ColumnType.NUMBER and self._floats(joined):
            return [float(cell) if cell else None for cell in joined.split(END)[:-1]]
        cells = (_NO_VALUE.sub("", narrow(joined)) if self.marks else narrow(joined)).split(END)[:-1]
        known = {cell: self.reading.read(cell) if cell else None for cell in set(cells)}
        return list(map(known.__getitem__, cells))

    def _floats(self, cells: str) -> bool:
        return (PLAIN if self.reading is POINT else _WHOLE).misfit(cells) is None


def _misfit(reading: Reading, cells: str) -> str | None:
    if (misfit := reading.misfit(cells)) is not None or reading.type is not ColumnType.DATE:
        return misfit
    for cell in filter(None, cells.split(END)):
        try:
            reading.read(cell)
        except ValueError:  # such as the 30th of February
            return cell
    return None


def _odd_one_out(readings: list[Reading], cells: str, *, seen_others: bool) -> str:
    """The cell that made text of a column that is mostly something else."""
    distinct = [cell for cell in cells.split(END) if cell][:1000]
    for reading in readings:
        odd = [cell for cell in distinct if _misfit(reading, cell + END) is not None]
        if (seen_others or len(odd) * 2 <= len(distinct)) and (cell := odd[0] if odd else _misfit(reading, cells)):
            return "" if _CODE.fullmatch(cell) else cell
    return ""


def looks_like_a_value(cell: str) -> bool:
    return bool(cell) and any(each.misfit(narrow(cell) + END) is None for each in READINGS[:-1])
