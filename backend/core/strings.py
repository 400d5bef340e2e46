"""Text is cleaned once, where it enters: PostgreSQL refuses NUL, and nothing can encode a lone surrogate."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints

_CONTROLS = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")  # a terminal's colour code goes whole
_SURROGATES = re.compile("[\ud800-\udfff]")
_SUSPECT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


def clean(text: str) -> str:
    if not _SUSPECT.search(text):  # far quicker on a long text
        return text
    return _SURROGATES.sub("\ufffd", _CONTROLS.sub("", text))


def clean_json(value: Any) -> Any:
    """Clean every string of a JSON value."""
    match value:
        case str():
            return clean(value)
        case list():
            return [clean_json(each) for each in value]
        case dict():
            return {clean_json(key): clean_json(each) for key, each in value.items()}
        case _:
            return value


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text.split(maxsplit=limit)[:limit]), limit)


def no_formula(text: str) -> str:
    """For a cell of a CSV file, which a spreadsheet would otherwise run."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


cleaned = BeforeValidator(lambda value: clean(value) if isinstance(value, str) else value)
Text = Annotated[str, cleaned]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), cleaned]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), cleaned]
Words = Annotated[str, StringConstraints(max_length=200), cleaned]  # typed into a search box
