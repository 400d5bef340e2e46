"""The open conversation's messages. Reflex resends a whole list for one change, so they are kept in three parts."""

from collections.abc import Sequence

import reflex as rx

from backend.conversations.access import access_conversation
from backend.conversations.messages import MessageView, messages_between, view_messages
from backend.core.database import Database, reading
from backend.core.events import ToolStep
from cowork_app.state.session import action, asker, show, slug_of

RECENT = 20
EARLIER_PAGE = 50


class DraftState(rx.State):
    text: rx.Field[str] = rx.field("")
    steps: rx.Field[list[ToolStep]] = rx.field(default_factory=list)


async def show_draft(state: rx.State, text: str = "", steps: Sequence[ToolStep] = ()) -> None:
    show(await state.get_state(DraftState), text=text, steps=list(steps))


class RecentState(rx.State):
    messages: rx.Field[list[MessageView]] = rx.field(default_factory=list)


class HistoryState(rx.State):
    messages: rx.Field[list[MessageView]] = rx.field(default_factory=list)
    has_earlier: rx.Field[bool] = rx.field(False)

    @action
    async def show_earlier(self) -> None:
        shown = self.messages or (await self.get_state(RecentState)).messages
        first = shown[0].number if shown else 1
        async with reading() as db:
            conversation = await access_conversation(db, asker(), slug_of(self))
            earlier = await _read(db, conversation.id, first - EARLIER_PAGE, first - 1)
        _show_history(self, [*earlier, *self.messages], first)


async def _read(db: Database, conversation_id: str, first: int, last: int) -> list[MessageView]:
    return await view_messages(db, await messages_between(db, conversation_id, first, last))


async def read_recent(db: Database, conversation_id: str, message_count: int) -> list[MessageView]:
    """The window moves in steps, so most new messages leave the history as it is."""
    return await _read(db, conversation_id, max(0, message_count // RECENT - 1) * RECENT + 1, message_count)


async def show_messages(state: rx.State, conversation_id: str, messages: list[MessageView], *, afresh: bool) -> None:
    recent, history = await state.get_state(RecentState), await state.get_state(HistoryState)
    earlier: Sequence[MessageView] = [] if afresh else history.messages
    if not afresh and recent.messages:
        if messages[-1].number < recent.messages[-1].number:  # read before the tab's own load
            return
        if messages[-1].number > recent.messages[-1].number and messages[-1].role != "user":
            await show_draft(state)
        waiting = any(each.approval and each.approval.may_change for each in earlier)
        rewound = any(new.replaced and not old.replaced for old, new in zip(recent.messages, messages, strict=False))
        if waiting or rewound or messages[0].number != recent.messages[0].number:
            async with reading() as db:
                earlier = await _read(
                    db, conversation_id, (earlier or recent.messages)[0].number, messages[0].number - 1
                )
    _show_history(history, list(earlier), messages[0].number)
    show(recent, messages=messages)


def _show_history(history: HistoryState, messages: list[MessageView], following: int) -> None:
    show(history, messages=messages, has_earlier=(messages[0].number if messages else following) > 1)
