"""The web addresses that a conversation has been given or shown. One that a model composed can carry data out."""

import asyncio
import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sqlmodel import col, exists, or_, select
from yarl import URL

from backend.agents.tables import Agent
from backend.conversations.tables import Address, AttachmentUse, Conversation, Message, Output, Role
from backend.core.database import Database, Transaction, upsert
from backend.core.files import file_path
from backend.core.prepared import Prepared
from backend.core.texts import Language, text
from backend.sharing.access import text_parameter
from backend.sharing.tables import Item

MAX_FROM_A_RESULT = 2000

# It may hold pairs of brackets, as Wikipedia's do, and ends at a space, a quote or Chinese punctuation.
_PIECE = r"""[^\s<>"`()\[\]\\|\u3000-\u303f\uff00-\uff65]"""
_ADDRESS = re.compile(
    rf"(?:https?://|(?<![a-z0-9@./-])(?=www\.))(?:{_PIECE}|\({_PIECE}{{0,200}}\)){{1,2000}}", re.IGNORECASE
)
_SIGNS = ("://", "www.")  # quicker to look for
_CLOSING = ".,;:!?'*_~"
_CODE = r"^ {0,3}(?P<fence>```|~~~).*?(?:^ {0,3}(?P=fence)|\Z)|`[^`\n]+`"
_LINKS = re.compile(
    rf"(?s:{_CODE})|\[[^\[\]\n]{{0,500}}\]\(<?(?P<linked>{_ADDRESS.pattern})[^)\n]{{0,300}}\)"
    rf"|^ {{0,3}}\[[^\]\n^]{{1,100}}\]: *(?P<defined>{_ADDRESS.pattern})[^\n]*|<?(?P<bare>{_ADDRESS.pattern})>?",
    re.IGNORECASE | re.MULTILINE,
)
_HERE = text_parameter("conversation")
_IF_NOT_WRITTEN_HERE = Prepared(
    select(Item.id).where(
        Item.id == text_parameter("id"),
        col(Item.made_in_conversation_id).is_distinct_from(_HERE),
        ~exists().where(
            col(Output.conversation_id) == _HERE,
            (col(Output.item_id) == Item.id) | col(Output.item_id).like(text_parameter("records")),
        ),
    )
)


def _with_scheme(address: str) -> str:
    return f"https://{address}" if address.lower().startswith("www.") else address


def digest_of(address: str) -> str:
    """The same for two spellings that make the same request."""
    with suppress(ValueError):
        url = URL(_with_scheme(address.strip()))
        address = str(url.with_path(url.raw_path or "/", encoded=True, keep_query=True))
    return hashlib.blake2s(address.encode(errors="replace"), digest_size=12).hexdigest()


def _readings(written: str) -> set[str]:
    """In running text it is not certain where an address ends."""
    ascii_part = re.split(r"[^\x00-\x7f]", written, maxsplit=1)[0]
    if ascii_part.endswith(("/", "=", "_", "-")) and ascii_part.count("/") > 3:  # noqa: PLR2004 - its path goes on
        ascii_part = written
    return {digest_of(each) for each in (written, written.rstrip(_CLOSING), ascii_part.rstrip(_CLOSING))}


def _may_hold_one(words: str) -> bool:
    return any(sign in words for sign in _SIGNS)


def _written_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        if _may_hold_one(value.lower()):
            yield from (each[0] for each in _ADDRESS.finditer(value))
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _written_in(each)


def _digests_in(value: object, limit: int = MAX_FROM_A_RESULT) -> set[str]:
    return {digest for written in list(dict.fromkeys(_written_in(value)))[:limit] for digest in _readings(written)}


async def note_addresses(db: Transaction, conversation_id: str, result: object, *, given: bool) -> None:
    """`given`: no model of this conversation had a hand in them, so they may be fetched without a card."""
    await _note(db, conversation_id, _digests_in(result), given=given)


async def note_results(db: Transaction, conversation_id: str, addresses: Iterable[str]) -> None:
    """Whole addresses from a service, which can hold what would end one in running text."""
    await _note(db, conversation_id, set(map(digest_of, addresses)), given=True)


