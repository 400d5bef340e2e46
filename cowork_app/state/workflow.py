"""One workflow: its graph, its YAML and its versions."""

from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any

import reflex as rx
from pydantic import BaseModel

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.connectors.mcp.tools import tickable_tools
from backend.core.database import Database, reading
from backend.core.errors import NotFound
from backend.core.strings import Name
from backend.core.texts import text
from backend.llm.models import model_names
from backend.sharing.access import open_item, open_to_person, visible_to
from backend.sharing.history import VersionNumber
from backend.sharing.tables import ItemKind, Level
from backend.workflows import saving, workflows
from backend.workflows.processes import planned, run_in_process
from backend.workflows.running import step_tools
from backend.workflows.saving import NewWorkflow, WorkflowChange
from backend.workflows.source import rewritten
from backend.workflows.workflows import WorkflowVersion
from cowork_app.state.opened import Opened, RestoringItem, opened_from, refused, then_reload
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of
from cowork_app.state.workflow_reach import show_reach

TABS = ("steps", "yaml", "reach", "runs")
SHOWN_VERSIONS = 100
OFFERED_WORKFLOWS = 50


@dataclass(frozen=True)
class Graph:
    data: dict[str, Any] | None = None  # the YAML's own values
    needs: dict[str, list[str]] = field(default_factory=dict[str, list[str]])
    faults: list[str] = field(default_factory=list[str])  # conditions that an earlier release let it be saved with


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


class Confirming(Target):
    reviewed: VersionNumber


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
        data = {"name": fields.name, "inputs": [{"name": topic}], "steps": steps}
        new = NewWorkflow(
            yaml=await run_in_process(asker().id, rewritten, "", data), project_id=asker().current_project_id
        )
        return f"/workflows/{(await saving.create_workflow(asker(), new)).id}"

    @request
    async def save(self, fields: YamlEdit) -> None:
        await _save(self, saving.change_workflow(asker(), fields.id, fields))

    @request
    async def edit(self, fields: FormEdit) -> None:
        await _save(self, saving.edit_workflow(asker(), fields.id, fields.version, fields.data))

    @request
    async def confirm(self, fields: Confirming) -> None:
        await _save(self, saving.confirm_version(asker(), fields.id, fields.reviewed))

    @action
    async def look_back(self, number: VersionNumber) -> None:
        async with reading() as db:
            workflow = await workflows.access_workflow(db, asker(), slug_of(self), Level.EDIT)
            self.earlier = {
                "number": number,
                "yaml": (await workflows.read_version(db, workflow.id, number)).instructions,
            }

    @request
    async def restore(self, fields: RestoringItem) -> None:
        await _save(self, saving.restore_version(asker(), fields.id, fields.number, fields.version))


async def graph_of(person: Person, source: str) -> Graph:
    plan = await planned(person.id, source)
    parts = [plan.result, *(each.given for each in plan.by_id.values())]
    return Graph(
        plan.document.data,
        {name: sorted(each.needs) for name, each in plan.by_id.items()},
        [plan.document.refusal(*each.faults[0]).message(person.language) for each in parts if each.faults],
    )


async def _save(state: WorkflowState, change: Awaitable[object]) -> None:
    async with then_reload(state, _read):
        await change
    await notify(state, "common.saved")


async def _read(state: WorkflowState) -> None:
    await show_reach(state)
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
        workflow, opened = (
            await workflows.view_workflow(db, await db.get_one(Agent, item.id)),
            await opened_from(db, item),
        )
        versions = await workflows.list_versions(db, item.id, SHOWN_VERSIONS) if opened.editable else []
        models, tools = list((await model_names(db)).values()), await _offered(db, item.owner_id)
    graph = await graph_of(asker(), workflow.yaml)
    show(state, opened=opened, yaml=workflow.yaml, version=workflow.version, versions=versions, earlier={})
    show(state, graph=graph, models=models, tools=tools)


async def _offered(db: Database, owner_id: str) -> list[OfferedTool]:
    """Those that both the person and the workflow's owner have."""
    names = [each.id for each in await workflows.find_workflows(db, visible_to(asker()), "", OFFERED_WORKFLOWS)]
    names += [each.name for each in await tickable_tools(db, asker(), [])]
    tools = (await step_tools(db, owner_id, names, open_to_person(owner_id))).values()
    return [OfferedTool(each.name, each.label or "", each.definition["function"]["parameters"]) for each in tools]
