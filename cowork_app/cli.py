"""The `cowork` command."""

import asyncio
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
from pydantic import ValidationError
from sqlmodel import select

from backend import lifetime
from backend.accounts.links import add_reset_link, path_of
from backend.accounts.people import NewPerson, store_person
from backend.accounts.tables import Person
from backend.core.database import transaction
from backend.core.errors import BadField, Refusal
from backend.core.settings import settings
from backend.core.site import public_url
from backend.core.texts import Language


@click.group()
def main() -> None:
    """Cowork: hand work to AI agents. Settings come from COWORK_* variables or a .env file."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    try:
        settings()
    except ValidationError as error:
        faults = (f"COWORK_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors())
        raise click.ClickException("\n".join(faults)) from None


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=3000, show_default=True, type=click.IntRange(0, 65535))
def serve(host: str, port: int) -> None:
    """Run the pages, the API, the workers and the timers on one port."""
    from cowork_app.hosting import server  # noqa: PLC0415 - the other commands need no Reflex

    with _plain_errors():
        server.serve(host, port)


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

    with _plain_errors():
        asyncio.run(add(NewPerson(email=email, name=name, password=password, admin=admin)))
    click.echo(f"Added {email}.")


@user.command("reset")
@click.argument("email")
def reset_user(email: str) -> None:
    """Print a one-time link that sets a new password."""

    async def make_link() -> str:
        async with lifetime.database(), transaction() as db:
            if not (person := (await db.exec(select(Person).where(Person.email == email.strip().lower()))).first()):
                raise click.ClickException(f"Nobody has the email {email}.")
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
    except OSError as error:
        raise click.ClickException(str(error)) from None
