"""Making and changing workflows. A refused change leaves the saved version as it is.

Functions that take no `db` read the YAML first, and then open a transaction of their own.
"""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field
from sqlmodel import col

from backend.accounts.tables import Person
from backend.agents.agents import usable_by
from backend.agents.search import index_agent
from backend.agents.tables import Agent, InstructionsVersion, is_mcp_tool
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import BadInput, Conflict
from backend.core.strings import Text, clean_json
from backend.formats.source import Source
from backend.llm.models import model_names
from backend.sharing.access import add_item, open_to_person
from backend.sharing.history import VersionNumber
from backend.sharing.tables import Item, ItemKind, Level
from backend.workflows.authorship import summarize
from backend.workflows.definition import Kind, schema_of
from backend.workflows.merging import edited
from backend.workflows.plan import Plan, Planned
from backend.workflows.processes import planned, run_in_process
from backend.workflows.running import step_tools
from backend.workflows.sharing import access_own_workflow
from backend.workflows.source import MAX_CHARACTERS
from backend.workflows.tables import VersionSummary
from backend.workflows.workflows import (
    WorkflowView,
    access_workflow,
    latest_summary,
    read_version,
    version_number,
    view_workflow,
)

Yaml = Annotated[Text, AfterValidator(lambda text: text.removeprefix("\ufeff").replace("\r\n", "\n"))]


class NewWorkflow(BaseModel):
    yaml: Yaml
    project_id: Text | None = None


class BasedOn(BaseModel):
    version: VersionNumber = Field(description="The one that the edit is based on.")


class WorkflowChange(BasedOn):
    yaml: Yaml


async def yaml_in(person: Person, source: Source) -> str:
    if source.path.stat().st_size > MAX_CHARACTERS * 4:
        raise BadInput("workflow_too_long", limit=MAX_CHARACTERS)
    return await run_in_process(person.id, source.text)


async def create_workflow(person: Person, fields: NewWorkflow) -> WorkflowView:
    plan = await planned(person.id, fields.yaml)
    async with transaction() as db:
        return await view_workflow(db, await add_workflow(db, person, plan, fields.project_id))


async def add_workflow(
    db: Transaction, person: Person, plan: Plan, project_id: str | None, agent_id: str | None = None
) -> Agent:
    """`agent_id` is the agent that wrote it for the person."""
    model_id = await _usual_model(db, person)
    item = await add_item(db, ItemKind.WORKFLOW, plan.definition.name, person.id, project_id)
    workflow = Agent(id=item.id, item=item, default_model_id=model_id, allowed_model_ids=[model_id], allow_chat=False)
    db.add(workflow)
    await check_plan(db, person, workflow, plan, None)
    await _add_version(db, person, workflow, plan, None, {person.id, agent_id or person.id})
    return workflow


async def _usual_model(db: Database, person: Person) -> str:
    """That of the first agent on the person's picker card, or else the site's newest."""
    if agent := (await db.exec(usable_by(person).order_by(Agent.id).limit(1))).first():
        return agent.default_model_id
    if not (model_id := max(await model_names(db), default=None)):
        raise Conflict("no_model_yet")
    return model_id


async def change_workflow(
    person: Person, workflow_id: str, change: WorkflowChange, *, whole: bool = True
) -> WorkflowView:
    await _editable(person, workflow_id)
    plan = await planned(person.id, change.yaml)
    async with transaction() as db:
        workflow = await _lock_workflow(db, person, workflow_id)
        await rewrite(db, person, workflow, plan, change.version, whole=whole)
        return await view_workflow(db, workflow)


async def edit_workflow(person: Person, workflow_id: str, version: int, data: Any) -> None:
    """Save a form. `data` are the values of `version` as the form changed them: what others changed since is kept."""
    newest = await _editable(person, workflow_id)
    async with reading() as db:
        base = (await read_version(db, workflow_id, version)).instructions
    source = await run_in_process(person.id, edited, base, clean_json(data), newest.yaml)
    await change_workflow(person, workflow_id, WorkflowChange(yaml=source, version=newest.version), whole=False)


async def restore_version(person: Person, workflow_id: str, number: int, based_on: int) -> None:
    """Restored by the owner, a version reaches what it did before. Otherwise it is an editor's change."""
    owner_id = (await _editable(person, workflow_id)).owner_id
    async with reading() as db:
        earlier = await read_version(db, workflow_id, number)
    plan = await planned(person.id, earlier.instructions)
    async with transaction() as db:
        workflow, summary = await _lock_workflow(db, person, workflow_id), await db.get_one(VersionSummary, earlier.id)
        await _require_version(db, workflow_id, based_on)
        before = summary if person.id == owner_id else await latest_summary(db, workflow_id)
        await check_plan(db, person, workflow, plan, before)
        await _add_version(db, person, workflow, plan, before, {person.id, *summary.author_ids})


