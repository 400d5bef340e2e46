"""What a workflow's YAML may say, and the checking of a run's inputs against it."""

from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from typing import Annotated, Any, Literal

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    create_model,
)

from backend.core.errors import BadField
from backend.core.strings import Name, clean_json, shorten
from backend.loop.tools import Arguments

Id = Annotated[str, StringConstraints(pattern=r"^[\p{L}_][\p{L}0-9_]*$", max_length=40)]
Prose = Annotated[str, StringConstraints(max_length=2000)]

HISTORY, ATTACHMENTS = "history", "attachments"  # inputs that a chat fills in for the workflow that answers it


class Type(StrEnum):
    TEXT = "text"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    LIST = "list"


class Kind(StrEnum):
    """Each is named by the key that makes a step one of them."""

    MODEL = "prompt"
    TOOL = "tool"
    CONDITION = "if"
    FOR_EACH = "for_each"


KEYS = {
    Kind.MODEL: {"prompt", "model", "tools", "fields"},
    Kind.TOOL: {"tool", "with"},
    Kind.CONDITION: {"if", "then", "else"},
    Kind.FOR_EACH: {"for_each", "steps"},
}


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)


class Value(_Written):
    """An input of the workflow, or a field of a model step's answer."""

    name: Id
    type: Type = Type.TEXT
    description: Prose = ""
    default: Any = None
    optional: bool = False

    @property
    def usual(self) -> Any:
        return [] if self.default is None and self.type is Type.LIST else self.default

    @property
    def required(self) -> bool:
        return self.default is None and not self.optional


class Step(_Written):
    id: Id
    needs: list[Id] = []
    on_error: Literal["stop", "continue"] = "stop"
    prompt: Annotated[str, StringConstraints(pattern=r"\S")] = ""
    model: str | None = None
    tools: list[str] = Field([], max_length=50)
    fields: list[Value] = Field([], max_length=30)
    tool: str = ""
    arguments: dict[str, Any] = Field({}, alias="with")
    condition: str = Field("", alias="if")
    then: list["Step"] = []
    otherwise: list["Step"] = Field([], alias="else")
    for_each: str | list[Any] = ""
    steps: list["Step"] = []

    @property
    def blocks(self) -> dict[str, list["Step"]]:
        return {"then": self.then, "else": self.otherwise, "steps": self.steps}


class Definition(_Written):
    name: Name
    description: Prose = ""
    model: str | None = None
    inputs: list[Value] = Field([], max_length=30)
    steps: list[Step] = []
    result: Any = None


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        for block in step.blocks.values():
            yield from every_step(block)


def _whole_if_it_is(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _storable(items: list[Any]) -> list[Any]:
    try:
        orjson.dumps([[[[[items]]]]])  # with room for what it is stored inside
    except TypeError as error:
        raise ValueError(error) from None
    return items


_TYPES: dict[Type, Any] = {
    Type.TEXT: str,
    Type.NUMBER: Annotated[float, Field(allow_inf_nan=False)],
    Type.BOOLEAN: bool,
    Type.DATE: Annotated[date, BeforeValidator(lambda day: day.replace("/", "-") if isinstance(day, str) else day)],
    Type.LIST: Annotated[list[Any], AfterValidator(_storable)],
}


class Values(Arguments):
    """Values are held under names of our own, since a workflow's may be any word."""

    @classmethod
    def of(cls, values: Sequence[Value]) -> type["Values"]:
        fields: dict[str, Any] = {
            f"value_{place}": (
                _TYPES[each.type] if each.required else _TYPES[each.type] | None,
                Field(... if each.required else each.usual, alias=each.name, validate_default=True),
            )
            for place, each in enumerate(values)
        }
        return create_model("Values", __base__=cls, **fields)

    def by_name(self) -> dict[str, Any]:
        values = self.model_dump(mode="json", by_alias=True)
        return {name: _whole_if_it_is(each) if isinstance(each, float) else each for name, each in values.items()}


def checked_inputs(inputs: Sequence[Value], given: dict[str, Any]) -> dict[str, Any]:
    """A run's inputs by name, with the defaults filled in."""
    for name in given.keys() - {each.name for each in inputs}:
        raise BadField({"type": "extra_forbidden", "loc": (shorten(clean_json(name), 40),)})
    try:
        return Values.of(inputs).model_validate(clean_json(given)).by_name()
    except ValidationError as error:
        raise BadField(error.errors()[0]) from None
    except RecursionError:
        raise BadField({"type": "invalid", "loc": ("inputs",)}) from None


def schema_of(values: Sequence[Value]) -> dict[str, Any]:
    """As a model is shown them."""
    kinds = {
        Type.TEXT: {"type": "string"},
        Type.DATE: {"type": "string", "description": "As 2030-01-31."},
        Type.LIST: {"type": "array", "items": {"type": "string"}},
    }
    properties = {
        each.name: kinds.get(each.type, {"type": each.type.value})
        | ({"description": each.description} if each.description else {})
        for each in values
    }
    return {"type": "object", "properties": properties, "required": [each.name for each in values if each.required]}
