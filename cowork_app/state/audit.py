"""The super admin's audit log."""

from dataclasses import dataclass
from datetime import datetime

import reflex as rx

from backend.accounts.audit import latest_entries
from backend.core.database import scanning
from backend.core.strings import Words
from backend.core.texts import CATALOGUE
from cowork_app.state.session import action, asker

SHOWN = 100


@dataclass(frozen=True)
class Logged:
    at: datetime
    actor: str
    action: str
    subject: str
    detail: str


class AuditState(rx.State):
    entries: rx.Field[list[Logged]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)

    @action
    async def search(self, words: Words) -> None:
        wanted, language = words.strip().casefold(), asker().language
        named = [
            key for key, pair in CATALOGUE.items() if key.startswith("audit.") and wanted in pair[language].casefold()
        ]
        async with scanning() as db:
            found = await latest_entries(db, asker(), words, [key.partition(".")[2] for key in named], SHOWN + 1)
        self.entries = [Logged(each.at, each.actor, each.action, each.subject, each.detail) for each in found[:SHOWN]]
        self.has_more = len(found) > SHOWN
