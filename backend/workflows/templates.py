"""The part of Jinja that steps may use. It has no calls, assignments or growing operators, and a time and size limit.

Only a workflow's own text is compiled. Values are put in, and never read as templates.
Compiling and rendering are slow, so the server does both through `processes.py`.
"""

import math
import operator
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache, partial
from typing import Any, cast

import jinja2
from jinja2 import nodes
from jinja2.runtime import LoopContext
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from backend.core.errors import BadInput
from backend.core.prompts import to_json
from backend.core.strings import clean_json, one_line
from backend.workflows.expression_types import KnownTypes, dotted_name, possible_types
from backend.workflows.operations import (
    as_number,
    as_text,
    compare,
    extreme,
    in_order,
    is_none,
    require_success,
    total,
    yes_or_no,
)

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
_TESTS: dict[str, Callable[[Any], bool]] = {
    "defined": lambda value: not isinstance(value, jinja2.Undefined),
    "none": is_none,
    "number": lambda value: isinstance(value, int | float),
    "string": lambda value: isinstance(value, str),
}
_deadline: ContextVar[float] = ContextVar("deadline")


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
    require_success(items)
    for item in items:
        _within_limits()
        yield item


def _limited(function: Callable[..., Any], *, takes_failures: bool = False) -> Callable[..., Any]:
    @jinja2.pass_context  # which also keeps Jinja from running it while compiling, outside the limits
    def limited(_context: object, value: Any, *arguments: Any, **options: Any) -> Any:
        if not takes_failures:
            require_success(value)
        result = function(value, *arguments, **options)
        _within_limits(len(result) if isinstance(result, str) else 0)
        return result

    return limited


def _join(items: Iterable[Any], between: str = "") -> str:
    texts = [as_text(each) for each in items]
    _within_limits(sum(map(len, texts)) + len(between) * (len(texts) - 1))
    return as_text(between).join(texts)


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


def _round(value: Any, digits: int = 0) -> float:
    rounded = Decimal(repr(as_number(value))).quantize(Decimal(10) ** -max(0, min(digits, 20)), ROUND_HALF_UP)
    return float(rounded) if digits > 0 else int(rounded)


_FILTERS: dict[str, Callable[..., Any]] = {
    "default": lambda value, usual="": usual if value is None or isinstance(value, jinja2.Undefined) else value,
    "first": lambda items: _part(items, 0),
    "float": as_number,
    "int": lambda value: int(as_number(value)),
    "last": lambda items: _part(items, -1),
    "length": len,
    "lower": lambda text: as_text(text).lower(),
    "max": partial(extreme, max),
    "min": partial(extreme, min),
    "trim": lambda text: as_text(text).strip(),
    "upper": lambda text: as_text(text).upper(),
    "join": _join,
    "json": lambda value: to_json(value) if isinstance(value, str | None) else as_text(value),
    "lines": lambda text: [line.strip() for line in text.splitlines() if line.strip()],
    "pick": _pick,
    "round": _round,
    "sort": in_order,
    "sum": total,
}