async def confirm_version(person: Person, workflow_id: str, based_on: int) -> WorkflowView:
    """The owner takes the newest version as their own, with all that it names."""
    plan = await planned(person.id, (newest := await _editable(person, workflow_id)).yaml)
    async with transaction() as db:
        await db.get(Item, workflow_id, with_for_update=True)
        workflow = await access_own_workflow(db, person, workflow_id)
        for number in {based_on, newest.version}:
            await _require_version(db, workflow_id, number)
        await _add_version(db, person, workflow, plan, None, {person.id})
        return await view_workflow(db, workflow)


async def _editable(person: Person, workflow_id: str) -> WorkflowView:
    async with reading() as db:
        return await view_workflow(db, await access_workflow(db, person, workflow_id, Level.EDIT))


async def _lock_workflow(db: Transaction, person: Person, workflow_id: str) -> Agent:
    await db.get(Item, workflow_id, with_for_update=True)
    return await access_workflow(db, person, workflow_id, Level.EDIT)


async def _require_version(db: Database, workflow_id: str, number: int) -> None:
    if await version_number(db, workflow_id) != number:
        raise Conflict("workflow_changed")


async def rewrite(
    db: Transaction,
    person: Person,
    workflow: Agent,
    plan: Plan,
    based_on: int,
    *,
    whole: bool,
    agent_id: str | None = None,
) -> None:
    """The caller has locked its item. Earlier editors still count, unless the owner saves the `whole` of its YAML."""
    if plan.source == workflow.instructions:
        return
    await _require_version(db, workflow.id, based_on)
    before = await latest_summary(db, workflow.id)
    await check_plan(db, person, workflow, plan, before)
    earlier = [] if whole and person.id == workflow.item.owner_id else before.author_ids
    await _add_version(db, person, workflow, plan, before, {person.id, agent_id or person.id, *earlier})


async def _add_version(
    db: Transaction,
    person: Person,
    workflow: Agent,
    plan: Plan,
    before: VersionSummary | None,
    author_ids: Collection[str],
) -> None:
    workflow.item.name, workflow.description = plan.definition.name, plan.definition.description
    workflow.instructions = plan.source
    db.add(version := InstructionsVersion(agent_id=workflow.id, author_id=person.id, instructions=plan.source))
    db.add(summarize(version.id, plan, before, workflow.item.owner_id, author_ids))
    await index_agent(db, workflow)


async def check_plan(db: Database, person: Person, workflow: Agent, plan: Plan, before: VersionSummary | None) -> None:
    """Its models must be the site's, its tools its owner's, and its new conditions must give yes or no."""
    refusal, models = plan.document.refusal, {None, *(await model_names(db)).values()}
    schemas = await _tool_schemas(db, person, workflow, plan, before)
    if plan.definition.model not in models:
        raise refusal(BadInput("unknown_model_name", name=plan.definition.model), ("model",))
    for each in plan.by_id.values():
        if each.given.faults and not (before and each.signature in before.named):
            raise refusal(*each.given.faults[0])
        if each.step.model not in models:
            raise refusal(BadInput("unknown_model_name", name=each.step.model), (*each.path, "model"))
        for name in set(each.tools) - schemas.keys():
            key = "tool" if each.kind is Kind.TOOL else "tools"
            raise refusal(BadInput("workflow_unknown_tool", name=name), (*each.path, key))
        if each.kind is Kind.TOOL:
            _check_arguments(plan, each, schemas[each.step.tool])
    if plan.result.faults and not (before and plan.result.signature() in before.named):
        raise refusal(*plan.result.faults[0])


async def _tool_schemas(
    db: Database, person: Person, workflow: Agent, plan: Plan, before: VersionSummary | None
) -> dict[str, Any]:
    """An editor can keep the owner's MCP tools and workflows, but add only workflows that both can open."""
    owner_id, known = workflow.item.owner_id, before.names if before else set[str]()
    names = {name for each in plan.by_id.values() for name in each.tools}
    callable_ones = open_to_person(owner_id) & (open_to_person(person.id) | col(Item.id).in_(known))
    allowed = {name for name in names if person.id == owner_id or name in known or not is_mcp_tool(name)}
    tools = await step_tools(db, owner_id, allowed - {workflow.id}, callable_ones)
    schemas = {name: tools[name].definition["function"]["parameters"] for name in names & tools.keys()}
    return schemas | {workflow.id: schema_of(plan.definition.inputs)}


def _check_arguments(plan: Plan, planned: Planned, schema: dict[str, Any]) -> None:
    known, given = schema.get("properties", {}), planned.step.arguments
    for name in given:
        if name not in known and not schema.get("additionalProperties"):
            fault = BadInput("workflow_unknown_argument", name=name, known=", ".join(known) or "-")
            raise plan.document.refusal(fault, (*planned.path, "with", name))
    for name in schema.get("required", []):
        if name not in given:
            raise plan.document.refusal(BadInput("workflow_argument_missing", name=name), planned.path)
