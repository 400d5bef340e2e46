"""Signing in: a token for a script, or a cookie that a page's scripts cannot read."""

from dataclasses import dataclass

from fastapi import APIRouter, Depends, Request, Response

from backend.accounts.first_admin import make_first_admin
from backend.accounts.people import Account
from backend.accounts.sign_ins import BROWSER_LIFE, COOKIE, Credentials, check_credentials, sign_in, sign_out
from backend.accounts.tables import Person, SignInKind
from backend.api.dependencies import Caller, Token, Writing, require_own_origin
from backend.core.database import Transaction
from backend.core.strings import Text

router = APIRouter(tags=["signing in"], dependencies=[Depends(require_own_origin)])


@dataclass(frozen=True)
class NewToken:
    token: str


class AccountByLink(Account):
    token: Text


@router.post("/login")
async def login(credentials: Credentials, request: Request, db: Writing) -> NewToken:
    return NewToken(sign_in(db, await _check(credentials, request), SignInKind.API))


@router.post("/session", status_code=204)
async def open_session(credentials: Credentials, request: Request, response: Response, db: Writing) -> None:
    _set_cookie(db, await _check(credentials, request), request, response)


@router.delete("/session", status_code=204)
async def close_session(person: Caller, token: Token, response: Response, db: Writing) -> None:
    """Ends the cookie or token that it is called with."""
    await sign_out(db, person, token or "")
    response.delete_cookie(COOKIE)


@router.post("/setup", status_code=204)
async def set_up(account: AccountByLink, request: Request, response: Response, db: Writing) -> None:
    person = await make_first_admin(db, account.token, account)
    _set_cookie(db, person, request, response)


async def _check(credentials: Credentials, request: Request) -> Person:
    return await check_credentials(credentials, request.client.host if request.client else "")


def _set_cookie(db: Transaction, person: Person, request: Request, response: Response) -> None:
    response.set_cookie(
        COOKIE,
        sign_in(db, person, SignInKind.BROWSER),
        max_age=int(BROWSER_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.headers.get("origin", str(request.url)).startswith("https:"),
    )
