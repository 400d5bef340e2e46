"""A CSV file or a workbook as rows of text, empty ones included, so that rows keep their numbers."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from backend.core.errors import BadInput
from backend.formats.source import Kind, Source

Row = list[str]

SAMPLE_ROWS = 100
LEAST_SHARE = 0.25
_SEPARATORS = "\t;,"
_NAMED_SEPARATOR = re.compile(r'"?sep=([\t;,])"?\n', re.IGNORECASE)
_MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|<meta|<head|<style|MIME-Version:|\[?\s*\{)", re.IGNORECASE)


@dataclass(frozen=True)
class Grid:
    name: str  # empty for a CSV file
    rows: Callable[[], Iterator[Row]]
    hidden: bool = False
    decimal: str | None = "point"  # how it writes numbers when nothing else tells. None: it may be either way


def grids_of(source: Source) -> list[Grid]:
    match source.kind():
        case Kind.WORKBOOK:
            from backend.formats.workbooks import sheets_of

            return [Grid(*each) for each in sheets_of(source)]
        case Kind.TEXT:
            return [_delimited(source)]
        case _:
            raise BadInput("not_a_spreadsheet", name=source.name)


def _delimited(source: Source) -> Grid:
    text = source.text()
    if _MARKUP.match(text):  # many systems export a web page and call it .xls
        raise BadInput("markup_not_a_spreadsheet", name=source.name)
    csv.field_size_limit(len(text))
    named = _NAMED_SEPARATOR.match(text)
    separator = named[1] if named else max(_SEPARATORS, key=partial(_fit, text[:100_000]))
    content = (text[named.end() - 1 :] if named else text).encode()

    def rows() -> Iterator[Row]:
        reader = _reader(io.TextIOWrapper(io.BytesIO(content), "utf-8"), separator, strict=True)
        line = 0
        try:
            for row in reader:
                line = reader.line_num
                yield row
        except csv.Error:
            raise BadInput("csv_quotes", name=source.name, line=line + 1) from None

    # Where the comma is the decimal mark, spreadsheets separate by semicolons.
    return Grid("", rows, decimal=None if separator == ";" else "point")


def _reader(lines: io.TextIOBase, separator: str, *, strict: bool) -> "csv._reader":  # pyright: ignore
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _fit(sample: str, separator: str) -> tuple[float, bool]:
    """The share of rows that it splits alike. Of equals the comma comes last, and of those that hardly split, first."""
    rows = itertools.islice(filter(any, _reader(io.StringIO(sample), separator, strict=False)), SAMPLE_ROWS)
    widths = [len(row) for row in rows]
    split = Counter(width for width in widths if width > 1)
    share = max(split.values()) / len(widths) if split else 0
    return (share, False) if share >= LEAST_SHARE else (0, separator == ",")
