"""A turn that a workflow answers, in place of a model."""

import time
from functools import partial
from typing import Any

from pydantic import ValidationError

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.chat_mode.history import history, read_attached
from backend.chat_mode.tables import Turn
from backend.conversations.cards import answer_on
from backend.conversations.messages import messages_between
from backend.conversations.tables import Conversation, Role
from backend.conversations.workplace import Workplace
from backend.core import jobs
from backend.core.database import Database, Transaction
from backend.core.errors import BadField, Conflict
from backend.core.prompts import to_json
from backend.core.settings import settings
from backend.sharing.access import open_to_agent
from backend.workflows.definition import ATTACHMENTS, HISTORY, Type, Value, Values
from backend.workflows.running import Caller
from backend.workflows.runs import add_run
from backend.workflows.tables import WorkflowRun
from backend.workflows.workflows import WORKFLOWS, latest_summary


def place_of(person: Person, conversation: Conversation, agent: Agent, turn: Turn) -> Workplace:
    return Workplace(person, conversation, agent, turn.id, partial(read_attached, conversation.id))


async def caller_of(db: Database, lease: jobs.Lease, place: Workplace, turn: Turn) -> Caller:
    return Caller(
        lease, time.monotonic() + settings().task_time_limit_seconds, place, await answer_on(db, turn.card_id)
    )


async def answering_run(db: Transaction, place: Workplace, turn: Turn) -> WorkflowRun:
    """The new messages go to the first text input. Inputs named `history` and `attachments` get those."""
    query = WORKFLOWS.where(Agent.id == place.agent.workflow_id, open_to_agent(place.agent.item))
    if not (workflow := (await db.exec(query)).first()):
        raise Conflict("answering_workflow_closed")
    version = await latest_summary(db, workflow.id)
    wanted = version.input_values
    new = [
        each
        for each in await messages_between(db, turn.conversation_id, turn.first_unread, turn.last_read)
        if each.role is Role.USER
    ]
    given: dict[str, Any] = {ATTACHMENTS: [file for each in new for file in each.attachment_ids]}
    if first := next(filter(_takes_the_message, wanted), None):
        given[first.name] = "\n\n".join(each.text for each in new)
    if any(each.name == HISTORY for each in wanted):
        earlier = (await history(db, turn)).messages[:-1]
        given[HISTORY] = "\n".join(to_json(each) for each in earlier if isinstance(each["content"], str))
    try:
        inputs = Values.of(wanted).model_validate(given).by_name()
    except ValidationError as error:
        raise Conflict("answering_workflow_input", name=BadField(error.errors()[0]).field) from None
    return add_run(db, workflow.id, version.id, inputs, place, turn.id, turn.id)


def _takes_the_message(value: Value) -> bool:
    return value.type is Type.TEXT and value.name != HISTORY


def as_reply(result: Any) -> str:
    if isinstance(result, list) and all(isinstance(each, str) for each in result):
        return "\n\n".join(result)
    return result if isinstance(result, str) else "" if result is None else f"```json\n{to_json(result)}\n```"
