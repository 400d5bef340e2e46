"""A document page, its tree and its versions."""

import asyncio
from dataclasses import dataclass

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.documents import documents, versions
from backend.documents.documents import NewDocument
from backend.documents.search import Listed, with_branches
from backend.sharing.access import access_item, open_item
from backend.sharing.history import Line, VersionNumber, VersionView, differences
from backend.sharing.tables import Item, ItemKind, Level
from cowork_app.state.opened import Opened, RestoringItem, opened_from, refused, then_reload
from cowork_app.state.session import action, asker, notify, request, show, slug_of

TREE_PAGES = 500
SHOWN_VERSIONS = 200


@dataclass(frozen=True)
class Content:
    id: str = ""
    title: str = ""
    markdown: str = ""
    version: int = 0


class DocumentState(rx.State):
    opened: rx.Field[Opened] = rx.field(default_factory=Opened)
    content: rx.Field[Content] = rx.field(default_factory=Content)
    editing: rx.Field[bool] = rx.field(False)
    tree: rx.Field[list[Listed]] = rx.field(default_factory=list)
    versions: rx.Field[list[VersionView]] = rx.field(default_factory=list)
    compared: rx.Field[int] = rx.field(0)
    lines: rx.Field[list[Line]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @action
    async def compare(self, number: VersionNumber) -> None:
        async with reading() as db:
            item = await access_item(db, asker(), slug_of(self), Level.EDIT, ItemKind.DOCUMENT)
            page = await versions.read_version(db, item.id, number)
        self.compared, self.lines = number, await asyncio.to_thread(differences, page.before, page.markdown)

    @request
    async def restore(self, fields: RestoringItem) -> None:
        async with then_reload(self, _read), transaction() as db:
            await documents.restore_version(db, asker(), fields.id, fields.number, fields.version)
        await notify(self, "trash.restored")

    @request
    async def create(self, fields: NewDocument) -> str:
        fields.project_id = asker().current_project_id
        async with transaction() as db:
            return f"/documents/{(await documents.create_document(db, asker(), fields)).id}?edit=1"


async def _read(state: DocumentState) -> None:
    show(state, compared=0, lines=[])
    async with reading() as db:
        try:
            item = await open_item(db, asker(), slug_of(state), ItemKind.DOCUMENT)
        except NotFound as refusal:
            show(state, opened=refused(slug_of(state), refusal), content=Content(), tree=[], versions=[])
            return
        page, top = await documents.view_document(db, item), await db.get_one(Item, item.root_id)
        opened = await opened_from(db, item)
        show(
            state,
            opened=opened,
            content=Content(page.id, page.title, page.markdown, page.version),
            tree=await with_branches(db, [Listed(top.id, top.name)], [top.id], TREE_PAGES),
            versions=await versions.list_versions(db, item.id, SHOWN_VERSIONS) if opened.editable else [],
        )
    state.editing = state.opened.editable and "edit" in state.router.url.query_parameters
