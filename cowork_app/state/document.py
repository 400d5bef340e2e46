"""A document page."""

from dataclasses import dataclass

import reflex as rx

from backend.core.database import reading
from backend.core.errors import NotFound
from backend.documents.documents import read_document
from cowork_app.state.session import action, asker, slug_of


@dataclass(frozen=True)
class ShownDocument:
    id: str = ""
    refusal: str = ""
    title: str = ""
    markdown: str = ""
    may_trash: bool = False


class DocumentState(rx.State):
    document: rx.Field[ShownDocument] = rx.field(default_factory=ShownDocument)

    @action
    async def load(self) -> None:
        try:
            async with reading() as db:
                page = await read_document(db, asker(), slug_of(self))
        except NotFound as refusal:
            self.document = ShownDocument(slug_of(self), refusal.message(asker().language))
        else:
            self.document = ShownDocument(
                page.id, "", page.title, page.markdown, page.owner_id == asker().id and not page.parent_id
            )
