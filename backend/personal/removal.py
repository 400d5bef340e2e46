"""Removing an account. What only its person had is erased, and what they shared with others stays."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlmodel import col, delete, select, update

from backend.accounts.audit import audit
from backend.accounts.people import Email, access_person, has_admin, lock_person
from backend.accounts.rights import require_admin
from backend.accounts.sign_ins import end_sign_ins
from backend.accounts.tables import Identity, Link, Membership, Person, Project, ProjectInvitation
from backend.agents.tables import Agent, AgentTerm, InstructionsVersion
from backend.connectors.mcp.servers import remove_server
from backend.connectors.mcp.tables import McpServer
from backend.conversations.tables import Attachment, Conversation
from backend.core import clock, jobs
from backend.core.database import Transaction
from backend.core.errors import BadInput, Conflict
from backend.core.files import remove_files
from backend.core.site import lock_site
from backend.core.texts import text
from backend.llm.tables import ModelKey
from backend.modes.actions import delete_conversation
from backend.pictures.tables import Embedding
from backend.schedules.schedules import delete_schedule
from backend.schedules.tables import Schedule
from backend.sharing.access import NOT_TRASHED, item_for
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Share
from backend.tables.tables import DataTable


class Confirmation(BaseModel):
    email: Email = Field(description="That of the account, since removing it cannot be undone.")


async def remove_account(db: Transaction, asker: Person, person_id: str, confirmation: Confirmation) -> None:
    if asker.id != person_id:
        require_admin(asker)
    await lock_site(db)
    await lock_person(db, person_id)
    person = await access_person(db, person_id)
    if confirmation.email != person.email:
        raise BadInput("not_its_email")
    audit(db, asker, "account_removed", person.email)
    person.sqlmodel_update({"email": f"{person.id}@removed.invalid", "name": text("account.removed", person.language)})
    person.password_hash, person.active, person.admin, person.current_project_id = "", False, False, None
    if not await has_admin(db):
        raise Conflict("last_admin")
    await end_sign_ins(db, person.id)
    for table in (Identity, Link, Membership, ProjectInvitation, Share):
        await db.exec(delete(table).where(col(table.person_id) == person.id))
    await db.exec(delete(Grant).where(col(Grant.grantee) == f"user:{person.id}"))
    await db.exec(update(ModelKey).where(col(ModelKey.owner_id) == person.id).values(sealed_key="", name="-"))
    for owned, remove in (
        (select(Schedule.id).where(Schedule.person_id == person.id), delete_schedule),
        (
            select(Conversation.id).where(Conversation.person_id == person.id, ~col(Conversation.deleted)),
            delete_conversation,
        ),
        (select(McpServer.id).where(McpServer.owner_id == person.id), remove_server),
    ):
        for its_id in (await db.exec(owned)).all():
            await remove(db, person, its_id)
    for its_id in (await db.exec(select(Attachment.id).where(Attachment.owner_id == person.id))).all():
        await jobs.schedule(db, jobs.JobKind.DROP_ATTACHMENT, its_id)
    for item in await _only_theirs(db, person):
        await _erase(db, item)
    await _hand_on_agents(db, person)


async def _hand_on_agents(db: Transaction, person: Person) -> None:
    """A project's agent needs an owner in it. That is someone who could open it: the maker, or else the earliest."""
    kept = select(Item).where(Item.owner_id == person.id, Item.kind == ItemKind.AGENT, NOT_TRASHED)
    for item in (await db.exec(kept.where(col(Item.project_id).is_not(None)))).all():
        members = select(Person.id).join(Membership).join(Project, col(Project.id) == Membership.project_id)
        members = members.where(Project.id == item.project_id, col(Person.active))
        for heir_id in (await db.exec(members.order_by(col(Person.id) != Project.maker_id, Person.id))).all():
            if await item_for(db, heir_id, item.id):
                item.owner_id = heir_id
                break


async def _only_theirs(db: Transaction, person: Person) -> Sequence[Item]:
    """An item stays if it is open to another person, a project, or an agent that stays. A chart stays with its page."""
    items, grantees = (
        (await db.exec(select(Item).where(Item.owner_id == person.id))).all(),
        defaultdict[str, set[str]](set),
    )
    for grant in await db.exec(select(Grant).join(Item).where(Item.owner_id == person.id)):
        grantees[grant.item_id].add(grant.grantee)

    def is_open_to_people(item: Item) -> bool:
        return any(each.startswith(("user:", "project:")) for each in grantees[item.root_id])

    going = {f"agent:{each.id}" for each in items if each.kind is ItemKind.AGENT and not is_open_to_people(each)}

    has_private_agent = any(
        each.kind is ItemKind.AGENT and not each.project_id and not each.trashed_at and is_open_to_people(each)
        for each in items
    )

    def stays(item: Item) -> bool:
        if item.trashed_at or item.kind is ItemKind.WORKFLOW:  # a workflow works with its owner's rights
            return False
        if item.kind is ItemKind.AGENT:
            return is_open_to_people(item)
        return bool(grantees[item.root_id] - going - (set() if item.project_id or has_private_agent else {ALL_AGENTS}))

    gone = {each.id for each in items if not stays(each)}
    shown = await db.exec(
        select(Embedding.file_id, Embedding.document_id)
        .join(Item, col(Item.id) == Embedding.file_id)
        .where(Item.owner_id == person.id)
    )
    gone -= {file_id for file_id, document_id in shown if document_id not in gone}
    return [each for each in items if each.id in gone]


async def _erase(db: Transaction, item: Item) -> None:
    if item.kind in (ItemKind.AGENT, ItemKind.WORKFLOW):  # conversations point to it, so an empty shell is left
        item.name, item.trashed_at = "-", clock.now()
        await db.exec(update(Agent).where(col(Agent.id) == item.id).values(description="", instructions=""))
        await db.exec(
            update(InstructionsVersion).where(col(InstructionsVersion.agent_id) == item.id).values(instructions="")
        )
        await db.exec(delete(AgentTerm).where(col(AgentTerm.agent_id) == item.id))
        return
    if table := await db.get(DataTable, item.id):
        await jobs.schedule(db, jobs.JobKind.DROP_SHEET, table.sheet_id)
    if item.kind is ItemKind.FILE:
        db.after_commit(remove_files, item.id)
    await db.exec(delete(Item).where(col(Item.id) == item.id))
