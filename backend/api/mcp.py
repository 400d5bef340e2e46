"""MCP servers."""

from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from backend.api.dependencies import Caller, Reading, Token, Writing
from backend.connectors.mcp import pool, servers
from backend.connectors.mcp.servers import NewServer, ServerView
from backend.core.database import reading
from backend.core.errors import Conflict
from backend.core.paging import Page
from backend.core.secrets import fingerprint, seal_for
from backend.core.site import public_url

router = APIRouter(tags=["mcp"])

CALLBACK = "/mcp-sign-ins/{issuer_hash}"


class Approval(BaseModel):
    needs_approval: bool


@router.post("/mcp-servers", status_code=201)
async def add_server(person: Caller, fields: NewServer) -> ServerView:
    return await servers.add_server(person, fields)


@router.get("/mcp-servers")
async def list_servers(person: Caller, db: Reading) -> Page[ServerView]:
    return Page(await servers.list_servers(db, person), None)


@router.post("/mcp-servers/{server_id}/refresh")
async def refresh_server(person: Caller, server_id: str) -> ServerView:
    return await servers.refresh_server(person, server_id)


@router.delete("/mcp-servers/{server_id}", status_code=204)
async def remove_server(person: Caller, server_id: str, db: Writing) -> None:
    await servers.remove_server(db, person, server_id)


@router.patch("/mcp-tools/{tool_name}", status_code=204)
async def set_approval(person: Caller, tool_name: str, wanted: Approval, db: Writing) -> None:
    await servers.set_approval(db, person, tool_name, needed=wanted.needs_approval)


async def _site_address(request: Request) -> str:
    async with reading() as db:
        return await public_url(db) or str(request.base_url).rstrip("/")


def _back_to_the_page(problem: str = "") -> RedirectResponse:
    """The text is sealed, so that no link can put words of its own on the page."""
    return RedirectResponse(
        "/mcp" + (f"?{urlencode({'problem': seal_for('notices', problem)})}" if problem else ""), 303
    )


@router.get("/mcp-servers/{server_id}/sign-in")
async def begin_sign_in(person: Caller, token: Token, server_id: str, request: Request) -> RedirectResponse:
    """For a browser, which it sends on to the server's own sign-in page."""
    async with reading() as db:
        server = await servers.access_server(db, person, server_id)
    callback, oauth = f"{await _site_address(request)}/api/v1{CALLBACK}", (await pool.sdk()).oauth
    try:
        return RedirectResponse(await oauth.begin_sign_in(server, callback, fingerprint(token or "")), 303)
    except Conflict as refusal:
        return _back_to_the_page(refusal.message(person.language))


@router.get(CALLBACK)
async def finish_sign_in(person: Caller, token: Token, issuer_hash: str, request: Request) -> RedirectResponse:
    callback, oauth = f"{await _site_address(request)}/api/v1{CALLBACK}", (await pool.sdk()).oauth
    called = f"{callback.format(issuer_hash=issuer_hash)}?{request.url.query}"
    try:
        await servers.refresh_server(
            person, await oauth.finish_sign_in(person.id, callback, called, fingerprint(token or ""))
        )
    except Conflict as refusal:
        return _back_to_the_page(refusal.message(person.language))
    return _back_to_the_page()
