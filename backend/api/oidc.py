"""Signing in through the site's OpenID Connect provider."""

import hmac
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, StringConstraints

from backend.accounts import oidc
from backend.accounts.oidc import Attempt
from backend.accounts.sign_ins import signed_in_person
from backend.api.dependencies import Token, require_own_origin
from backend.api.sessions import is_https, set_cookie
from backend.core.database import reading, transaction
from backend.core.errors import Forbidden, Refusal
from backend.core.secrets import seal_for, unseal_for
from backend.core.settings import settings
from backend.core.site import public_url
from backend.core.strings import Words
from backend.core.texts import Language

router = APIRouter(tags=["signing in"])

COOKIE, PURPOSE, SECONDS = "cowork_oidc", "oidc", 900


@dataclass(frozen=True)
class Provider:
    name: str | None  # None: the site has none


@dataclass(frozen=True)
class Departure:
    url: str


class Start(BaseModel):
    goto: Annotated[str, StringConstraints(pattern=r"^/([A-Za-z0-9_-]+/?){0,4}$", max_length=200)] = "/"
    language: Language = Language.CHINESE
    token: Words = ""  # of an invitation
    connect: bool = False


@router.get("/oidc")
async def read_provider() -> Provider:
    return Provider(settings().oidc_name if settings().oidc_issuer else None)


@router.post("/oidc", dependencies=[Depends(require_own_origin)])
async def begin(start: Start, token: Token, request: Request, response: Response) -> Departure:
    async with reading() as db:
        site = await public_url(db) or str(request.base_url).rstrip("/")
        person_id = (await signed_in_person(db, token)).id if start.connect else ""
    wanted = {"goto": start.goto, "language": start.language, "invitation": start.token, "person_id": person_id}
    url, attempt = await oidc.begin(
        Attempt.model_validate(wanted | {"redirect_uri": f"{site}{request.url.path}/callback"})
    )
    sealed = seal_for(PURPOSE, attempt.model_dump_json())
    response.set_cookie(COOKIE, sealed, SECONDS, httponly=True, samesite="lax", secure=is_https(request))
    return Departure(url)


@router.get("/oidc/callback")
async def finish(request: Request, token: Token, code: str = "", state: str = "") -> RedirectResponse:
    """A refusal goes back to the page as its code."""
    carried, response = unseal_for(PURPOSE, request.cookies.get(COOKIE, ""), SECONDS), RedirectResponse("/", 303)
    attempt = Attempt.model_validate_json(carried) if carried else None
    response.delete_cookie(COOKIE)
    try:
        if not attempt or not code or not hmac.compare_digest(attempt.state.encode(), state.encode(errors="replace")):
            raise Forbidden("oidc_failed")
        claims = await oidc.claims_for(attempt, code)
        async with transaction() as db:
            if attempt.person_id and (await signed_in_person(db, token)).id != attempt.person_id:
                raise Forbidden("oidc_failed")
            person = await oidc.person_for(db, attempt, claims)
            if not attempt.person_id:
                set_cookie(db, person, request, response)
        response.headers["location"] = attempt.goto
    except Refusal as refusal:
        response.headers["location"] = (
            f"{attempt.goto if attempt and attempt.person_id else '/login'}?problem={refusal.key}"
        )
    return response
