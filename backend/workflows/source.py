"""A workflow's YAML as plain values with their lines, and edits to it that keep its comments."""

import io
import json
import re
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from backend.core.errors import BadInput, Refusal
from backend.core.strings import clean, one_line
from backend.core.texts import Language, text

MAX_CHARACTERS = 50_000
MAX_NESTING = 20
Path = tuple[str | int, ...]

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,14}[1-9])?")
_TAG = "tag:yaml.org,2002:"


class BadWorkflow(BadInput):
    """A fault, with where it is."""

    def __init__(self, fault: Refusal, line: int, step: str = "") -> None:
        super().__init__("workflow_fault_in_step" if step else "workflow_fault", line=line, step=step)
        self.fault, self.line, self.step = fault, line, step

    def message(self, language: Language) -> str:
        return text(f"refusal.{self.key}", language, fault=self.fault.message(language), **self.values)


@dataclass
class Document:
    """`lines` has, for each value, the line of its key or its dash, and `text_lines` where a text itself begins."""

    data: Any = None
    lines: dict[Path, int] = field(default_factory=dict[Path, int])
    text_lines: dict[Path, int] = field(default_factory=dict[Path, int])

    def refusal(self, fault: Refusal, path: Path, line_in_text: int = 0) -> BadWorkflow:
        step, value, known = "", self.data, ()
        for part in path:
            if (*known, part) not in self.lines:
                break
            known, value = (*known, part), value[part]
            if isinstance(value, dict) and known[-2:-1] in (("steps",), ("then",), ("else",)) and "with" not in known:
                step = one_line(str(value.get("id", "")), 40)
        line = self.text_lines[path] + line_in_text - 1 if line_in_text else self.lines.get(known, 1)
        return BadWorkflow(fault, line, step)


def _compose(source: str) -> Node | None:
    if len(source) > MAX_CHARACTERS:
        raise BadInput("workflow_too_long", limit=MAX_CHARACTERS)
    try:
        return YAML().compose(source)
    except RecursionError:
        raise BadWorkflow(BadInput("yaml_too_deep", limit=MAX_NESTING), 1) from None
    except (YAMLError, AssertionError, ValueError) as error:  # it asserts the version of a `%YAML` line
        mark = getattr(error, "problem_mark", None)
        line = mark.line + 1 if mark else 1
        unquoted = re.match(r"[^\"'#]*[:-] +\{\{", "".join(source.split("\n")[line - 1 : line]))
        detail = one_line(str(getattr(error, "problem", None) or error), 200)
        raise BadWorkflow(
            BadInput("yaml_unquoted") if unquoted else BadInput("yaml_broken", detail=detail), line
        ) from None


def read_document(source: str) -> Document:
    document, root = Document(), _compose(source)
    document.data = root and _plain(root, (), document)
    return document


def _plain(node: Node, path: Path, document: Document) -> Any:
    def refuse(fault: Refusal, at: Node = node) -> BadWorkflow:
        return BadWorkflow(fault, at.start_mark.line + 1)

    document.lines.setdefault(path, node.start_mark.line + 1)
    if node.anchor:  # a few of them can stand for millions of values
        raise refuse(BadInput("yaml_anchor"))
    if len(path) > MAX_NESTING:
        raise refuse(BadInput("yaml_too_deep", limit=MAX_NESTING))
    if isinstance(node, SequenceNode):
        return [_plain(each, (*path, place), document) for place, each in enumerate(node.value)]
    if isinstance(node, MappingNode):
        mapping: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise refuse(BadInput("yaml_unquoted"))
            if (name := clean(key.value)) in mapping:
                raise refuse(BadInput("yaml_key_twice", key=name), key)
            document.lines[*path, name] = key.start_mark.line + 1
            mapping[name] = _plain(value, (*path, name), document)
        return mapping
    document.text_lines[path] = node.start_mark.line + (2 if _style(node) in ("|", ">") else 1)
    return _scalar(node)


def _style(node: Node) -> str:
    return getattr(node, "style", None) or ""


def _scalar(node: Node) -> Any:
    """Only what reads back digit for digit is a number, so `0912345678` and `1.10` stay as they are written."""
    written: str = node.value
    if not _style(node) and (_NUMBER.fullmatch(written) or written.lower() in ("true", "false", "null", "")):
        return json.loads(written.lower() or "null")
    return clean(written.replace("\a", ""))


def rewritten(source: str, data: Any) -> str:
    """The YAML of `data`, with the comments and quotes that `source` has on what is unchanged."""
    try:
        return _serialized(_as_node(data, _compose(source)))
    except RecursionError:
        raise BadInput("yaml_too_deep", limit=MAX_NESTING) from None


def _as_node(value: Any, old: Node | None) -> Node:
    """What is unchanged keeps its node, which has its comments and its quotes."""
    if old and json.dumps(_plain(old, (), Document())) == json.dumps(value):
        return old
    comment = old.comment if old else None
    if isinstance(value, dict):
        pairs = {key.value: (key, each) for key, each in old.value} if isinstance(old, MappingNode) else {}
        entries = [
            (_as_node(name, key), _as_node(each, was))
            for name, each in value.items()
            for key, was in [pairs.get(name, (None, None))]
        ]
        return MappingNode(f"{_TAG}map", entries, comment=comment if pairs else None)
    if isinstance(value, list):
        were = old.value if isinstance(old, SequenceNode) else []
        by_name = {name_of(_plain(each, (), Document())) or str(place): each for place, each in enumerate(were)}
        items = [_as_node(each, by_name.get(name_of(each) or str(place))) for place, each in enumerate(value)]
        return SequenceNode(f"{_TAG}seq", items, comment=comment if were else None)
    if not isinstance(value, str):
        kind = {bool: "bool", int: "int", float: "float"}.get(type(value), "null")
        return ScalarNode(f"{_TAG}{kind}", json.dumps(value))
    style = "|" if "\n" in value else '"' if "{" in value else None
    kept = isinstance(old, ScalarNode) and style != "|" and _style(old) not in ("|", ">")
    return ScalarNode(f"{_TAG}str", value, style=style, comment=comment if kept else None)


def name_of(item: Any) -> str:
    """A step's id, or an input's or field's name. Empty for any other entry of a list."""
    return str(item.get("id") or item.get("name") or "") if isinstance(item, dict) else ""


def _serialized(root: Node) -> str:
    yaml, stream = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = MAX_CHARACTERS
    yaml.serialize(root, stream)
    return stream.getvalue()
