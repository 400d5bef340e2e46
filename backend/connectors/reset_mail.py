"""The mail with a link to set a new password."""

import logging

from backend.accounts.links import path_of
from backend.accounts.tables import Link, Person
from backend.connectors.mail import Mail, MailServer, NotSent, mail_server, send_mail
from backend.core import jobs
from backend.core.database import Database, reading, transaction
from backend.core.site import public_url
from backend.core.texts import Language, text

log = logging.getLogger(__name__)


async def require_reset_mail(db: Database) -> tuple[MailServer, str]:
    """Also returns the site's address, which never comes from the request: its sender could name any host."""
    try:
        server = await mail_server(db)
    except NotSent:
        raise NotSent("ask_admin_for_reset") from None
    if not (url := await public_url(db)):
        raise NotSent("ask_admin_for_reset")
    return server, url


async def mail_reset_link(lease: jobs.Lease) -> None:
    """The job ends before the mail goes, so it goes at most once. The person can ask again."""
    async with transaction() as db:
        await jobs.finish(db, lease)
    try:
        async with reading() as db:
            link = await db.get(Link, lease.subject_id)
            if not link or not (person := await db.get(Person, link.person_id)):
                return
            server, url = await require_reset_mail(db)
        body = text("mail.reset_body", person.language, link=url + path_of(link))
        await send_mail(server, Mail([person.email], text("mail.reset_subject", person.language), body))
    except NotSent as refusal:
        log.warning("A password link was not mailed: %s", refusal.message(Language.ENGLISH))