class _Environment(SandboxedEnvironment):
    intercepted_binops = frozenset(_OPERATORS)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:  # noqa: ARG002
        numbers = as_number(left), as_number(right)
        if too_large := [each for each in numbers if abs(each) > 1e100]:  # noqa: PLR2004
            raise BadInput("template_not_a_number", value=f"{too_large[0]:g}")
        return _OPERATORS[operator](*numbers)

    def getattr(self, obj: Any, attribute: str) -> Any:
        return _part(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        return _part(obj, argument)


_environment = _Environment(undefined=jinja2.StrictUndefined, finalize=as_text, trim_blocks=True, optimized=False)
_environment.filters = {
    **{name: _limited(each, takes_failures=name in ("default", "json")) for name, each in _FILTERS.items()},
    # Only `_StrictRewriter` puts these into a template.
    "_each": _each,
    "_compare": _limited(compare),
    "_yes_or_no": _limited(yes_or_no),
}
_environment.tests = {name: _limited(each) for name, each in _TESTS.items()}
_environment.globals = {}


@dataclass(frozen=True)
class Reference:
    name: str
    part: str | None  # as `draft` in `steps.draft`
    line: int  # within the template, from 1


@dataclass(frozen=True)
class Tested:
    """An expression that must give yes or no."""

    name: str  # empty if it is more than a name
    types: tuple[str, ...]
    line: int


class _StrictRewriter(NodeTransformer):
    """Replaces Python's loops, truth and comparisons, which take any value, with those of `operations.py`."""

    def __init__(self, known: KnownTypes) -> None:
        self.known, self.tested = known, list[Tested]()

    def test(self, node: nodes.Expr) -> nodes.Expr:
        self.tested.append(Tested(dotted_name(node), tuple(possible_types(node, self.known)), node.lineno or 1))
        return _filtered(self.visit(node), "_yes_or_no")

    def generic_visit(self, node: nodes.Node, *_args: Any, **_options: Any) -> nodes.Node:
        tested = ("left", "right") if isinstance(node, nodes.And | nodes.Or) else ("test",)
        strict = {
            name: self.test(part)
            for name, part in node.iter_fields(only=("node",) if isinstance(node, nodes.Not) else tested)
            if part is not None
        }
        for name in strict:
            setattr(node, name, None)  # so that it is not visited twice
        super().generic_visit(node)
        for name, part in strict.items():
            setattr(node, name, part)
        if isinstance(node, nodes.For):
            node.iter = _filtered(cast(nodes.Expr, node.iter), "_each")
        return _pairwise(node) if isinstance(node, nodes.Compare) else node


def _filtered(value: nodes.Expr, name: str, *arguments: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


def _pairwise(node: nodes.Compare) -> nodes.Expr:
    return _filtered(node.expr, "_compare", *(part for each in node.ops for part in (nodes.Const(each.op), each.expr)))


@dataclass(frozen=True)
class Template:
    compiled: jinja2.Template
    references: tuple[Reference, ...]
    tested: tuple[Tested, ...]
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


def is_template(written: Any) -> bool:
    return isinstance(written, str) and ("{{" in written or "{%" in written)


def compile_template(source: str, known: KnownTypes | None = None, *, condition: bool = False) -> Template:
    """Raises `jinja2.TemplateSyntaxError`. A `condition` must itself give yes or no."""
    tree, rewriter = _environment.parse(source), _StrictRewriter(known or {})
    references = tuple(_references(tree, frozenset()))
    match tree.body:
        case [nodes.Output(nodes=[only])] if not isinstance(only, nodes.TemplateData):
            value = rewriter.test(only) if condition else rewriter.visit(only)
            tree.body, whole = list[nodes.Node]([nodes.Assign(nodes.Name("value", "store"), value, lineno=1)]), True
        case _:
            rewriter.visit(tree)
            whole = False
    compiled = _environment.from_string(tree.set_environment(_environment))  # pyright: ignore[reportArgumentType]
    return Template(compiled, references, tuple(rewriter.tested), whole)


_compiled_once = lru_cache(256)(compile_template)


def filled(written: Any, values: Mapping[str, Any], condition: bool = False) -> Any:
    """A step's prompt, arguments, condition or list, with each template in it rendered."""
    size, began = 0, time.thread_time()

    def fill(part: Any) -> Any:
        nonlocal size, began
        if isinstance(part, dict):
            return {name: fill(each) for name, each in part.items()}
        if isinstance(part, list):
            return [fill(each) for each in part]
        if is_template(part):
            compiling = time.thread_time()
            template = _compiled_once(part, condition=condition)
            began += time.thread_time() - compiling  # or the limit would depend on what the cache holds
            part = template.render(values, began)
        if (size := size + len(as_text(part))) > MAX_CHARACTERS:
            raise BadInput("template_too_long", limit=MAX_CHARACTERS)
        return part

    return fill(written)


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
