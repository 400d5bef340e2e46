"""`cowork serve` and `cowork web`: one process, one event loop, one port."""

import asyncio
import gc
import os
import signal
import socket
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click
import uvicorn
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from backend import lifetime
from backend.accounts.first_admin import setup_token
from backend.accounts.people import has_admin
from backend.api.app import create_api
from backend.core.database import reading
from backend.core.site import public_url
from backend.worker.worker import working
from cowork_app.hosting.build import REFLEX_SETTINGS, WEB, built_pages
from cowork_app.hosting.guard import Guard, content_security_policy

if TYPE_CHECKING:
    import reflex as rx


def serve(host: str, port: int, *, with_worker: bool) -> None:
    pages = built_pages()
    with _listen(host, port) as listener:
        config = uvicorn.Config(
            _site(pages),
            log_config=None,
            access_log=False,  # an address can hold a one-time token
            server_header=False,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        gc.freeze()
        gc.enable()
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(_run(uvicorn.Server(config), listener, with_worker))


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise OSError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --host or --port."
        ) from None


async def _run(server: uvicorn.Server, listener: socket.socket, with_worker: bool) -> None:
    # Uvicorn raises the signal again when it has stopped, which would end the process before its jobs are given back.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    async with lifetime.database(), lifetime.services(), working() if with_worker else nullcontext():
        await _greet(listener)
        await server.serve([listener])


async def _greet(listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host  # noqa: S104
    async with reading() as db:
        address = await public_url(db) or f"http://{shown}:{port}"
        click.echo(f"Cowork is running at {address}")
        if not await has_admin(db):
            click.echo("\nOpen this link to make the first account. 請打開這個連結，建立第一個帳號：")
            click.echo(f"\n    {address}/setup?token={setup_token()}\n")


def enter_reflex(pages: Path) -> None:
    """Reflex reads its settings when it is imported, from the environment and the current folder."""
    for name in [name for name in os.environ if name.startswith("REFLEX_")]:
        del os.environ[name]
    os.environ.update(REFLEX_SETTINGS, REFLEX_ENV_MODE="prod")
    os.environ["__REFLEX_SKIP_COMPILE"] = "true"
    os.chdir(pages)


def pages_app(app: "rx.App", pages: Path) -> ASGIApp:
    """Reflex's socket and the built files, and none of its other routes."""
    from reflex.utils.precompressed_staticfiles import PrecompressedStaticFiles  # noqa: PLC0415

    sockets = app()
    route: Callable[[str], str | None] = app.router
    files = PrecompressedStaticFiles(
        directory=pages / WEB / "build/client",
        html=True,
        encodings=["gzip"],
        router=lambda path: found if (found := route(path)) != "404" else None,
    )

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        await (files if scope["type"] == "http" else sockets)(scope, receive, send)

    return dispatch


def _site(pages: Path) -> ASGIApp:
    enter_reflex(pages)
    from cowork_app.app import app  # noqa: PLC0415

    api, rest = create_api(), ExceptionMiddleware(pages_app(app, pages))

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        await (api if scope.get("path", "").startswith(("/api/", "/healthz", "/metrics")) else rest)(
            scope, receive, send
        )

    return Guard(dispatch, content_security_policy((pages / WEB / "build/client/index.html").read_text("utf-8")))