async def note_from_item(db: Transaction, conversation_id: str, item_id: str, result: object) -> None:
    """What this conversation wrote itself vouches for nothing."""
    if digests := _digests_in(result):
        its = {"id": item_id, "conversation": conversation_id, "records": f"rec_{item_id.partition('_')[2]}_%"}
        if await db.ask(_IF_NOT_WRITTEN_HERE, **its):
            await _note(db, conversation_id, digests, given=True)


async def allow_host(db: Transaction, conversation_id: str, address: str) -> None:
    await _note(db, conversation_id, [_host_mark(address)], given=True)


def _host_mark(address: str) -> str:
    return f"host {URL(address).origin()}"


async def _note(db: Transaction, conversation_id: str, digests: Iterable[str], *, given: bool) -> None:
    if rows := [{"conversation_id": conversation_id, "digest": each, "given": given} for each in sorted(digests)]:
        await db.run(upsert(Address).on_conflict_do_nothing(), rows)


async def is_given(db: Database, conversation: Conversation, agent: Agent, address: str) -> bool:
    wanted = [digest_of(address), _host_mark(address)]
    noted = select(Address.digest).where(Address.conversation_id == conversation.id, col(Address.given))
    if (await db.exec(noted.where(col(Address.digest).in_(wanted)))).first():
        return True
    return wanted[0] in await _from_people(db, conversation, agent, [address])


async def _from_people(db: Database, conversation: Conversation, agent: Agent, addresses: Iterable[str]) -> set[str]:
    """What the person's messages and files, and the agents' instructions, hold for these addresses' hosts."""
    hosts = {re.split(r"[/?#]", _with_scheme(each).partition("//")[2], maxsplit=1)[0].lower() for each in addresses}
    own = (
        Message.conversation_id == conversation.id,
        Message.role == Role.USER,
        or_(*map(col(Message.text).contains, _SIGNS)),
    )
    texts = [*await db.exec(select(Message.text).where(*own)), agent.instructions]
    texts.append((await db.get_one(Agent, conversation.agent_id)).instructions)
    files = list(
        await db.exec(select(AttachmentUse.attachment_id).where(AttachmentUse.conversation_id == conversation.id))
    )

    def look() -> set[str]:
        found = set(_written_in(texts))
        for name in files:
            with file_path(f"{name}.txt").open(encoding="utf-8") as lines:
                found.update(each for line in filter(_may_hold_one, lines) for each in _written_in(line))
        return {digest for each in found if any(host in each.lower() for host in hosts) for digest in _readings(each)}

    return await asyncio.to_thread(look)


async def mark_unverified(
    db: Database, conversation: Conversation, agent: Agent, markdown: str, language: Language, kept: str = ""
) -> str:
    """Mark each link that neither a tool nor a person gave this conversation, and that is not in `kept` already."""
    if not _may_hold_one(markdown) or not (links := {_target(each) for each in _LINKS.finditer(markdown)} - {""}):
        return markdown
    readings = {each: _readings(each) for each in links}
    noted = select(Address.digest).where(Address.conversation_id == conversation.id)
    known = set(await db.exec(noted.where(col(Address.digest).in_(list(set().union(*readings.values()))[:20_000]))))
    if unknown := {each for each in links if known.isdisjoint(readings[each]) and each not in kept}:
        known = await _from_people(db, conversation, agent, unknown)
        unknown = {each for each in unknown if known.isdisjoint(readings[each])}
    mark = text("work.unverified", language)

    def marked(found: re.Match[str]) -> str:
        if _target(found) not in unknown or markdown.startswith(f" {mark}", found.end()):
            return found[0]
        return f"{found[0]}\n\n{found['defined']} {mark}\n" if found["defined"] else f"{found[0]} {mark}"

    return _LINKS.sub(marked, markdown)


def _target(found: re.Match[str]) -> str:
    return found["linked"] or found["defined"] or found["bare"] or ""
