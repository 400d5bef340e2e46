"""What the versions of documents and skills have in common: their listing, and the differences between two."""

import bisect
import difflib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from backend.core.strings import shorten

COMPARED_LINES = 1000  # comparing more takes too long, so they show as removed and added
SHOWN_LINES = 400

VersionNumber = Annotated[int, Field(ge=1, lt=10**9)]


class Restoring(BaseModel):
    number: VersionNumber
    version: VersionNumber = Field(description="The latest that the caller knows of.")


@dataclass(frozen=True)
class VersionView:
    number: int
    at: datetime
    person: str
    agent: str | None
    title: str


@dataclass(frozen=True)
class Line:
    sign: str  # `+`, `-`, a space for context, or `@` where lines are left out
    text: str


def longest(limit: int, holds: Callable[[int], bool]) -> int:
    """Return the greatest length up to `limit` for which `holds` is true, by bisection."""
    return bisect.bisect(range(1, limit + 1), False, key=lambda length: not holds(length))


def differences(before: str, after: str) -> list[Line]:
    """Return the lines that changed, with one line of context."""
    old, new = before.splitlines(), after.splitlines()
    shortest = min(len(old), len(new))
    start = max(longest(shortest, lambda count: old[:count] == new[:count]) - 1, 0)
    end = max(longest(shortest - start, lambda count: old[len(old) - count :] == new[len(new) - count :]) - 1, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    lines: Iterable[str] = itertools.islice(difflib.unified_diff(old, new, n=1, lineterm=""), 3, None)
    if min(len(old), len(new)) > COMPARED_LINES:
        gone, come = set(old) - set(new), set(new) - set(old)
        lines = [*(f"-{each}" for each in old if each in gone), *(f"+{each}" for each in new if each in come)]
    shown = [
        Line(each[0], "" if each[0] == "@" else shorten(each[1:], 2000))
        for each in itertools.islice(lines, SHOWN_LINES)
    ]
    return shown + ([Line("@", "")] if len(shown) == SHOWN_LINES else [])
