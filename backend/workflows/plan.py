"""A workflow that has been checked, as plain data: what each step must wait for, and what it names."""

import graphlib
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import jinja2
import orjson
from pydantic import ValidationError

from backend.core.errors import BadField, BadInput
from backend.core.prompts import to_json
from backend.core.strings import one_line
from backend.workflows.definition import HISTORY, KEYS, Definition, Kind, Step, Type, Value, Values, every_step
from backend.workflows.source import Document, Path, read_document
from backend.workflows.templates import Reference, compile_template, is_template

MAX_STEPS = 50
MAX_BLOCK_DEPTH = 4

_ITEM_ID = re.compile(r"(?<![a-z0-9])(?:doc|tbl|fil)_[0-9a-v]{16}(?![a-z0-9])")


@dataclass
class Given:
    """A step's prompt, arguments, condition or list, or the workflow's result."""

    written: Any
    is_condition: bool = False
    has_templates: bool = False
    is_expression: bool = False  # it is one `{{ … }}`
    uses: set[tuple[str, str | None]] = field(default_factory=set[tuple[str, str | None]])  # as `("steps", "draft")`
    # Conditions that cannot give yes or no. Saving refuses new ones, and a workflow that has some can still be opened.
    faults: list[tuple[BadInput, Path, int]] = field(default_factory=list[tuple[BadInput, Path, int]])

    def parts_of(self, family: str) -> set[str]:
        return {part for name, part in self.uses if name == family and part}

    def uses_input(self, name: str) -> bool:
        return bool(self.uses & {("inputs", name), ("inputs", None)})

    def signature(self, *more: Any) -> str:
        content = orjson.dumps([self.written, len(self.faults), *more], option=orjson.OPT_SORT_KEYS)
        return hashlib.sha256(content).hexdigest()[:32]


@dataclass(frozen=True)
class Planned:
    step: Step
    kind: Kind
    path: Path
    given: Given
    blocks: dict[str, list["Planned"]]
    needs: frozenset[str]  # all steps outside it that it, or a step inside it, refers to
    item_ids: frozenset[str]  # written in it, in the default of an input that it uses, or in the list of its `item`

    @cached_property
    def fields(self) -> type[Values] | None:
        return Values.of(self.step.fields) if self.step.fields else None

    @property
    def tools(self) -> list[str]:
        return [self.step.tool] if self.kind is Kind.TOOL else list(dict.fromkeys(self.step.tools))

    @cached_property
    def signature(self) -> str:
        """The same in two versions if the step does the same, wherever it stands and whatever it is called."""
        fields = [each.model_dump(mode="json") for each in self.step.fields]
        return self.given.signature(self.kind, sorted(self.tools), fields, sorted(self.item_ids))


@dataclass
class Plan:
    source: str
    document: Document
    definition: Definition
    result: Given
    steps: list[Planned] = field(default_factory=list[Planned])
    by_id: dict[str, Planned] = field(default_factory=dict[str, Planned])


@dataclass(frozen=True)
class _Scope:
    steps: frozenset[str] = frozenset()
    in_for_each: bool = False
    depth: int = 0
    item_ids: frozenset[str] = frozenset()  # those in the list of the nearest for-each


def plan_of(source: str) -> Plan:
    """The longest workflow takes a second, so the server calls `processes.planned`."""
    document = read_document(source)
    if not isinstance(document.data, dict):
        raise document.refusal(BadInput("not_a_workflow"), ())
    try:
        definition = Definition.model_validate(_without_blanks(document.data))
    except ValidationError as failure:
        error = failure.errors()[0]
        faults = {"extra_forbidden": "workflow_unknown_key", "missing": "workflow_key_missing"}
        is_id = error["type"] == "string_pattern_mismatch" and error["loc"][-1] != "prompt"
        key = "workflow_bad_id" if is_id else faults.get(error["type"], "workflow_bad_value")
        name = next(part for part in reversed(error["loc"]) if isinstance(part, str))
        raise document.refusal(BadInput(key, key=name, detail=error["msg"]), error["loc"]) from None
    return _Planner(source, document, definition).plan


