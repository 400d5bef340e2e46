"""What a tool knows of the work that calls it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.addresses import mark_unverified
from backend.conversations.attachments import attachment_in
from backend.conversations.tables import Attachment, Conversation, Mode
from backend.core.database import Database
from backend.core.rows import Rows
from backend.credits.ledger import Payer
from backend.credits.tables import Purpose
from backend.llm.rounds import Json
from backend.loop.tools import ToolError
from backend.sharing.access import NOT_TRASHED, Condition, made_for, open_to_agent_of, open_to_person, text_parameter
from backend.sharing.consent import agent_may_serve
from backend.sharing.tables import Author, Item, ItemKind, Level


class Terms(NamedTuple):
    """All that decides the form of what a tool can reach, so that each form is built and compiled once."""

    level: Level
    in_project: bool = False  # the agent is
    in_chat: bool = False
    borrowed: bool = False  # a private agent that works as an expert for somebody other than its owner


_IDS = ("agent", "owner", "project", "person", "conversation", "caller")


def condition_of(terms: Terms, ids: Mapping[str, Any] | None = None) -> Condition:
    """In a task, what is open to the agent. In a chat, what is open to both the agent and the person.

    Without `ids` they are parameters, for a prepared statement.
    """
    agent, owner, project, person, conversation, caller = (ids[name] if ids else text_parameter(name) for name in _IDS)
    made_here = col(Item.made_in_conversation_id) == conversation
    granted = open_to_agent_of(agent, owner, project if terms.in_project else None, terms.level)
    if terms.borrowed:
        granted &= agent_may_serve(agent, caller, person)
    condition = NOT_TRASHED & (granted | made_here | made_for(agent, person))
    return condition & open_to_person(person, terms.level) if terms.in_chat else condition


@cache
def _one_item(terms: Terms) -> Rows:
    return Rows(select(Item.id).where(Item.id == text_parameter("id"), condition_of(terms)), Item)


def id_in(id_or_address: str) -> str:
    return id_or_address.strip().rpartition("/")[2]


def not_shared(kind: ItemKind, level: Level = Level.VIEW) -> ToolError:
    return ToolError(
        f"No {kind} with this id is shared with you to {level}. If you need it, say that it must be shared."
    )


@dataclass(frozen=True)
class Workplace:
    """Its rows are as they were when the work began: read again whatever must be current."""

    person: Person
    conversation: Conversation
    agent: Agent  # who is doing the work: the conversation's agent, or an expert
    transcript_id: str
    # An excerpt, by id and offset, of a text that this work was given.
    read_input: Callable[[Database, str, int], Awaitable[Json | None]]

    def terms(self, level: Level = Level.VIEW) -> Terms:
        item = self.agent.item
        borrowed = not item.project_id and item.owner_id != self.person.id and item.id != self.conversation.agent_id
        return Terms(level, item.project_id is not None, self.conversation.mode is Mode.CHAT, borrowed)

    @cached_property
    def ids(self) -> dict[str, str | None]:
        """The parameters of its terms' condition."""
        agent, conversation = self.agent.item, self.conversation
        return {
            "agent": agent.id,
            "owner": agent.owner_id,
            "project": agent.project_id,
            "person": self.person.id,
            "conversation": conversation.id,
            "caller": conversation.agent_id,
        }

    def reachable(self, level: Level = Level.VIEW) -> Condition:
        return condition_of(self.terms(level), self.ids)

    async def reach(self, db: Database, item_id: str, level: Level = Level.VIEW) -> Item | None:
        found = await db.load(_one_item(self.terms(level)), id=id_in(item_id), **self.ids)
        return found[0] if found else None

    async def require(self, db: Database, kind: ItemKind, item_id: str, level: Level = Level.VIEW) -> Item:
        if (item := await self.reach(db, item_id, level)) and item.kind is kind:
            return item
        raise not_shared(kind, level)

    async def attachment(self, db: Database, attachment_id: str) -> Attachment | None:
        """One that this work was given."""
        attachment = await attachment_in(db, self.conversation.id, attachment_id)
        return attachment if attachment and await self.read_input(db, attachment_id, 0) else None

    async def checked(self, db: Database, markdown: str, kept: str = "") -> str:
        """With its unverified links marked."""
        return await mark_unverified(db, self.conversation, self.agent, markdown, self.person.language, kept)

    def mark_as_made_here(self, item: Item) -> None:
        item.made_in_conversation_id, item.made_for_agent_id = self.conversation.id, self.conversation.agent_id

    @property
    def author(self) -> Author:
        return Author(self.person.name, self.agent.item.name)


def payer_for(conversation: Conversation, agent: Agent, purpose: Purpose, work_id: str | None = None) -> Payer:
    return Payer(conversation.person_id, conversation.id, agent.item.project_id or "", purpose, work_id)
