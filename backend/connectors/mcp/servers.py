"""Adding, testing and removing servers. Each is its owner's alone, as a model key is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import col, select

from backend.accounts.audit import audit
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.connectors.mcp import pool
from backend.connectors.mcp.schemas import names_for
from backend.connectors.mcp.tables import McpServer, McpTool
from backend.connectors.mcp.target import NeedsSignIn, Target
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import BadInput, NotFound
from backend.core.guarded_http import check_address
from backend.core.secrets import seal
from backend.core.site import lock_site
from backend.core.strings import Name, one_line


class NewServer(Target):
    name: Name


@dataclass(frozen=True)
class ToolView:
    name: str
    remote_name: str
    description: str
    read_only: bool
    needs_approval: bool


@dataclass(frozen=True)
class ServerView:
    id: str
    name: str
    target: str  # its host, or its program
    needs_sign_in: bool
    tools: list[ToolView]


async def add_server(person: Person, fields: NewServer) -> ServerView:
    """It is stored only if it answers, be it by asking for a sign-in."""
    if bool(fields.url) == bool(fields.command):
        raise BadInput("mcp_target")
    if fields.command:
        require_admin(person)
    shown = fields.command[0] if fields.command else str(check_address(fields.url or "").origin())
    sealed = seal(fields.model_dump_json(exclude={"name"}))
    server = McpServer(
        owner_id=person.id, name=fields.name, sealed_target=sealed, shown_target=shown, is_program=not fields.url
    )
    remote = await _ask_for_tools(server)
    async with transaction() as db:
        db.add(server)
        audit(db, person, "server_added", server.name, shown)
        return await _store_tools(db, server, remote)


async def refresh_server(person: Person, server_id: str) -> ServerView:
    """Connect afresh, and take over its tools as they are now."""
    async with reading() as db:
        server = await access_server(db, person, server_id)
    if server.is_program:
        require_admin(person)
    pool.forget(server.id)
    remote = await _ask_for_tools(server)
    async with transaction() as db:
        return await _store_tools(db, await access_server(db, person, server_id), remote)


async def _ask_for_tools(server: McpServer) -> Sequence[Any] | None:
    """None: it wants a sign-in."""
    try:
        return await pool.with_client(server, (await pool.sdk()).list_tools, repeatable=True)
    except NeedsSignIn:
        return None


async def _store_tools(db: Transaction, server: McpServer, remote: Sequence[Any] | None) -> ServerView:
    await lock_site(db)  # names are unique on the whole site
    server.needs_sign_in = remote is None
    if remote is not None:
        known = {
            each.remote_name: each for each in await db.exec(select(McpTool).where(McpTool.server_id == server.id))
        }
        wanted = {
            each.name: list(names_for(server.name, server.id, each.name)) for each in remote if each.name not in known
        }
        candidates = [name for names in wanted.values() for name in names]
        taken = set(await db.exec(select(McpTool.name).where(col(McpTool.name).in_(candidates))))
        for remote_name, names in wanted.items():
            taken.add(name := next(each for each in names if each not in taken))
            db.add(known.setdefault(remote_name, McpTool(name=name, server_id=server.id, remote_name=remote_name)))
        for tool in known.values():
            tool.gone = True
        for each in remote:
            fields = {"description": each.description, "parameters": each.parameters, "read_only": each.read_only}
            known[each.name].sqlmodel_update(fields | {"gone": False})
    return await view_server(db, server)


async def access_server(db: Database, person: Person, server_id: str) -> McpServer:
    server = await db.get(McpServer, server_id)
    if not server or server.owner_id != person.id:
        raise NotFound
    return server


async def view_server(db: Database, server: McpServer) -> ServerView:
    tools = await db.exec(
        select(McpTool).where(McpTool.server_id == server.id, ~col(McpTool.gone)).order_by(McpTool.name)
    )
    views = [
        ToolView(each.name, each.remote_name, one_line(each.description, 200), each.read_only, each.needs_approval)
        for each in tools
    ]
    return ServerView(server.id, server.name, server.shown_target, server.needs_sign_in, views)


async def list_servers(db: Database, person: Person) -> list[ServerView]:
    servers = await db.exec(select(McpServer).where(McpServer.owner_id == person.id).order_by(McpServer.id))
    return [await view_server(db, each) for each in servers.all()]


async def set_approval(db: Transaction, person: Person, tool_name: str, *, needed: bool) -> None:
    if not (tool := await db.get(McpTool, tool_name)):
        raise NotFound
    await access_server(db, person, tool.server_id or "")
    tool.trusted = not needed
    audit(db, person, "approval_needed" if needed else "approval_waived", tool.name)


async def remove_server(db: Transaction, person: Person, server_id: str) -> None:
    await db.delete(server := await access_server(db, person, server_id))
    audit(db, person, "server_removed", server.name, server.shown_target)
    db.after_commit(pool.forget, server_id)
