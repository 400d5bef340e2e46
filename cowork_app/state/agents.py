"""The list of agents, and making one."""

import reflex as rx
from pydantic import BaseModel

from backend.accounts.projects import ProjectView, list_projects
from backend.agents.agents import NewAgent, create_agent
from backend.agents.overview import ListedAgent, search_agents
from backend.core.database import reading, transaction
from backend.core.strings import Words
from backend.llm.models import model_names
from backend.toolbox.catalogue import toolbox_for
from backend.toolbox.templates import Template, create_from_template
from cowork_app.state.session import action, asker, request

PAGE = 30


class ChosenTemplate(BaseModel):
    template: Template


class AgentsState(rx.State):
    agents: rx.Field[list[ListedAgent]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    loaded: rx.Field[bool] = rx.field(False)
    _words: str = ""

    @action
    async def load(self) -> None:
        await _read(self, "", PAGE)
        await show_options(self)

    @action
    async def search(self, words: Words) -> None:
        await _read(self, words, PAGE)

    @action
    async def show_more(self) -> None:
        await _read(self, self._words, len(self.agents) + PAGE)

    @request
    async def create(self, fields: NewAgent) -> str:
        async with transaction() as db:
            return f"/agents/{(await create_agent(db, asker(), fields, await toolbox_for(db, asker()))).id}"

    @request
    async def create_starter(self, fields: ChosenTemplate) -> str:
        async with transaction() as db:
            return f"/agents/{(await create_from_template(db, asker(), fields.template)).id}"


class AgentOptionsState(rx.State):
    """What an agent's forms offer."""

    models: rx.Field[list[str]] = rx.field(default_factory=list)
    projects: rx.Field[list[ProjectView]] = rx.field(default_factory=list)
    current_project: rx.Field[str] = rx.field("")


async def show_options(state: rx.State) -> None:
    options = await state.get_state(AgentOptionsState)
    async with reading() as db:
        options.models = [name for _, name in sorted((await model_names(db)).items())]
        options.projects = [each for each in await list_projects(db, asker()) if each.member]
    options.current_project = asker().current_project_id or ""


async def _read(state: AgentsState, words: str, limit: int) -> None:
    async with reading() as db:
        found = await search_agents(db, asker(), words, limit + 1)
    state.agents, state.has_more, state.loaded, state._words = found[:limit], len(found) > limit, True, words
