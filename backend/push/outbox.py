"""A push is written with its message and delivered by a job of its own, so a dead endpoint delays nothing."""

import logging
from datetime import timedelta
from http import HTTPStatus

import orjson
from sqlalchemy import bindparam
from sqlmodel import col, delete, select

from backend.accounts.tables import Person, SignIn
from backend.core import clock, guarded_http, jobs
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.prepared import Prepared
from backend.core.site import public_url
from backend.core.strings import shorten
from backend.core.texts import Language, text
from backend.push.sealing import authorization, encrypt
from backend.push.tables import Push, PushSubscription

log = logging.getLogger(__name__)

BODY_CHARACTERS = 200
LIFE = timedelta(days=1)
LONGEST_WAIT_SECONDS = 3600
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


# The lock keeps a subscription from being deleted under the row that is about to point to it.
_BROWSERS = Prepared(
    select(PushSubscription.id, Person.language)
    .where(PushSubscription.person_id == bindparam("person"), PushSubscription.sign_in_id == SignIn.id)
    .where(col(SignIn.expires_at).is_(None) | (col(SignIn.expires_at) > bindparam("now")))
    .join(Person, col(Person.id) == PushSubscription.person_id)
    .with_for_update(read=True, key_share=True, of=PushSubscription)
)


async def push_to(db: Transaction, person_id: str, message: str) -> int:
    """Return the number of browsers."""
    found = await db.ask(_BROWSERS, person=person_id, now=clock.now())
    for subscription_id, language in found:
        body = shorten(message.strip(), BODY_CHARACTERS)
        db.add(push := Push(subscription_id=subscription_id, title=text("push.title", Language(language)), body=body))
        await jobs.schedule(db, jobs.JobKind.PUSH, push.id)
    return len(found)


async def deliver(lease: jobs.Lease) -> None:
    async with reading() as db:
        found = (
            await db.exec(select(Push, PushSubscription).join(PushSubscription).where(Push.id == lease.subject_id))
        ).first()
        contact = await _contact(db)
    status, wait = await _send(found[0], found[1], contact) if found and not lease.exhausted else (None, None)
    async with transaction() as db:
        if found and status in _GONE:
            await db.exec(delete(PushSubscription).where(col(PushSubscription.id) == found[1].id))
        await jobs.finish(db, lease)
        push = await db.get(Push, lease.subject_id)
        if push and wait is not None and clock.now() < push.created_at + LIFE:
            push.attempts += 1
            again = min(max(wait, 3 ** (push.attempts - 1)), LONGEST_WAIT_SECONDS)
            await jobs.schedule(db, jobs.JobKind.PUSH, push.id, clock.after(again))
        elif push:
            await db.delete(push)


async def _send(push: Push, browser: PushSubscription, contact: str) -> tuple[int | None, float | None]:
    """Return the status, and the least seconds to wait if it is worth trying again."""
    headers = {
        "Content-Encoding": "aes128gcm",
        "TTL": str(int(LIFE.total_seconds())),
        **authorization(browser.endpoint, contact),
    }
    body = encrypt(browser.p256dh, browser.auth, orjson.dumps({"title": push.title, "body": push.body, "tag": push.id}))
    try:
        answer = await guarded_http.request(
            "POST", browser.endpoint, headers=headers, body=body, max_bytes=2**16, seconds=15
        )
    except guarded_http.Unreachable:
        return None, 0
    except guarded_http.AddressRefused as refusal:
        log.warning("The push %s was not sent: %s", push.id, refusal.key)
        return None, None
    if answer.status in _BUSY or answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        asked = answer.headers.get("retry-after", "")[:9]
        return answer.status, int(asked) if asked.isdecimal() else 0
    if answer.status >= HTTPStatus.MULTIPLE_CHOICES and answer.status not in _GONE:
        log.warning("The push service refused %s with the status %s", push.id, answer.status)
    return answer.status, None


async def _contact(db: Database) -> str:
    """Push services want to know whom to tell of abuse, and Apple's refuses a push without it."""
    if (url := await public_url(db)) and url.startswith("https:"):
        return url
    return f"mailto:{(await db.exec(select(Person.email).where(col(Person.admin)).order_by(Person.id))).first()}"
