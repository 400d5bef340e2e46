"""The `cowork` command."""

import asyncio
import gc
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import uvloop
from pydantic import ValidationError

from backend import lifetime
from backend.accounts.audit import audit
from backend.accounts.links import add_reset_link, path_of
from backend.accounts.people import NewPerson, person_with_email, store_person
from backend.core import logs
from backend.core.database import transaction
from backend.core.errors import BadField, Refusal
from backend.core.outages import Outage
from backend.core.settings import settings
from backend.core.site import public_url
from backend.core.texts import Language
from backend.llm import library
from backend.operations.backup import back_up
from backend.operations.doctor import Verdict, examine
from backend.operations.restore import restore_from
from backend.worker.worker import working


@click.group()
def main() -> None:
    """Cowork: hand work to AI agents. Settings come from COWORK_* variables or a .env file."""
    try:
        settings()
    except ValidationError as error:
        faults = (f"COWORK_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise click.ClickException("\n".join(faults)) from None


def _address(command: Callable[..., None]) -> Callable[..., None]:
    port = click.option("--port", default=3000, show_default=True, type=click.IntRange(0, 65535))
    return click.option("--host", default="127.0.0.1", show_default=True)(port(command))


@main.command()
@_address
def serve(host: str, port: int) -> None:
    """Run the pages, the API, the workers and the timers on one port."""
    with _plain_errors(), lifetime.alone():
        _serve(host, port, with_worker=True)


@main.command()
@_address
def web(host: str, port: int) -> None:
    """Run the pages and the API. Any number may run, on PostgreSQL and Redis."""
    with _plain_errors():
        _require_scaled()
        _serve(host, port, with_worker=False)


def _serve(host: str, port: int, *, with_worker: bool) -> None:
    from cowork_app.hosting import server  # noqa: PLC0415 - the other commands need no web server

    logs.configure()
    server.serve(host, port, with_worker=with_worker)


@main.command()
def worker() -> None:
    """Run the agents and the timers. Any number may run, on PostgreSQL and Redis."""

    async def work() -> None:
        ended = asyncio.Event()
        for each in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(each, ended.set)
        async with lifetime.database(), lifetime.services():
            await library.loaded()  # so that it takes no work that another could begin sooner
            gc.freeze()
            async with working():
                click.echo("A Cowork worker is running")
                await ended.wait()

    logs.configure()
    with _plain_errors():
        _require_scaled()
        uvloop.run(work())


def _require_scaled() -> None:
    if not settings().database_url or not settings().redis_url:
        raise click.ClickException(
            "This needs COWORK_DATABASE_URL and COWORK_REDIS_URL. Without them, use `cowork serve`."
        )


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend it. Each model is asked one short question."""

    async def report() -> bool:
        healthy = True
        async for finding in examine():
            click.echo(
                f"{finding.verdict:<5} {finding.part}: {finding.said}"
                + (f"\n      {finding.fix}" if finding.fix else "")
            )
            healthy &= finding.verdict is not Verdict.FAIL
        return healthy

    with _plain_errors():
        sys.exit(0 if asyncio.run(report()) else 1)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save all data to a new FILE, also while Cowork runs. Keep it private: it holds the site's secret key."""
    with _plain_errors():
        asyncio.run(back_up(file))
    click.echo(f"Saved {file}.")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Restore a backup into a new data folder and, if one is set, an empty PostgreSQL database."""
    with _plain_errors(), lifetime.alone():
        asyncio.run(restore_from(file))
    click.echo(f"Restored {file}.")


@main.group()
def user() -> None:
    """Manage people."""


@user.command("add")
@click.argument("email")
@click.option("--name", required=True)
@click.option("--admin", is_flag=True, help="Make a super admin.")
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input, and do not ask for it.")
def add_user(email: str, name: str, admin: bool, password_stdin: bool) -> None:
    """Add a person."""
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)

    async def add(fields: NewPerson) -> None:
        async with lifetime.database(), transaction() as db:
            await store_person(db, fields)
            audit(db, None, "person_added", fields.email, {"admin": bool(fields.admin)})

    with _plain_errors():
        asyncio.run(add(NewPerson(email=email, name=name, password=password, admin=admin)))
    click.echo(f"Added {email}.")


@user.command("reset")
@click.argument("email")
def reset_user(email: str) -> None:
    """Print a one-time link that sets a new password."""

    async def make_link() -> str:
        async with lifetime.database(), transaction() as db:
            if not (person := await person_with_email(db, email.strip().lower())):
                raise click.ClickException(f"Nobody has the email {email}.")
            audit(db, None, "reset_link_made", person.email)
            return (await public_url(db) or "http://127.0.0.1:3000") + path_of(add_reset_link(db, person))

    with _plain_errors():
        click.echo(asyncio.run(make_link()))


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise click.ClickException(BadField(error.errors()[0]).message(Language.ENGLISH)) from None
    except Refusal as refusal:
        raise click.ClickException(refusal.message(Language.ENGLISH)) from None
    except Outage as outage:
        raise click.ClickException(f"{outage.refusal.message(Language.ENGLISH)} {outage.detail}") from None
    except OSError as error:
        raise click.ClickException(str(error)) from None
