"""Making and changing workflows. A refused change leaves the saved version as it is."""

import asyncio
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field

from backend.accounts.tables import Person
from backend.agents.agents import usable_by
from backend.agents.search import index_agent
from backend.agents.tables import Agent, InstructionsVersion
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict
from backend.core.strings import Text
from backend.formats.source import Source
from backend.llm.models import model_names
from backend.sharing.access import add_item
from backend.sharing.tables import Item, ItemKind, Level
from backend.workflows.definition import Kind, schema_of
from backend.workflows.plan import Plan, Planned, plan_of
from backend.workflows.running import step_tools
from backend.workflows.source import MAX_CHARACTERS
from backend.workflows.workflows import access_workflow, version_number

Yaml = Annotated[Text, AfterValidator(lambda text: text.removeprefix("\ufeff").replace("\r\n", "\n"))]
VersionNumber = Annotated[int, Field(ge=1, le=10**9)]


class NewWorkflow(BaseModel):
    yaml: Yaml
    project_id: Text | None = None


class WorkflowChange(BaseModel):
    yaml: Yaml
    version: VersionNumber = Field(description="The one that the edit is based on.")


async def planned(source: str) -> Plan:
    """Call it outside a transaction: the longest workflow takes a second to read."""
    return await asyncio.to_thread(plan_of, source)


async def yaml_in(source: Source) -> str:
    if source.path.stat().st_size > MAX_CHARACTERS * 4:
        raise BadInput("workflow_too_long", limit=MAX_CHARACTERS)
    return await asyncio.to_thread(source.text)


async def add_workflow(db: Transaction, person: Person, fields: NewWorkflow) -> Agent:
    plan = await planned(fields.yaml)
    model_id = await _usual_model(db, person)
    item = await add_item(db, ItemKind.WORKFLOW, plan.definition.name, person.id, fields.project_id)
    db.add(
        workflow := Agent(
            id=item.id, item=item, default_model_id=model_id, allowed_model_ids=[model_id], allow_chat=False
        )
    )
    await _save(db, person, workflow, fields.yaml)
    return workflow


async def _usual_model(db: Database, person: Person) -> str:
    """That of the first agent on the person's picker card, or else the site's newest."""
    if agent := (await db.exec(usable_by(person).order_by(Agent.id).limit(1))).first():
        return agent.default_model_id
    if not (model_id := max(await model_names(db), default=None)):
        raise Conflict("no_model_yet")
    return model_id


async def change_workflow(db: Transaction, person: Person, workflow_id: str, change: WorkflowChange) -> Agent:
    await planned(change.yaml)
    await db.get(Item, workflow_id, with_for_update=True)
    await rewrite(db, person, workflow := await access_workflow(db, person, workflow_id, Level.EDIT), change)
    return workflow


async def rewrite(db: Transaction, person: Person, workflow: Agent, change: WorkflowChange) -> None:
    """The caller has locked its item."""
    if change.yaml != workflow.instructions:
        if await version_number(db, workflow.id) != change.version:
            raise Conflict("workflow_changed")
        await _save(db, person, workflow, change.yaml)


async def _save(db: Transaction, person: Person, workflow: Agent, source: str) -> None:
    await check_names(db, plan := plan_of(source), workflow)
    workflow.item.name, workflow.description, workflow.instructions = (
        plan.definition.name,
        plan.definition.description,
        source,
    )
    db.add(InstructionsVersion(agent_id=workflow.id, author_id=person.id, instructions=source))
    await index_agent(db, workflow)


async def check_names(db: Database, plan: Plan, workflow: Agent) -> None:
    """Its models must be the site's, and its tools its owner's."""
    refusal, models = plan.document.refusal, {None, *(await model_names(db)).values()}
    names = {name for each in plan.by_id.values() for name in (each.step.tool, *each.step.tools)}
    tools = await step_tools(db, workflow.item.owner_id, names - {workflow.id})
    schemas = {name: tools[name].definition["function"]["parameters"] for name in names & tools.keys()}
    schemas[workflow.id] = schema_of(plan.definition.inputs)
    if plan.definition.model not in models:
        raise refusal(BadInput("unknown_model_name", name=plan.definition.model), ("model",))
    for each in plan.by_id.values():
        if each.step.model not in models:
            raise refusal(BadInput("unknown_model_name", name=each.step.model), (*each.path, "model"))
        key, wanted = ("tool", [each.step.tool]) if each.kind is Kind.TOOL else ("tools", each.step.tools)
        for name in set(wanted) - schemas.keys():
            raise refusal(BadInput("workflow_unknown_tool", name=name), (*each.path, key))
        if each.kind is Kind.TOOL:
            _check_arguments(plan, each, schemas[each.step.tool])


def _check_arguments(plan: Plan, planned: Planned, schema: dict[str, Any]) -> None:
    known, given = schema.get("properties", {}), planned.step.arguments
    for name in given:
        if name not in known and not schema.get("additionalProperties"):
            fault = BadInput("workflow_unknown_argument", name=name, known=", ".join(known) or "-")
            raise plan.document.refusal(fault, (*planned.path, "with", name))
    for name in schema.get("required", []):
        if name not in given:
            raise plan.document.refusal(BadInput("workflow_argument_missing", name=name), planned.path)
