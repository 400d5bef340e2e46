"""An item's 「權限」 as the sharing dialog shows it."""

from dataclasses import dataclass, field, replace

from sqlmodel import col, select

from backend.accounts.people import known_by
from backend.accounts.projects import projects_of
from backend.accounts.tables import Person, Project
from backend.core.database import Database
from backend.core.terms import contains
from backend.sharing.access import FOR_ALL_AGENTS, NOT_TRASHED, access_item, find_item, may_edit, open_to_person
from backend.sharing.consent import OWNER_ONLY
from backend.sharing.grants import grantee_name, read_grants
from backend.sharing.reach import Reach, agents_meant, count_reach, reach_through, users_of
from backend.sharing.tables import ALL_AGENTS, Grant, Item, ItemKind, Level

CANDIDATES_OF_A_KIND = 5


@dataclass(frozen=True)
class Grantee:
    to: str
    kind: str  # `user`, `project`, `agent` or `all_agents`
    name: str
    detail: str = ""
    level: Level = Level.VIEW
    reach: Reach = field(default_factory=Reach)  # for agents


@dataclass(frozen=True)
class ConsentQuestion:
    """Whether a private agent may work for others through 「所有 AI Agent」."""

    asked: bool = False  # the viewer is its owner, and its list has that entry, or what a handover made of it
    allowed: bool = False
    owner_only: bool = False  # the answer is no, and it has a key, data or MCP tools
    reach: Reach = field(default_factory=Reach)  # whom a yes lets in


@dataclass(frozen=True)
class Sharing:
    item_id: str = ""
    owner: str = ""
    project: str = ""  # empty: 「私人」
    locked: str = ""  # why the viewer cannot change the list, as a refusal's key
    grantees: list[Grantee] = field(default_factory=list[Grantee])
    to_accept: str = ""  # its kind, if it was handed over to the viewer and waits for their say
    consent: ConsentQuestion = field(default_factory=ConsentQuestion)


async def read_sharing(db: Database, person: Person, item_id: str) -> Sharing:
    item, grantees = await access_item(db, person, item_id), []
    for grant in (await read_grants(db, person, item_id)).grants:
        kind = grant.to.partition(":")[0]
        reach = await reach_through(db, item, grant.to) if kind in ("agent", ALL_AGENTS) else Reach()
        grantees.append(Grantee(grant.to, kind, await grantee_name(db, grant.to) or "", level=grant.level, reach=reach))
    reasons = {
        "view_only": not await may_edit(db, person, item),
        "follows_parent": item.root_id != item.id,
        "agent_sealed": item.sealed,
    }
    return Sharing(
        item.id,
        await grantee_name(db, f"user:{item.owner_id}") or "",
        await grantee_name(db, f"project:{item.project_id}") or "",
        next((reason for reason, holds in reasons.items() if holds), ""),
        grantees,
        item.kind if item.inherited and item.owner_id == person.id else "",
        await consent_question(db, person, item),
    )


async def consent_question(db: Database, person: Person, item: Item) -> ConsentQuestion:
    if item.kind is not ItemKind.AGENT or item.project_id:
        return ConsentQuestion()
    if not (entries := set(await db.exec(select(Grant.grantee).where(Grant.item_id == item.id, FOR_ALL_AGENTS)))):
        return ConsentQuestion()
    callers = col(Item.id).in_([each.removeprefix("agent:") for each in entries])
    if ALL_AGENTS in entries:
        callers |= col(Item.id).in_(agents_meant(item, ALL_AGENTS).correlate(None))
    asked, owner_only = item.owner_id == person.id, await find_item(db, item.id, OWNER_ONLY) is not None
    reach = await count_reach(db, users_of(select(Item.id).where(callers, NOT_TRASHED))) if asked else Reach()
    return ConsentQuestion(asked, item.serves_others, owner_only, reach)


async def find_grantees(db: Database, person: Person, item_id: str, words: str) -> list[Grantee]:
    """Whom else the item could be shared with: anyone on the site, and the projects and agents that the person sees."""
    item = await access_item(db, person, item_id, Level.EDIT)
    taken = {grant.to for grant in (await read_grants(db, person, item_id)).grants} | {
        f"user:{item.owner_id}",
        f"agent:{item.id}",
    }

    queries = {
        "user": select(Person.id, Person.name, Person.email).where(col(Person.active), known_by(words)),
        "project": select(Project.id, Project.name).where(
            col(Project.id).in_(projects_of(person.id)), contains(Project.name, words)
        ),
        "agent": select(Item.id, Item.name).where(
            Item.kind == ItemKind.AGENT, NOT_TRASHED, open_to_person(person.id), contains(Item.name, words)
        ),
    }
    found: list[Grantee] = []
    for kind, query in queries.items():
        rows = await db.run(query.order_by("id").limit(CANDIDATES_OF_A_KIND + len(taken)))
        candidates = [
            Grantee(f"{kind}:{its_id}", kind, *rest) for its_id, *rest in rows if f"{kind}:{its_id}" not in taken
        ]
        found += candidates[:CANDIDATES_OF_A_KIND]
    if ALL_AGENTS not in taken:
        found.append(Grantee(ALL_AGENTS, ALL_AGENTS, ""))
    return [
        replace(each, reach=await reach_through(db, item, each.to)) if each.kind in ("agent", ALL_AGENTS) else each
        for each in found
    ]
