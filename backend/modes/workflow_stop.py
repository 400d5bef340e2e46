"""Stopping one run of a workflow, without stopping the conversation or the run that called it."""

from sqlmodel import select

from backend.accounts.tables import Person
from backend.chat_mode import events as chat_mode
from backend.conversations.access import announce, lock_conversation
from backend.conversations.cards import answer_on, end_card
from backend.conversations.tables import Card, CardStatus, Mode
from backend.core.database import Database, Transaction
from backend.core.errors import Conflict
from backend.core.events import Part
from backend.loop.assignment import Answer
from backend.modes.workflow_runs import UNFINISHED, listed_run
from backend.task_mode import events as task_mode
from backend.workflows.runs import end_early
from backend.workflows.tables import RunRecord, WorkflowRun


async def stop_run(db: Transaction, person: Person, run_id: str) -> None:
    """For the person who ran it, or the workflow's owner. Its caller is told, as of any run that fails."""
    if (await listed_run(db, person, run_id)).status not in UNFINISHED:
        return
    conversation = await lock_conversation(db, (await db.get_one(RunRecord, run_id)).conversation_id)
    run = await db.get(WorkflowRun, run_id, with_for_update=True)
    if not conversation or not run or run.ended_at:
        return
    own = run.person_id == person.id
    cause = Conflict("workflow_stopped") if own else Conflict("workflow_stopped_by_owner", name=person.name)
    await end_early(db, run, cause.message((await db.get_one(Person, run.person_id)).language), stopped=True)
    announce(db, conversation, Part.STATUS)
    pending = select(Card).where(
        Card.conversation_id == conversation.id, Card.work_id == run.work_id, Card.status == CardStatus.PENDING
    )
    if (card := (await db.exec(pending)).first()) and await _within(db, run, await answer_on(db, card.id)):
        await end_card(db, conversation, card.id, CardStatus.STOPPED)
        await (task_mode if conversation.mode is Mode.TASK else chat_mode).hear_answer(db, conversation, card)


async def _within(db: Database, run: WorkflowRun, answer: Answer | None) -> Answer | None:
    """The answer to a card as this run would be given it. None if the card was raised outside the run."""
    if not answer or run.caller == run.work_id:
        return answer
    transcript_id, _, call_id = run.caller.partition(" ")
    outer_id, _, step = transcript_id.partition("/")
    if not step:
        return answer.within(call_id)
    in_outer = await _within(db, await db.get_one(WorkflowRun, outer_id), answer)
    in_step = in_outer and in_outer.within(step)
    return in_step and in_step.within(call_id)
