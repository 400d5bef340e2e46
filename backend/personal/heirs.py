"""Which of a person's items others use, and who would inherit each: always somebody who can already use it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import sqlalchemy as sa
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from backend.accounts.tables import NOT_REMOVED, Membership, Person, Project
from backend.conversations.tables import Conversation
from backend.core.database import Database
from backend.pictures.tables import Embedding
from backend.sharing.access import NOT_TRASHED
from backend.sharing.consent import NEEDS_CONSENT
from backend.sharing.reach import users_through
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level
from backend.task_mode.tables import Subtask
from backend.workflows.tables import OpenedItem
from backend.workflows.workflows import latest_summary

_EDITOR, _VIEWER, _THROUGH_AN_AGENT = range(3)


@dataclass(frozen=True)
class UsedItem:
    """An item that others use."""

    id: str
    kind: ItemKind
    name: str
    heir_id: str
    with_children: bool = True  # False for a page that they reach by itself, through a workflow


@dataclass(frozen=True)
class Handover:
    items: list[UsedItem] = field(default_factory=list[UsedItem])  # each before any workflow that lends it
    possible_heirs: set[str] = field(default_factory=set[str])


async def plan_handover(db: Database, owner_id: str, chosen_id: str | None) -> Handover:
    """List the owner's items that others use. The chosen heir gets those that they use, and other users the rest."""
    listed = select(Item.id, Item.kind, Item.name, Item.project_id).where(Item.owner_id == owner_id, NOT_TRASHED)
    grants = defaultdict[tuple[str, ItemKind, str, str | None], list[tuple[str, Level]]](list)
    # A private agent has its default entry without its owner's say. It counts if somebody did use the agent.
    delegated_to = select(Subtask.expert_id).join(Conversation).where(Conversation.person_id != owner_id)
    counts = (col(Grant.grantee) != ALL_AGENTS) | ~NEEDS_CONSENT | col(Item.id).in_(delegated_to)
    with_grants = listed.add_columns(col(Grant.grantee), col(Grant.level)).join(Grant).where(counts)
    for *item, to, level in await db.run(with_grants):
        grants[tuple(item)].append((to, level))
    finder, used = await _HeirFinder.load(db, owner_id, chosen_id), dict[str, UsedItem]()
    for (item_id, kind, name, project_id), entries in grants.items():
        if heir_id := await finder.heir_of(item_id, kind, project_id, frozenset(entries)):
            used[item_id] = UsedItem(item_id, kind, name, heir_id)
    await _add_lent_items(db, owner_id, used)
    used = await _pictures_in_pages(db, owner_id, used) | used
    return Handover(list(reversed(used.values())), finder.candidates)


async def _add_lent_items(db: Database, owner_id: str, used: dict[str, UsedItem]) -> None:
    """Add what the owner named in a workflow that stays, or opened to it. It goes to that workflow's heir."""
    lenders = [each for each in used.values() if each.kind is ItemKind.WORKFLOW]
    while lenders:
        lender = lenders.pop()
        named = set[str]().union(*(await latest_summary(db, lender.id)).named_by(owner_id).values())
        opened = set(await db.exec(select(OpenedItem.item_id).filter_by(workflow_id=lender.id, owner_id=owner_id)))
        lent = select(Item).where(col(Item.id).in_(named | opened), Item.owner_id == owner_id, NOT_TRASHED)
        for item in await db.exec(lent.where(Item.kind != ItemKind.AGENT).order_by(Item.id)):
            if item.id not in used and not _stays_whole(item.root_id, used):
                whole = item.id in opened and item.id == item.root_id
                used[item.id] = UsedItem(item.id, item.kind, item.name, lender.heir_id, whole)
                lenders += [used[item.id]] if item.kind is ItemKind.WORKFLOW else []


def heir_in_plan(item_id: str, root_id: str, used: Mapping[str, UsedItem]) -> str | None:
    """Return who gets an item, by itself or with its top page."""
    found = used[root_id] if _stays_whole(root_id, used) else used.get(item_id)
    return found and found.heir_id


def _stays_whole(root_id: str, used: Mapping[str, UsedItem]) -> bool:
    return root_id in used and used[root_id].with_children


async def _pictures_in_pages(db: Database, owner_id: str, used: dict[str, UsedItem]) -> dict[str, UsedItem]:
    """A chart stays with a page that stays, and goes to whoever will own that page."""
    picture = aliased(Item)
    shown = (
        select(picture.id, picture.name, Item.owner_id)
        .add_columns(col(Item.id), col(Item.root_id))
        .join(Embedding, col(Embedding.file_id) == picture.id)
        .join(Item, col(Item.id) == Embedding.document_id)
        .join(Person, col(Person.id) == Item.owner_id)
        .where(col(picture.owner_id) == owner_id, col(picture.trashed_at).is_(None))
        .where(((col(Item.owner_id) == owner_id) & NOT_TRASHED) | (col(Person.id) != owner_id) & NOT_REMOVED)
    )
    return {
        its_id: UsedItem(its_id, ItemKind.FILE, name, heir_id)
        for its_id, name, page_owner_id, page_id, root_id in await db.run(shown)
        if (heir_id := heir_in_plan(page_id, root_id, used) if page_owner_id == owner_id else page_owner_id)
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
                users = member_of(its_id)
            else:
                users = await users_through(self.db, item := await self.db.get_one(Item, item_id), grantee)
                if grantee == ALL_AGENTS and item.project_id:  # any member can make an agent there
                    users |= member_of(item.project_id)
            self._users[key] = set(await self.db.exec(select(Person.id).where(users)))
        return self._users[key]


def _rank(grant: tuple[str, Level]) -> int:
    if not grant[0].startswith(("user:", "project:")):
        return _THROUGH_AN_AGENT
    return _EDITOR if grant[1] is Level.EDIT else _VIEWER


def member_of(project_id: str) -> sa.ColumnElement[bool]:
    return col(Person.id).in_(select(Membership.person_id).where(Membership.project_id == project_id))
