"""Adding someone to a project opens their private items that are open to 「所有 AI Agent」 to that project's agents.

Anyone can make a project, so where that would give away a key, data or MCP tools, the person is asked first.
"""

from dataclasses import dataclass

from sqlmodel import col, delete, select

from backend.accounts import projects
from backend.accounts.audit import audit
from backend.accounts.people import access_person
from backend.accounts.tables import Person, Project, ProjectInvitation
from backend.agents.tables import Agent
from backend.core import events
from backend.core.database import Database, Transaction, upsert
from backend.core.errors import NotFound
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind


@dataclass(frozen=True)
class Asked:
    project_id: str
    project: str
    inviter: str


async def add_or_invite(db: Transaction, person: Person, project_id: str, member_id: str) -> bool:
    """Return whether they are a member now."""
    await projects.require_manager(db, person, project_id)
    trusted = person.admin or person.id == member_id or await projects.is_member(db, member_id, project_id)
    if trusted or not await _has_something_to_lose(db, member_id):
        await _enrol(db, person, await access_person(db, member_id), project_id)
        return True
    row = upsert(ProjectInvitation).values(person_id=member_id, project_id=project_id, inviter=person.name)
    await db.run(row.on_conflict_do_nothing())
    db.after_commit(events.publish, events.AccountChanged(member_id))
    return False


async def _enrol(db: Transaction, person: Person, member: Person, project_id: str) -> None:
    audit(db, person, "member_added", (await db.get_one(Project, project_id)).name, member.email)
    await projects.enrol(db, member.id, project_id)


async def invitations_for(db: Database, person: Person) -> list[Asked]:
    query = select(Project.id, Project.name, ProjectInvitation.inviter).join(ProjectInvitation)
    return [
        Asked(*row) for row in await db.exec(query.where(ProjectInvitation.person_id == person.id).order_by(Project.id))
    ]


async def answer_invitation(db: Transaction, person: Person, project_id: str, *, accept: bool) -> None:
    mine = col(ProjectInvitation.person_id) == person.id, col(ProjectInvitation.project_id) == project_id
    if not (await db.run(delete(ProjectInvitation).where(*mine))).rowcount:
        raise NotFound
    if accept:
        await _enrol(db, person, person, project_id)
    db.after_commit(events.publish, events.AccountChanged(person.id))


async def _has_something_to_lose(db: Database, person_id: str) -> bool:
    private = Item.owner_id == person_id, col(Item.project_id).is_(None), Grant.grantee == ALL_AGENTS
    items = (await db.exec(select(Item).join(Grant).where(*private))).all()
    if any(item.kind is not ItemKind.AGENT for item in items):
        return True
    agents = (await db.exec(select(Agent).where(col(Agent.id).in_([item.id for item in items])))).all()
    pages = (
        select(Item.id)
        .join(Grant)
        .where(Item.kind != ItemKind.AGENT, col(Grant.grantee).in_([f"agent:{each.id}" for each in agents]))
    )
    return (
        any(agent.keys or agent.has_mcp_tools for agent in agents)
        or (await db.exec(pages.limit(1))).first() is not None
    )
