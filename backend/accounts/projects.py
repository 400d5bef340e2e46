"""Projects and their members."""

from dataclasses import dataclass

from sqlmodel import col, delete, select, update
from sqlmodel.sql.expression import SelectOfScalar

from backend.accounts.audit import audit
from backend.accounts.tables import NOT_REMOVED, Membership, Person, Project
from backend.core.database import Database, Transaction, upsert
from backend.core.errors import Forbidden, NotFound


@dataclass(frozen=True)
class ProjectView:
    id: str
    name: str
    member: bool
    manager: bool


def projects_of(person_id: object) -> SelectOfScalar[str]:
    """`person_id` is an id or a column."""
    return select(Membership.project_id).where(Membership.person_id == person_id).correlate_except(Membership)


async def is_member(db: Database, person_id: str, project_id: str) -> bool:
    return await db.get(Membership, {"person_id": person_id, "project_id": project_id}) is not None


def create_project(db: Transaction, person: Person, name: str) -> Project:
    project = Project(name=name, maker_id=person.id)
    db.add_all([project, Membership(person_id=person.id, project_id=project.id)])
    return project


async def access_project(db: Database, person: Person, project_id: str) -> Project:
    project = await db.get(Project, project_id)
    if not project or not (person.admin or await is_member(db, person.id, project_id)):
        raise NotFound
    return project


def may_manage(person: Person, project: Project) -> bool:
    return person.admin or person.id == project.maker_id


async def list_projects(db: Database, person: Person) -> list[ProjectView]:
    """The person's own. A super admin sees them all."""
    query = select(Project).where(*([] if person.admin else [col(Project.id).in_(projects_of(person.id))]))
    mine = set(await db.exec(projects_of(person.id)))
    return [
        ProjectView(each.id, each.name, each.id in mine, may_manage(person, each))
        for each in await db.exec(query.order_by(Project.id))
    ]


async def members_of(db: Database, person: Person, project_id: str) -> list[Person]:
    await access_project(db, person, project_id)
    members = select(Person).join(Membership).where(Membership.project_id == project_id, NOT_REMOVED)
    return list(await db.exec(members.order_by(Person.id)))


def require_manager(person: Person, project: Project) -> None:
    if not may_manage(person, project):
        raise Forbidden("project_makers_only")


async def enrol(db: Transaction, person_id: str, project_id: str) -> None:
    await db.run(upsert(Membership).values(person_id=person_id, project_id=project_id).on_conflict_do_nothing())


async def end_membership(db: Transaction, person: Person, project_id: str, member_id: str) -> None:
    """Anyone may leave."""
    project = await access_project(db, person, project_id)
    if member_id != person.id:
        require_manager(person, project)
    # The lock is against making it current meanwhile.
    member = await db.get(Person, member_id, with_for_update={"key_share": True})
    if not member or not await is_member(db, member_id, project_id):
        return
    audit(db, person, "member_removed", project.name, member.email)
    await db.exec(
        update(Person)
        .where(col(Person.id) == member_id, col(Person.current_project_id) == project_id)
        .values(current_project_id=None)
    )
    await db.exec(
        delete(Membership).where(col(Membership.person_id) == member_id, col(Membership.project_id) == project_id)
    )
