"""Handing over the items that other people use when their owner's account is removed.

Nobody gains by it: an item goes to somebody who could already use it, and keeps exactly the agents that reached it.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import col, delete, select, update

from backend.accounts.tables import NOT_REMOVED, Membership, Person, Project, ProjectInvitation
from backend.conversations.tables import Conversation
from backend.core.database import Database, Transaction, upsert
from backend.pictures.tables import Embedding
from backend.sharing import bell
from backend.sharing.access import NOT_TRASHED, find_item
from backend.sharing.consent import NEEDS_CONSENT, OWNER_ONLY
from backend.sharing.grants import MAX_GRANTS
from backend.sharing.reach import agents_meant, users_through
from backend.sharing.tables import ALL_AGENTS, BellReason, Grant, Item, ItemKind, Level
from backend.task_mode.tables import Subtask

_EDITOR, _VIEWER, _THROUGH_AN_AGENT = range(3)


@dataclass(frozen=True)
class UsedItem:
    """An item that others use, with its child pages."""

    id: str
    kind: ItemKind
    name: str
    heir_id: str


@dataclass(frozen=True)
class Handover:
    items: list[UsedItem] = field(default_factory=list[UsedItem])
    possible_heirs: set[str] = field(default_factory=set[str])


async def plan_handover(db: Database, owner_id: str, chosen_id: str | None) -> Handover:
    """List the owner's items that others use. The chosen heir gets those that they use, and other users the rest."""
    listed = select(Item.id, Item.kind, Item.name, Item.project_id).where(Item.owner_id == owner_id, NOT_TRASHED)
    grants = defaultdict[tuple[str, ItemKind, str, str | None], list[tuple[str, Level]]](list)
    # A private agent has its default entry without its owner's say. It counts if somebody did use the agent.
    delegated_to = select(Subtask.expert_id).join(Conversation).where(Conversation.person_id != owner_id)
    counts = (col(Grant.grantee) != ALL_AGENTS) | ~NEEDS_CONSENT | col(Item.id).in_(delegated_to)
    for *item, to, level in await db.run(
        listed.add_columns(col(Grant.grantee), col(Grant.level)).join(Grant).where(counts)
    ):
        grants[tuple(item)].append((to, level))
    finder, used = await _HeirFinder.load(db, owner_id, chosen_id), dict[str, UsedItem]()
    for (item_id, kind, name, project_id), entries in grants.items():
        if heir_id := await finder.heir_of(item_id, kind, project_id, frozenset(entries)):
            used[item_id] = UsedItem(item_id, kind, name, heir_id)
    used = await _pictures_in_pages(db, owner_id, used) | used
    return Handover(sorted(used.values(), key=lambda each: (each.kind, each.id)), finder.candidates)


async def _pictures_in_pages(db: Database, owner_id: str, used: dict[str, UsedItem]) -> dict[str, UsedItem]:
    """A chart stays with a page that stays, and goes to whoever will own that page."""
    picture = aliased(Item)
    shown = (
        select(picture.id, picture.name, Item.owner_id, Item.root_id)
        .join(Embedding, col(Embedding.file_id) == picture.id)
        .join(Item, col(Item.id) == Embedding.document_id)
        .join(Person, col(Person.id) == Item.owner_id)
        .where(picture.owner_id == owner_id, col(picture.trashed_at).is_(None))
        .where(((col(Item.owner_id) == owner_id) & NOT_TRASHED) | (col(Person.id) != owner_id) & NOT_REMOVED)
    )
    return {
        its_id: UsedItem(its_id, ItemKind.FILE, name, used[root_id].heir_id if root_id in used else page_owner_id)
        for its_id, name, page_owner_id, root_id in await db.exec(shown)
        if root_id in used or page_owner_id != owner_id
    }


