"""Signing in through an OpenID Connect provider. It never makes an account without an invitation."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError
from sqlmodel import col, delete, select

from backend.accounts import links
from backend.accounts.audit import audit
from backend.accounts.people import Account, Email, person_with_email
from backend.accounts.tables import Identity, Person
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict, Forbidden, NotFound
from backend.core.secrets import new_token
from backend.core.settings import settings
from backend.core.site import lock_site
from backend.core.strings import clean, one_line
from backend.core.texts import Language

log = logging.getLogger(__name__)

SECONDS = 20


class Attempt(BaseModel):
    """What the browser carries, sealed, from the start to the provider's answer."""

    state: str = ""
    nonce: str = ""
    code_verifier: str = ""
    redirect_uri: str
    goto: str
    language: Language
    invitation: str = ""
    person_id: str = ""  # signed in already, and connecting their account


@dataclass(frozen=True)
class Claims:
    subject: str
    email: str | None  # only one that the provider has verified
    name: str


@asynccontextmanager
async def _provider() -> AsyncIterator[Any]:
    from authlib.integrations.starlette_client import OAuth  # noqa: PLC0415 - most sites never load it

    if not (issuer := settings().oidc_issuer):
        raise NotFound
    try:
        async with asyncio.timeout(SECONDS):
            yield OAuth().register(
                "provider",
                client_id=settings().oidc_client_id,
                client_secret=settings().oidc_client_secret,
                server_metadata_url=f"{issuer.rstrip('/')}/.well-known/openid-configuration",
                client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
            )
    except Exception as error:  # Authlib's, its HTTP client's and JSON's share no base class
        log.warning("Signing in through the provider failed: %s", getattr(error, "error", type(error).__name__))
        raise Conflict("oidc_failed") from None


async def begin(attempt: Attempt) -> tuple[str, Attempt]:
    """Return the provider's address, and the attempt with its secrets."""
    async with _provider() as provider:
        made = await provider.create_authorization_url(attempt.redirect_uri)
    return made.pop("url"), attempt.model_copy(update=made)


async def claims_for(attempt: Attempt, code: str) -> Claims:
    async with _provider() as provider:
        token = await provider.fetch_access_token(attempt.redirect_uri, code=code, code_verifier=attempt.code_verifier)
        told = await provider.parse_id_token(token, attempt.nonce)
        subject = clean(str(told["sub"]))
        if "email" not in told and "userinfo_endpoint" in provider.server_metadata:
            told = await provider.userinfo(token=token | {"userinfo": told})
    try:
        email = TypeAdapter(Email).validate_python(told.get("email") if told.get("email_verified") is True else None)
    except ValidationError:
        email = None
    return Claims(subject, email, one_line(clean(str(told.get("name") or "")), 100))


async def person_for(db: Transaction, attempt: Attempt, claims: Claims) -> Person:
    """An identity that is new here finds its account by an email only if both sides can vouch for that email."""
    key = {"issuer": settings().oidc_issuer or "", "subject": claims.subject}
    await lock_site(db)
    if identity := await db.get(Identity, key):
        if attempt.person_id not in ("", identity.person_id):
            raise Conflict("oidc_taken")
        person = await db.get_one(Person, identity.person_id)
    else:
        person = (
            await db.get_one(Person, attempt.person_id) if attempt.person_id else await _by_email(db, attempt, claims)
        )
        await db.exec(delete(Identity).where(col(Identity.person_id) == person.id))
        db.add(Identity(person_id=person.id, **key))
        audit(db, person, "identity_connected", key["issuer"])
    if not person.active:
        raise Forbidden("oidc_no_account")
    return person


async def _by_email(db: Transaction, attempt: Attempt, claims: Claims) -> Person:
    if not claims.email:
        raise Forbidden("oidc_unverified")
    if person := await person_with_email(db, claims.email):
        # An address that is given to a new employee must not open its last holder's account.
        if not person.email_vouched or await is_connected(db, person):
            raise Forbidden("oidc_connect_first")
        return person
    if not attempt.invitation:
        raise Forbidden("oidc_no_account")
    name = claims.name or claims.email.partition("@")[0][:100]
    return await links.join(
        db, attempt.invitation, Account(email=claims.email, name=name, password=new_token(), language=attempt.language)
    )


async def is_connected(db: Database, person: Person) -> bool:
    query = select(Identity.subject).where(Identity.person_id == person.id, Identity.issuer == settings().oidc_issuer)
    return (await db.exec(query)).first() is not None