def item_ids_in(value: Any) -> list[str]:
    """The ids of pages, tables and files that are written anywhere in a JSON value, in order."""
    # As JSON, a line break before an id would end in a letter.
    return _ITEM_ID.findall(re.sub(r"\\.", " ", to_json(value)))


def item_ids_entered(inputs: Sequence[Value], values: Mapping[str, Any], limit: int) -> frozenset[str]:
    """The first `limit` ids that a person put into a run's inputs. Defaults and a chat's history are not theirs."""
    suggested = set(item_ids_in([each.default for each in inputs]))
    entered = dict.fromkeys(item_ids_in([each for name, each in values.items() if name != HISTORY]))
    return frozenset([each for each in entered if each not in suggested][:limit])


def _without_blanks(data: Any) -> Any:
    """A key with nothing after it counts as left out. A step's arguments stay as they are."""
    if isinstance(data, dict):
        return {
            key: each if key in ("with", "result") else _without_blanks(each)
            for key, each in data.items()
            if each is not None
        }
    return [_without_blanks(each) for each in data] if isinstance(data, list) else data


def _known_types(definition: Definition) -> dict[str, str]:
    known = {"inputs": "fields", "number": "number"}
    groups = {"inputs": definition.inputs}
    for step in every_step(definition.steps):
        if not step.condition:
            gives = "list" if step.for_each != "" else "fields" if step.tool or step.fields else "text"
            known[f"steps.{step.id}"], groups[f"steps.{step.id}"] = gives, step.fields
    for group, values in groups.items():
        known |= {f"{group}.{each.name}": "text" if each.type is Type.DATE else each.type.value for each in values}
    return known


