"""Conversations of both modes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.sse import EventSourceResponse, ServerSentEvent

from backend.accounts.sign_ins import signed_in_person
from backend.api.dependencies import Caller, IdempotencyKey, Paging, Reading, Token, Writing
from backend.conversations import messages
from backend.conversations.access import access_conversation
from backend.conversations.cards import CardAnswer, CardView, view_card
from backend.conversations.messages import Draft, MessageView
from backend.core import events
from backend.core.database import reading
from backend.core.errors import Refusal
from backend.core.events import Part
from backend.core.paging import Page
from backend.modes import actions, status
from backend.modes.actions import ConversationChange, NewConversation
from backend.modes.status import ConversationView
from backend.task_mode.sidebar import Sidebar, read_sidebar

router = APIRouter(tags=["conversations"])


@router.post("/conversations", status_code=201)
async def start_conversation(
    person: Caller, fields: NewConversation, db: Writing, idempotency_key: IdempotencyKey = None
) -> ConversationView:
    conversation_id = await actions.start_conversation(db, person, fields, idempotency_key)
    return await status.read_status(db, person, conversation_id)


@router.get("/conversations")
async def list_conversations(person: Caller, window: Paging, db: Reading) -> Page[ConversationView]:
    return await status.list_conversations(db, person, window)


@router.get("/conversations/{conversation_id}")
async def read_conversation(person: Caller, conversation_id: str, db: Reading) -> ConversationView:
    return await status.read_status(db, person, conversation_id)


@router.patch("/conversations/{conversation_id}")
async def change_conversation(
    person: Caller, conversation_id: str, change: ConversationChange, db: Writing
) -> ConversationView:
    await actions.change_conversation(db, person, conversation_id, change)
    return await status.read_status(db, person, conversation_id)


@router.delete("/conversations/{conversation_id}", status_code=204)
async def delete_conversation(person: Caller, conversation_id: str, db: Writing) -> None:
    await actions.delete_conversation(db, person, conversation_id)


@router.post("/conversations/{conversation_id}/messages", status_code=201)
async def send_message(
    person: Caller, conversation_id: str, draft: Draft, db: Writing, idempotency_key: IdempotencyKey = None
) -> MessageView:
    message = await actions.send_message(db, person, conversation_id, draft, idempotency_key)
    return (await messages.view_messages(db, [message]))[0]


@router.get("/conversations/{conversation_id}/messages")
async def list_messages(person: Caller, conversation_id: str, window: Paging, db: Reading) -> Page[MessageView]:
    return await messages.list_messages(db, person, conversation_id, window)


@router.post("/conversations/{conversation_id}/messages/{message_id}/edit", status_code=201)
async def edit_message(person: Caller, conversation_id: str, message_id: str, draft: Draft, db: Writing) -> MessageView:
    """In a chat. Returns the new message, which replaces this one and all after it."""
    message = await actions.edit_message(db, person, conversation_id, message_id, draft)
    return (await messages.view_messages(db, [message]))[0]


@router.post("/conversations/{conversation_id}/messages/{message_id}/regenerate", status_code=204)
async def regenerate(person: Caller, conversation_id: str, message_id: str, db: Writing) -> None:
    await actions.regenerate(db, person, conversation_id, message_id)


@router.post("/conversations/{conversation_id}/start-now", status_code=204)
async def start_now(person: Caller, conversation_id: str, db: Writing) -> None:
    await actions.start_now(db, person, conversation_id)


@router.post("/conversations/{conversation_id}/stop", status_code=204)
async def stop_work(person: Caller, conversation_id: str, db: Writing) -> None:
    await actions.stop_work(db, person, conversation_id)


@router.get("/conversations/{conversation_id}/sidebar")
async def sidebar(person: Caller, conversation_id: str, db: Reading) -> Sidebar:
    return await read_sidebar(db, person, conversation_id)


@router.post("/approvals/{approval_id}")
async def answer_card(person: Caller, approval_id: str, answer: CardAnswer, db: Writing) -> CardView:
    return view_card(await actions.answer_card(db, person, approval_id, answer))


async def _changes(person: Caller, conversation_id: str) -> AsyncIterator[asyncio.Queue[Part | None]]:
    """Listens from before the response begins. None: the caller's sign-in must be checked again."""
    async with reading() as db:
        own = (await access_conversation(db, person, conversation_id)).person_id == person.id
    visible, queue = list(Part) if own else [Part.MESSAGES], asyncio.Queue[Part | None](1000)

    def hear(event: events.Event) -> None:
        with suppress(asyncio.QueueFull):
            if isinstance(event, events.Changed) and event.conversation_id == conversation_id and event.part in visible:
                queue.put_nowait(event.part)
            elif isinstance(event, events.Missed):
                for part in visible:
                    queue.put_nowait(part)
            elif event == events.AccountChanged(person.id):
                queue.put_nowait(None)

    with events.listening(hear):
        yield queue


@router.get("/conversations/{conversation_id}/events", response_class=EventSourceResponse)
async def stream_events(
    conversation_id: str, token: Token, changes: Annotated[asyncio.Queue[Part | None], Depends(_changes)]
) -> AsyncIterator[ServerSentEvent]:
    """Each event names the part to read again: `messages`, `sidebar` or `status`."""
    yield ServerSentEvent(comment="listening")
    with suppress(Refusal):
        while True:
            if part := await changes.get():
                yield ServerSentEvent(data={"conversation_id": conversation_id, "part": part})
            else:
                async with reading() as db:
                    await access_conversation(db, await signed_in_person(db, token), conversation_id)
