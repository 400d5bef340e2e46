"""The audit log: approvals, sharing, keys and what super admins do. An entry is stored with what it tells of."""

from collections.abc import Sequence

from sqlmodel import col, select

from backend.accounts.rights import require_admin
from backend.accounts.tables import AuditEntry, Person
from backend.core.database import Database, Transaction
from backend.core.paging import Page, Window, page_by_id
from backend.core.strings import shorten
from backend.core.terms import contains


def audit(db: Transaction, actor: Person | None, action: str, subject: str = "", detail: object = "") -> None:
    """`action` is a key of the catalogue's `audit` section. No actor is the operator, at the command line."""
    if isinstance(detail, dict):
        detail = ", ".join(f"{name}: {value}" for name, value in detail.items())
    who = {"actor_id": actor.id, "actor": f"{actor.name} <{actor.email}>"} if actor else {}
    db.add(AuditEntry(action=action, subject=subject, detail=shorten(str(detail), 2000), **who))  # pyright: ignore[reportArgumentType]


async def list_entries(db: Database, admin: Person, window: Window) -> Page[AuditEntry]:
    require_admin(admin)
    return await page_by_id(db, select(AuditEntry), AuditEntry.id, window)


async def latest_entries(
    db: Database, admin: Person, words: str, actions: Sequence[str], limit: int
) -> Sequence[AuditEntry]:
    """Newest first: those with the words, and those of these actions."""
    require_admin(admin)
    matching = contains(AuditEntry.actor + " " + AuditEntry.subject + " " + AuditEntry.detail, words)
    query = select(AuditEntry).where(matching | col(AuditEntry.action).in_(actions))
    return (await db.exec(query.order_by(col(AuditEntry.id).desc()).limit(limit))).all()
