"""A workflow that has been checked: its templates compiled, and what each step must wait for."""

import graphlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import jinja2
from pydantic import ValidationError

from backend.core.errors import BadField, BadInput
from backend.core.strings import one_line
from backend.workflows.definition import KEYS, Definition, Kind, Step, Value, Values
from backend.workflows.source import Document, Path, read_document
from backend.workflows.templates import MAX_CHARACTERS, Reference, Template, as_text, compile_template

MAX_STEPS = 50
MAX_BLOCK_DEPTH = 4


@dataclass(frozen=True)
class Planned:
    step: Step
    kind: Kind
    path: Path
    given: Any  # its prompt, arguments, condition or list, with each text that needs it a `Template`
    blocks: dict[str, list["Planned"]]
    needs: frozenset[str]  # all steps outside it that it, or a step inside it, refers to
    fields: type[Values] | None


@dataclass
class Plan:
    document: Document
    definition: Definition
    inputs: type[Values]
    steps: list[Planned] = field(default_factory=list[Planned])
    by_id: dict[str, Planned] = field(default_factory=dict[str, Planned])
    result: Any = None


@dataclass(frozen=True)
class _Scope:
    steps: frozenset[str] = frozenset()
    in_for_each: bool = False
    depth: int = 0


def filled(given: Any, values: Mapping[str, Any]) -> Any:
    size, began = 0, time.thread_time()

    def fill(part: Any) -> Any:
        nonlocal size
        if isinstance(part, dict):
            return {name: fill(each) for name, each in part.items()}
        if isinstance(part, list):
            return [fill(each) for each in part]
        value = part.render(values, began) if isinstance(part, Template) else part
        if (size := size + len(as_text(value))) > MAX_CHARACTERS:
            raise BadInput("template_too_long", limit=MAX_CHARACTERS)
        return value

    return fill(given)


@lru_cache(128)
def plan_of(source: str) -> Plan:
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
    return _Planner(document, definition).plan


def _without_blanks(data: Any) -> Any:
    """A key with nothing after it counts as left out. A step's arguments stay as they are."""
    if isinstance(data, dict):
        return {
            key: each if key in ("with", "result") else _without_blanks(each)
            for key, each in data.items()
            if each is not None
        }
    return [_without_blanks(each) for each in data] if isinstance(data, list) else data


class _Planner:
    def __init__(self, document: Document, definition: Definition) -> None:
        self.refusal, self.seen = document.refusal, set[str]()
        self.plan = plan = Plan(document, definition, self._values(definition.inputs, ("inputs",)))
        plan.steps = self._block(definition.steps, ("steps",), _Scope())
        everything = _Scope(frozenset(each.id for each in definition.steps))
        plan.result = self._compiled(definition.result, ("result",), everything, set())

    def _values(self, values: Sequence[Value], path: Path) -> type[Values]:
        for place, each in enumerate(values):
            if each.name in [earlier.name for earlier in values[:place]]:
                raise self.refusal(BadInput("workflow_name_twice", name=each.name), (*path, place))
            try:
                Values.of([each] if each.default is not None else []).model_validate({})
            except ValidationError as error:
                fault = BadField({**error.errors()[0], "loc": ("default",)})
                raise self.refusal(fault, (*path, place, "default")) from None
        return Values.of(values)

    def _block(self, steps: Sequence[Step], path: Path, outer: _Scope) -> list[Planned]:
        if steps and outer.depth > MAX_BLOCK_DEPTH:
            raise self.refusal(BadInput("workflow_too_nested", limit=MAX_BLOCK_DEPTH), path)
        scope = _Scope(outer.steps | {each.id for each in steps}, outer.in_for_each, outer.depth)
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
        given = self._compiled(written, (*path, key), scope, needs)
        is_expression = isinstance(given, list) or (isinstance(given, Template) and given.whole)
        if kind in (Kind.CONDITION, Kind.FOR_EACH) and not is_expression:  # a text would always count as true
            raise self.refusal(BadInput("workflow_needs_expression", key=key), (*path, key))
        inner = _Scope(scope.steps, scope.in_for_each or kind is Kind.FOR_EACH, scope.depth + 1)
        blocks = {
            name: self._block(each, (*path, name), inner) for name, each in step.blocks.items() if name in KEYS[kind]
        }
        needs.update(name for block in blocks.values() for each in block for name in each.needs & scope.steps)
        fields = self._values(step.fields, (*path, "fields")) if step.fields else None
        planned = self.plan.by_id[step.id] = Planned(step, kind, path, given, blocks, frozenset(needs), fields)
        return planned

    def _kind_of(self, step: Step, path: Path) -> Kind:
        keys = {Step.model_fields[name].alias or name for name in step.model_fields_set} - {"id", "needs", "on_error"}
        if len(kinds := [kind for kind in Kind if kind in keys]) != 1:
            raise self.refusal(BadInput("workflow_step_kind"), path)
        for key in sorted(keys - KEYS[kinds[0]]):
            raise self.refusal(BadInput("workflow_unknown_key", key=key), (*path, key))
        return kinds[0]

    def _compiled(self, written: Any, path: Path, scope: _Scope, needs: set[str]) -> Any:
        if isinstance(written, dict):
            return {name: self._compiled(each, (*path, name), scope, needs) for name, each in written.items()}
        if isinstance(written, list):
            return [self._compiled(each, (*path, place), scope, needs) for place, each in enumerate(written)]
        if not isinstance(written, str) or not ("{{" in written or "{%" in written):
            return written
        try:
            template = compile_template(written)
        except (jinja2.TemplateSyntaxError, RecursionError, SyntaxError, ValueError) as error:
            fault = BadInput("template_broken", detail=one_line(str(getattr(error, "message", "too deep")), 300))
            raise self.refusal(
                fault, path, getattr(error, "lineno", 1) if isinstance(error, jinja2.TemplateError) else 1
            ) from None
        for reference in template.references:
            if fault := self._fault_of(reference, scope):
                raise self.refusal(fault, path, reference.line)
            if reference.name == "steps" and reference.part:
                needs.add(reference.part)
        return template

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
