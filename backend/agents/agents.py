"""Making, reading and changing agents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from backend.accounts.audit import audit
from backend.accounts.tables import Person
from backend.agents.search import AGENTS, index_agent
from backend.agents.tables import Agent, InstructionsVersion, is_mcp_tool, is_workflow
from backend.core.credits import Credits, to_credits, to_units
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, Forbidden
from backend.core.paging import Page, Window, page_by_id
from backend.core.rows import Rows
from backend.core.strings import Name, Text, cleaned
from backend.llm.keys import access_key
from backend.llm.models import model_names
from backend.llm.tables import Model
from backend.loop.tools import Signature
from backend.sharing.access import (
    access_item,
    add_item,
    find_item,
    item_for,
    may_edit,
    open_to_agent,
    open_to_person,
    require_member,
    text_parameter,
)
from backend.sharing.consent import set_serves_others
from backend.sharing.grants import change_grant, move_item, replace_grants
from backend.sharing.tables import ALL_AGENTS, Item, ItemKind, Level

Toolbox = Mapping[str, Signature]


class AgentChange(BaseModel):
    name: Name | None = None
    default_model: Text | None = None
    description: Annotated[str, StringConstraints(max_length=2000), cleaned] | None = None
    instructions: Annotated[str, StringConstraints(max_length=100_000), cleaned] | None = None
    project_id: Text | None = None
    allowed_models: list[Text] | None = None
    tools: Annotated[list[Text], Field(max_length=2000)] | None = None
    skills: Annotated[list[Text], Field(max_length=100)] | None = None
    allow_chat: bool | None = None
    workflow_id: Text | None = Field(default=None, description="The workflow that answers for it. Empty or null: none.")
    task_credit_cap: Credits | None = None
    keys: Annotated[dict[Text, Text | None], Field(max_length=100)] | None = None
    serves_others: bool | None = Field(
        default=None,
        description="Whether a private agent with a key, data or MCP tools works for others through `all_agents`.",
    )
    version: int | None = Field(default=None, description="The one that new `instructions` are based on.")


class NewAgent(AgentChange):
    name: Name  # pyright: ignore[reportIncompatibleVariableOverride, reportGeneralTypeIssues]
    default_model: Text  # pyright: ignore[reportIncompatibleVariableOverride, reportGeneralTypeIssues]


@dataclass(frozen=True)
class AgentView:
    id: str
    name: str
    owner_id: str
    project_id: str | None
    description: str
    instructions: str
    default_model: str
    allowed_models: list[str]
    tools: list[str]
    skills: list[str]
    allow_chat: bool
    workflow_id: str | None
    task_credit_cap: float
    keys: dict[str, str]
    serves_others: bool
    version: int  # of the instructions


def view_agent(agent: Agent, models: Mapping[str, str]) -> AgentView:
    """`models` are names by id."""
    return AgentView(
        **agent.model_dump(include={"id", "description", "instructions", "tools", "allow_chat", "workflow_id", "keys"}),
        **agent.item.model_dump(include={"name", "owner_id", "project_id", "serves_others"}),
        version=agent.instructions_version,
        default_model=models[agent.default_model_id],
        allowed_models=[models[each] for each in agent.allowed_model_ids if each in models],
        skills=agent.skills or [],
        task_credit_cap=to_credits(agent.cap_units),
    )


_WITH_ITS_MODEL = Rows(
    select(Agent.id)
    .join(Item)
    .outerjoin(Model, col(Model.id) == Agent.default_model_id)
    .where(Agent.id == text_parameter("id")),
    *(Agent, Item, Model),
)


async def access_agent(db: Database, person: Person, agent_id: str, level: Level = Level.VIEW) -> Agent:
    agents = db.question(_WITH_ITS_MODEL, list, id=agent_id)
    await access_item(db, person, agent_id, level, ItemKind.AGENT)
    return (await agents)[0]


async def agent_to_start_with(db: Database, person: Person, agent_id: str, *, task: bool) -> Agent:
    agent = await access_agent(db, person, agent_id)
    if not agent.allow_chat:
        raise Forbidden("agent_closed_to_chat")
    if task and agent.workflow_id:
        raise Conflict("answered_by_workflow")
    return agent


async def may_use(db: Database, person: Person, agent: Agent) -> bool:
    if not person.active or agent.item.trashed_at:
        return False
    return agent.item.owner_id == person.id or await item_for(db, person.id, agent.id) is not None


def usable_by(person: Person) -> SelectOfScalar[Agent]:
    return AGENTS.where(open_to_person(person.id))


async def list_agents(db: Database, person: Person, window: Window) -> Page[AgentView]:
    page = await page_by_id(db, usable_by(person), Agent.id, window)
    models = await model_names(db)
    return page.map(lambda agent: view_agent(agent, models))


async def create_agent(db: Transaction, person: Person, fields: NewAgent, toolbox: Toolbox) -> Agent:
    item = await add_item(db, ItemKind.AGENT, fields.name, person.id, fields.project_id)
    members = {f"project:{item.project_id}": Level.VIEW} if item.project_id else {}
    await replace_grants(db, item, {ALL_AGENTS: Level.EDIT} | members)
    agent = Agent(id=item.id, item=item, default_model_id="")
    db.add(agent)
    await apply_change(db, person, agent, fields, toolbox)
    return agent


async def lock_agent(db: Transaction, person: Person, agent_id: str) -> Agent:
    """Return an agent that the person may edit, and that nobody else can change until the commit."""
    await db.get(Item, agent_id, with_for_update=True)
    return await access_agent(db, person, agent_id, Level.EDIT)


async def change_agent(db: Transaction, person: Person, agent_id: str, change: AgentChange, toolbox: Toolbox) -> Agent:
    agent = await lock_agent(db, person, agent_id)
    if "project_id" in change.model_fields_set and (change.project_id or None) != agent.item.project_id:
        if agent.item.owner_id != person.id:
            raise Forbidden("owners_only")
        await require_member(db, person.id, change.project_id)
        await move_item(db, agent.item, change.project_id or None)
        audit(db, person, "agent_moved", f"{agent.item.name} ({agent.id})", change.project_id or "")
    await apply_change(db, person, agent, change, toolbox)
    return agent


async def apply_change(db: Transaction, person: Person, agent: Agent, change: AgentChange, toolbox: Toolbox) -> None:
    await _set_models(db, agent, change)
    if change.instructions is not None and change.instructions != agent.instructions:
        if change.version not in (None, agent.instructions_version):
            raise Conflict("instructions_changed")
        agent.instructions_version += 1
        db.add(InstructionsVersion(agent_id=agent.id, author_id=person.id, instructions=change.instructions))
    agent.sqlmodel_update(change.model_dump(include={"description", "instructions", "allow_chat"}, exclude_none=True))
    if change.task_credit_cap is not None:
        agent.cap_units = to_units(change.task_credit_cap)
    if change.tools is not None:
        await _set_tools(db, person, agent, change.tools, toolbox)
    if change.skills is not None:
        for skill_id in set(change.skills) - set(agent.skills or []):
            await access_item(db, person, skill_id, kind=ItemKind.SKILL)
        agent.skills = list(dict.fromkeys(change.skills))
    if "workflow_id" in change.model_fields_set and (change.workflow_id or None) != agent.workflow_id:
        agent.workflow_id = (
            await _take_on_workflow(db, person, agent, change.workflow_id) if change.workflow_id else None
        )
    if change.keys is not None:
        await _set_keys(db, person, agent, {provider: key_id for provider, key_id in change.keys.items() if key_id})
    agent.item.has_credentials = bool(agent.keys) or any(map(is_mcp_tool, agent.tools))
    if change.serves_others is not None:
        set_serves_others(db, person, agent.item, allowed=change.serves_others)
    if change.name is not None or change.description is not None:
        agent.item.name = change.name or agent.item.name
        await index_agent(db, agent)


async def _set_models(db: Database, agent: Agent, change: AgentChange) -> None:
    """The default is always offered. A new list without the old default makes its first model the default."""
    ids = {name: model_id for model_id, name in (await model_names(db)).items()}
    for name in [*(change.allowed_models or []), change.default_model]:
        if name is not None and name not in ids:
            raise BadInput("unknown_model_name", name=name)
    allowed = (
        agent.allowed_model_ids if change.allowed_models is None else [ids[name] for name in change.allowed_models]
    )
    if change.default_model is not None:
        agent.default_model_id = ids[change.default_model]
    elif allowed and agent.default_model_id not in allowed:
        agent.default_model_id = allowed[0]
    agent.allowed_model_ids = list(dict.fromkeys([*allowed, agent.default_model_id]))


async def _set_tools(db: Transaction, person: Person, agent: Agent, names: list[str], toolbox: Toolbox) -> None:
    """Only a server's owner can tick its tools, but another editor can leave them ticked."""
    for name in set(names) - set(agent.tools):
        if is_workflow(name):
            await _take_on_workflow(db, person, agent, name)
        elif name not in toolbox:
            raise BadInput("unknown_tool", name=name)
        # An editor could otherwise turn a shared agent into one that its owner, who is no admin, can use.
        elif toolbox[name].admin_only and not (person.admin and agent.item.owner_id == person.id):
            raise Forbidden("admin_only_tool", name=name)
    agent.tools = list(dict.fromkeys(names))
    agent.item.sealed = any(toolbox[name].admin_only for name in names if name in toolbox)
    if agent.item.sealed:
        await replace_grants(db, agent.item, {})


async def _take_on_workflow(db: Transaction, person: Person, agent: Agent, workflow_id: str) -> str:
    """It must be open to the agent. Someone who may share it thereby does."""
    item = await access_item(db, person, workflow_id, kind=ItemKind.WORKFLOW)
    if not await find_item(db, item.id, open_to_agent(agent.item)):
        if not await may_edit(db, person, item):
            raise Forbidden("workflow_not_open_to_agent", name=item.name)
        await change_grant(db, person, item.id, f"agent:{agent.id}", Level.VIEW)
    return item.id


async def _set_keys(db: Transaction, person: Person, agent: Agent, keys: dict[str, str]) -> None:
    """Only its owner can choose a key, but another editor can leave it chosen."""
    for provider, key_id in keys.items():
        if agent.keys.get(provider) != key_id and (await access_key(db, person, key_id)).provider != provider:
            raise BadInput("key_of_another_provider", provider=provider)
    if keys != agent.keys:
        audit(db, person, "key_chosen", f"{agent.item.name} ({agent.id})", keys)
    agent.keys = keys
