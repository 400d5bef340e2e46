"""What an agent's settings pages show beside its own fields."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.agents import access_agent, usable_by
from backend.agents.search import best_matches
from backend.agents.tables import Agent, InstructionsVersion
from backend.core.database import Database
from backend.core.strings import shorten
from backend.llm.keys import USABLE_KEYS
from backend.llm.tables import Model, ModelKey
from backend.sharing.access import made_for, may_edit, open_to_agent, visible_to
from backend.sharing.dialog import ConsentQuestion, consent_question
from backend.sharing.reach import Reach, reach_of
from backend.sharing.tables import Item, ItemKind

SHOWN_VERSIONS = 20
SHOWN_ITEMS = 50


@dataclass(frozen=True)
class Named:
    id: str
    name: str  # empty for a key that is someone else's


@dataclass(frozen=True)
class Reached(Named):
    kind: ItemKind
    only_for_me: bool  # the agent made it for the viewer


@dataclass(frozen=True)
class KeySlot:
    provider: str
    chosen: str  # empty: credits
    keys: list[Named]


@dataclass(frozen=True)
class Version:
    id: str
    author: str
    at: datetime
    instructions: str


@dataclass(frozen=True)
class Overview:
    editable: bool = False
    slots: list[KeySlot] = field(default_factory=list[KeySlot])
    versions: list[Version] = field(default_factory=list[Version])  # newest first
    reach: Reach = field(default_factory=Reach)
    reached: list[Reached] = field(default_factory=list[Reached])  # open to both the agent and the viewer
    consent: ConsentQuestion = field(default_factory=ConsentQuestion)


@dataclass(frozen=True)
class ListedAgent:
    id: str
    name: str
    description: str
    private: bool
    allow_chat: bool


async def search_agents(db: Database, person: Person, words: str, limit: int) -> list[ListedAgent]:
    agents = await db.exec(best_matches(usable_by(person), words).limit(limit))
    return [
        ListedAgent(each.id, each.item.name, shorten(each.description, 200), not each.item.project_id, each.allow_chat)
        for each in agents
    ]


async def providers_in_use(db: Database) -> list[str]:
    return sorted({model.provider for model in await db.exec(select(Model))})


async def read_overview(db: Database, person: Person, agent_id: str) -> Overview:
    agent = await access_agent(db, person, agent_id)
    editable = await may_edit(db, person, agent.item)
    for_all = open_to_agent(agent.item)
    items = select(Item.id, Item.name, Item.kind, ~for_all).where(
        col(Item.kind).in_([ItemKind.DOCUMENT, ItemKind.TABLE]),
        Item.root_id == Item.id,
        visible_to(person),
        for_all | made_for(agent.id, person.id),
    )
    return Overview(
        editable,
        await _slots(db, person, agent),
        await _versions(db, agent) if editable else [],
        await reach_of(db, agent.item),
        [Reached(*row) for row in await db.run(items.order_by(col(Item.id).desc()).limit(SHOWN_ITEMS))],
        await consent_question(db, person, agent.item),
    )


async def _slots(db: Database, person: Person, agent: Agent) -> list[KeySlot]:
    relevant = (col(ModelKey.owner_id) == person.id) | col(ModelKey.id).in_(agent.keys.values())
    keys = (await db.exec(USABLE_KEYS.where(relevant).order_by(ModelKey.id))).all()
    slots: list[KeySlot] = []
    for provider in await providers_in_use(db):
        offered = [
            Named(key.id, key.name if key.owner_id == person.id else "") for key in keys if key.provider == provider
        ]
        slots.append(
            KeySlot(provider, next((key.id for key in offered if key.id == agent.keys.get(provider)), ""), offered)
        )
    return slots


async def _versions(db: Database, agent: Agent) -> list[Version]:
    query = select(InstructionsVersion, Person.name).where(
        InstructionsVersion.agent_id == agent.id, Person.id == InstructionsVersion.author_id
    )
    rows = await db.exec(query.order_by(col(InstructionsVersion.id).desc()).limit(SHOWN_VERSIONS))
    return [Version(version.id, author, version.at, version.instructions) for version, author in rows]
