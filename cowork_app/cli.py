"""The `cowork` command. Each subcommand imports only what it needs, since all of Cowork takes seconds to load."""

import gc
import signal
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

T = TypeVar("T")


@click.group()
def main() -> None:
    """Cowork: hand work to AI agents. Settings come from COWORK_* variables or a .env file."""
    from pydantic import ValidationError

    from backend.core.settings import settings

    gc.disable()  # until the libraries are loaded, which it would slow by a quarter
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
    from backend.lifetime import alone

    with _plain_errors(), alone():
        _serve(host, port, with_worker=True)


@main.command()
@_address
def web(host: str, port: int) -> None:
    """Run the pages and the API. Any number may run, on PostgreSQL and Redis."""
    with _plain_errors():
        _require_scaled()
        _serve(host, port, with_worker=False)


def _serve(host: str, port: int, *, with_worker: bool) -> None:
    from backend.core import logs
    from cowork_app.hosting import server

    logs.configure()
    server.serve(host, port, with_worker=with_worker)


@main.command()
def worker() -> None:
    """Run the agents and the timers. Any number may run, on PostgreSQL and Redis."""
    import asyncio

    from backend import lifetime
    from backend.core import logs
    from backend.llm import library
    from backend.worker.worker import working

    async def work() -> None:
        ended = asyncio.Event()
        for each in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(each, ended.set)
        async with lifetime.database(), lifetime.services():
            await library.loaded()  # so that it takes no work that another could begin sooner
            async with working():
                click.echo("A Cowork worker is running")
                await ended.wait()

    logs.configure()
    with _plain_errors():
        _require_scaled()
        _run(work())


def _require_scaled() -> None:
    from backend.core.settings import settings

    if not settings().database_url or not settings().redis_url:
        raise click.ClickException(
            "This needs COWORK_DATABASE_URL and COWORK_REDIS_URL. Without them, use `cowork serve`."
        )


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend it. Each model is asked one short question."""

    from backend.operations.doctor import Verdict, examine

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
        sys.exit(0 if _run(report()) else 1)


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Save all data to a new FILE, also while Cowork runs. Keep it private: it holds the site's secret key."""

    from backend.operations.backup import back_up

    with _plain_errors():
        _run(back_up(file))
    click.echo(f"Saved {file}.")


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Restore a backup into a new data folder and, if one is set, an empty PostgreSQL database."""

    from backend.lifetime import alone
    from backend.operations.restore import restore_from

    with _plain_errors(), alone():
        _run(restore_from(file))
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

    from backend import lifetime
    from backend.accounts.audit import audit
    from backend.accounts.people import NewPerson, store_person
    from backend.core.database import transaction

    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)

    async def add(fields: NewPerson) -> None:
        async with lifetime.database(), transaction() as db:
            await store_person(db, fields)
            audit(db, None, "person_added", fields.email, {"admin": bool(fields.admin)})

    with _plain_errors():
        _run(add(NewPerson(email=email, name=name, password=password, admin=admin)))
    click.echo(f"Added {email}.")


@user.command("reset")
@click.argument("email")
def reset_user(email: str) -> None:
    """Print a one-time link that sets a new password."""

    from backend import lifetime
    from backend.accounts.audit import audit
    from backend.accounts.links import add_reset_link, path_of
    from backend.accounts.people import person_with_email
    from backend.core.database import transaction
    from backend.core.site import public_url

    async def make_link() -> str:
        async with lifetime.database(), transaction() as db:
            if not (person := await person_with_email(db, email.strip().lower())):
                raise click.ClickException(f"Nobody has the email {email}.")
            audit(db, None, "reset_link_made", person.email)
            return (await public_url(db) or "http://127.0.0.1:3000") + path_of(add_reset_link(db, person))

    with _plain_errors():
        click.echo(_run(make_link()))


def _run(work: Coroutine[Any, Any, T]) -> T:
    gc.freeze()
    gc.enable()
    return uvloop.run(work)


@contextmanager
def _plain_errors() -> Iterator[None]:
    from pydantic import ValidationError

    from backend.core.errors import BadField, Refusal
    from backend.core.outages import Outage
    from backend.core.texts import Language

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
