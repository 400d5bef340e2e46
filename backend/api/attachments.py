"""Attachments."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from backend.api.dependencies import Caller, Reading
from backend.api.files import Uploaded, download, form_of
from backend.conversations.attachments import access_attachment, add_attachment, source_of
from backend.conversations.messages import AttachmentView, view_attachment

router = APIRouter(tags=["attachments"])


@router.post("/attachments", status_code=201, openapi_extra=form_of())
async def upload_attachment(person: Caller, upload: Uploaded) -> AttachmentView:
    return view_attachment(await add_attachment(person, upload.source))


@router.get("/attachments/{attachment_id}")
async def download_attachment(person: Caller, attachment_id: str, db: Reading) -> FileResponse:
    return download(source_of(await access_attachment(db, person, attachment_id)))
