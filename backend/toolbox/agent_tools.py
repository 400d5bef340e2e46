"""The admin-only tools for agents. None can change a 「權限」 list, a key, a cap or an agent's tools."""

from typing import Annotated

from pydantic import Field, StringConstraints

from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.agents.agents import AgentChange, NewAgent, apply_change, create_agent, view_agent
from backend.agents.search import AGENTS, best_matches
from backend.agents.tables import Agent
from backend.conversations.workplace import Workplace, not_shared
from backend.core.database import Database, Transaction, reading
from backend.core.strings import Name, Words, shorten
from backend.llm.models import model_names
from backend.llm.rounds import Json
from backend.loop.tools import Approved, Arguments, Tool, ToolError
from backend.sharing.access import find_item
from backend.sharing.consent import may_serve
from backend.sharing.tables import Item, ItemKind, Level

LISTED = 50
_READABLE = ("id", "name", "description", "instructions", "default_model", "allowed_models", "tools", "allow_chat")

Description = Annotated[str, StringConstraints(max_length=2000)]
Instructions = Annotated[str, StringConstraints(max_length=100_000)]


async def _admin(db: Database, place: Workplace) -> Person:
    require_admin(person := await db.get_one(Person, place.person.id))
    return person


async def _reach(db: Database, place: Workplace, agent_id: str, level: Level) -> Agent:
    await _admin(db, place)
    item = await place.require(db, ItemKind.AGENT, agent_id, level)
    if not await find_item(db, item.id, may_serve(place.agent.id, place.person.id)):
        raise not_shared(ItemKind.AGENT, level)
    return await db.get_one(Agent, item.id)


async def _fields_of(db: Database, agent: Agent) -> Json:
    view = view_agent(agent, await model_names(db))
    return {name: getattr(view, name) for name in _READABLE}


class ListAgents(Arguments):
    """List the AI agents that are shared with you, best match first."""

    query: Words = Field("", description="A few words of a name or a description. Leave out to list all.")


async def _list(db: Transaction, place: Workplace, search: ListAgents) -> Json:
    await _admin(db, place)
    reachable = AGENTS.where(place.reachable(), may_serve(place.agent.id, place.person.id))
    found = (await db.exec(best_matches(reachable, search.query).limit(LISTED + 1))).all()
    agents = [{"id": each.id, "name": each.item.name, "description": shorten(each.description, 200)} for each in found]
    return {"agents": agents[:LISTED]} | ({"next": "There are more: give a query."} if agents[LISTED:] else {})


class ReadAgent(Arguments):
    """Read the settings and instructions of an AI agent that is shared with you."""

    id: str


async def _read(db: Transaction, place: Workplace, wanted: ReadAgent) -> Json:
    return await _fields_of(db, await _reach(db, place, wanted.id, Level.VIEW))


class CreateAgent(Arguments):
    """Create an AI agent for the person, in their current project. It has no tools until they tick some."""

    name: Name
    description: Description = Field(description="What it is good at. Other agents find experts by this.")
    instructions: Instructions


async def _create(db: Transaction, place: Workplace, new: CreateAgent) -> Json:
    person, model = await _admin(db, place), (await model_names(db))[place.agent.default_model_id]
    fields = NewAgent(**new.model_dump(), default_model=model, project_id=person.current_project_id)
    agent = await create_agent(db, person, fields, {})
    place.mark_as_made_here(agent.item)
    return {"id": agent.id, "name": new.name, "path": agent.item.path}


class ChangeAgent(Arguments):
    """Change the name, description or instructions of an AI agent. The person is asked to approve it first."""

    id: str
    name: Name | None = None
    description: Description | None = None
    instructions: Instructions | None = Field(None, description="The whole of the new instructions.")


async def _as_it_is(db: Database, agent: Agent, change: ChangeAgent) -> Json:
    fields, changed = await _fields_of(db, agent), change.model_dump(exclude={"id"}, exclude_none=True)
    if not changed:
        raise ToolError("Give at least one of `name`, `description` and `instructions`.")
    changes = [{"field": name, "was": fields[name], "now": now} for name, now in changed.items()]
    return {"agent": agent.item.name, "changes": changes}


async def _freeze(place: Workplace, change: ChangeAgent) -> Json:
    async with reading() as db:
        return await _as_it_is(db, await _reach(db, place, change.id, Level.EDIT), change)


async def _change(db: Transaction, place: Workplace, approved: Approved[ChangeAgent]) -> Json:
    change = approved.arguments
    await db.get(Item, change.id.strip().rpartition("/")[2], with_for_update=True)
    agent = await _reach(db, place, change.id, Level.EDIT)
    if (await _as_it_is(db, agent, change))["changes"] != approved.frozen["changes"]:
        raise ToolError("Nothing was changed: somebody changed this agent while the person was asked. Read it again.")
    await apply_change(db, place.person, agent, AgentChange(**change.model_dump(exclude={"id"})), {})
    return {"id": agent.id, "name": agent.item.name, "path": agent.item.path}


AGENT_TOOLS: list[Tool[Workplace]] = [
    Tool(name="list_agents", arguments=ListAgents, run=_list, admin_only=True),
    Tool(name="read_agent", arguments=ReadAgent, run=_read, admin_only=True),
    Tool(name="create_agent", arguments=CreateAgent, run=_create, admin_only=True),
    Tool(name="change_agent", arguments=ChangeAgent, freeze=_freeze, run=_change, admin_only=True),
]
