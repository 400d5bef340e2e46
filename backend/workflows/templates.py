"""The part of Jinja that steps may use. It has no calls, assignments or growing operators, and a time and size limit.

Only a workflow's own text is compiled. Values are put in, and never read as templates.
"""

import math
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment

from backend.core.errors import BadInput
from backend.core.prompts import to_json
from backend.core.strings import clean_json, one_line
from backend.formats.values import ColumnType, read_value

MAX_CHARACTERS = 2_000_000
CPU_SECONDS = 0.5

_ALLOWED = (
    *(nodes.Output, nodes.TemplateData, nodes.If, nodes.For, nodes.CondExpr, nodes.Filter, nodes.Test, nodes.Keyword),
    *(nodes.Name, nodes.Const, nodes.Getattr, nodes.Getitem, nodes.Slice, nodes.Compare, nodes.Operand, nodes.List),
    *(nodes.And, nodes.Or, nodes.Not, nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.FloorDiv, nodes.Mod, nodes.Neg),
)
_OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_TESTS = ("defined", "none", "number", "string")
_deadline: ContextVar[float] = ContextVar("deadline")


def as_text(value: Any) -> str:
    if isinstance(value, jinja2.Undefined):
        return str(value)  # raises, unless it is a missing `else`
    return value if isinstance(value, str) else "" if value is None else to_json(value)


def _within_limits(size: int = 0) -> None:
    if size > MAX_CHARACTERS:
        raise BadInput("template_too_long", limit=MAX_CHARACTERS)
    if time.thread_time() > _deadline.get(math.inf):
        raise BadInput("template_too_slow")


def _joined(pieces: Iterable[str]) -> str:
    kept, size = list[str](), 0
    for piece in pieces:
        _within_limits(size := size + len(piece))
        kept.append(piece)
    return "".join(kept)


