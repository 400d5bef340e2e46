"""What a super admin sets and tests so that mail, phones and push work."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

import orjson
from pydantic import BaseModel, Field, StringConstraints
from yarl import URL

from backend.accounts.audit import audit
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.connectors.mail import ADDRESS, Mail, mail_server, send_mail
from backend.core import guarded_http
from backend.core.database import Database, Transaction, reading
from backend.core.errors import BadInput, Conflict
from backend.core.secrets import seal, site_mark, unseal
from backend.core.settings import settings
from backend.core.site import lock_site, public_url
from backend.core.strings import Text
from backend.core.texts import text


class MailSettings(BaseModel):
    host: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9.-]{1,253}$")]
    port: int = Field(ge=1, le=65535)
    scheme: Literal["smtp", "smtps"]
    user: Text = ""
    secret: Text = ""  # empty: keep the stored password, if the server and the user are the same
    sender: Annotated[str, StringConstraints(strip_whitespace=True, pattern=f"^{ADDRESS.pattern}$")]


class SiteAddress(BaseModel):
    public_url: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(https?://[\w.:\[\]-]+/?)?$")]


@dataclass(frozen=True)
class Checklist:
    public_url: str = ""
    address_fixed: bool = False  # by the operator's settings
    mail_ready: bool = False
    mail_fixed: bool = False
    host: str = ""
    port: int = 587
    scheme: str = "smtp"
    user: str = ""
    sender: str = ""


async def read_checklist(db: Database, admin: Person) -> Checklist:
    require_admin(admin)
    base = await public_url(db) or "", bool(settings().public_url)
    with suppress(Conflict):
        server = await mail_server(db)
        url = server.url
        return Checklist(
            *base,
            True,
            bool(settings().smtp_url),
            url.host or "",
            url.explicit_port or 587,
            url.scheme,
            url.user or "",
            server.sender,
        )
    return Checklist(*base)


async def set_address(db: Transaction, admin: Person, address: SiteAddress) -> None:
    require_admin(admin)
    (await lock_site(db)).public_url = address.public_url or None
    audit(db, admin, "address_saved", address.public_url or "")


async def try_address(admin: Person) -> None:
    """Check that the public address leads to this very site."""
    require_admin(admin)
    async with reading() as db:
        url = await public_url(db)
    if not url:
        raise BadInput("public_url_needed")
    await check_public_url(url)


async def check_public_url(url: str) -> None:
    answer = await guarded_http.request("GET", f"{url}/healthz", max_bytes=2**20, seconds=10)
    if orjson.dumps(site_mark()) not in answer.body:
        raise Conflict("public_url_elsewhere", url=url)


async def set_mail(db: Transaction, admin: Person, mail: MailSettings) -> None:
    require_admin(admin)
    site, password = await lock_site(db), mail.secret
    if not password and site.sealed_smtp_url:
        with suppress(Conflict):
            stored = URL(unseal(site.sealed_smtp_url))
            password = stored.password if (stored.host, stored.user) == (mail.host.lower(), mail.user) else None
    url = URL.build(scheme=mail.scheme, host=mail.host, port=mail.port)
    if mail.user:
        url = url.with_user(mail.user).with_password(password or "")
    site.sealed_smtp_url, site.mail_from = seal(str(url)), mail.sender
    audit(db, admin, "mail_saved", mail.host, mail.sender)


async def try_mail(admin: Person) -> None:
    require_admin(admin)
    async with reading() as db:
        server = await mail_server(db)
    await send_mail(
        server, Mail([admin.email], text("mail.test_subject", admin.language), text("mail.test_body", admin.language))
    )
