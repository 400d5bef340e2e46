"""Searching one's own titles and messages.

Each text has a row of its terms, hashed with its person's id, which the database's own full-text index covers. So a
search reads only what matches, whatever others have written.
"""

import re
import secrets
import time
import zlib
from dataclasses import dataclass

import sqlalchemy as sa
from sqlmodel import col, delete, func, select

from backend.conversations.tables import Conversation, Message, Mode, Wording
from backend.core.connections import embedded
from backend.core.database import Database, Transaction
from backend.core.rows import shape_of
from backend.core.terms import contains, terms_of

MAX_WORDS = 8
MATCHES_READ = (100, 2000)  # the newest. The second try is for when a few conversations have most of them
TITLES_SCANNED = 100  # the newest, so that they are found by any part as it is typed
BEFORE, EXTRACT = 6, 80  # characters

_MARKS = re.compile("[*#`|>]+")  # Markdown's
_ON_SQLITE = sa.table("wording_index", sa.column("rowid"), sa.column("wording_index"))


@dataclass(frozen=True)
class Found:
    id: str
    title: str
    mode: Mode
    extract: str = ""  # of a message


def holds_the_index(name: str) -> bool:
    """It is made again from its rows, so neither a backup nor a comparison of schemas has it."""
    return name.startswith(_ON_SQLITE.name)


def hashed(person_id: str, terms: set[str]) -> list[str]:
    seed = zlib.crc32(person_id.encode())
    return [f"{zlib.crc32(term.encode(), seed):x}" for term in terms]


def index_text(db: Transaction, conversation: Conversation, text: str, number: int = 0) -> None:
    if terms := hashed(conversation.person_id, terms_of(text)):
        by_age = time.time_ns() // 1000 << 11 | secrets.randbits(11)
        db.write(
            shape_of(Wording).insert,
            by_age,
            conversation_id=conversation.id,
            number=number,
            key=by_age,
            terms=" ".join(terms),
        )


async def set_title(db: Transaction, conversation: Conversation, title: str) -> None:
    if conversation.titled:
        await db.exec(delete(Wording).where(col(Wording.conversation_id) == conversation.id, col(Wording.number) == 0))
    conversation.title, conversation.titled = title, True
    index_text(db, conversation, title)


async def search_conversations(db: Database, person_id: str, query: str, limit: int) -> list[Found]:
    """Those with all the words in their title or in one message. Recent titles first, then the latest match."""
    if not (words := query.split()[:MAX_WORDS]):
        return []
    own = Conversation.person_id == person_id, ~col(Conversation.deleted), Conversation.mode != Mode.WORKFLOW
    about = select(Conversation.id, Conversation.title, Conversation.mode).where(*own)
    newest = about.order_by(col(Conversation.last_message_at).desc()).limit(TITLES_SCANNED).subquery()
    by_title = await db.run(sa.select(newest).where(*(contains(newest.c.title, each) for each in words)))
    found = {row.id: Found(*row) for row in by_title}
    # One Chinese character alone is a term only where it stands alone.
    terms = hashed(person_id, {each for each in terms_of(query) if len(each) > 1 or each.isascii()})
    for count in MATCHES_READ:
        if not terms or len(found) >= limit:
            break
        matches, text = _newest_with(terms, count), func.coalesce(Message.text, Conversation.title)
        at = (func.instr if embedded() else func.strpos)(func.lower(Message.text), func.lower(words[0]))
        extract = func.substr(Message.text, sa.case((at > BEFORE, at - BEFORE), else_=1), EXTRACT)
        its_message = (col(Message.conversation_id) == Conversation.id) & (col(Message.number) == matches.c.number)
        rows = await db.run(
            sa.select(*about.selected_columns, extract, at > BEFORE + 1)
            .select_from(
                matches.join(Conversation, col(Conversation.id) == matches.c.conversation_id).outerjoin(
                    Message, its_message
                )
            )
            .where(col(Conversation.person_id) + "" == person_id, *own[1:])  # `+ ""` keeps the plan on the matches
            .where(col(Message.replaced).is_not(True), *(contains(text, each) for each in words))
            .order_by(matches.c.key.desc())
        )
        for its_id, title, mode, part, cut in rows:
            found.setdefault(
                its_id, Found(its_id, title, mode, "…" * bool(cut) + " ".join(_MARKS.sub(" ", part or "").split()))
            )
    return list(found.values())[:limit]


def _newest_with(terms: list[str], count: int) -> sa.Subquery:
    rows = sa.select(col(Wording.conversation_id), col(Wording.number), col(Wording.key))
    if embedded():
        keys = sa.select(_ON_SQLITE.c.rowid).where(_ON_SQLITE.c.wording_index.match(" ".join(terms)))
        return rows.where(col(Wording.key).in_(keys.order_by(_ON_SQLITE.c.rowid.desc()).limit(count))).subquery()
    has_all = sa.text("""string_to_array(terms, ' ') COLLATE "C" @> string_to_array(:terms, ' ')""").bindparams(
        terms=" ".join(terms)
    )
    return rows.where(has_all).order_by(col(Wording.key).desc()).limit(count).subquery()
