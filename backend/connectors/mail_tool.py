"""「寄送 Email」."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from backend.connectors.mail import ADDRESS, Mail, MailServer, NotSent, mail_server, send_mail
from backend.conversations.workplace import Workplace
from backend.core.database import Database
from backend.llm.rounds import Json
from backend.loop.tools import Action, Arguments, ToolError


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


async def _prepare(db: Database, _place: Workplace, _email: SendEmail) -> MailServer:
    return await mail_server(db)


async def _send(place: Workplace, email: SendEmail, server: MailServer) -> Json:
    to = list(dict.fromkeys(email.to))
    try:
        refused = await send_mail(server, Mail(to, email.subject, email.body, place.person.email))
    except NotSent as refusal:
        raise ToolError(refusal.message(place.person.language)) from None
    return {"sent_to": [each for each in to if each not in refused]} | ({"refused": refused} if refused else {})


SEND_EMAIL = Action(name="send_email", arguments=SendEmail, prepare=_prepare, act=_send)
