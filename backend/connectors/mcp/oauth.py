"""Signing in to a server, with the SDK's OAuth and a sealed store in the database."""

from mcp.client.oauth import OAuthApp, OAuthError, PreRegistrationRequiredError, StoreKey, UserAuth
from sqlmodel import col, delete

from backend.connectors.mcp.tables import McpServer, OAuthValue
from backend.connectors.mcp.target import target_of
from backend.connectors.mcp.transport import http_client
from backend.core import clock
from backend.core.database import reading, transaction, upsert
from backend.core.errors import Conflict
from backend.core.secrets import seal, unseal
from backend.core.strings import clean, one_line


class _Store:
    async def get(self, key: StoreKey, /) -> str | None:
        async with reading() as db:
            return _value_of(await db.get(OAuthValue, str(key)))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        async with transaction() as db:
            await db.exec(delete(OAuthValue).where(col(OAuthValue.expires_at) <= clock.now()))
            row = await db.get(OAuthValue, str(key), with_for_update=True)
            if _value_of(row) != expected:
                return False
            fresh = {"sealed": seal(value or ""), "expires_at": clock.after(ttl) if ttl else None}
            if not row:
                new = upsert(OAuthValue).values(key=str(key), server_id=key.context and key.context.account, **fresh)
                return (await db.run(new.on_conflict_do_nothing())).rowcount == 1
            if value is None:
                await db.delete(row)
            else:
                row.sqlmodel_update(fresh)
            return True


def _value_of(row: OAuthValue | None) -> str | None:
    return unseal(row.sealed) if row and not (row.expires_at and row.expires_at <= clock.now()) else None


def _app(callback: str | None = None) -> OAuthApp:
    return OAuthApp("Cowork", store=_Store(), redirect_uri=callback, http_client_factory=http_client)


def auth_for(server: McpServer, callback: str | None = None) -> UserAuth:
    return _app(callback).auth(target_of(server).url or "", user_id=server.owner_id, account=server.id)


async def begin_sign_in(server: McpServer, callback: str, session_id: str) -> str:
    """Return the address to send the browser to. `callback` has `{issuer_hash}` in its path."""
    try:
        return (await auth_for(server, callback).start_authorization(session_id=session_id)).url
    except PreRegistrationRequiredError:
        raise Conflict("mcp_needs_registration") from None
    except OAuthError as error:
        raise Conflict("mcp_sign_in_failed", detail=one_line(clean(str(error)), 200)) from None


async def finish_sign_in(person_id: str, callback: str, called: str, session_id: str) -> str:
    """Return the server's id."""
    try:
        return (
            await _app(callback).finish_authorization(called, user_id=person_id, session_id=session_id)
        ).account or ""
    except OAuthError as error:
        raise Conflict("mcp_sign_in_failed", detail=one_line(clean(str(error)), 200)) from None
