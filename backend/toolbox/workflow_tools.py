"""「匯入工作流」, and the tools that list, read and change workflows."""

from pydantic import Field

from backend.accounts.projects import is_member
from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.attachments import read_attachment
from backend.conversations.outputs import add_item_output
from backend.conversations.workplace import Workplace, id_in
from backend.core.database import Database, Transaction, reading
from backend.core.errors import Conflict
from backend.core.prompts import prompt
from backend.core.strings import Words
from backend.llm.rounds import Json
from backend.loop.tools import Approved, Arguments, Tool, ToolError
from backend.sharing.history import VersionNumber
from backend.sharing.tables import Item, ItemKind, Level
from backend.workflows import saving
from backend.workflows.plan import Plan
from backend.workflows.processes import planned
from backend.workflows.running import STEP_TOOLS
from backend.workflows.saving import NewWorkflow, Yaml
from backend.workflows.source import MAX_CHARACTERS
from backend.workflows.workflows import find_workflows, latest_summary, view_workflow

LISTED = 50
FORMAT = prompt("toolbox", "workflow_format", tools=list(STEP_TOOLS))


async def _reach(db: Database, place: Workplace, workflow_id: str, level: Level = Level.VIEW) -> Agent:
    return await db.get_one(Agent, (await place.require(db, ItemKind.WORKFLOW, workflow_id, level)).id)


async def _listed(db: Transaction, place: Workplace, item: Item) -> Json:
    await add_item_output(db, place.conversation, item)
    return {"id": item.id, "name": item.name, "path": item.path}


class ListWorkflows(Arguments):
    """List the workflows that are shared with you, best match first."""

    query: Words = Field("", description="A few words of a name or a description. Leave out to list all.")


async def _list(db: Transaction, place: Workplace, search: ListWorkflows) -> Json:
    found = await find_workflows(db, place.reachable(), search.query, LISTED + 1)
    more = {"next": "There are more: give a query."} if found[LISTED:] else {}
    return {"workflows": [vars(each) for each in found[:LISTED]]} | more


class ReadWorkflow(Arguments):
    """Read the YAML of a workflow that is shared with you."""

    id: str


async def _read(db: Transaction, place: Workplace, wanted: ReadWorkflow) -> Json:
    view = await view_workflow(db, await _reach(db, place, wanted.id))
    return {"id": view.id, "name": view.name, "version": view.version, "yaml": view.yaml}


class ImportWorkflow(Arguments):
    """Save a fixed procedure as a new workflow of the person's, which they can then run. It is listed in their outputs.
    Give `yaml` or `attachment_id`."""

    yaml: Yaml | None = Field(None, description=FORMAT)
    attachment_id: str | None = Field(None, description="A YAML file among your inputs.")


async def _plan_import(place: Workplace, new: ImportWorkflow) -> Plan:
    async with reading() as db:
        attachment = await place.attachment(db, new.attachment_id) if new.attachment_id else None
    if not (source := await read_attachment(attachment.id, 0, MAX_CHARACTERS + 1) if attachment else new.yaml):
        raise ToolError("Give `yaml`, or the `attachment_id` of a file that you were given.")
    return await planned(place.person.id, NewWorkflow(yaml=source).yaml)


async def _import(db: Transaction, place: Workplace, plan: Plan) -> Json:
    person = await db.get_one(Person, place.person.id)
    if not person.current_project_id or not await is_member(db, person.id, person.current_project_id):
        raise Conflict("no_project_for_workflow")
    workflow = await saving.add_workflow(db, person, plan, person.current_project_id, place.agent.id)
    place.mark_as_made_here(workflow.item)
    return await _listed(db, place, workflow.item)


class ChangeWorkflow(Arguments):
    """Rewrite a workflow that you have read. The person is asked to approve it first."""

    id: str
    version: VersionNumber = Field(description="The version that you read.")
    yaml: Yaml = Field(description="The whole of the new YAML.")


async def _freeze(place: Workplace, change: ChangeWorkflow) -> Json:
    plan = await planned(place.person.id, change.yaml)
    async with reading() as db:
        view = await view_workflow(db, workflow := await _reach(db, place, change.id, Level.EDIT))
        await saving.check_plan(db, place.person, workflow, plan, await latest_summary(db, workflow.id))
    if view.version != change.version:
        raise Conflict("workflow_changed")
    return {"workflow": view.name, "changes": [{"field": "yaml", "was": view.yaml, "now": change.yaml}]}


async def _plan_change(place: Workplace, approved: Approved[ChangeWorkflow]) -> tuple[ChangeWorkflow, Plan]:
    return approved.arguments, await planned(place.person.id, approved.arguments.yaml)


async def _change(db: Transaction, place: Workplace, prepared: tuple[ChangeWorkflow, Plan]) -> Json:
    change, plan = prepared
    await db.get(Item, id_in(change.id), with_for_update=True)
    workflow = await _reach(db, place, change.id, Level.EDIT)
    await saving.rewrite(db, place.person, workflow, plan, change.version, whole=False, agent_id=place.agent.id)
    return await _listed(db, place, workflow.item)


WORKFLOW_TOOLS: list[Tool[Workplace]] = [
    Tool(name="list_workflows", arguments=ListWorkflows, run=_list),
    Tool(name="read_workflow", arguments=ReadWorkflow, run=_read),
    Tool(name="import_workflow", arguments=ImportWorkflow, prepare=_plan_import, run=_import),
    Tool(name="change_workflow", arguments=ChangeWorkflow, freeze=_freeze, prepare=_plan_change, run=_change),
]
