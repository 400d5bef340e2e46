"""Sending mail over SMTP."""

import asyncio
import mimetypes
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from email.encoders import encode_base64
from email.header import Header
from email.mime.base import MIMEBase
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from email.utils import formataddr, formatdate, make_msgid, parseaddr

import aiosmtplib
from yarl import URL

from backend.core.database import Database
from backend.core.errors import Conflict
from backend.core.secrets import unseal
from backend.core.settings import settings
from backend.core.site import read_site
from backend.core.strings import clean, one_line

TIMEOUT_SECONDS = 60
REASON_LENGTH = 300
ADDRESS = re.compile(r"[A-Za-z0-9.!#$%&'*+/^_`{|}~=-]{1,64}@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
_OFFICE = {  # Python knows these only from 3.14
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class NotSent(Conflict):
    """It is certain that the mail did not go."""


@dataclass(frozen=True)
class MailServer:
    url: URL
    sender: str


@dataclass(frozen=True)
class Mail:
    to: list[str]
    subject: str
    body: str
    reply_to: str | None = None
    files: Sequence[tuple[str, bytes]] = ()


async def mail_server(db: Database) -> MailServer:
    """The operator's settings, or else the admin page's."""
    site = await read_site(db)
    url = settings().smtp_url or (site.sealed_smtp_url and unseal(site.sealed_smtp_url))
    if not url or not (sender := settings().mail_from or site.mail_from):
        raise NotSent("mail_not_set_up")
    return MailServer(URL(url), sender)


@asynccontextmanager
async def connection(server: MailServer) -> AsyncIterator[aiosmtplib.SMTP]:
    """Connected and signed in."""
    url, implicit_tls = server.url, server.url.scheme == "smtps"
    client = aiosmtplib.SMTP(
        hostname=url.host,
        port=url.explicit_port or (465 if implicit_tls else 587 if url.user else 25),
        username=url.user,
        password=url.password,
        use_tls=implicit_tls,
        start_tls=False if implicit_tls else True if url.user else None,  # a password never goes in the clear
        timeout=TIMEOUT_SECONDS,
    )
    with closing(client):
        try:
            await client.connect()
        except (aiosmtplib.SMTPException, OSError) as error:
            raise NotSent("mail_server_failed", detail=_said(error)) from None
        yield client
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=2)


async def send_mail(server: MailServer, mail: Mail) -> dict[str, str]:
    """Return the server's reason for each recipient that it refused.

    Any error but `NotSent` leaves the outcome unknown.
    """
    message = await asyncio.to_thread(_compose, server, mail)
    async with connection(server) as client:
        try:
            refused, _ = await client.sendmail(parseaddr(server.sender)[1], mail.to, message)
        except aiosmtplib.SMTPRecipientsRefused as error:
            reasons = dict.fromkeys(map(_said, error.recipients))
            raise NotSent("mail_refused", detail=one_line("; ".join(reasons), REASON_LENGTH)) from None
        except (aiosmtplib.SMTPSenderRefused, aiosmtplib.SMTPDataError) as error:
            raise NotSent("mail_refused", detail=_said(error)) from None
    return {recipient: _said(response) for recipient, response in refused.items()}


def _compose(server: MailServer, mail: Mail) -> bytes:
    message = MIMEText(mail.body, "plain", "utf-8")
    if mail.files:
        message = MIMEMultipart(_subparts=[message, *(_attached(*each) for each in mail.files)])
    # Always encoded, so that text which looks like a header, or like an encoded word, arrives as that text.
    message["Subject"] = Header(mail.subject, "utf-8", header_name="Subject").encode()
    message["From"], message["To"] = formataddr(parseaddr(server.sender)), ",\n ".join(mail.to)
    message["Date"], message["Message-ID"] = (
        formatdate(),
        make_msgid(domain=parseaddr(server.sender)[1].partition("@")[2]),
    )
    if mail.reply_to and ADDRESS.fullmatch(mail.reply_to):
        message["Reply-To"] = mail.reply_to
    return message.as_bytes()


def _attached(name: str, content: bytes) -> MIMEBase:
    kind = _OFFICE.get(name.rpartition(".")[2].lower()) or mimetypes.guess_type(name)[0] or ""
    part = MIMEBase(*(kind if kind.startswith(("application/", "image/")) else "application/octet-stream").split("/"))
    part.set_payload(content)
    encode_base64(part)
    part.add_header("Content-Disposition", "attachment", filename=("utf-8", "", name))
    return part


def _said(reply: Exception | aiosmtplib.SMTPResponse) -> str:
    coded = isinstance(reply, aiosmtplib.SMTPResponse | aiosmtplib.SMTPResponseException)
    return one_line(clean(f"{reply.code} {reply.message}" if coded else str(reply)), REASON_LENGTH)
