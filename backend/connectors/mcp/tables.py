from datetime import datetime
from typing import Any

from sqlmodel import Field, SQLModel

from backend.core.columns import identifier, json_value, reference


class McpServer(SQLModel, table=True):
    id: str = identifier("mcp")
    owner_id: str = reference("person", index=True)
    name: str
    sealed_target: str  # an address or a command can hold a secret too
    shown_target: str
    is_program: bool
    needs_sign_in: bool = False


class McpTool(SQLModel, table=True):
    """Its row outlasts its server. Agents tick it by name, so the name must never come to mean another's tool."""

    name: str = Field(primary_key=True)
    server_id: str | None = reference("mcpserver", on_delete="SET NULL", index=True)
    remote_name: str
    description: str = ""
    parameters: dict[str, Any] = json_value(default_factory=dict)
    read_only: bool = False
    trusted: bool = False  # the server's owner has lifted its approval
    gone: bool = False

    @property
    def needs_approval(self) -> bool:
        return not (self.read_only or self.trusted)


class OAuthValue(SQLModel, table=True):
    """What the SDK keeps: tokens, client registrations and sign-ins in progress."""

    key: str = Field(primary_key=True)
    server_id: str | None = reference("mcpserver", default=None, index=True)
    sealed: str
    expires_at: datetime | None = None