def _each(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _within_limits()
        yield item


def _limited(function: Callable[..., Any]) -> Callable[..., Any]:
    @jinja2.pass_context  # which also keeps Jinja from running it while compiling, outside the limits
    def limited(_context: object, *arguments: Any, **options: Any) -> Any:
        result = function(*arguments, **options)
        _within_limits(len(result) if isinstance(result, str) else 0)
        return result

    return limited


def _join(items: Iterable[Any], between: str = "") -> str:
    return _joined((between if place else "") + as_text(item) for place, item in enumerate(items))


def _part(value: Any, name: Any) -> Any:
    """A key or a place, never one of Python's attributes."""
    if isinstance(value, LoopContext):
        value = {"index": value.index, "first": value.first, "last": value.last}
    try:
        return value[name]
    except (LookupError, TypeError):
        return jinja2.StrictUndefined(f"{name!r}" + (f" ({', '.join(value)})" if isinstance(value, dict) else ""))


def _pick(items: Iterable[Any], name: Any) -> list[Any]:
    return [as_text(part) if isinstance(part := _part(item, name), jinja2.Undefined) else part for item in items]


def _number(value: Any) -> float:
    """Amounts are read as a table reads them. Jinja's own filters would make 0 of `1,200`."""
    with suppress(ValueError):
        if isinstance(number := read_value(value, ColumnType.NUMBER) if isinstance(value, str) else value, int | float):
            return number
    raise BadInput("template_not_a_number", value=one_line(as_text(value), 40))


def _round(value: Any, digits: int = 0) -> float:
    rounded = Decimal(repr(_number(value))).quantize(Decimal(10) ** -max(0, min(digits, 20)), ROUND_HALF_UP)
    return float(rounded) if digits > 0 else int(rounded)


_FILTERS: dict[str, Callable[..., Any]] = {
    "default": lambda value, usual="": usual if value is None or isinstance(value, jinja2.Undefined) else value,
    "first": lambda items: _part(items, 0),
    "float": _number,
    "int": lambda value: int(_number(value)),
    "last": lambda items: _part(items, -1),
    "length": len,
    "lower": lambda text: as_text(text).lower(),
    "max": max,
    "min": min,
    "trim": lambda text: as_text(text).strip(),
    "upper": lambda text: as_text(text).upper(),
    "join": _join,
    "json": lambda value: to_json(value) if isinstance(value, str | None) else as_text(value),
    "lines": lambda text: [line.strip() for line in text.splitlines() if line.strip()],
    "pick": _pick,
    "round": _round,
    "sum": lambda numbers: math.fsum(numbers) if any(isinstance(each, float) for each in numbers) else sum(numbers),
}


class _Environment(SandboxedEnvironment):
    intercepted_binops = frozenset(_OPERATORS)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:  # noqa: ARG002
        for each in (left, right):
            if not isinstance(each, int | float) or abs(each) > 1e100:  # noqa: PLR2004
                raise BadInput("template_not_a_number", value=one_line(as_text(each), 40))
        return _OPERATORS[operator](left, right)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return _part(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _part(obj, argument)


_environment = _Environment(undefined=jinja2.StrictUndefined, finalize=as_text, trim_blocks=True, optimized=False)
_environment.filters = {name: _limited(each) for name, each in _FILTERS.items()} | {"_each": _each}
_environment.globals = {}


@dataclass(frozen=True)
class Reference:
    name: str
    part: str | None  # as `draft` in `steps.draft`
    line: int  # within the template, from 1


@dataclass(frozen=True)
class Template:
    compiled: jinja2.Template
    references: tuple[Reference, ...]
    whole: bool  # it is one `{{ … }}`, whose value is kept as it is and not made into text

    def render(self, values: Mapping[str, Any], began: float | None = None) -> Any:
        """Templates that are filled in one go share the time, from the `time.thread_time()` at which that began."""
        _deadline.set((began or time.thread_time()) + CPU_SECONDS)
        try:
            if not self.whole:
                return clean_json(_joined(self.compiled.generate(values)))
            value = self.compiled.make_module(dict(values)).value  # pyright: ignore[reportAttributeAccessIssue]
            _within_limits(len(text := as_text(value)))
            return text if isinstance(value, jinja2.Undefined) else clean_json(value)
        except jinja2.UndefinedError as error:
            raise BadInput("template_no_value", name=one_line(str(error), 200)) from None
        except (jinja2.TemplateError, ArithmeticError, AttributeError, TypeError, ValueError) as error:
            raise BadInput("template_failed", detail=one_line(str(error), 200)) from None


def compile_template(source: str) -> Template:
    """Raises `jinja2.TemplateSyntaxError`."""
    tree = _environment.parse(source)
    references = tuple(_references(tree, frozenset()))
    for loop in list(tree.find_all(nodes.For)):
        loop.iter = nodes.Filter(loop.iter, "_each", [], [], None, None, lineno=loop.lineno)
    match tree.body:
        case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
            tree.body, whole = list[nodes.Node]([nodes.Assign(nodes.Name("value", "store"), only, lineno=1)]), True
        case _:
            whole = False
    return Template(_environment.from_string(tree.set_environment(_environment)), references, whole)  # pyright: ignore[reportArgumentType]


def _references(parent: nodes.Node, own: frozenset[str]) -> Iterator[Reference]:
    """Also refuses what is not allowed. `own` are the names that loops around it have made."""
    for node in parent.iter_child_nodes():
        if fault := _fault_of(node):
            raise jinja2.TemplateSyntaxError(fault, node.lineno or parent.lineno or 1)
        match node:
            case (
                nodes.Getattr(node=nodes.Name(name=name), attr=part)
                | nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=part))
            ) if name not in own:
                yield Reference(name, str(part), node.lineno)
            case nodes.Name(name=name) if name not in own:
                yield Reference(name, None, node.lineno)
            case nodes.For(target=nodes.Name(name=name)):
                yield from _references(node, own | {name, "loop"})
            case _:
                yield from _references(node, own)


def _fault_of(node: nodes.Node) -> str | None:
    match node:
        case nodes.Filter(name=name) if name not in _FILTERS:
            return f"no filter `{name}`; there are {', '.join(sorted(_FILTERS))}"
        case nodes.Test(name=name) if name not in _TESTS:
            return f"no test `{name}`; there are {', '.join(_TESTS)}"
        case nodes.List(items=items) if not all(isinstance(each, nodes.Const) for each in items):
            return "a list may hold only fixed values"
        case nodes.Const(value=int() | float() as number) if not abs(number) < 2**63:
            return "the number is too large"
        case nodes.For(recursive=True):
            return "`recursive` is not allowed"
        case _:
            return None if isinstance(node, _ALLOWED) else f"`{type(node).__name__}` is not allowed"
