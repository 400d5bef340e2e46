"""A tool is a function, the Pydantic model of its arguments, and a description for the model."""

import inspect
import json
import types
import typing
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.json_schema import GenerateJsonSchema

from backend.core.database import Database, Transaction
from backend.core.strings import clean_json
from backend.llm.rounds import Call, Json

SHOWN_AT_ONCE = 20_000

A = TypeVar("A")
C = TypeVar("C", contravariant=True)  # noqa: PLC0105


class ToolError(Exception):
    """Answered to the model, in English. It should say what to do instead."""


class Arguments(BaseModel):
    """A subclass's docstring is its tool's description."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        return {
            name: _as_list(written[name]) if _is_list(field.annotation) else written[name]
            for name, field in ((each.alias or own, each) for own, each in cls.model_fields.items())
            if name in written and (field.is_required() or written[name] not in ("", None, [], {}))
        }


def _is_list(annotation: Any) -> bool:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        return any(map(_is_list, typing.get_args(annotation)))
    return typing.get_origin(annotation) is list


def _as_list(value: Any) -> Any:
    """Models write a list as JSON text, or leave the brackets off a list of one."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = clean_json(json.loads(value, strict=False))
    return [value] if isinstance(value, str | dict) else value


@dataclass(frozen=True, kw_only=True)
class Signature:
    name: str
    arguments: type[BaseModel]
    given_definition: Json | None = None  # a description and parameters, where `arguments` has none
    listed: bool = True  # otherwise it is called through `use_tool`
    label: str | None = None  # for people, where the catalogue has none
    admin_only: bool = False
    # A tool that has this needs a card, unless it returns None, and is given an `Approved` for its arguments. Before
    # the card is raised, it refuses what would fail, and fixes whatever else the card shows and the call goes by.
    freeze: Callable[[Any, Any], Awaitable[Json | None]] | None = None

    @cached_property
    def definition(self) -> Json:
        if self.given_definition:
            return {"type": "function", "function": {"name": self.name} | self.given_definition}
        schema = self.arguments.model_json_schema(schema_generator=_PlainSchema)
        description = " ".join(inspect.cleandoc(self.arguments.__doc__ or "").split())
        function = {"name": self.name, "description": description, "parameters": _inline(schema, schema.get("$defs"))}
        return {"type": "function", "function": function}

    def read(self, call: Call) -> Any:
        if call.arguments is None:
            raise ToolError("The arguments were not a complete JSON object. Call the tool again.")
        return read_arguments(self.arguments, call.arguments)


def read_arguments(model: type[BaseModel], arguments: Json) -> Any:
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:10])
        raise ToolError(f"Nothing was done. Call again with these mended: {'; '.join(faults)}") from None


@dataclass(frozen=True)
class Approved(Generic[A]):
    arguments: A
    frozen: Json  # what `freeze` returned when the card was raised
    part: str | None = None  # the one to do now


@dataclass(frozen=True, kw_only=True)
class Tool(Signature, Generic[C]):
    """Acts on our own data, in the transaction that stores its result, and so exactly once."""

    run: Callable[[Transaction, C, Any], Awaitable[Json]]
    # Does the slow part first, outside that transaction and perhaps twice. `run` gets its result, not the arguments.
    prepare: Callable[[C, Any], Awaitable[Any]] | None = None
    only_reads: bool = False  # so it takes no lock, and its `prepare` may run beside its neighbours'
    once: bool = False  # its `prepare` acts on the outside world, so like an approved one it is never repeated
    ends: bool = False


@dataclass(frozen=True, kw_only=True)
class Action(Signature, Generic[C]):
    """Acts on the outside world and cannot be undone, so it runs at most once."""

    freeze: Callable[[C, Any], Awaitable[Json]] = field()  # pyright: ignore
    prepare: Callable[[Database, C, Any], Awaitable[Any]]  # reads all that `act` needs, which has no database
    act: Callable[[C, Any, Any], Awaitable[Json]]  # given an `Approved`, and what `prepare` returned
    # Such as an email's recipients. `act` is called for each, at most once, and after a crash for those that are left.
    parts: Callable[[Any], list[str]] = lambda _: []
    # Given the arguments and the result: `DONE` or an error for each recipient. The card shows these.
    by_recipient: Callable[[Any, Json], dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class Procedure(Signature):
    """Stores steps of its own under its caller's lease. It is called again after a crash, and after its card."""

    # Given the caller's `Progress`, the call, its arguments, and the `Answer` if one is for this call.
    perform: Callable[[Any, Call, Any, Any], Awaitable[Any]]


async def as_prepared(_db: Transaction, _context: object, result: Json) -> Json:
    """The `run` of a tool that only reads, and does it all in `prepare`."""
    return result


class UseTool(Arguments):
    """Call a tool that you found with find_tools."""

    name: str
    arguments: str = Field("{}", description="Its arguments, as a JSON object.")


async def _without_a_name(*_: object) -> Json:
    raise ToolError("Give `name`, the name of a tool from find_tools.")


USE_TOOL: Tool[Any] = Tool(name="use_tool", arguments=UseTool, run=_without_a_name)


def unwrapped(call: Call) -> Call:
    """The call that a `use_tool` stands for."""
    if call.name != USE_TOOL.name or not call.arguments or not isinstance(name := call.arguments.get("name"), str):
        return call
    arguments = call.arguments.get("arguments") or {}
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = clean_json(orjson.loads(arguments))
    return Call(call.id, name, arguments if isinstance(arguments, dict) else None)


class _PlainSchema(GenerateJsonSchema):
    """Local models' servers understand only the simplest schemas: no `anyOf`, and no titles to pay for."""

    def field_title_should_be_set(self, schema: Any) -> bool:  # noqa: ARG002
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])


def _inline(schema: Json, definitions: Any) -> Json:
    if "$ref" in schema:
        target = {
            key: value for key, value in definitions[schema["$ref"].rpartition("/")[2]].items() if key != "description"
        }
        schema = target | schema
    plain = {key: schema[key] for key in ("type", "description", "enum", "required") if key in schema}
    if "items" in schema:
        plain["items"] = _inline(schema["items"], definitions)
    if "properties" in schema:
        plain.pop("description", None)
        plain["properties"] = {name: _inline(each, definitions) for name, each in schema["properties"].items()}
    return plain
