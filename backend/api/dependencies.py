"""What routes are given."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Header, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from backend.accounts.sign_ins import COOKIE, signed_in_person
from backend.accounts.tables import Person
from backend.core.database import Database, Transaction, reading, transaction
from backend.core.errors import Forbidden, NotFound
from backend.core.fairness import set_current_person
from backend.core.paging import Window
from backend.core.site import public_url

_bearer = HTTPBearer(auto_error=False)


async def is_own_origin(origin: str, host: str | None) -> bool:
    if origin in (f"http://{host}", f"https://{host}"):
        return True
    async with reading() as db:  # a proxy may have rewritten the host
        return origin == await public_url(db)


async def require_own_origin(request: Request) -> None:
    """Browsers name the origin of every request that can change something."""
    origin = request.headers.get("origin")
    if origin is not None and not await is_own_origin(origin, request.headers.get("host")):
        raise Forbidden("other_origin")


async def _token(
    request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> str | None:
    if bearer:
        return bearer.credentials
    await require_own_origin(request)
    return request.cookies.get(COOKIE)


Token = Annotated[str | None, Depends(_token)]


async def caller(request: Request, token: Token) -> Person:
    async with reading() as db:
        person = await signed_in_person(db, token)
    request.state.language = person.language
    set_current_person(person.id)
    if "\x00" in request.scope["path"]:  # no id has one, and PostgreSQL would refuse to look
        raise NotFound
    return person


async def _reading() -> AsyncIterator[Database]:
    async with reading() as db:
        yield db


async def _writing() -> AsyncIterator[Transaction]:
    async with transaction() as db:
        yield db


Caller = Annotated[Person, Depends(caller)]
# "function": the commit comes before the response. A connection is taken only at the first statement.
Reading = Annotated[Database, Depends(_reading, scope="function")]
Writing = Annotated[Transaction, Depends(_writing, scope="function")]
Paging = Annotated[Window, Query()]
IdempotencyKey = Annotated[str | None, Header(max_length=200)]
Limit = Annotated[int, Query(ge=1, le=500)]
