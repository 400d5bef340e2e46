"""Document pages."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from backend.api.dependencies import Caller, Limit, Reading, Writing
from backend.api.files import Folder, InProject, Uploaded, download, form_of
from backend.core.database import reading, transaction
from backend.core.paging import Page
from backend.core.strings import Text, Words
from backend.documents import documents, search, versions
from backend.documents.documents import DocumentChange, DocumentView, Format, NewDocument
from backend.documents.search import Listed
from backend.pictures.pictures import open_picture
from backend.sharing.access import access_item, visible_to
from backend.sharing.history import Restoring, VersionView
from backend.sharing.tables import ItemKind, Level
from backend.sharing.trash import trash_item

router = APIRouter(tags=["documents"])


@router.post("/documents", status_code=201)
async def create_document(person: Caller, fields: NewDocument, db: Writing) -> DocumentView:
    return await documents.create_document(db, person, fields)


@router.post("/documents/import", status_code=201, openapi_extra=form_of(InProject))
async def import_document(person: Caller, upload: Uploaded) -> DocumentView:
    page = await documents.page_from(upload.source, upload.fields(InProject).project_id)
    async with transaction() as db:
        return await documents.create_document(db, person, page)


@router.get("/documents")
async def find_documents(
    person: Caller, db: Reading, query: Words = "", parent_id: Text | None = None, limit: Limit = 100
) -> Page[Listed]:
    """The best matches of `query`. Without one, the top pages or those under `parent_id`."""
    if query.strip():
        return Page(await search.search_documents(visible_to(person), query, limit), None)
    return Page(await search.pages_under(db, visible_to(person), parent_id, limit), None)


@router.get("/documents/{document_id}")
async def read_document(person: Caller, document_id: str, db: Reading) -> DocumentView:
    return await documents.read_document(db, person, document_id)


@router.patch("/documents/{document_id}")
async def change_document(person: Caller, document_id: str, change: DocumentChange, db: Writing) -> DocumentView:
    return await documents.change_document(db, person, document_id, change)


@router.delete("/documents/{document_id}", status_code=204)
async def trash_document(person: Caller, document_id: str, db: Writing) -> None:
    await trash_item(db, person, document_id, ItemKind.DOCUMENT)


@router.get("/documents/{document_id}/versions")
async def latest_versions(person: Caller, document_id: str, db: Reading, limit: Limit = 100) -> Page[VersionView]:
    """For editors, since versions hold what was taken out before the page was shared."""
    await access_item(db, person, document_id, Level.EDIT, ItemKind.DOCUMENT)
    return Page(await versions.list_versions(db, document_id, limit), None)


@router.post("/documents/{document_id}/restore")
async def restore_version(person: Caller, document_id: str, wanted: Restoring, db: Writing) -> DocumentView:
    return await documents.restore_version(db, person, document_id, wanted.number, wanted.version)


@router.get("/documents/{document_id}/export")
async def export_document(
    person: Caller, document_id: str, folder: Folder, wanted: Annotated[Format, Query(alias="format")] = "docx"
) -> FileResponse:
    async with reading() as db:
        page = await documents.read_document(db, person, document_id)
    return download(await documents.export_document(page, wanted, folder))


@router.get("/files/{file_id}")
async def read_picture(person: Caller, file_id: str, db: Reading) -> FileResponse:
    """A chart, for whoever may open it or a page that shows it."""
    source = await open_picture(db, person, file_id)
    return FileResponse(source.path, filename=source.name, media_type="image/png", content_disposition_type="inline")
