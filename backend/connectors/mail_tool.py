"""「寄送 Email」."""

import asyncio
from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from backend.connectors.mail import ADDRESS, Mail, MailServer, NotSent, mail_server, send_mail
from backend.connectors.mail_files import freeze_files
from backend.conversations.workplace import Workplace
from backend.core.database import Database, reading
from backend.core.files import file_path
from backend.llm.rounds import Json
from backend.loop.outcomes import DONE
from backend.loop.tools import Action, Approved, Arguments, ToolError


def _one_address(address: str) -> str:
    if not ADDRESS.fullmatch(address := address.strip()) or len(address) > 254:  # noqa: PLR2004
        raise ValueError("give one plain address, such as name@example.com, in each entry")
    return address


class SendEmail(Arguments):
    """Send an email. The person is asked to approve exactly this one first, and replies go to them."""

    to: list[Annotated[str, AfterValidator(_one_address)]] = Field(min_length=1, max_length=100)
    subject: Annotated[
        str, StringConstraints(max_length=500, pattern=r"\S"), AfterValidator(lambda line: " ".join(line.split()))
    ]
    body: Annotated[str, StringConstraints(max_length=100_000)] = Field(description="Plain text, not Markdown or HTML.")
    attachments: list[str] = Field(
        [], max_length=20, description="Ids of documents (sent as DOCX), tables (as XLSX), charts and attached files."
    )
    separately: bool = Field(False, description="Each recipient gets a copy of their own and sees no other address.")


async def _freeze(place: Workplace, email: SendEmail) -> Json:
    async with reading() as db:
        await mail_server(db)
    return {"files": await freeze_files(place, email.attachments)}


async def _prepare(db: Database, _place: Workplace, _email: Approved[SendEmail]) -> MailServer:
    return await mail_server(db)


async def _send(place: Workplace, approved: Approved[SendEmail], server: MailServer) -> Json:
    email, language = approved.arguments, place.person.language
    to = [approved.part] if approved.part else _recipients(email)
    files = [
        (each["name"], await asyncio.to_thread(file_path(each["id"]).read_bytes))
        for each in approved.frozen.get("files", [])
    ]
    mail = Mail(to, email.subject, email.body, place.person.email, files)
    try:
        refused = await send_mail(server, mail)
    except NotSent as refusal:
        raise ToolError(refusal.message(language)) from None
    reasons = {each: NotSent("mail_refused", detail=said).message(language) for each, said in refused.items()}
    sent = {"sent_to": [each for each in to if each not in refused]}
    return sent | ({"refused": list(refused), "reasons": reasons} if refused else {})


def _by_recipient(email: SendEmail, result: Json) -> dict[str, str]:
    answers = result.get("results") or result.get("reasons", {})
    return {each: answers.get(each) or result.get("error", DONE) for each in _recipients(email)}


def _recipients(email: SendEmail) -> list[str]:
    return list({each.lower(): each for each in email.to}.values())


def _copies(email: SendEmail) -> list[str]:
    return _recipients(email) if email.separately else []


SEND_EMAIL = Action(
    name="send_email",
    arguments=SendEmail,
    freeze=_freeze,
    prepare=_prepare,
    act=_send,
    parts=_copies,
    by_recipient=_by_recipient,
)
