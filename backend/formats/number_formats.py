"""Excel's formats that dress a number as a code, such as 912345678 as 0912-345-678."""

import operator
import re
from functools import cache

_PART = re.compile(r'"([^"]*)"|\\(.)|([-() ])|([0#])')
_SECTION = re.compile(rf"(?:\[([<>]=?)(\d+)\])?((?:{_PART.pattern})+)")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CODE = re.compile(r"\(?0[\d() -]+|\(?\d+[() -]+\d[\d() -]*")


@cache
def makes_codes(form: str) -> bool:
    return any(as_code(digits, form) != digits for digits in ("1", "912345678"))


def as_code(digits: str, form: str) -> str:
    """The digits as they are, if the format makes an amount of them."""
    for section in form.split(";"):
        if not (parsed := _SECTION.fullmatch(section)):
            break
        if not parsed[1] or _TESTS[parsed[1]](int(digits), int(parsed[2])):
            shown = _filled_in(digits, _PART.findall(parsed[3])).strip(" -")
            return shown if _CODE.fullmatch(shown) else digits
    return digits


def _filled_in(digits: str, parts: list[tuple[str, ...]]) -> str:
    """From the right. The first place takes all the digits that are left."""
    left, places, shown = digits, sum(bool(part[-1]) for part in parts), ""
    for *literals, place in reversed(parts):
        if place:
            places -= 1
            left, taken = (left[:-1], left[-1:]) if places else ("", left)
            shown = (taken or place.strip("#")) + shown
        else:
            shown = "".join(literals) + shown
    return shown
