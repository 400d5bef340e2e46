"""Handing a removed account's items and projects to their heirs. An item keeps exactly the agents that reached it."""

from sqlmodel import col, delete, select, update

from backend.accounts.tables import NOT_REMOVED, Person, Project, ProjectInvitation
from backend.core.database import Transaction, upsert
from backend.personal.heirs import UsedItem, member_of
from backend.sharing import bell
from backend.sharing.access import find_item
from backend.sharing.consent import OWNER_ONLY
from backend.sharing.grants import MAX_GRANTS
from backend.sharing.reach import agents_meant
from backend.sharing.tables import ALL_AGENTS, BellReason, Grant, Item, ItemKind, Level
from backend.workflows.tables import OpenedItem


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
        entry = {"item_id": item_id, "level": level, "from_all_agents": True}
        rows = [entry | {"grantee": to} for to in named if listed.get(to) != Level.EDIT]
        if rows:
            await db.run(
                upsert(Grant).on_conflict_do_update(index_elements=["item_id", "grantee"], set_={"level": level}), rows
            )
    await db.run(delete(Grant).filter_by(item_id=item_id, grantee=ALL_AGENTS))


async def hand_over(db: Transaction, used: UsedItem) -> None:
    """Give an item and its child pages to its heir, unless that account has been removed since the plan was made."""
    if (await db.get_one(Person, used.heir_id)).removed:
        return
    item = await db.get_one(Item, used.id, with_for_update=True)
    # These two would otherwise work with the heir's private items or credits.
    inherited = item.kind is ItemKind.WORKFLOW or (item.kind is ItemKind.AGENT and not item.project_id)
    changes = {"inherited": inherited, "made_for_agent_id": None, "made_in_conversation_id": None}
    await db.run(update(OpenedItem).filter_by(item_id=item.id, owner_id=item.owner_id).values(owner_id=used.heir_id))
    if item.root_id != item.id:  # the pages above it have been erased
        await db.run(update(Item).filter_by(id=item.id).values(root_id=item.id, parent_id=None))
    await db.run(update(Item).filter_by(root_id=item.id).values(owner_id=used.heir_id, **changes))
    await db.run(delete(Grant).filter_by(item_id=item.id, grantee=f"user:{used.heir_id}"))
    await bell.add_entry(db, used.heir_id, item.id, BellReason.HANDED_OVER)


async def hand_over_project(db: Transaction, project_id: str, chosen_id: str | None) -> None:
    """Let the chosen heir manage a project if they are in it, and otherwise its longest-standing account."""
    members = select(Person.id).where(member_of(project_id), NOT_REMOVED)
    best_first = members.order_by(~col(Person.active), col(Person.id) != (chosen_id or ""), Person.id)
    await db.run(delete(ProjectInvitation).filter_by(project_id=project_id))
    if heir_id := (await db.exec(best_first.limit(1))).first():
        await db.run(update(Project).filter_by(id=project_id).values(maker_id=heir_id))
