"""Prompts are Jinja files beside the feature that uses them."""

from pathlib import Path

import jinja2
import orjson


def to_json(value: object) -> str:
    return orjson.dumps(value).decode()


_environment = jinja2.Environment(  # noqa: S701 - prompts are not HTML
    loader=jinja2.FileSystemLoader(Path(__file__).parent.parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
# Data is written as JSON, so that no text in it can pass for another entry or for a heading.
_environment.filters["json"] = to_json


def prompt(feature: str, name: str, /, **values: object) -> str:
    return _environment.get_template(f"{feature}/prompts/{name}.md").render(values).strip()
