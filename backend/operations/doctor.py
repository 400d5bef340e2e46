"""`cowork doctor`: each part of the set-up, tried for real, with the way to mend it. It changes no data."""

import shutil
from collections.abc import AsyncIterator, Awaitable
from dataclasses import dataclass
from enum import StrEnum

from sqlmodel import select

from backend.connectors.checklist import check_public_url
from backend.connectors.mail import NotSent, connection, mail_server
from backend.core.connections import disconnect, embedded, sqlite_path
from backend.core.database import reading
from backend.core.errors import Refusal
from backend.core.outages import Outage
from backend.core.settings import settings
from backend.core.site import public_url
from backend.core.texts import Language
from backend.llm import library
from backend.llm.models import probe
from backend.llm.tables import Model
from backend.migrations import is_current
from backend.operations.health import live_workers, redis_fault

LITTLE_SPACE = 2**29
ON_THE_PAGE = "under Administration → Site set-up"


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # it works without
    FAIL = "FAIL"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    part: str
    said: str
    fix: str = ""


async def examine() -> AsyncIterator[Finding]:
    try:
        yield _data_folder()
        if settings().redis_url:
            fault, fix = await redis_fault(), "Start Redis, or correct COWORK_REDIS_URL."
            yield Finding(Verdict.FAIL, "Redis", fault, fix) if fault else Finding(Verdict.OK, "Redis", "it answers")
        yield (database := await _database())
        if database.verdict is Verdict.OK:
            for check in (_workers, _mail, _address):
                yield await check()
            async for finding in _models():
                yield finding
    finally:
        await library.close()
        await disconnect()


def _data_folder() -> Finding:
    free = shutil.disk_usage(settings().folder()).free
    said = f"{settings().data_dir}, with {free / 2**30:.1f} GB free"
    if free < LITTLE_SPACE:
        return Finding(Verdict.FAIL, "Data folder", said, "Free some space, or move COWORK_DATA_DIR.")
    return Finding(Verdict.OK, "Data folder", said)


async def _database() -> Finding:
    try:
        async with reading() as db:
            current = (not embedded() or sqlite_path().exists()) and await is_current(db)
    except Outage as outage:
        return Finding(Verdict.FAIL, "Database", outage.detail, "Start PostgreSQL, or correct COWORK_DATABASE_URL.")
    if not current:
        fix = "Start this version of Cowork once, which migrates it. If a newer one wrote it, upgrade."
        return Finding(Verdict.FAIL, "Database", "it is empty, or of another version", fix)
    return Finding(Verdict.OK, "Database", "SQLite" if embedded() else "PostgreSQL")


async def _workers() -> Finding:
    async with reading() as db:
        workers = await live_workers(db)
    if not workers:
        return Finding(Verdict.NOTE, "Workers", "none is running", "Start `cowork serve` or `cowork worker`.")
    return Finding(Verdict.OK, "Workers", f"{workers} running")


async def _mail() -> Finding:
    fix = f"Set COWORK_SMTP_URL and COWORK_MAIL_FROM, or the mail server {ON_THE_PAGE}."
    try:
        async with reading() as db:
            server = await mail_server(db)
        async with connection(server):
            pass
    except Refusal as refusal:
        unset = isinstance(refusal, NotSent) and refusal.key == "mail_not_set_up"
        said = "not set up, so no email can be sent" if unset else refusal.message(Language.ENGLISH)
        return Finding(Verdict.NOTE if unset else Verdict.FAIL, "Mail", said, fix)
    return Finding(Verdict.OK, "Mail", "the server accepts the sign-in")


async def _address() -> Finding:
    async with reading() as db:
        url = await public_url(db)
    fix = f"Point an HTTPS proxy at Cowork, and set COWORK_PUBLIC_URL or the address {ON_THE_PAGE}."
    if not url or not url.startswith("https:"):
        return Finding(Verdict.NOTE, "Public address", "none with HTTPS, which phones and push need", fix)
    return await _tried("Public address", check_public_url(url), f"{url} leads here", fix)


async def _models() -> AsyncIterator[Finding]:
    async with reading() as db:
        models = (await db.exec(select(Model).order_by(Model.id))).all()
    if not models:
        yield Finding(Verdict.FAIL, "Models", "none is connected", "Connect one under Administration → AI models.")
    for model in models:
        yield await _tried(
            f"Model {model.name}", probe(model), "it calls tools", "Edit it under Administration → AI models."
        )


async def _tried(part: str, attempt: Awaitable[None], said: str, fix: str) -> Finding:
    try:
        await attempt
    except Refusal as refusal:
        return Finding(Verdict.FAIL, part, refusal.message(Language.ENGLISH), fix)
    return Finding(Verdict.OK, part, said)
