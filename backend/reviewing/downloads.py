"""A conversation as Markdown, and its outputs as one zip."""

import asyncio
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from sqlmodel import select

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.access import access_conversation, own_conversation
from backend.conversations.messages import MessageView, messages_between, view_messages
from backend.conversations.tables import Conversation, Output, OutputKind, Role
from backend.core.database import reading
from backend.core.errors import NotFound
from backend.core.prompts import to_json
from backend.core.settings import settings
from backend.core.texts import Language, text
from backend.documents.documents import Format, export_document, view_document
from backend.formats.apart import scratch
from backend.formats.source import Source, file_name
from backend.pictures.pictures import source_of
from backend.sharing.access import access_item
from backend.sharing.tables import Item, ItemKind
from backend.skills.tables import Skill
from backend.tables.access import table_of
from backend.tables.files import export_table
from backend.tables.records import read_record

MESSAGES_AT_ONCE = 200


class Archive:
    """A zip in which no name is used twice."""

    def __init__(self, path: Path) -> None:
        self.zip, self.used = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1), dict[str, int]()

    async def add(self, name: str, content: str | Path, folder: str = "") -> None:
        wanted = path = Path(folder, name)
        while (key := str(path).casefold()) in self.used:
            self.used[first := str(wanted).casefold()] += 1
            path = wanted.with_stem(f"{wanted.stem} ({self.used[first]})")
        self.used[key] = 1
        if isinstance(content, Path):
            await asyncio.to_thread(self.zip.write, content, str(path))
        else:
            await asyncio.to_thread(self.zip.writestr, str(path), content)

    async def add_item(self, item: Item, folder: str = "", pages: Format = "docx") -> None:
        async with scratch() as place:
            if isinstance(source := await _as_file(item, place, pages), Source):
                await self.add(source.name, source.path, folder)
            else:
                await self.add(file_name(item.name, source[0]), source[1], folder)

    def close(self) -> None:
        self.zip.close()


@asynccontextmanager
async def archive_at(path: Path) -> AsyncIterator[Archive]:
    with closing(Archive(path)) as archive:
        yield archive


async def _as_file(item: Item, folder: Path, pages: Format) -> Source | tuple[str, str]:
    """A file, or an extension and a text."""
    async with reading() as db:
        match item.kind:
            case ItemKind.DOCUMENT:
                exporting = export_document(await view_document(db, item), pages, folder)
            case ItemKind.TABLE:
                exporting = export_table(await table_of(db, item), "xlsx", folder)
            case ItemKind.FILE:
                return source_of(item)
            case ItemKind.SKILL:
                skill = await db.get_one(Skill, item.id)
                return "md", "\n\n".join(
                    [skill.markdown, *(f"<!-- {name} -->\n{each}" for name, each in skill.files.items())]
                )
            case kind:
                return "yaml" if kind is ItemKind.WORKFLOW else "md", (await db.get_one(Agent, item.id)).instructions
    return await exporting


async def zip_outputs(person: Person, conversation_id: str, folder: Path) -> Source:
    """Items are read with the person's own rights. Those that are closed to them are only named."""
    async with reading() as db:
        conversation = await own_conversation(db, person, conversation_id)
        ids = (
            await db.exec(select(Output.id).where(Output.conversation_id == conversation.id).order_by(Output.id))
        ).all()
    async with archive_at(folder / "outputs") as archive:
        if left_out := [title for each in ids if (title := await _add_output(archive, person, each))]:
            await archive.add(file_name(text("download.left_out", person.language), "txt"), "\n".join(left_out) + "\n")
    return Source(file_name(conversation.title, "zip"), folder / "outputs")


async def _add_output(archive: Archive, person: Person, output_id: str) -> str | None:
    """Return its title if it is left out."""
    async with reading() as db:
        if not (output := await db.get(Output, output_id)):
            return None
        content, item = output.text or "", None
        try:
            if output.kind is OutputKind.RECORD:
                values = (await read_record(db, person, output.item_id or ""))[1].values
                content = "".join(f"- {name}: {'' if value is None else value}\n" for name, value in values.items())
            elif output.item_id:
                item = await access_item(db, person, output.item_id)
        except NotFound:
            return output.title
    await (archive.add_item(item) if item else archive.add(file_name(output.title, "md"), content))
    return None


async def export_conversation(person: Person, conversation_id: str, folder: Path) -> Source:
    async with reading() as db:
        conversation = await access_conversation(db, person, conversation_id)
    return await write_conversation(conversation, person.language, folder / "conversation")


async def write_conversation(conversation: Conversation, language: Language, path: Path) -> Source:
    async with reading() as db:
        names = (
            (await db.get_one(Person, conversation.person_id)).name,
            (await db.get_one(Item, conversation.agent_id)).name,
        )
    with path.open("w", encoding="utf-8") as file:
        file.write(f"# {conversation.title}\n")
        for first in range(1, conversation.message_count + 1, MESSAGES_AT_ONCE):
            async with reading() as db:
                views = await view_messages(
                    db, await messages_between(db, conversation.id, first, first + MESSAGES_AT_ONCE - 1)
                )
            file.writelines(
                _as_markdown(each, names[each.role is not Role.USER], language) for each in views if not each.replaced
            )
            await asyncio.sleep(0)  # SQLite's statements run on the loop, so nothing above has let others in
    return Source(file_name(conversation.title, "md"), path)


def _as_markdown(message: MessageView, author: str, language: Language) -> str:
    parts = [f"## {author} · {message.at.astimezone(settings().time_zone):%Y-%m-%d %H:%M}", message.text]
    parts += [f"- {text('card.files', language)}: {each.name}" for each in message.attachments]
    if card := message.approval:
        lines = [f"**{text(f'card.{card.status}', language)}**"]
        lines += [
            " ".join(filter(None, (each.name, text(f"call_status.{each.status}", language), each.reason)))
            for each in card.results
        ]
        lines += [
            f"{name}: {value if isinstance(value, str) else to_json(value)}" for name, value in card.arguments.items()
        ]
        parts.append("> " + "\n\n".join(lines).replace("\n", "\n> "))
    return "\n" + "\n\n".join(filter(None, parts)) + "\n"
