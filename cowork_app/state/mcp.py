"""A person's MCP servers."""

import shlex

import reflex as rx
from pydantic import BaseModel

from backend.connectors.mcp import servers
from backend.connectors.mcp.servers import NewServer, ServerView
from backend.core.database import reading, transaction
from backend.core.errors import BadInput
from backend.core.secrets import unseal_for
from backend.core.strings import Name, Text
from cowork_app.state.session import Target, action, asker, notify, request


class TypedServer(BaseModel):
    name: Name
    url: Text = ""
    headers: Text = ""
    command: Text = ""
    env: Text = ""

    def as_server(self) -> NewServer:
        try:
            command = shlex.split(self.command)
        except ValueError:
            raise BadInput("mcp_quotes") from None
        headers, env = _pairs(self.headers, ":"), _pairs(self.env, "=")
        return NewServer(
            name=self.name, url=self.url.strip() or None, headers=headers, command=command or None, env=env
        )


def _pairs(lines: str, sign: str) -> dict[str, str]:
    parts = [line.partition(sign) for line in lines.splitlines() if line.strip()]
    if not all(found for _, found, _ in parts):
        raise BadInput("mcp_lines", form=f"NAME{sign}value")
    return {name.strip(): value.strip() for name, _, value in parts}


class McpState(rx.State):
    servers: rx.Field[list[ServerView]] = rx.field(default_factory=list)
    problem: rx.Field[str] = rx.field("")  # of the sign-in that the browser has come back from

    @action
    async def load(self) -> None:
        await _read(self)
        self.problem = unseal_for("notices", self.router.url.query_parameters.get("problem", ""))

    @request
    async def add(self, fields: TypedServer) -> None:
        await servers.add_server(asker(), fields.as_server())
        await _read(self)

    @request
    async def test(self, fields: Target) -> None:
        server = await servers.refresh_server(asker(), fields.id)
        await _read(self)
        if not server.needs_sign_in:
            await notify(self, "mcp.works")

    @action
    async def set_approval(self, tool_name: Text, needed: bool) -> None:
        async with transaction() as db:
            await servers.set_approval(db, asker(), tool_name, needed=needed)
        await _read(self)

    @request
    async def remove(self, fields: Target) -> None:
        async with transaction() as db:
            await servers.remove_server(db, asker(), fields.id)
        await _read(self)


async def _read(state: McpState) -> None:
    async with reading() as db:
        state.servers, state.problem = await servers.list_servers(db, asker()), ""
