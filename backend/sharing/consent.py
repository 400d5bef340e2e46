"""Whom a private agent works for through 「所有 AI Agent」.

Every new agent starts with that entry, so it is no consent. Once the agent has a key, data or MCP tools, the entry
counts only in its owner's conversations, until the owner says otherwise. These are conditions on `Item`, worked out
at each use, so it does not matter how the data came to be open to the agent.
"""

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import col

from backend.accounts.audit import audit
from backend.accounts.tables import Person
from backend.core.database import Transaction
from backend.core.errors import Forbidden
from backend.sharing.access import Condition, Id, granted_to_agent
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level

_data, _grant = aliased(Item), aliased(Grant)
_IS_DATA = (col(_data.kind) != ItemKind.AGENT) & col(_data.trashed_at).is_(None)
_GIVEN_DATA = sa.exists().where(
    col(_grant.grantee) == sa.literal("agent:") + col(Item.id), col(_data.id) == col(_grant.item_id), _IS_DATA
)
# Worked out once for a statement. Looking through its owner's items for each agent would be quadratic.
_OWNERS_OPEN_DATA = ~col(Item.inherited) & col(Item.owner_id).in_(
    sa.select(col(_data.owner_id))
    .join(_grant, col(_grant.item_id) == col(_data.id))
    .where(col(_grant.grantee) == ALL_AGENTS, col(_data.project_id).is_(None), _IS_DATA)
)

NEEDS_CONSENT = (col(Item.kind) == ItemKind.AGENT) & col(Item.project_id).is_(None) & ~col(Item.serves_others)
OWNER_ONLY = NEEDS_CONSENT & (col(Item.has_credentials) | _GIVEN_DATA | _OWNERS_OPEN_DATA)


def may_serve(caller_id: Id, person_id: Id) -> Condition:
    """Whether an agent that is open to the agent `caller_id` may be used by it in this person's conversation."""
    return (col(Item.owner_id) == person_id) | granted_to_agent(caller_id, Level.VIEW) | ~OWNER_ONLY


def agent_may_serve(agent_id: Id, caller_id: Id, person_id: Id) -> Condition:
    """`may_serve` for one agent, in a statement about other items: it may be given data while it works."""
    agent = sa.select(col(Item.id)).where(col(Item.id) == agent_id, may_serve(caller_id, person_id))
    return agent.correlate(None).exists()


def set_serves_others(db: Transaction, person: Person, agent: Item, *, allowed: bool) -> None:
    if allowed == agent.serves_others:
        return
    if agent.owner_id != person.id:
        raise Forbidden("owners_only")
    agent.serves_others = allowed
    audit(db, person, "others_allowed" if allowed else "others_refused", f"{agent.name} ({agent.id})")
