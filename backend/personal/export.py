"""All of a person's own data, as one zip of files that open without Cowork."""

from pathlib import Path

import orjson
from sqlmodel import col, select

from backend.accounts.people import view_person
from backend.accounts.tables import Person
from backend.agents.agents import view_agent
from backend.agents.search import AGENTS
from backend.conversations.attachments import source_of
from backend.conversations.tables import Attachment, Conversation, Output, OutputKind
from backend.core.database import reading
from backend.core.texts import text
from backend.formats.source import Source, file_name
from backend.llm.models import model_names
from backend.reports.export import rounds_as_csv
from backend.reports.rounds import Filters
from backend.reviewing.downloads import Archive, archive_at, write_conversation
from backend.schedules.schedules import list_schedules
from backend.sharing.tables import Item
from backend.task_mode.sidebar import sidebar_of


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


async def export_own_data(person: Person, folder: Path) -> Source:
    """No password, key or token is in it."""
    async with reading() as db:
        models = await model_names(db)
        agents = [view_agent(each, models) for each in await db.exec(AGENTS.where(Item.owner_id == person.id))]
        account = {"account": view_person(person), "agents": agents, "schedules": await list_schedules(db, person)}
        items = (await db.exec(select(Item).where(Item.owner_id == person.id))).all()
        files = (await db.exec(select(Attachment).where(Attachment.owner_id == person.id))).all()
        own = select(Conversation).where(Conversation.person_id == person.id, ~col(Conversation.deleted))
        conversations = (await db.exec(own.order_by(Conversation.id))).all()
    async with archive_at(folder / "export") as archive:
        await archive.add("account.json", _json(account))
        await archive.add(
            "usage.csv", "".join([each async for each in rounds_as_csv(person, Filters.model_validate({}))])
        )
        for item in items:
            await archive.add_item(item, f"{'trash/' if item.trashed_at else ''}{item.kind}s", pages="md")
        for source in map(source_of, files):
            await archive.add(source.name, source.path, "attachments")
        for conversation in conversations:
            await _add_conversation(archive, person, conversation, folder)
    return Source(file_name(text("download.own_data", person.language, name=person.name), "zip"), folder / "export")


async def _add_conversation(archive: Archive, person: Person, conversation: Conversation, scratch: Path) -> None:
    folder = f"conversations/{file_name(conversation.title[:40], '')} {conversation.id}"
    await archive.add(
        "messages.md", (await write_conversation(conversation, person.language, scratch / "one")).path, folder
    )
    async with reading() as db:
        sidebar = await sidebar_of(db, conversation.id, 0)
        texts = select(Output.title, Output.text).where(
            Output.conversation_id == conversation.id, Output.kind == OutputKind.TEXT
        )
        outputs = (await db.exec(texts)).all()
    if any(vars(sidebar).values()):
        await archive.add("sidebar.json", _json(sidebar), folder)
    for title, content in outputs:
        await archive.add(file_name(title, "md"), content or "", folder)
