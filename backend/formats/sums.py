"""Rows that add up those above them. As records, they would be counted twice."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto

from backend.formats.columns import RawColumn, looks_like_a_value
from backend.formats.grids import Row
from backend.formats.values import END, ColumnType, read_value

COLUMNS_CHECKED = 5

_CHINESE = "[小合總总] *[計计]|總和|總額|共計"
_MARKS = (
    "計",
    "计",
    "總和",
    "總額",
    "otal",
    "OTAL",
    "Sum",
    "SUM",
)  # every label has one, and they are quick to look for
_ANYWHERE = re.compile("|".join(_MARKS))
_CERTAIN = re.compile(r"(?:[小合總总] *[計计]|總和|sub-?total|grand total)[:：]?", re.IGNORECASE)
_CLOSING = re.compile(r"(?:totals?|sum|總額|共計)[:：]?", re.IGNORECASE)  # further up it may be a name
_LIKELY = re.compile(
    rf"(?:{_CHINESE}|(?:sub)?totals?\b).{{0,12}}|.*(?:{_CHINESE}|\b(?:sub)?total)[:：]?|sum", re.IGNORECASE
)
_AVERAGE = re.compile(r"(?:平均值?|average|mean|avg)[:：]?", re.IGNORECASE)


class Verdict(Enum):
    RECORD = auto()
    SUM = auto()
    DOUBTFUL = auto()  # it is labelled like one, but its figures do not add up


def _figure(cell: str) -> float:
    with suppress(ValueError):
        return float(read_value(cell, ColumnType.NUMBER) or 0)
    return 0


def is_labelled(row: Row) -> bool:
    return any(_LIKELY.fullmatch(cell) or _AVERAGE.fullmatch(cell) for cell in map(str.strip, row))


class Sums:
    """Once one row is in doubt, it keeps running totals of that row's columns."""

    def __init__(self, columns: Sequence[RawColumn]) -> None:
        self.columns = columns
        self.totals: dict[int, float] = {}
        self.starts: set[tuple[int, float]] = set()  # the totals at which a group may have begun
        self.last = Verdict.RECORD

    def judge(self, rows: list[Row], *, closing: bool) -> dict[int, Verdict]:
        """By place, those of a batch that are no plain records. The columns hold all the records before it."""
        verdicts: dict[int, Verdict] = {}
        if self.totals or closing or _may_have_one(rows):
            for at, row in enumerate(rows):
                self.last = self._verdict(rows, at, verdicts, last=closing and at == len(rows) - 1)
                if self.last is not Verdict.RECORD:
                    verdicts[at] = self.last
                for column, total in self.totals.items():
                    if self.last is Verdict.SUM:
                        self.starts.add((column, round(total, 2)))
                    elif column < len(row):
                        self.totals[column] += _figure(row[column])
        return verdicts

    def _verdict(self, rows: list[Row], at: int, earlier: dict[int, Verdict], *, last: bool) -> Verdict:
        row = rows[at]
        if not (last or self.last is Verdict.SUM or _ANYWHERE.search("".join(row))):
            return Verdict.RECORD
        cells = [cell for cell in map(str.strip, row) if cell.strip("-")]
        words = [cell for cell in cells if not looks_like_a_value(cell)]
        if len(words) == len(cells) or len(words) > 3:  # noqa: PLR2004
            return Verdict.RECORD
        certain = [_CERTAIN, *([_CLOSING] if last else []), *([_AVERAGE] if self.last is Verdict.SUM else [])]
        labelled = any(map(_LIKELY.fullmatch, words))
        unlabelled = last and not words and not row[0].strip() and self.columns[0].name != "" and at > 1
        if (labelled or unlabelled) and not self.totals:
            self._begin(row, [each for place, each in enumerate(rows[:at]) if earlier.get(place) is not Verdict.SUM])
        if any(label.fullmatch(word) for label in certain for word in words):
            return Verdict.SUM
        if (labelled or unlabelled) and self._adds_up(row):
            return Verdict.SUM
        return Verdict.DOUBTFUL if labelled else Verdict.RECORD

    def _begin(self, row: Row, above: list[Row]) -> None:
        for column in [place for place, cell in enumerate(row[: len(self.columns)]) if _figure(cell)][
            -COLUMNS_CHECKED:
        ]:
            stored = (cell for batch in self.columns[column].batches for cell in batch.split(END))
            self.totals[column] = sum(map(_figure, stored)) + sum(
                _figure(each[column]) for each in above if each[column:]
            )
            self.starts.add((column, 0))

    def _adds_up(self, row: Row) -> bool:
        figures = {column: _figure(row[column]) for column in self.totals if column < len(row)}
        return any(
            figure and (column, round(self.totals[column] - figure, 2)) in self.starts
            for column, figure in figures.items()
        )


def _may_have_one(rows: list[Row]) -> bool:
    text = "".join(map("".join, rows))
    return any(mark in text for mark in _MARKS)
