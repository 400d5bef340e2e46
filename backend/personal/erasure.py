"""The job that empties a removed account: what only its person had is erased, and what others use is handed over.

It works in short transactions and keeps no state of its own, so after a crash it starts again from what is left.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from sqlmodel import col, delete, select, update
from sqlmodel.sql.expression import SelectOfScalar

from backend.accounts.people import lock_person
from backend.accounts.tables import Membership, Person, Project
from backend.agents.tables import Agent, AgentTerm, InstructionsVersion
from backend.connectors.mcp.servers import remove_server
from backend.connectors.mcp.tables import McpServer
from backend.conversations.tables import Attachment, Conversation
from backend.core import clock, jobs
from backend.core.database import Transaction, scanning, transaction
from backend.core.files import remove_files
from backend.core.site import lock_site
from backend.modes.actions import delete_conversation
from backend.personal.handover import hand_over, hand_over_project, name_its_agents
from backend.personal.heirs import heir_in_plan, plan_handover
from backend.schedules.schedules import delete_schedule
from backend.schedules.tables import Schedule
from backend.sharing.access import NOT_TRASHED
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Share
from backend.tables.tables import DataTable

T = TypeVar("T")

TRANSACTION_SECONDS = 0.015
PAUSE_SECONDS = 0.01  # a request takes many turns of the event loop, and would otherwise wait at each of them


async def erase_account(lease: jobs.Lease) -> None:
    async with scanning() as db:
        person = await db.get_one(Person, lease.subject_id)
    await _delete_activity(lease, person)
    while await _settle_items(lease, person):
        pass
    projects = await _ids(select(Project.id).where(Project.maker_id == person.id))
    await _for_each(lease, projects, lambda db, its_id: hand_over_project(db, its_id, person.heir_id))
    async with transaction() as db:
        await jobs.finish(db, lease)
        for table in (Membership, Share):  # memberships last, since they decide who uses the person's private items
            await db.run(delete(table).filter_by(person_id=person.id))
        await db.run(delete(Grant).filter_by(grantee=f"user:{person.id}"))


async def _delete_activity(lease: jobs.Lease, person: Person) -> None:
    schedules = await _ids(select(Schedule.id).where(Schedule.person_id == person.id))
    await _for_each(lease, schedules, lambda db, its_id: delete_schedule(db, person, its_id))
    conversations = select(Conversation.id).where(Conversation.person_id == person.id, ~col(Conversation.deleted))
    await _for_each(lease, await _ids(conversations), lambda db, its_id: delete_conversation(db, person, its_id))
    servers = await _ids(select(McpServer.id).where(McpServer.owner_id == person.id))
    await _for_each(lease, servers, lambda db, its_id: remove_server(db, person, its_id))
    attachments = await _ids(select(Attachment.id).where(Attachment.owner_id == person.id))
    await _for_each(lease, attachments, lambda db, its_id: jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, its_id))


async def _settle_items(lease: jobs.Lease, person: Person) -> bool:
    """Erase or hand over each item. Return whether to look again: an heir may have been removed meanwhile.

    In this order no step changes who else uses an item, so a plan that is made after a crash keeps the same items.
    """
    owned = select(Item.id, Item.kind, Item.root_id, NOT_TRASHED).where(Item.owner_id == person.id)
    for_all_agents = select(Item.id).join(Grant).where(Item.owner_id == person.id, Grant.grantee == ALL_AGENTS)
    async with scanning() as db:
        used = (await plan_handover(db, person.id, person.heir_id)).items
        # Agents first: one that had lost its data would count as an expert that the team may use.
        rows = await db.exec(owned.order_by(col(Item.kind) != ItemKind.AGENT))
    staying = {each.id: each for each in used}
    unused = [
        (its_id, ItemKind(kind))
        for its_id, kind, root_id, live in rows
        if not live or not heir_in_plan(its_id, root_id, staying)
    ]
    await _for_each(lease, unused, lambda db, item: _erase(db, *item))
    await _for_each(lease, await _ids(for_all_agents), name_its_agents)
    await _for_each(lease, used, hand_over)
    return bool(used)


async def _erase(db: Transaction, item_id: str, kind: ItemKind) -> None:
    if kind in (ItemKind.AGENT, ItemKind.WORKFLOW):  # conversations point to it, so an empty shell is left
        await db.run(update(Item).filter_by(id=item_id).values(name="-", trashed_at=clock.now()))
        await db.run(update(Agent).filter_by(id=item_id).values(description="", instructions=""))
        await db.run(update(InstructionsVersion).filter_by(agent_id=item_id).values(instructions=""))
        await db.run(delete(AgentTerm).filter_by(agent_id=item_id))
        await db.run(delete(Grant).where((col(Grant.item_id) == item_id) | (col(Grant.grantee) == f"agent:{item_id}")))
        return
    if kind is ItemKind.TABLE:
        await jobs.schedule(db, jobs.JobKind.DROP_SHEET, (await db.get_one(DataTable, item_id)).sheet_id)
    if kind is ItemKind.FILE:
        db.after_commit(remove_files, item_id)
    await db.run(delete(Item).filter_by(id=item_id))


async def _ids(query: SelectOfScalar[str]) -> list[str]:
    async with scanning() as db:
        return list(await db.exec(query))


async def _for_each(lease: jobs.Lease, things: Iterable[T], step: Callable[[Transaction, T], Awaitable[None]]) -> None:
    """Run `step` on each thing, committing and pausing often enough that nobody else waits long."""
    left = deque(things)
    while left:
        async with transaction() as db:
            await lock_site(db)  # against an heir's account being removed at this moment
            await lock_person(db, lease.subject_id)
            await jobs.fence(db, lease, step=True)
            until = time.monotonic() + TRANSACTION_SECONDS
            await step(db, left.popleft())
            while left and time.monotonic() < until:
                await step(db, left.popleft())
        await asyncio.sleep(PAUSE_SECONDS)