@dataclass
class _HeirFinder:
    """Picks each item's heir. Items that are shared alike are worked out once, as a person may have thousands."""

    db: Database
    chosen_id: str | None
    excluded: set[str]  # the owner, and removed accounts
    inactive: set[str]
    candidates: set[str] = field(default_factory=set[str])
    _heirs: dict[object, str | None] = field(default_factory=dict[object, str | None])
    _users: dict[object, set[str]] = field(default_factory=dict[object, set[str]])

    @classmethod
    async def load(cls, db: Database, owner_id: str, chosen_id: str | None) -> "_HeirFinder":
        inactive = dict((await db.exec(select(Person.id, NOT_REMOVED).where(~col(Person.active)))).all())
        return cls(db, chosen_id, {owner_id, *(each for each, kept in inactive.items() if not kept)}, set(inactive))

    async def heir_of(
        self, item_id: str, kind: ItemKind, project_id: str | None, grants: frozenset[tuple[str, Level]]
    ) -> str | None:
        """Prefer the chosen heir, then editors, viewers and users of agents; among equals the project's maker."""
        alike = item_id if kind is ItemKind.AGENT else None, project_id
        if (alike, grants) in self._heirs:
            return self._heirs[alike, grants]
        ranks: dict[str, int] = {}
        for to, level in sorted(grants, key=_rank, reverse=True):
            ranks |= dict.fromkeys(await self._users_of(item_id, alike, to) - self.excluded, _rank((to, level)))
        users = set(ranks)
        if project_id and kind is ItemKind.AGENT:  # it reaches the project's items only while its owner is a member
            users = users & await self._users_of(item_id, alike, f"project:{project_id}") or users
        self.candidates |= users - self.inactive
        project = await self.db.get(Project, project_id)
        maker_id = project and project.maker_id
        self._heirs[alike, grants] = min(
            users,
            key=lambda each: (each in self.inactive, each != self.chosen_id, ranks[each], each != maker_id, each),
            default=None,
        )
        return self._heirs[alike, grants]

    async def _users_of(self, item_id: str, alike: object, grantee: str) -> set[str]:
        kind, _, its_id = grantee.partition(":")
        if kind == "user":
            return {its_id}
        key = grantee if kind == "project" else (alike, grantee)
        if key not in self._users:
            if kind == "project":
                users = _member_of(its_id)
            else:
                users = await users_through(self.db, item := await self.db.get_one(Item, item_id), grantee)
                if grantee == ALL_AGENTS and item.project_id:  # any member can make an agent there
                    users |= _member_of(item.project_id)
            self._users[key] = set(await self.db.exec(select(Person.id).where(users)))
        return self._users[key]


def _rank(grant: tuple[str, Level]) -> int:
    if not grant[0].startswith(("user:", "project:")):
        return _THROUGH_AN_AGENT
    return _EDITOR if grant[1] is Level.EDIT else _VIEWER


def _member_of(project_id: str) -> sa.ColumnElement[bool]:
    return col(Person.id).in_(select(Membership.person_id).where(Membership.project_id == project_id))


async def name_its_agents(db: Transaction, item_id: str) -> None:
    """Replace a private item's 「所有 AI Agent」 with the agents that it stands for.

    Under a new owner the entry would stand for that person's agents and projects instead.
    """
    item = await db.get_one(Item, item_id, with_for_update=True)
    listed = dict((await db.exec(select(Grant.grantee, Grant.level).where(Grant.item_id == item_id))).all())
    if item.project_id or not (level := listed.pop(ALL_AGENTS, None)):
        return
    if not await find_item(db, item_id, OWNER_ONLY):
        agents = agents_meant(item, ALL_AGENTS).where(col(Item.id) != item_id).order_by(col(Item.id))
        named = (f"agent:{each}" for each in (await db.run(agents.limit(MAX_GRANTS - len(listed)))).scalars())
        rows = [{"item_id": item_id, "grantee": to, "level": level} for to in named if listed.get(to) != Level.EDIT]
        if rows:
            await db.run(
                upsert(Grant).on_conflict_do_update(index_elements=["item_id", "grantee"], set_={"level": level}), rows
            )
    await db.run(delete(Grant).filter_by(item_id=item_id, grantee=ALL_AGENTS))
    item.serves_others = False


async def hand_over(db: Transaction, used: UsedItem) -> None:
    """Give an item and its child pages to its heir, unless that account has been removed since the plan was made."""
    if (await db.get_one(Person, used.heir_id)).removed:
        return
    item = await db.get_one(Item, used.id, with_for_update=True)
    # These two would otherwise work with the heir's private items or credits.
    inherited = item.kind is ItemKind.WORKFLOW or (item.kind is ItemKind.AGENT and not item.project_id)
    changes = {"inherited": inherited, "made_for_agent_id": None, "made_in_conversation_id": None}
    await db.run(update(Item).filter_by(root_id=item.id).values(owner_id=used.heir_id, **changes))
    await db.run(delete(Grant).filter_by(item_id=item.id, grantee=f"user:{used.heir_id}"))
    await bell.add_entry(db, used.heir_id, item.id, BellReason.HANDED_OVER)


async def hand_over_project(db: Transaction, project_id: str, chosen_id: str | None) -> None:
    """Let the chosen heir manage a project if they are in it, and otherwise its longest-standing account."""
    members = select(Person.id).where(_member_of(project_id), NOT_REMOVED)
    best_first = members.order_by(~col(Person.active), col(Person.id) != (chosen_id or ""), Person.id)
    await db.run(delete(ProjectInvitation).filter_by(project_id=project_id))
    if heir_id := (await db.exec(best_first.limit(1))).first():
        await db.run(update(Project).filter_by(id=project_id).values(maker_id=heir_id))
