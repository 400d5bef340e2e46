"""Joining a project: its maker invites and the person agrees, or a super admin adds them.

Anyone can make a project, and its agents reach each member's private items that are open to 「所有 AI Agent」.
"""

from dataclasses import dataclass

from sqlmodel import col, delete, select

from backend.accounts import projects
from backend.accounts.audit import audit
from backend.accounts.people import access_person
from backend.accounts.tables import Membership, Person, Project, ProjectInvitation
from backend.core import events
from backend.core.database import Database, Transaction, upsert

# Only a maker invites, so an invitation holds while the maker can still manage the project.
_WITH_A_MANAGER = col(ProjectInvitation.project_id).in_(
    select(Project.id)
    .join(Membership, (col(Membership.project_id) == Project.id) & (col(Membership.person_id) == Project.maker_id))
    .join(Person, col(Person.id) == Project.maker_id)
    .where(col(Person.active))
    .correlate(None)
)


@dataclass(frozen=True)
class ReceivedInvitation:
    project_id: str
    project: str
    inviter: str


async def add_member(db: Transaction, person: Person, project_id: str, member_id: str) -> bool:
    """Add someone, invite them, or accept one's own invitation, by who asks. Return whether they are a member now."""
    if member_id == person.id and await _is_invited(db, person.id, project_id):
        await _enrol(db, person, person, project_id)
        return True
    project = await projects.access_project(db, person, project_id)
    is_member = await projects.is_member(db, member_id, project_id)
    if is_member and member_id == person.id:
        return True
    projects.require_manager(person, project)
    member = await access_person(db, member_id)
    if is_member:
        return True
    if person.admin:
        await _enrol(db, person, member, project_id)
        return True
    row = upsert(ProjectInvitation).values(person_id=member_id, project_id=project_id, inviter=person.name)
    await db.run(row.on_conflict_do_nothing())
    db.after_commit(events.publish, events.AccountChanged(member_id))
    return False


async def remove_member(db: Transaction, person: Person, project_id: str, member_id: str) -> None:
    """Take someone out of a project, or end their invitation. Anyone may leave or decline."""
    if member_id != person.id or not await _is_invited(db, person.id, project_id):
        await projects.end_membership(db, person, project_id, member_id)
    await _end_invitation(db, member_id, project_id)


async def invitations_for(db: Database, person: Person) -> list[ReceivedInvitation]:
    query = select(Project.id, Project.name, ProjectInvitation.inviter).join(ProjectInvitation)
    rows = await db.exec(query.where(ProjectInvitation.person_id == person.id, _WITH_A_MANAGER).order_by(Project.id))
    return [ReceivedInvitation(*row) for row in rows]


async def invited_to(db: Database, person: Person, project_id: str) -> list[Person]:
    """Return those who have not answered yet, for the project's managers."""
    projects.require_manager(person, await projects.access_project(db, person, project_id))
    query = select(Person).join(ProjectInvitation).where(ProjectInvitation.project_id == project_id, _WITH_A_MANAGER)
    return list(await db.exec(query.order_by(Person.id)))


async def _is_invited(db: Database, person_id: str, project_id: str) -> bool:
    query = select(ProjectInvitation).filter_by(person_id=person_id, project_id=project_id).where(_WITH_A_MANAGER)
    return (await db.exec(query)).first() is not None


async def _enrol(db: Transaction, person: Person, member: Person, project_id: str) -> None:
    audit(db, person, "member_added", (await db.get_one(Project, project_id)).name, member.email)
    await projects.enrol(db, member.id, project_id)
    await _end_invitation(db, member.id, project_id)


async def _end_invitation(db: Transaction, person_id: str, project_id: str) -> None:
    await db.run(delete(ProjectInvitation).filter_by(person_id=person_id, project_id=project_id))
    db.after_commit(events.publish, events.AccountChanged(person_id))
