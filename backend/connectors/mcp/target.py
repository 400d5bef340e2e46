"""Where a server is, and how it is signed in to."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from backend.connectors.mcp.tables import McpServer
from backend.core.errors import Conflict
from backend.core.secrets import unseal
from backend.core.strings import Text

HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
HeaderValue = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]*$", max_length=8000)]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Target(BaseModel):
    url: Annotated[Text, Field(max_length=2000)] | None = None
    headers: dict[HeaderName, HeaderValue] = Field({}, max_length=20)
    command: Annotated[list[Text], Field(min_length=1, max_length=100)] | None = None
    env: dict[VariableName, Text] = Field({}, max_length=50, description="Besides PATH and HOME, it gets only these.")


class NeedsSignIn(Conflict):
    pass


def target_of(server: McpServer) -> Target:
    return Target.model_validate_json(unseal(server.sealed_target))
