"""The type of a template's expression, where it is known before a run."""

from collections.abc import Iterator, Mapping

from jinja2 import nodes

# By dotted name, as `steps.read.serious`: `boolean`, `text`, `number`, `list` or `fields`.
KnownTypes = Mapping[str, str]

_OF_CONSTANT = {bool: "boolean", str: "text", int: "number", float: "number", type(None): "empty"}
_OF_FILTER = {
    **dict.fromkeys(("float", "int", "length", "round", "sum"), "number"),
    **dict.fromkeys(("join", "json", "lower", "trim", "upper"), "text"),
    **dict.fromkeys(("lines", "pick", "sort"), "list"),
}


def dotted_name(node: nodes.Node) -> str:
    """As `steps.read.serious`. Empty for any other kind of expression."""
    match node:
        case nodes.Name(name=name):
            return name
        case nodes.Getattr(node=outer, attr=part) | nodes.Getitem(node=outer, arg=nodes.Const(value=part)):
            return (start := dotted_name(outer)) and f"{start}.{part}"
        case _:
            return ""


def possible_types(node: nodes.Node | None, known: KnownTypes) -> Iterator[str]:
    """Nothing for what only a run can tell."""
    match node:
        case nodes.Compare() | nodes.Test() | nodes.Not() | nodes.And() | nodes.Or():
            yield "boolean"
        case nodes.BinExpr() | nodes.Neg():
            yield "number"
        case nodes.List():
            yield "list"
        case nodes.Const(value=value):
            yield _OF_CONSTANT[type(value)]
        case nodes.CondExpr(expr1=then, expr2=otherwise):
            yield from possible_types(then, known)
            yield from possible_types(otherwise, known)
        case nodes.Filter(name="default", node=value, args=usual):
            for each in (value, *usual):
                yield from possible_types(each, known)
        case nodes.Filter(name=name) if name in _OF_FILTER:
            yield _OF_FILTER[name]
        case nodes.Node() if dotted_name(node) in known:
            yield known[dotted_name(node)]
        case _:
            return
