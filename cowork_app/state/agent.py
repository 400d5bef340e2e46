"""One agent's settings."""

from dataclasses import dataclass

import reflex as rx
from pydantic import BaseModel

from backend.agents.agents import AgentChange, AgentView, access_agent, change_agent, lock_agent, view_agent
from backend.agents.overview import Overview, read_overview
from backend.agents.ticking import SkillChoice, merge_ticks, open_to, skill_choices
from backend.connectors.mcp.tools import TickableTool, tickable_tools
from backend.core.database import reading, transaction
from backend.core.errors import Conflict, NotFound
from backend.core.strings import Text
from backend.llm.models import model_names
from backend.toolbox.catalogue import GROUPS, toolbox_for
from backend.workflows.workflows import WorkflowChoice, workflow_choices
from cowork_app.state.agents import show_options
from cowork_app.state.opened import then_reload
from cowork_app.state.session import Target, action, asker, notify, request, slug_of
from cowork_app.state.sharing import read_permissions

TABS = ("basics", "tools", "skills", "permissions")


@dataclass(frozen=True)
class ShownTool:
    name: str
    ticked: bool
    needs_approval: bool
    admin_only: bool
    group: str


class Shown(BaseModel):
    """What the changed fields held when the person began to change them."""

    description: Text | None = None
    allowed_models: list[Text] = []
    tools: list[Text] = []
    skills: list[Text] = []
    slots: list[Text] = []


class AgentEdit(Target, AgentChange):
    slots: list[Text] | None = None  # each `provider:key id`
    was: Shown = Shown()

    def rebase(self, stored: AgentView) -> None:
        """Keep what colleagues have ticked, unticked or chosen since the form was shown."""
        if self.was.description not in (None, stored.description) and self.description != stored.description:
            raise Conflict("description_changed")
        for name in ("allowed_models", "tools", "skills"):
            if (ticked := getattr(self, name)) is not None:
                setattr(self, name, merge_ticks(getattr(stored, name), getattr(self.was, name), ticked))
        if self.slots is not None:
            changed = (slot.partition(":") for slot in self.slots if slot not in self.was.slots)
            self.keys = {**stored.keys, **{provider: key_id for provider, _, key_id in changed}}


class AgentState(rx.State):
    shown_id: rx.Field[str] = rx.field("")
    tab: rx.Field[str] = rx.field(TABS[0])
    agent: rx.Field[AgentView | None] = rx.field(None)
    overview: rx.Field[Overview] = rx.field(default_factory=Overview)
    tools: rx.Field[list[ShownTool]] = rx.field(default_factory=list)
    mcp_tools: rx.Field[list[TickableTool]] = rx.field(default_factory=list)
    workflows: rx.Field[list[WorkflowChoice]] = rx.field(default_factory=list)
    skills: rx.Field[list[SkillChoice]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        tab = self.router.url.query_parameters.get("tab")
        self.tab = tab if tab in TABS else TABS[0]
        await show_options(self)
        await _read(self)

    @request
    async def save(self, fields: AgentEdit) -> None:
        async with then_reload(self, _read), transaction() as db:
            before = view_agent(await lock_agent(db, asker(), fields.id), await model_names(db))
            fields.rebase(before)
            agent = await change_agent(db, asker(), fields.id, fields, await toolbox_for(db, asker()))
            await open_to(db, asker(), agent, [each for each in fields.skills or [] if each not in before.skills])
        await notify(self, "common.saved")

    @action
    async def set_serves_others(self, agent_id: Text, allowed: bool) -> None:
        async with transaction() as db:
            await change_agent(db, asker(), agent_id, AgentChange(serves_others=allowed), {})
        await _read(self)
        await read_permissions(self)
        await notify(self, "common.saved")


async def _read(state: AgentState) -> None:
    state.shown_id, person = slug_of(state), asker()
    async with reading() as db:
        try:
            stored = await access_agent(db, person, state.shown_id)
        except NotFound:
            state.agent, state.overview, state.tools, state.mcp_tools, state.skills = None, Overview(), [], [], []
            state.workflows = []
            return
        agent = view_agent(stored, await model_names(db))
        state.mcp_tools = await tickable_tools(db, person, agent.tools)
        state.workflows = await workflow_choices(db, person, stored)
        state.skills = await skill_choices(db, person, stored)
        state.agent, state.overview = agent, await read_overview(db, person, agent.id)
    state.tools = [
        ShownTool(
            name,
            name in agent.tools,
            tool.freeze is not None and not getattr(tool, "only_reads", False),
            tool.admin_only,
            group,
        )
        for group, tools in GROUPS.items()
        for name, tool in ((each.name, each) for each in tools)
        if not tool.admin_only or name in agent.tools or (person.admin and agent.owner_id == person.id)
    ]
