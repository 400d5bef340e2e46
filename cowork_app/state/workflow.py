"""One workflow: its graph, its YAML and its versions."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import reflex as rx
from pydantic import BaseModel

from backend.agents.tables import Agent
from backend.connectors.mcp.tools import tickable_tools
from backend.core.database import Database, reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Name, clean_json
from backend.core.texts import text
from backend.llm.models import model_names
from backend.sharing.access import open_item, visible_to
from backend.sharing.tables import ItemKind, Level
from backend.workflows import saving, workflows
from backend.workflows.running import step_tools
from backend.workflows.saving import NewWorkflow, VersionNumber, WorkflowChange
from backend.workflows.source import rewritten
from backend.workflows.workflows import WorkflowVersion
from cowork_app.state.opened import Opened, opened_from, refused
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of

TABS = ("steps", "yaml", "runs")
SHOWN_VERSIONS = 100
OFFERED_WORKFLOWS = 50


@dataclass(frozen=True)
class Graph:
    data: dict[str, Any] | None = None  # the YAML's own values
    needs: dict[str, list[str]] = field(default_factory=dict[str, list[str]])


@dataclass(frozen=True)
class OfferedTool:
    name: str
    label: str
    parameters: dict[str, Any]


class Named(BaseModel):
    name: Name


class YamlEdit(Target, WorkflowChange):
    pass


class FormEdit(Target):
    version: VersionNumber
    data: dict[str, Any]


class Restoring(Target):
    version: VersionNumber
    number: VersionNumber


class WorkflowState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    tab: rx.Field[str] = rx.field(TABS[0])
    yaml: rx.Field[str] = rx.field("")
    version: rx.Field[int] = rx.field(0)
    graph: rx.Field[Graph] = rx.field(default_factory=Graph)
    tools: rx.Field[list[OfferedTool]] = rx.field(default_factory=list)
    models: rx.Field[list[str]] = rx.field(default_factory=list)
    versions: rx.Field[list[WorkflowVersion]] = rx.field(default_factory=list)
    earlier: rx.Field[dict[str, Any]] = rx.field(default_factory=dict)  # the version being looked at

    @action
    async def load(self) -> None:
        tab = self.router.url.query_parameters.get("tab")
        self.tab = tab if tab in TABS else TABS[0]
        await _read(self)

    @request
    async def create(self, fields: Named) -> str:
        """It begins with one input and one step, which show how the two are joined."""
        topic, step, prompt = (
            text(f"workflows.first_{each}", asker().language) for each in ("input", "step", "prompt")
        )
        steps = [{"id": step, "prompt": f"{prompt}{{{{ inputs.{topic} }}}}"}]
        source = rewritten("", {"name": fields.name, "inputs": [{"name": topic}], "steps": steps})
        async with transaction() as db:
            new = NewWorkflow(yaml=source, project_id=asker().current_project_id)
            return (await saving.add_workflow(db, asker(), new)).item.path

    @request
    async def save(self, fields: YamlEdit) -> None:
        await _save(self, fields.id, fields)

    @request
    async def edit(self, fields: FormEdit) -> None:
        async with reading() as db:
            source = (await workflows.access_workflow(db, asker(), fields.id, Level.EDIT)).instructions
        changed = await asyncio.to_thread(rewritten, source, clean_json(fields.data))
        await _save(self, fields.id, WorkflowChange(yaml=changed, version=fields.version))

    @action
    async def look_back(self, number: VersionNumber) -> None:
        async with reading() as db:
            workflow = await workflows.access_workflow(db, asker(), slug_of(self))
            self.earlier = {"number": number, "yaml": await workflows.read_version(db, workflow.id, number)}

    @request
    async def restore(self, fields: Restoring) -> None:
        async with reading() as db:
            workflow = await workflows.access_workflow(db, asker(), fields.id)
            source = await workflows.read_version(db, workflow.id, fields.number)
        await _save(self, fields.id, WorkflowChange(yaml=source, version=fields.version))


async def graph_of(source: str) -> Graph:
    plan = await saving.planned(source)
    return Graph(plan.document.data, {name: sorted(each.needs) for name, each in plan.by_id.items()})


async def _save(state: WorkflowState, workflow_id: str, change: WorkflowChange) -> None:
    async with transaction() as db:
        await saving.change_workflow(db, asker(), workflow_id, change)
    await _read(state)
    await notify(state, "common.saved")


async def _read(state: WorkflowState) -> None:
    async with reading() as db:
        try:
            item = await open_item(db, asker(), slug_of(state), ItemKind.WORKFLOW)
        except NotFound as refusal:
            show(
                state,
                opened=refused(slug_of(state), refusal),
                yaml="",
                graph=Graph(),
                tools=[],
                versions=[],
                earlier={},
            )
            return
        workflow, opened = await db.get_one(Agent, item.id), await opened_from(db, item)
        versions = await workflows.list_versions(db, item.id, SHOWN_VERSIONS)
        models, tools = list((await model_names(db)).values()), await _offered(db, item.owner_id)
    show(state, opened=opened, yaml=workflow.instructions, version=versions[0].number, versions=versions, earlier={})
    show(state, graph=await graph_of(workflow.instructions), models=models, tools=tools)


async def _offered(db: Database, owner_id: str) -> list[OfferedTool]:
    """Those that both the person and the workflow's owner have."""
    names = [each.id for each in await workflows.find_workflows(db, visible_to(asker()), "", OFFERED_WORKFLOWS)]
    names += [each.name for each in await tickable_tools(db, asker(), [])]
    tools = (await step_tools(db, owner_id, names)).values()
    return [OfferedTool(each.name, each.label or "", each.definition["function"]["parameters"]) for each in tools]
