"""A document page, its tree and its versions."""

import asyncio
from dataclasses import dataclass

import reflex as rx

from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.documents import documents, versions
from backend.documents.documents import NewDocument, VersionNumber
from backend.documents.search import Listed, with_branches
from backend.documents.versions import Line, VersionView
from backend.sharing.access import open_item
from backend.sharing.tables import Item, ItemKind
from cowork_app.state.opened import Opened, opened_from, refused
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of

TREE_PAGES = 500
SHOWN_VERSIONS = 200


@dataclass(frozen=True)
class Content:
    id: str = ""
    title: str = ""
    markdown: str = ""
    version: int = 0


class Restoring(Target):
    number: VersionNumber
    version: VersionNumber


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
            item = await open_item(db, asker(), slug_of(self), ItemKind.DOCUMENT)
            page = await versions.read_version(db, item.id, number)
        self.compared, self.lines = number, await asyncio.to_thread(versions.differences, page)

    @request
    async def restore(self, fields: Restoring) -> None:
        try:
            async with transaction() as db:
                await documents.restore_version(db, asker(), fields.id, fields.number, fields.version)
        finally:  # a refusal may be because of a newer version, which the list then shows
            await _read(self)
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
        show(
            state,
            opened=await opened_from(db, item),
            content=Content(page.id, page.title, page.markdown, page.version),
            tree=await with_branches(db, [Listed(top.id, top.name)], [top.id], TREE_PAGES),
            versions=await versions.list_versions(db, item.id, SHOWN_VERSIONS),
        )
    state.editing = state.opened.editable and "edit" in state.router.url.query_parameters
