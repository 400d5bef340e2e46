"""Document pages."""

from fastapi import APIRouter

from backend.api.dependencies import Caller, Reading, Writing
from backend.documents import documents
from backend.documents.documents import DocumentView, NewDocument

router = APIRouter(tags=["documents"])


@router.post("/documents", status_code=201)
async def create_document(person: Caller, fields: NewDocument, db: Writing) -> DocumentView:
    return await documents.create_document(db, person, fields)


@router.get("/documents/{document_id}")
async def read_document(person: Caller, document_id: str, db: Reading) -> DocumentView:
    return await documents.read_document(db, person, document_id)
