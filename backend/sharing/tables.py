from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from backend.core.columns import choice, reference

ALL_AGENTS = "all_agents"


class ItemKind(StrEnum):
    AGENT = "agent"
    DOCUMENT = "document"
    TABLE = "table"
    SKILL = "skill"
    WORKFLOW = "workflow"
    FILE = "file"


class Level(StrEnum):
    VIEW = "view"
    EDIT = "edit"


@dataclass(frozen=True)
class Author:
    """Who changed an item, by the names that they had then."""

    person: str
    agent: str | None = None  # working for that person


def _flag() -> Any:
    return Field(default=False, sa_column_kwargs={"server_default": sa.false()})


class Item(SQLModel, table=True):
    """What every shared thing has. Its own table has the same id."""

    id: str = Field(primary_key=True)
    kind: ItemKind = choice(ItemKind)
    name: str
    owner_id: str = reference("person", index=True)
    project_id: str | None = reference("project", on_delete="SET NULL", default=None)
    parent_id: str | None = Field(default=None, index=True)
    root_id: str = Field(index=True)  # whose grants it follows: its own, or its top page's
    trashed_at: datetime | None = None
    sealed: bool = False  # an agent with an admin-only tool can have no grant
    has_credentials: bool = _flag()  # an agent with a model key or MCP tools
    serves_others: bool = _flag()  # a private agent's owner has agreed to its 「所有 AI Agent」 entry
    # A private agent or a workflow that came from a removed account, and that its new owner has not accepted yet.
    inherited: bool = _flag()
    made_in_conversation_id: str | None = None
    made_for_agent_id: str | None = None

    @property
    def path(self) -> str:
        return f"/{self.kind}s/{self.id}"


class Grant(SQLModel, table=True):
    item_id: str = reference("item", primary_key=True)
    grantee: str = Field(primary_key=True, index=True)  # `user:ID`, `project:ID`, `agent:ID` or `all_agents`
    level: Level = choice(Level)
    # A handover named this agent in place of 「所有 AI Agent」. Nobody chose it, so that entry's rules still hold.
    from_all_agents: bool = _flag()


class BellReason(StrEnum):
    SHARED = "shared"
    HANDED_OVER = "handed_over"  # from a removed account
    OWNER_ONLY = "owner_only"  # an upgrade stopped this agent of theirs from working for others


class Share(SQLModel, table=True):
    """An entry of a person's bell."""

    person_id: str = reference("person", primary_key=True)
    item_id: str = reference("item", primary_key=True, index=True)
    reason: BellReason = choice(BellReason, default=BellReason.SHARED, sa_column_kwargs={"server_default": "shared"})
    sharer: str
    at: datetime
    seen: bool
