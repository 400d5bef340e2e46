"""Numbers, dates and truth values as people write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from functools import cached_property, lru_cache, partial

Value = str | float | bool | None

END = "\0"  # follows each cell of a column that is kept as one text. Cleaned text has none
EXACT = "\x1f"  # follows a fraction that a workbook held as a number, so its point is one. It is stripped as a space
ROC_YEAR_ZERO = 1911
NOON = 12


class ColumnType(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    DATE = "date"  # ISO text, with the time if there is one
    BOOLEAN = "boolean"


@dataclass(frozen=True)
class Reading:
    """One way to read a column. `read` is given only what `pattern` matches, and may still raise ValueError."""

    name: str
    type: ColumnType
    pattern: str
    read: Callable[[str], Value]

    @cached_property
    def _cells(self) -> re.Pattern[str]:
        return re.compile(f"(?:(?:{self.pattern})?{END})*+", re.IGNORECASE | re.ASCII)

    def misfit(self, cells: str) -> str | None:
        """The first of these cells that does not look right."""
        fitting = self._cells.match(cells)
        rest = fitting.end() if fitting else 0
        return cells[rest : cells.index(END, rest)] if rest < len(cells) else None


_CURRENCIES = {
    "NT$": ("nt$", "ntd", "twd", "新台幣", "新臺幣", "台幣"),
    "US$": ("us$", "usd", "美元", "美金"),
    "HK$": ("hk$", "hkd", "港幣"),
    "CNY": ("rmb", "cny", "人民幣"),
    "JPY": ("jpy", "日圓", "円"),
    "€": ("€", "eur", "歐元"),
    "£": ("£", "gbp"),
    "¥": ("¥",),
    "$": ("$",),
    "元": ("元整", "元"),
}
_UNITS = {mark: unit for unit, marks in _CURRENCIES.items() for mark in marks} | {"%": "%"}
_CURRENCY = "|".join(re.escape(mark) for mark in sorted(_UNITS, key=len, reverse=True) if mark != "%")
_UNIT = re.compile(f"{_CURRENCY}|%", re.IGNORECASE)
_MAY_MEAN = {"$": ("NT$", "US$", "HK$"), "元": ("NT$", "CNY", "¥", "$"), "¥": ("CNY", "JPY")}
_SCALES = {"千": 3, "萬": 4, "万": 4, "億": 8, "亿": 8, "%": -2}
_DIGITS = re.compile(r"\d[\d., ']*(?:e[-+]?\d+)?|[.,]\d+", re.IGNORECASE)


def units_in(cells: str) -> set[str]:
    return {_UNITS[mark.lower()] for mark in set(_UNIT.findall(cells))}


def distinct_units(units: set[str]) -> set[str]:
    """Without a sign that may stand for one of the others."""
    return {each for each in units if units.isdisjoint(_MAY_MEAN.get(each, ()))}


def _number_pattern(point: str, grouping: str) -> str:
    """A leading zero or plus sign, or more digits than a float holds, makes a code or a phone number."""
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{grouping}']\d{{3}}){{1,4}}"
    spaced = rf"[1-9]\d{{0,2}}(?: \d{{3}}){{1,4}}(?=[{point}]\d)|[1-9]\d{{0,2}} \d{{3}}|[1-9]\d?(?: \d{{3}}){{2}}"
    digits = rf"(?:(?:{whole}|{spaced})(?:[{point}]\d+)?|[{point}]\d+|[1-9](?:[{point}]\d+e[-+]?|e[-+])\d\d?)"
    amount = rf"(?:(?:{_CURRENCY}) ?)?{digits}(?: ?[千萬万億亿])?(?: ?(?:{_CURRENCY}|%))?"
    return (
        rf"-?{digits}|(?:- ?|\+(?!\d{{7}}))?{amount}|{amount}-|(?:(?:{_CURRENCY}) ?)?\({amount}\)"
        rf"|(?:{_CURRENCY}) ?-{amount}"
    )


def _number(point: str, text: str) -> float:
    written = _DIGITS.search(text)
    if not written:
        raise ValueError(text)
    grouping = "," if point == "." else "."
    digits = written[0].replace(grouping, "").replace(" ", "").replace("'", "").replace(point, ".")
    rest = text.replace(written[0], "")
    scale = sum(_SCALES.get(mark, 0) for mark in rest)
    number = float(Decimal(digits).scaleb(scale)) if scale else float(digits)
    return -number if "-" in rest or "(" in rest else number


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?: ?\((?:週|周|星期)?[一二三四五六日]\)| ?(?:週|周|星期)[一二三四五六日])?"
_TIME = r"(?:,?[ T]?(?:(?:上午|下午) ?)?(?<!\d)\d\d?:\d\d(?::\d\d(?:\.0+)?)?(?: ?[ap]m)?)?"
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")
_YEAR = r"(?:[12]\d{3}|9999|1\d\d|0\d\d|(?:中華)?民國 ?\d{1,3})"
_PART_NUMBER = r"\d{3}-(?:\d-|\d\d-\d(?!\d))"  # 101-1-1 is no year of the Republic
_YEAR_FIRST = rf"(?!{_PART_NUMBER}){_YEAR}(?:-\d\d?-\d\d?|/\d\d?/\d\d?|\.\d\d?\.\d\d?| ?年 ?\d\d? ?月 ?\d\d? ?[日號])"
_MONTH_NAMED = rf"(?:\d\d?[ -]{_MONTH},?[ -]|{_MONTH} \d\d?(?:st|nd|rd|th)?,? )[12]\d{{3}}"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.][12]\d{3}"
_NUMBERS = re.compile(r"\d+")


@lru_cache(2**16)
def _date(order: str, text: str) -> str:
    text, clock = text.lower(), _CLOCK.search(text)
    written = _NUMBERS.findall(text[: clock.start()] if clock else text)
    if len(written) == 2:  # noqa: PLR2004 - the month has a name
        order, written = "dym", [*written, next(number for number, name in enumerate(_MONTHS, 1) if name in text)]
    elif len(written[0]) > 2 or "民國" in text:  # noqa: PLR2004
        order = "ymd"
    year, month, day = (int(written[order.index(part)]) for part in "ymd")
    hour, minute, second = (int(each or 0) for each in clock.groups()) if clock else (0, 0, 0)
    if "下午" in text or text.endswith("pm"):
        hour = hour % NOON + NOON
    elif "上午" in text or text.endswith("am"):
        hour %= NOON
    year += ROC_YEAR_ZERO if year < 1000 else 0  # noqa: PLR2004
    return datetime(year, month, day, hour, minute, second).isoformat().removesuffix("T00:00:00")  # noqa: DTZ001


def _dates(order: str, *forms: str) -> Reading:
    pattern = f"(?:{'|'.join((_YEAR_FIRST, _MONTH_NAMED, *forms))}){_WEEKDAY}{_TIME}"
    return Reading(order, ColumnType.DATE, pattern, partial(_date, order))


_TRUTHS = {"true": True, "yes": True, "是": True, "false": False, "no": False, "否": False}

# What nearly every column of numbers is, and `float` reads fastest. Whatever it matches, POINT matches too.
PLAIN = Reading("plain", ColumnType.NUMBER, r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", float)
POINT = Reading("point", ColumnType.NUMBER, _number_pattern(".", ","), partial(_number, "."))
COMMA = Reading("comma", ColumnType.NUMBER, _number_pattern(",", "."), partial(_number, ","))
YEAR_FIRST, DAY_FIRST, MONTH_FIRST = _dates("ymd"), _dates("dmy", _YEAR_LAST), _dates("mdy", _YEAR_LAST)
TRUTH = Reading("truth", ColumnType.BOOLEAN, "|".join(_TRUTHS), lambda text: _TRUTHS[text.lower()])
READINGS = (POINT, COMMA, YEAR_FIRST, DAY_FIRST, MONTH_FIRST, TRUTH)

_WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NARROW = _WIDE | str.maketrans("\u2212\u2013\xa0\u202f\u2009\u3000\u2019￥", "--    '¥")


def narrow(text: str) -> str:
    """Full-width and typographic forms as ASCII."""
    return text if text.isascii() else text.translate(_NARROW)


def read_value(text: str, wanted: ColumnType) -> Value:
    """One value that a person or a model typed. Raises ValueError."""
    if wanted is ColumnType.TEXT or not text.strip():
        return text.strip() or None
    reading = {ColumnType.NUMBER: POINT, ColumnType.DATE: YEAR_FIRST, ColumnType.BOOLEAN: TRUTH}[wanted]
    if reading.misfit((text := narrow(text).strip()) + END) is not None:
        raise ValueError(text)
    return reading.read(text)


def plain(value: Value) -> Value | int:
    """A whole number without its `.0`."""
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def as_text(value: Value | int) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return "" if value is None else str(plain(value) if isinstance(value, float) else value)