class _Planner:
    def __init__(self, source: str, document: Document, definition: Definition) -> None:
        self.refusal, self.seen, self.types = document.refusal, set[str](), _known_types(definition)
        self.plan = plan = Plan(source, document, definition, Given(definition.result))
        self._check_values(definition.inputs, ("inputs",))
        plan.steps = self._block(definition.steps, ("steps",), _Scope())
        everything = _Scope(frozenset(each.id for each in definition.steps))
        self._check_templates(plan.result, definition.result, ("result",), everything)

    def _check_values(self, values: Sequence[Value], path: Path) -> None:
        for place, each in enumerate(values):
            if each.name in [earlier.name for earlier in values[:place]]:
                raise self.refusal(BadInput("workflow_name_twice", name=each.name), (*path, place))
            try:
                if each.default is not None:
                    Values.of([each]).model_validate({})
            except ValidationError as error:
                fault = BadField({**error.errors()[0], "loc": ("default",)})
                raise self.refusal(fault, (*path, place, "default")) from None

    def _block(self, steps: Sequence[Step], path: Path, outer: _Scope) -> list[Planned]:
        if steps and outer.depth > MAX_BLOCK_DEPTH:
            raise self.refusal(BadInput("workflow_too_nested", limit=MAX_BLOCK_DEPTH), path)
        scope = replace(outer, steps=outer.steps | {each.id for each in steps})
        block = [self._step(step, (*path, place), scope) for place, step in enumerate(steps)]
        try:
            graphlib.TopologicalSorter({each.step.id: each.needs for each in block}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            raise self.refusal(
                BadInput("workflow_cycle", steps=" → ".join(cycle)), self.plan.by_id[cycle[0]].path
            ) from None
        return block

    def _step(self, step: Step, path: Path, scope: _Scope) -> Planned:
        kind, needs = self._kind_of(step, path), set(step.needs)
        if step.id in self.seen:
            raise self.refusal(BadInput("workflow_name_twice", name=step.id), (*path, "id"))
        self.seen.add(step.id)
        if len(self.seen) > MAX_STEPS:
            raise self.refusal(BadInput("workflow_too_many_steps", limit=MAX_STEPS), path)
        for name in needs - scope.steps:
            raise self.refusal(BadInput("workflow_unknown_step", name=name), (*path, "needs"))
        key, written = {
            Kind.MODEL: ("prompt", step.prompt),
            Kind.TOOL: ("with", step.arguments),
            Kind.CONDITION: ("if", step.condition),
            Kind.FOR_EACH: ("for_each", step.for_each),
        }[kind]
        self._check_templates(given := Given(written, kind is Kind.CONDITION), written, (*path, key), scope)
        if kind in (Kind.CONDITION, Kind.FOR_EACH) and not (isinstance(written, list) or given.is_expression):
            raise self.refusal(BadInput("workflow_needs_expression", key=key), (*path, key))
        needs |= given.parts_of("steps")
        item_ids, inner = self._item_ids(given, scope), replace(scope, depth=scope.depth + 1)
        if kind is Kind.FOR_EACH:
            inner = replace(inner, in_for_each=True, item_ids=item_ids)
        blocks = {
            name: self._block(each, (*path, name), inner) for name, each in step.blocks.items() if name in KEYS[kind]
        }
        needs.update(name for block in blocks.values() for each in block for name in each.needs & scope.steps)
        self._check_values(step.fields, (*path, "fields"))
        planned = self.plan.by_id[step.id] = Planned(step, kind, path, given, blocks, frozenset(needs), item_ids)
        return planned

    def _item_ids(self, given: Given, scope: _Scope) -> frozenset[str]:
        defaults = [each.default for each in self.plan.definition.inputs if given.uses_input(each.name)]
        written = frozenset(item_ids_in([given.written, defaults]))
        return written | scope.item_ids if any(name == "item" for name, _ in given.uses) else written

    def _kind_of(self, step: Step, path: Path) -> Kind:
        keys = {Step.model_fields[name].alias or name for name in step.model_fields_set} - {"id", "needs", "on_error"}
        if len(kinds := [kind for kind in Kind if kind in keys]) != 1:
            raise self.refusal(BadInput("workflow_step_kind"), path)
        for key in sorted(keys - KEYS[kinds[0]]):
            raise self.refusal(BadInput("workflow_unknown_key", key=key), (*path, key))
        return kinds[0]

    def _check_templates(self, given: Given, part: Any, path: Path, scope: _Scope) -> None:
        """Check those in one part of `given`, and note in it what they use."""
        if isinstance(part, dict | list):
            for key, each in part.items() if isinstance(part, dict) else enumerate(part):
                self._check_templates(given, each, (*path, key), scope)
        if not is_template(part):
            return
        try:
            template = compile_template(str(part), self.types, condition=given.is_condition)
        except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError, ValueError) as error:
            fault = BadInput("template_broken", detail=one_line(str(getattr(error, "message", "too deep")), 300))
            raise self.refusal(
                fault, path, getattr(error, "lineno", 1) if isinstance(error, jinja2.TemplateError) else 1
            ) from None
        for reference in template.references:
            if fault := self._fault_of(reference, scope):
                raise self.refusal(fault, path, reference.line)
            given.uses.add((reference.name, reference.part))
        given.has_templates, given.is_expression = True, template.whole
        for tested in template.tested:
            if wrong := [each for each in tested.types if each != "boolean"]:
                given.faults.append((BadInput(f"condition_is_{wrong[0]}", value=tested.name or "…"), path, tested.line))

    def _fault_of(self, reference: Reference, scope: _Scope) -> BadInput | None:
        match reference.name, reference.part:
            case "steps", part if part not in scope.steps:
                return BadInput("workflow_unknown_step", name=part or "steps")
            case "inputs", str(part) if part not in [each.name for each in self.plan.definition.inputs]:
                return BadInput("workflow_unknown_input", name=part)
            case name, _ if name not in ("inputs", "steps", *(("item", "number") if scope.in_for_each else ())):
                return BadInput("workflow_unknown_name", name=name)
            case _:
                return None
