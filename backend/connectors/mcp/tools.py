"""A server's tools as an agent's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import RootModel
from sqlmodel import col, select, update

from backend.accounts.tables import Person
from backend.connectors.mcp import pool
from backend.connectors.mcp.schemas import can_be_listed
from backend.connectors.mcp.tables import McpServer, McpTool
from backend.connectors.mcp.target import NeedsSignIn
from backend.conversations.addresses import note_addresses
from backend.conversations.workplace import Workplace
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.prompts import to_json
from backend.core.strings import one_line
from backend.llm.rounds import Json
from backend.loop.outcomes import OUTCOME_UNKNOWN
from backend.loop.tools import Approved, Tool, ToolError

DESCRIPTION_LENGTH = 1024  # the most that some providers take
LONGEST_LISTED = 10_000  # characters of a definition

Passed = RootModel[dict[str, Any]]

USABLE = (
    select(McpTool, McpServer)
    .join(McpServer)
    .join(Person)
    .where(~col(McpTool.gone), col(Person.active), col(Person.admin) | ~col(McpServer.is_program))
    .order_by(McpServer.id, McpTool.name)
)


@dataclass(frozen=True)
class TickableTool:
    name: str
    server: str
    remote_name: str
    description: str
    ticked: bool
    needs_approval: bool


async def tickable_tools(db: Database, person: Person, ticked: Sequence[str]) -> list[TickableTool]:
    """Those of the person's own servers, and those that another editor has ticked."""
    rows = await db.exec(USABLE.where((col(McpServer.owner_id) == person.id) | col(McpTool.name).in_(ticked)))
    return [
        TickableTool(
            tool.name,
            server.name,
            tool.remote_name,
            one_line(tool.description, 200),
            tool.name in ticked,
            tool.needs_approval,
        )
        for tool, server in rows
    ]


async def mcp_tools(db: Database, names: Sequence[str], owner_id: str | None = None) -> list[Tool[Workplace]]:
    """With `owner_id`, only those of that person's servers."""
    if not names:
        return []
    query = USABLE.where(col(McpTool.name).in_(names), *([McpServer.owner_id == owner_id] if owner_id else []))
    return [_as_tool(*each) for each in await db.exec(query)]


def _as_tool(tool: McpTool, server: McpServer) -> Tool[Workplace]:
    description = one_line(f"[{server.name}] {tool.description or tool.remote_name}", DESCRIPTION_LENGTH)
    return Tool(
        name=tool.name,
        arguments=Passed,
        given_definition={"description": description, "parameters": tool.parameters},
        listed=can_be_listed(tool.parameters) and len(to_json(tool.parameters)) <= LONGEST_LISTED,
        label=f"{server.name} · {one_line(tool.remote_name, 80)}",
        freeze=partial(_card_if_needed, tool.name),
        prepare=partial(_call, tool, server),
        run=_note,
        only_reads=tool.read_only,
        once=not tool.read_only,
    )


def _sent(tool: McpTool, arguments: Passed) -> Json:
    needed = tool.parameters.get("required", [])
    return {name: value for name, value in arguments.root.items() if name in needed or value not in (None, "")}


async def _card_if_needed(name: str, _place: Workplace, arguments: Passed) -> Json | None:
    """By the row as it is now: its owner may have changed their mind, or removed the server."""
    async with reading() as db:
        if not (found := (await db.exec(USABLE.where(McpTool.name == name))).first()):
            raise ToolError("This tool is no longer available.")
    sent = _sent(tool := found[0], arguments)
    if missing := [each for each in tool.parameters.get("required", []) if each not in sent]:
        raise ToolError(f"Nothing was done. Call again with these arguments: {', '.join(missing)}")
    fields = [
        {"name": key, "value": value if isinstance(value, str) else to_json(value)} for key, value in sent.items()
    ]
    return {"fields": fields} if tool.needs_approval else None


async def _call(tool: McpTool, server: McpServer, place: Workplace, given: Approved[Passed]) -> Json:
    arguments = _sent(tool, given.arguments)
    request = partial((await pool.sdk()).call_tool, name=tool.remote_name, arguments=arguments)
    try:
        return await pool.with_client(server, request, repeatable=tool.read_only)
    except NeedsSignIn:
        async with transaction() as db:
            await db.exec(update(McpServer).where(col(McpServer.id) == server.id).values(needs_sign_in=True))
        raise
    except pool.OutcomeUnknown as failure:
        raise ToolError(f"{failure.message(place.person.language)} {OUTCOME_UNKNOWN}") from None


async def _note(db: Transaction, place: Workplace, result: Json) -> Json:
    await note_addresses(db, place.conversation.id, result, given=False)  # it may only be echoing the model
    return result
