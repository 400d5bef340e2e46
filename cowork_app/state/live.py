"""Pushes each committed change into the state of the tabs that show it. A change is read once, for all of them."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

import reflex as rx

from backend.accounts.sign_ins import signed_in_person
from backend.accounts.tables import Person
from backend.core import events
from backend.core.background import cancel, running
from backend.core.database import reading
from backend.core.errors import SignedOut
from backend.core.events import Part
from backend.core.outages import Outage
from backend.modes.status import status_of
from backend.task_mode.sidebar import sidebar_of
from cowork_app.hosting.sockets import is_connected
from cowork_app.state.conversation import ConversationState, Heading, show_heading
from cowork_app.state.frame import read_listing, show_account, show_list
from cowork_app.state.messages import read_recent, show_draft, show_messages
from cowork_app.state.session import Me, SessionState, forget
from cowork_app.state.sidebar import show_sidebar
from cowork_app.state.tabs import TABS, Tab

log = logging.getLogger(__name__)

SWEEP_SECONDS = 300
BATCH = 2
BUSY_TAB_SECONDS = 0.25
BUSY_SUBJECT_SECONDS = 5  # the push of a streaming reply goes on until the reply ends
FOLLOW_SECONDS = 0.5
LIST_PAUSE_SECONDS = 0.05  # the list is less urgent than the open conversation, and changes in bursts

Write = Callable[[rx.State, Tab], Awaitable[None]]
Push = Callable[[str, dict[Any, Any]], Awaitable[None]]  # of a subject, with what has changed


class Live:
    def __init__(self, app: rx.App) -> None:
        self.app = app
        self.pending: dict[tuple[Push, str], dict[Any, Any]] = {}
        self.pumps: dict[tuple[Push, str], asyncio.Task[None]] = {}
        self.tasks: set[asyncio.Task[None]] = set()

    def hear(self, event: events.Event) -> None:
        match event:
            case events.Changed(person_id, conversation_id, part):
                if self._showing(conversation_id):
                    self._soon(self._push_conversation, conversation_id, {part: None})
                if part is not Part.SIDEBAR and self._of(person_id):
                    self._soon(self._push_list, person_id, {})
            case events.Drafted(conversation_id) if self._showing(conversation_id):
                self._soon(self._push_conversation, conversation_id, {events.Drafted: event})
            case events.AccountChanged(person_id) if self._of(person_id):
                self._soon(self._push_account, person_id, {})
            case events.Missed():
                self._soon(self._push_everything, "", {})
            case _:
                pass

    async def sweep(self) -> None:
        """Forgets closed tabs, makes up for lost events, ends expired sign-ins, and keeps idle tabs' state alive."""
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            for tab in [tab for tab in TABS if not is_connected(self.app, tab.token)]:
                TABS.remove(tab)
            self.hear(events.Missed())

    def _soon(self, push: Push, subject: str, changes: dict[Any, Any]) -> asyncio.Task[None]:
        """One push at a time for a subject. What changes meanwhile is gathered for the next."""
        key = push, subject
        if key not in self.pending:
            self.pumps[key] = self._spawn(self._pump(push, subject))
        self.pending[key] = self.pending.get(key, {}) | changes | {"due": None}
        return self.pumps[key]

    async def _pump(self, push: Push, subject: str) -> None:
        key = push, subject
        while changes := self.pending[key]:
            self.pending[key] = {}
            try:
                await push(subject, changes)
            except Outage:  # the change is pushed when the database is back
                self.pending[key] = changes | self.pending[key]
                await asyncio.sleep(1)
            except Exception:
                log.exception("Could not push a change of %s", subject)
        del self.pending[key], self.pumps[key]

    async def _push_everything(self, _subject: str, _changes: dict[Any, Any]) -> None:
        pushes = chain(
            (self._soon(self._push_conversation, each, dict.fromkeys(Part)) for each in list(TABS.by_conversation)),
            (self._soon(self._push_account, each, {}) for each in list(TABS.by_person)),
            (self._soon(self._push_list, each, {}) for each in list(TABS.by_person)),
        )
        await _in_batches(pushes, BUSY_SUBJECT_SECONDS)

    async def _push_conversation(self, conversation_id: str, changes: dict[Any, Any]) -> None:
        status = sidebar = recent = None
        reads_status = Part.STATUS in changes or Part.MESSAGES in changes
        async with reading() as db:
            if Part.SIDEBAR in changes:
                sidebar = await sidebar_of(db, conversation_id, 0)
            if reads_status and (status := await status_of(db, conversation_id)) and Part.MESSAGES in changes:
                recent = await read_recent(db, conversation_id, status.message_count)

        async def write(state: rx.State, tab: Tab) -> None:
            page = await state.get_state(ConversationState)
            if not conversation_id == tab.conversation_id == page.heading.id:
                return
            if reads_status and not status:
                page.heading = Heading(conversation_id, missing=True)
            if events.Drafted in changes and page.heading.can_stop:
                await show_draft(state, changes[events.Drafted].text, changes[events.Drafted].steps)
            if sidebar and page.heading.own:
                await show_sidebar(state, sidebar)
            if recent:
                await show_messages(state, conversation_id, recent, afresh=False)
            if status:
                await show_heading(state, status, own=page.heading.own)

        await self._write(self._showing(conversation_id), write)

    async def _push_list(self, person_id: str, _changes: dict[Any, Any]) -> None:
        await asyncio.sleep(LIST_PAUSE_SECONDS)
        if tabs := self._of(person_id):
            async with reading() as db:
                listing = await read_listing(db, person_id, max(tab.list_length for tab in tabs))
            await self._write(tabs, partial(show_list, listing=listing))
            self._soon(self._push_followed, person_id, {"all": None})

    async def _push_followed(self, person_id: str, changes: dict[Any, Any]) -> None:
        async def write(state: rx.State, tab: Tab) -> None:
            if tab.follows:
                async with reading() as db:
                    tab.busy = await tab.follows(state, db, await db.get_one(Person, person_id))

        await self._write([tab for tab in self._of(person_id) if tab.follows and (tab.busy or "all" in changes)], write)

    async def tick(self) -> None:
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            for person_id in {tab.person_id for tab in TABS if tab.busy and is_connected(self.app, tab.token)}:
                self._soon(self._push_followed, person_id, {})

    async def _push_account(self, person_id: str, _changes: dict[Any, Any]) -> None:
        async def write(state: rx.State, tab: Tab) -> None:
            try:
                async with reading() as db:
                    person = await signed_in_person(db, tab.cookie)
                await show_account(state, person)
                page = await state.get_state(ConversationState)
                if tab.conversation_id and not page.heading.own and not person.admin:
                    tab.conversation_id, page.heading = None, Heading(tab.conversation_id, missing=True)
            except SignedOut:
                TABS.remove(tab)
                await forget(state)
                (await state.get_state(SessionState)).me = Me(signed_out=True)

        await self._write(self._of(person_id), write)

    async def _write(self, tabs: Iterable[Tab], write: Write) -> None:
        async def into(tab: Tab) -> None:
            async with self.app.modify_state(rx.BaseStateToken(ident=tab.token, cls=rx.State)) as state:
                if current := TABS.get(tab.token):
                    await write(state, current)  # pyright: ignore[reportArgumentType]

        # A tab that is busy with a long event gets its turn later, in order, and holds up no other for long.
        await _in_batches((self._spawn(into(tab)) for tab in tabs), BUSY_TAB_SECONDS)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self.tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self.tasks.discard)
        return task

    def _showing(self, conversation_id: str) -> list[Tab]:
        return [tab for tab in TABS.by_conversation.get(conversation_id, ()) if is_connected(self.app, tab.token)]

    def _of(self, person_id: str) -> list[Tab]:
        return [tab for tab in TABS.by_person.get(person_id, ()) if is_connected(self.app, tab.token)]


async def _in_batches(tasks: Iterator[asyncio.Task[None]], timeout: float) -> None:
    """Start a few tasks at a time, so that the loop answers others in between. A batch that times out runs on."""
    while batch := list(islice(tasks, BATCH)):
        await asyncio.wait(batch, timeout=timeout)


@asynccontextmanager
async def pushing(reflex_app: rx.App) -> AsyncIterator[None]:
    live = Live(reflex_app)
    with events.listening(live.hear):
        async with running(live.sweep(), live.tick()):
            yield
    await cancel(list(live.tasks))
