"""Signing in: a token for a script, or a cookie that a page's scripts cannot read."""

from dataclasses import dataclass

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel

from backend.accounts import links
from backend.accounts.first_admin import make_first_admin
from backend.accounts.passwords import Password
from backend.accounts.people import Account, Email
from backend.accounts.sign_ins import (
    BROWSER_LIFE,
    COOKIE,
    Credentials,
    browser_name,
    check_credentials,
    hold_password,
    sign_in,
    sign_out,
)
from backend.accounts.tables import Person, SignInKind
from backend.api.dependencies import Caller, Token, Writing, require_own_origin
from backend.connectors.reset_mail import require_reset_mail
from backend.core.database import Transaction
from backend.core.strings import Text

router = APIRouter(tags=["signing in"], dependencies=[Depends(require_own_origin)])


@dataclass(frozen=True)
class NewToken:
    token: str


class AccountByLink(Account):
    token: Text


class PasswordByLink(BaseModel):
    token: Text
    password: Password


class Forgotten(BaseModel):
    email: Email


@router.post("/login")
async def login(credentials: Credentials, request: Request, db: Writing) -> NewToken:
    return NewToken(sign_in(db, await _check(db, credentials, request), SignInKind.API))


@router.post("/session", status_code=204)
async def open_session(credentials: Credentials, request: Request, response: Response, db: Writing) -> None:
    set_cookie(db, await _check(db, credentials, request), request, response)


@router.delete("/session", status_code=204)
async def close_session(person: Caller, token: Token, response: Response, db: Writing) -> None:
    """Ends the cookie or token that it is called with."""
    await sign_out(db, person, token or "")
    response.delete_cookie(COOKIE)


@router.post("/setup", status_code=204)
async def set_up(account: AccountByLink, request: Request, response: Response, db: Writing) -> None:
    person = await make_first_admin(db, account.token, account)
    set_cookie(db, person, request, response)


@router.post("/join", status_code=204)
async def join(account: AccountByLink, request: Request, response: Response, db: Writing) -> None:
    set_cookie(db, await links.join(db, account.token, account), request, response)


@router.post("/password-links", status_code=204)
async def ask_for_password_link(asking: Forgotten, db: Writing) -> None:
    await require_reset_mail(db)
    await links.ask_for_reset(db, asking.email)


@router.post("/password", status_code=204)
async def reset_password(reset: PasswordByLink, request: Request, response: Response, db: Writing) -> None:
    set_cookie(db, await links.reset_password(db, reset.token, reset.password), request, response)


async def _check(db: Transaction, credentials: Credentials, request: Request) -> Person:
    person = await check_credentials(credentials, request.client.host if request.client else "")
    await hold_password(db, person)
    return person


def is_https(request: Request) -> bool:
    return request.headers.get("origin", str(request.url)).startswith("https:")


def set_cookie(db: Transaction, person: Person, request: Request, response: Response) -> None:
    response.set_cookie(
        COOKIE,
        sign_in(db, person, SignInKind.BROWSER, browser_name(request.headers.get("user-agent", ""))),
        max_age=int(BROWSER_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=is_https(request),
    )
