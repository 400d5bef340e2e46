"""An agent's tools for pages."""

from pydantic import Field

from backend.accounts.tables import Person
from backend.conversations.addresses import note_from_item
from backend.conversations.outputs import add_item_output
from backend.conversations.workplace import Workplace
from backend.core.database import Transaction
from backend.core.prepared import Prepared
from backend.core.strings import Title, Words
from backend.documents.documents import (
    Markdown,
    NewDocument,
    VersionNumber,
    add_document,
    lock_document,
    rewrite,
)
from backend.documents.search import pages_under, search_documents
from backend.documents.tables import Document
from backend.documents.versions import WITH_VERSION
from backend.llm.rounds import Json
from backend.loop.tools import Arguments, Tool, ToolError, as_prepared
from backend.pictures.pictures import embed_pictures
from backend.sharing.tables import Item, ItemKind, Level

FOUND = 20
LISTED = 100


class OfAPage(Arguments):
    id: str = Field(description="The page's id, which is also the end of its address.")


class SearchDocuments(Arguments):
    """Search the titles and texts of the document pages that are shared with you."""

    query: Words = Field(description="A few short words, with spaces between. A page must have each, as written.")


async def _search(place: Workplace, search: SearchDocuments) -> Json:
    found = await search_documents(place.reachable(), search.query, FOUND + 1)
    pages = {"pages": [{"id": each.id, "title": each.title, "extract": each.extract} for each in found[:FOUND]]}
    if not found:
        return pages | {"next": "Try fewer or shorter words, or list_documents."}
    return pages | ({"next": "There are more: add a word."} if found[FOUND:] else {})


class ListDocuments(Arguments):
    """List the top document pages that are shared with you, or the pages under one."""

    parent_id: str | None = None


async def _list(db: Transaction, place: Workplace, under: ListDocuments) -> Json:
    parent = await place.require(db, ItemKind.DOCUMENT, under.parent_id) if under.parent_id else None
    return await _pages_under(db, place, parent, "pages")


async def _pages_under(db: Transaction, place: Workplace, parent: Item | None, name: str) -> Json:
    found = await pages_under(db, place.reachable(), parent and parent.id, LISTED + 1)
    more = {"next": "There are more pages: use search_documents."} if found[LISTED:] else {}
    return {name: [{"id": each.id, "title": each.title} for each in found[:LISTED]]} | more


class ReadDocument(OfAPage):
    """Read a document page that is shared with you."""


_PAGE = Prepared(WITH_VERSION)


async def _read(db: Transaction, place: Workplace, wanted: ReadDocument) -> Json:
    item = await place.require(db, ItemKind.DOCUMENT, wanted.id)
    [page], children = await db.ask(_PAGE, id=item.id), {"child_pages": []}
    if page.has_children:
        children = await _pages_under(db, place, item, "child_pages")
    await note_from_item(db, place.conversation.id, item.id, page.markdown)
    return {"title": page.title, "version": page.number, **children, "markdown": page.markdown}


async def _listed(db: Transaction, place: Workplace, item: Item, version: int) -> Json:
    await add_item_output(db, place.conversation, item)
    return {"id": item.id, "title": item.name, "version": version, "path": item.path}


class CreateDocument(Arguments):
    """Create a document page that the person can open, edit and share. It is listed in their outputs."""

    title: Title
    markdown: Markdown = Field(description="The page's content. For a long one, add the rest with append_to_document.")
    parent_id: str | None = Field(None, description="The id of a page to put it under. Usually left out.")


async def _create(db: Transaction, place: Workplace, page: CreateDocument) -> Json:
    parent = await place.require(db, ItemKind.DOCUMENT, page.parent_id, Level.EDIT) if page.parent_id else None
    person = await db.get_one(Person, place.person.id)
    fields = NewDocument(
        title=page.title, markdown=await place.checked(db, page.markdown), project_id=person.current_project_id
    )
    item = await add_document(db, person, place.author, fields, parent)
    if not parent:
        place.mark_as_made_here(item)
    return await _listed(db, place, item, 1)


async def _brought_in(db: Transaction, place: Workplace, document: Document, markdown: str) -> str:
    await embed_pictures(db, place.person, document.id, markdown, document.markdown)
    return await place.checked(db, markdown, document.markdown)


class AppendToDocument(OfAPage):
    """Add text at the end of a document page, as a new paragraph."""

    markdown: Markdown = Field(min_length=1)


async def _append(db: Transaction, place: Workplace, more: AppendToDocument) -> Json:
    item = await place.require(db, ItemKind.DOCUMENT, more.id, Level.EDIT)
    document = await lock_document(db, item, None)
    markdown = "\n\n".join(
        filter(None, [document.markdown.rstrip("\n"), await _brought_in(db, place, document, more.markdown)])
    )
    return await _listed(db, place, item, await rewrite(db, item, document, place.author, item.name, markdown))


class Edit(Arguments):
    old: Markdown = Field(min_length=1, description="Exactly as on the page, and long enough to occur only once.")
    new: Markdown


class ReplacePassages(OfAPage):
    """Replace passages of a document page that you have read. Give all your edits in one call: they run in order."""

    version: VersionNumber = Field(description="The version that you read. If there is a newer one, read that first.")
    edits: list[Edit] = Field(min_length=1, max_length=50)


async def _replace(db: Transaction, place: Workplace, wanted: ReplacePassages) -> Json:
    item = await place.require(db, ItemKind.DOCUMENT, wanted.id, Level.EDIT)
    document = await lock_document(db, item, wanted.version)
    markdown = document.markdown
    for number, edit in enumerate(wanted.edits, 1):
        if (first := markdown.find(edit.old)) < 0 or markdown.find(edit.old, first + 1) >= 0:
            fault = "is not on the page. Copy it exactly" if first < 0 else "occurs more than once. Give more of it"
            raise ToolError(f"Nothing was changed. The `old` of edit {number} {fault}.")
        markdown = markdown.replace(edit.old, await _brought_in(db, place, document, edit.new))
    return await _listed(db, place, item, await rewrite(db, item, document, place.author, item.name, markdown))


READING_TOOLS: list[Tool[Workplace]] = [
    Tool(name="search_documents", arguments=SearchDocuments, prepare=_search, run=as_prepared, only_reads=True),
    Tool(name="list_documents", arguments=ListDocuments, run=_list, only_reads=True),
    Tool(name="read_document", arguments=ReadDocument, run=_read, only_reads=True),
]
WRITING_TOOLS: list[Tool[Workplace]] = [
    Tool(name="create_document", arguments=CreateDocument, run=_create),
    Tool(name="append_to_document", arguments=AppendToDocument, run=_append),
    Tool(name="replace_passages", arguments=ReplacePassages, run=_replace),
]
