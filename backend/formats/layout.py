"""Telling a sheet's header and records from the titles and remarks around them."""

import itertools
import re
from collections.abc import Iterator

from backend.formats.columns import looks_like_a_value
from backend.formats.grids import Row

Numbered = tuple[int, Row]

_UNIT = re.compile(r"[-—%元€£¥]?|[A-Z]{0,2}\$|[(\[（]\D{1,12}[)\]）]")
_REMARK = re.compile(r"[:：*※。]|\.$|\d+ ?(?:筆|rows|records)|(?:\S+ +){3}\S")


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def has_values(row: Row) -> bool:
    return any(looks_like_a_value(cell.strip()) for cell in row)


def header_of(head: list[Numbered]) -> int:
    """The first row that is no title. A title is much narrower than the table, or stands above the table's names."""
    width = sorted(filled(row) for _, row in head)[len(head) * 3 // 4]  # a few rows may have notes at their side
    for at, ((number, row), (next_number, below)) in enumerate(itertools.pairwise(head)):
        names_below = filled(below) >= filled(row) and not has_values(below)
        figures = [each for _, each in head[at + 2 : at + 3] if has_values(each)]
        labelled = any(cell.strip().endswith((":", "：")) for cell in row)
        unlike_names = labelled or (filled(row) < width and (figures or next_number > number + 1 or has_values(row)))
        if filled(row) * 2 > width and not (names_below and unlike_names):
            return at + bool(figures and next_number == number + 1 and _is_second_header(row, below))
    return len(head) - 1


def _is_second_header(upper: Row, lower: Row) -> bool:
    """It leaves some names to the upper one, and gives some that the upper one lacks."""
    pairs = [(above.strip(), below.strip()) for above, below in itertools.zip_longest(upper, lower, fillvalue="")]
    return not has_values(lower) and any(b and not a for a, b in pairs) and any(a and b in ("", a) for a, b in pairs)


def names_in(header: Row, upper: Row) -> Iterator[str]:
    """Of a header in two rows, the upper one names what the lower one leaves empty, and tells its repeats apart."""
    names, group = [cell.strip() for cell in header], ""
    for name, above in itertools.zip_longest(names, map(str.strip, upper[: len(names)]), fillvalue=""):
        group = above or group
        yield f"{group} {name}" if name and names.count(name) > 1 else name or above


def gives_units(row: Row, below: Row) -> bool:
    return all(_UNIT.fullmatch(cell.strip()) for cell in row) and has_values(below)


def is_narrow(row: Row, width: int) -> bool:
    first = next(cell.strip() for cell in row if cell.strip())
    return filled(row) * 2 <= width and not looks_like_a_value(first)


def reads_as_a_remark(row: Row) -> bool:
    """A record that has only its name filled in does not."""
    return bool(_REMARK.search(" ".join(row).strip()))
