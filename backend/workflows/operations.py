"""How templates test, compare and count values. What has no one right answer is refused, never guessed.

People type numbers as text, so text that is a number counts as one wherever a number is wanted. It is otherwise left as
it was typed, so a code such as `007` keeps its digits.
"""

import math
import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import jinja2

from backend.core.errors import BadInput
from backend.core.prompts import to_json
from backend.core.strings import one_line
from backend.formats.values import ColumnType, plain, read_value

LONGEST_VALUE = 60  # characters of a number or a date

_ORDERINGS = {"lt": operator.lt, "lteq": operator.le, "gt": operator.gt, "gteq": operator.ge}


def as_text(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, unless it is a missing `else`
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def _quoted(value: Any) -> str:
    return one_line(as_text(value), 40)


def require_success(value: Any) -> None:
    """Refuse what a failed step gave, which would otherwise pass for a value that is not empty and equals nothing."""
    if isinstance(value, dict) and value.keys() == {"error"}:
        raise BadInput("value_of_failed_step", detail=one_line(as_text(value["error"]), 200))


def yes_or_no(value: Any) -> bool:
    if isinstance(value, bool):
        return value
    require_success(value)
    kinds = {str: "text", int: "number", float: "number", list: "list", dict: "fields"}
    raise BadInput(f"condition_is_{kinds.get(type(value), 'empty')}", value=_quoted(value))


def is_none(value: Any) -> bool:
    """A missing value is refused, or `is not none` would hold for every part of a failed step's result."""
    return not as_text(value) if isinstance(value, jinja2.Undefined) else value is None


def _date_or_none(text: str) -> Any:
    with suppress(ValueError):
        return read_value(text, ColumnType.DATE) if len(text) <= LONGEST_VALUE else None


def _number_or_none(value: Any) -> float | None:
    if isinstance(value, str) and len(value) <= LONGEST_VALUE:
        with suppress(ValueError):
            value = plain(read_value(value, ColumnType.NUMBER))
    return value if isinstance(value, int | float) else None


def as_number(value: Any) -> float:
    """Amounts are read as a table reads them. Jinja's own filters would make 0 of `1,200`."""
    if (number := _number_or_none(value)) is None:
        raise BadInput("template_not_a_number", value=_quoted(value))
    return number


def total(items: Iterable[Any]) -> float:
    numbers = [as_number(each) for each in items]
    return math.fsum(numbers) if any(isinstance(each, float) for each in numbers) else sum(numbers)


def _sort_keys(items: list[Any]) -> list[Any]:
    """Numbers and codes of digits go by size, dates by time, and other texts by their characters."""
    sizes = [int(each) if isinstance(each, str) and each.isdecimal() else _number_or_none(each) for each in items]
    if None not in sizes:
        return sizes
    if all(size is None and isinstance(each, str) for size, each in zip(sizes, items, strict=True)):
        dates = [_date_or_none(each) for each in items]
        return items if None in dates else dates
    raise BadInput("template_not_a_number", value=_quoted(items[sizes.index(None)]))


def in_order(items: Iterable[Any], reverse: bool = False) -> list[Any]:
    listed = list(items)
    keys = _sort_keys(listed)
    return [listed[index] for index in sorted(range(len(listed)), key=keys.__getitem__, reverse=yes_or_no(reverse))]


def extreme(choose: Callable[..., int], items: Iterable[Any]) -> Any:
    """The item that `min` or `max` chooses: as a number, unless the list has codes or other texts."""
    listed = list(items)
    chosen = listed[choose(range(len(listed)), key=_sort_keys(listed).__getitem__)]
    return chosen if None in map(_number_or_none, listed) else as_number(chosen)


def _equal(left: Any, right: Any) -> bool:
    if None not in (left, right) and isinstance(left, bool) != isinstance(right, bool):
        yes_or_no(right if isinstance(left, bool) else left)
    if isinstance(left, int | float) or isinstance(right, int | float):
        return _number_or_none(left) == _number_or_none(right)
    return left == right


def compare(*chain: Any) -> bool:
    """Values with Jinja's names for the operators between them, as `1, "lt", 2, "lt", 3`."""
    return all(_holds(*chain[start : start + 3]) for start in range(0, len(chain) - 1, 2))


def _holds(left: Any, name: str, right: Any) -> bool:
    for each in (left, right, *(right if isinstance(right, list) else ())):
        require_success(each)
    if name in _ORDERINGS:
        return _ORDERINGS[name](*_sort_keys([left, right]))
    if name in ("eq", "ne"):
        return _equal(left, right) == (name == "eq")
    found = any(_equal(left, each) for each in right) if isinstance(right, list) else left in right
    return found == (name == "in")
