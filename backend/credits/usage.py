"""The list of a person's rounds."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlmodel import select

from backend.accounts.tables import Person
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.paging import Page, Window, page_by_id
from backend.credits.tables import Purpose, Usage


@dataclass(frozen=True)
class UsageView:
    id: str
    at: datetime
    conversation_id: str
    purpose: Purpose
    model: str
    project_id: str | None
    paid_with: Literal["credits", "key"]
    credits: float
    input_tokens: int
    output_tokens: int


async def list_usage(db: Database, person: Person, conversation_id: str | None, window: Window) -> Page[UsageView]:
    query = select(Usage).where(Usage.person_id == person.id)
    if conversation_id:
        query = query.where(Usage.conversation_id == conversation_id)
    return (await page_by_id(db, query, Usage.id, window)).map(_view)


def _view(usage: Usage) -> UsageView:
    return UsageView(
        **usage.model_dump(exclude={"person_id", "key_id", "units"}),
        paid_with="key" if usage.key_id else "credits",
        credits=to_credits(usage.units),
    )
