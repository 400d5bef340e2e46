"""The open conversation, and what the person does in it."""

from dataclasses import dataclass, replace

import reflex as rx
from pydantic import BaseModel

from backend.agents.picker import AgentChoice, agent_choice
from backend.conversations.cards import CardAnswer
from backend.conversations.messages import Draft
from backend.conversations.tables import Mode
from backend.core import clock
from backend.core.database import reading, transaction
from backend.core.errors import NotFound
from backend.core.strings import Name, Text
from backend.modes import actions
from backend.modes.actions import ConversationChange
from backend.modes.status import Activity, ConversationView, read_status
from backend.modes.workflow_runs import run_address
from backend.task_mode.sidebar import Sidebar, sidebar_of
from cowork_app.state.frame import tab_of
from cowork_app.state.messages import read_recent, show_draft, show_messages
from cowork_app.state.session import Target, action, asker, notify, request, show, slug_of
from cowork_app.state.sidebar import OpenOutput, OutputState, show_sidebar


@dataclass(frozen=True)
class Heading:
    """What the page shows of a conversation, apart from its messages and sidebar."""

    id: str = ""
    missing: bool = False
    own: bool = False
    title: str = ""
    mode: str = ""
    model: str = ""
    thinking: str = ""
    activity: str = ""
    due_at: float = 0  # by the server's clock, which the browser's may not agree with
    can_start_now: bool = False
    can_stop: bool = False
    pinned: bool = False
    unread_until: int = 0  # its last message's number, until the person has seen that


class Addressed(BaseModel):
    """An event names its conversation, since it may be handled after the tab has gone to another."""

    conversation_id: Text


class Sending(Addressed, Draft):
    key: Name  # the browser sends a message again until it has a receipt
    choices: ConversationChange | None = None  # a chat goes by what the composer shows


class Resending(Addressed):
    message_id: Text
    text: Text | None = None  # None: the message is a reply, to be written again
    choices: ConversationChange


class Changing(Addressed, ConversationChange):
    pass


class Answering(CardAnswer):
    card_id: Text


class ConversationState(rx.State):
    heading: rx.Field[Heading] = rx.field(default_factory=Heading)
    agent: rx.Field[AgentChoice] = rx.field(default_factory=AgentChoice)
    server_time: rx.Field[float] = rx.field(0.0)

    @action
    async def load(self) -> rx.event.EventType[()] | None:
        tab = tab_of(self)
        tab.conversation_id = conversation_id = slug_of(self)  # before reading, so that no change falls in between
        afresh = self.heading.id != conversation_id
        async with reading() as db:
            try:
                status = await read_status(db, asker(), conversation_id)
            except NotFound:
                tab.conversation_id, self.heading = None, Heading(conversation_id, missing=True)
                return None
            if status.mode is Mode.WORKFLOW:
                return rx.redirect(await run_address(db, status.id), replace=True)
            own = status.person_id == asker().id
            sidebar = await sidebar_of(db, status.id, 0) if own and status.mode is Mode.TASK else Sidebar()
            recent = await read_recent(db, status.id, status.message_count)
            show(self, agent=await agent_choice(db, asker(), status.agent_id))
        await show_messages(self, status.id, recent, afresh=afresh)
        await show_sidebar(self, sidebar)
        await show_heading(self, status, own=own)
        if afresh:
            await show_draft(self)
            show(await self.get_state(OutputState), output=OpenOutput())
        return None

    @request
    async def send(self, fields: Sending) -> None:
        async with transaction() as db:
            if fields.choices:
                await actions.change_conversation(db, asker(), fields.conversation_id, fields.choices)
            await actions.send_message(db, asker(), fields.conversation_id, fields, fields.key)

    @request
    async def reply_now(self, fields: Sending) -> None:
        """From the home page, where no second message is about to follow."""
        async with transaction() as db:
            await actions.send_message(db, asker(), fields.conversation_id, fields, fields.key)
            await actions.start_now(db, asker(), fields.conversation_id)
        await notify(self, "home.sent")

    @request
    async def resend(self, fields: Resending) -> None:
        which = asker(), fields.conversation_id, fields.message_id
        async with transaction() as db:
            await actions.change_conversation(db, asker(), fields.conversation_id, fields.choices)
            if fields.text is None:
                await actions.regenerate(db, *which)
            else:
                await actions.edit_message(db, *which, Draft(text=fields.text))

    @action
    async def stop_reply(self, conversation_id: Text) -> None:
        async with transaction() as db:
            await actions.stop_work(db, asker(), conversation_id)

    @action
    async def go_on(self, conversation_id: Text) -> None:
        async with transaction() as db:
            await actions.go_on(db, asker(), conversation_id)

    @request
    async def change(self, fields: Changing) -> None:
        async with transaction() as db:
            await actions.change_conversation(db, asker(), fields.conversation_id, fields)

    @action
    async def start_now(self, conversation_id: Text) -> None:
        async with transaction() as db:
            await actions.start_now(db, asker(), conversation_id)

    @action
    async def stop(self, conversation_id: Text) -> None:
        async with transaction() as db:
            await actions.stop_work(db, asker(), conversation_id)
        await notify(self, "sidebar.stopped")

    @request
    async def answer(self, fields: Answering) -> None:
        async with transaction() as db:
            await actions.answer_card(db, asker(), fields.card_id, fields)

    @request
    async def delete(self, fields: Target) -> str | None:
        async with transaction() as db:
            await actions.delete_conversation(db, asker(), fields.id)
        return "/chat" if slug_of(self) == fields.id else None


async def show_heading(state: rx.State, status: ConversationView, *, own: bool) -> None:
    heading = Heading(
        status.id, own=own, title=status.title, mode=status.mode, model=status.model or "", thinking=status.thinking
    )
    if own:
        due_at = status.due_at.timestamp() if status.due_at else 0
        heading = replace(
            heading,
            activity=status.activity,
            due_at=due_at,
            can_start_now=status.can_start_now,
            can_stop=status.can_stop,
            pinned=status.pinned,
            unread_until=status.message_count if status.unread else 0,
        )
    page = await state.get_state(ConversationState)
    if page.heading != heading or heading.due_at:
        page.heading, page.server_time = heading, clock.now().timestamp()
    if status.activity is not Activity.WORKING:
        await show_draft(state)
