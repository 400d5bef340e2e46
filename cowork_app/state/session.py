"""Who is asking. A browser can call any handler with anything, so each one is made by `action` or `request`."""

import functools
import inspect
import logging
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import reflex as rx
from pydantic import BaseModel, ValidationError, validate_call
from starlette.requests import cookie_parser

from backend.accounts.sign_ins import COOKIE, signed_in_person
from backend.accounts.tables import Person
from backend.core.database import reading
from backend.core.errors import BadField, Conflict, Refusal, SignedOut
from backend.core.fairness import set_current_person
from backend.core.ids import new_id
from backend.core.outages import Outage
from backend.core.strings import Text, clean
from backend.core.texts import Language, text

log = logging.getLogger(__name__)

KEPT_RECEIPTS = 10

_asker: ContextVar[Person] = ContextVar("asker")


@dataclass(frozen=True)
class Me:
    id: str = ""
    name: str = ""
    email: str = ""
    admin: bool = False
    language: str = ""
    signed_out: bool = False  # while the tab was open


@dataclass(frozen=True)
class Notice:
    id: str = ""
    text: str = ""
    bad: bool = False


@dataclass(frozen=True)
class Receipt:
    """The answer to one request of a form or the composer."""

    key: str
    error: str = ""
    goto: str = ""


class Target(BaseModel):
    """The fields of a request that only names a thing."""

    id: Text


class SessionState(rx.State):
    me: rx.Field[Me] = rx.field(default_factory=Me)
    notice: rx.Field[Notice] = rx.field(default_factory=Notice)
    receipts: rx.Field[list[Receipt]] = rx.field(default_factory=list)


def asker() -> Person:
    """The person whose event is being handled, as the database has them now."""
    return _asker.get()


def cookie_of(state: rx.State) -> str:
    return cookie_parser(state.router.headers.cookie).get(COOKIE, "")


def slug_of(state: rx.State) -> str:
    """The id in the page's address, as in `/chat/ID`."""
    return clean(state.router.url.path.strip("/").partition("/")[2])


def show(state: rx.State, **values: Any) -> None:
    """Set only what differs, since Reflex sends whatever is set."""
    for name, value in values.items():
        if getattr(state, name) != value:
            setattr(state, name, value)


async def show_me(state: rx.State, person: Person) -> None:
    show(
        await state.get_state(SessionState), me=Me(person.id, person.name, person.email, person.admin, person.language)
    )


async def notify(state: rx.State, key: str) -> None:
    (await state.get_state(SessionState)).notice = Notice(new_id("n"), text(key, asker().language))


async def forget(state: rx.State) -> None:
    (await state.get_state(rx.State)).reset()


def action(handler: Callable[..., Awaitable[Any]]) -> Any:
    """A handler whose refusal is shown as a notice."""

    async def answer(state: rx.State, _key: object, result: Any, error: str) -> Any:
        if error:
            (await state.get_state(SessionState)).notice = Notice(new_id("n"), error, bad=True)
        return result

    return _guard(handler, answer, list(inspect.signature(handler).parameters))


def request(handler: Callable[[Any, Any], Awaitable[str | None]]) -> Any:
    """A handler of `fields`, answered with a receipt under the browser's key. It may return an address to go to."""

    async def answer(state: rx.State, key: object, result: str | None, error: str) -> None:
        session = await state.get_state(SessionState)
        receipt = Receipt(str(key)[:100], error, result or "")
        session.receipts = [*session.receipts[1 - KEPT_RECEIPTS :], receipt]

    return _guard(handler, answer, ["self", "key", "fields"])


def _guard(
    handler: Callable[..., Any], answer: Callable[[rx.State, object, Any, str], Awaitable[Any]], names: list[str]
) -> Any:
    checked = validate_call(handler)

    @functools.wraps(handler)
    async def guarded(self: rx.State, **arguments: Any) -> Any:
        language, key = Language.CHINESE, arguments.pop("key", None)
        try:
            async with reading() as db:
                _asker.set(await signed_in_person(db, cookie_of(self)))
            language = asker().language
            set_current_person(asker().id)
            return await answer(self, key, await checked(self, **arguments), "")
        except SignedOut:
            here, ended = self.router.url.path, "ended=1&" * bool((await self.get_state(SessionState)).me.id)
            await forget(self)
            return rx.redirect(
                "/login" if here == "/" and not ended else f"/login?{ended}next={quote(here)}", replace=True
            )
        except ValidationError as error:
            refusal = BadField(error.errors()[0])
        except Refusal as error:
            refusal = error
        except Outage as outage:
            refusal = outage.refusal
        except Exception:
            log.exception("The handler %s failed", handler.__qualname__)
            refusal = Conflict("unexpected")
        return await answer(self, key, None, refusal.message(language))

    # Reflex is told no types. It would convert the arguments itself, and log them when it cannot.
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=Any) for name in names]
    guarded.__annotations__ = dict.fromkeys(names[1:], Any)
    vars(guarded).update(__signature__=inspect.Signature(parameters), guarded=True)
    return rx.event(guarded)
