"""What a run reads: the whole sidebar, the new messages and the ten before them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import sqlalchemy as sa
from sqlalchemy import bindparam
from sqlmodel import case, col, func, select, update

from backend.accounts.tables import Person
from backend.conversations.attachments import attachments_of
from backend.conversations.cards import view_card
from backend.conversations.messages import cards_of, messages_between
from backend.conversations.tables import Card, Message, Output, Role
from backend.core.columns import table_of
from backend.core.database import Database, Transaction
from backend.core.prepared import Prepared
from backend.core.prompts import prompt
from backend.core.rows import Rows
from backend.everyday.always import local_time
from backend.llm.rounds import Json
from backend.loop.tools import SHOWN_AT_ONCE
from backend.task_mode.sidebar import background_of, goals_of
from backend.task_mode.tables import Run, Subtask, Task

EARLIER_MESSAGES = 10
OLDER_TEXT = 2000  # the most that is shown of a summary or an output that a run has seen before
OLDER_TEXTS_TOGETHER = 30_000
NEW_OUTPUTS_TOGETHER = 60_000
EARLIER_MESSAGES_TOGETHER = 60_000
ALWAYS_SHOWN = 100
MAX_CUTS = 4


_CONVERSATION, _RUN = bindparam("conversation"), bindparam("run")
_ITS_OWN, _UNREAD = col(Subtask.conversation_id) == _CONVERSATION, col(Subtask.read_by).is_(None)
_ENDED_UNREAD = col(Subtask.ended_at).is_not(None) & _UNREAD
_JUST_ENDED = _ENDED_UNREAD | (col(Subtask.read_by) == _RUN)  # the second, if the run is briefed again
_MARK_READ = Prepared(update(table_of(Subtask)).where(_ITS_OWN, _ENDED_UNREAD).values(read_by=_RUN), [])
_SUBTASKS = Prepared(
    sa.select(
        *(col(Subtask.id), col(Subtask.title), col(Subtask.goal_key).label("goal")),
        *(col(Subtask.assignee), col(Subtask.status), col(Subtask.inputs), _JUST_ENDED.label("new")),
        func.substr(Subtask.summary, 1, case((_JUST_ENDED, SHOWN_AT_ONCE), else_=OLDER_TEXT)).label("summary"),
        func.length(Subtask.summary).label("length"),
        col(Subtask.card_id),
    )
    .where(_ITS_OWN)
    .order_by(col(Subtask.id).desc())
)
_APPROVALS = Rows(
    select(Card.id)
    .join(Subtask, col(Subtask.id) == Card.work_id)
    .where(Card.conversation_id == _CONVERSATION, _UNREAD | _JUST_ENDED)
    .order_by(Card.id),
    Card,
)
# An output is new if a subtask that has just ended can have made it. Ids sort by age, after their prefix.
_IS_NEW = (
    func.substr(Output.id, 4)
    > select(func.substr(func.min(Subtask.id), 4)).where(_ITS_OWN, _JUST_ENDED).scalar_subquery()
)
_OUTPUTS = Prepared(
    select(Output.id, Output.title, Output.kind, Output.item_id)
    .add_columns(
        _IS_NEW, func.substr(Output.text, 1, case((_IS_NEW, SHOWN_AT_ONCE), else_=OLDER_TEXT)), func.length(Output.text)
    )
    .where(col(Output.conversation_id) == _CONVERSATION)
    .order_by(col(Output.id).desc())
)


@dataclass
class Budget:
    """Spent on the newest texts first, so that the oldest are the ones shortened."""

    left: int

    def fit(self, text: str, length: int) -> str:
        shown = text[: max(self.left, ALWAYS_SHOWN)]
        self.left -= len(shown)
        return _marked(shown, length)


def _budget(characters: int, run: Run) -> Budget:
    return Budget(characters // 3 ** (run.cuts or 0))


def _marked(part: str, length: int) -> str:
    return part if len(part) >= length else f"{part}… [{length - len(part)} more characters]"


async def brief(db: Transaction, person: Person, task: Task, run: Run) -> str:
    first, its = (run.first_unread or run.last_read + 1), {"conversation": task.id, "run": run.id}
    goals, background = goals_of(db, task.id), background_of(db, task.id)
    subtasks, outputs = db.question(_SUBTASKS, list, **its), db.question(_OUTPUTS, partial(_outputs, run), **its)
    messages = messages_between(db, task.id, first - EARLIER_MESSAGES, run.last_read)
    briefing = prompt(
        "task_mode",
        "briefing",
        goals=await goals,
        background=await background,
        subtasks=await _subtasks(db, run, await subtasks),
        outputs=await outputs,
        messages=await _messages(db, await messages, task, run),
        has_new_message=run.first_unread is not None,
        is_retry=first <= task.reread_until,
        language=person.language,
        now=local_time(),
    )
    db.write(_MARK_READ, None, **its)
    return briefing


async def _subtasks(db: Database, run: Run, rows: list[Any]) -> list[Json]:
    approvals = await _approvals(db, run) if any(row.card_id for row in rows) else {}
    budget, entries = _budget(OLDER_TEXTS_TOGETHER, run), []
    fresh = _budget(NEW_OUTPUTS_TOGETHER, run) if run.cuts else Budget(10**9)
    for row in rows:
        entry: Json = row._asdict() | {"approvals": approvals.get(row.id), "card_id": None}
        if length := entry.pop("length"):
            entry["summary"] = (fresh if row.new else budget).fit(row.summary, length)
        entries.append(_without_blanks(entry))
    return entries[::-1]


async def _approvals(db: Database, run: Run) -> defaultdict[str, list[Json]]:
    """By subtask. A card may be answered long after its message has left those that a run reads."""
    cards = await db.load(_APPROVALS, conversation=run.conversation_id, run=run.id)
    approvals = defaultdict[str, list[Json]](list)
    for card in cards:
        approvals[card.work_id].append(_without_blanks({"tool": card.tool} | _answer_to(card)))
    return approvals


def _answer_to(card: Card) -> Json:
    """With what went wrong after an approval, so that the run does not report it as done on a summary's word."""
    outcome = view_card(card).outcome
    return {"status": card.status, "note": card.note, "outcome": outcome if outcome and outcome.went_wrong else None}


def _outputs(run: Run, rows: list[Any]) -> list[Json]:
    newer, older, entries = _budget(NEW_OUTPUTS_TOGETHER, run), _budget(OLDER_TEXTS_TOGETHER, run), []
    for output_id, title, kind, item_id, is_new, text, characters in rows:
        budget = newer if is_new else older
        content = {"id": output_id, "text": budget.fit(text, characters)} if text else {"item_id": item_id}
        entries.append({"title": title, "kind": kind} | content)
    return entries[::-1]


async def _messages(db: Database, messages: Sequence[Message], task: Task, run: Run) -> list[Json]:
    attachments, cards = await attachments_of(db, messages), await cards_of(db, messages)
    budget, entries = _budget(EARLIER_MESSAGES_TOGETHER, run), []
    for message in reversed(messages):
        own, card = message.role is Role.USER, cards.get(message.card_id)
        new = own and run.first_unread is not None and message.number >= run.first_unread
        files = [attachments[each] for each in message.attachment_ids]
        entry = {
            "from": "person" if own else "you" if message.model and not card else "system",
            "kind": None if own else message.kind,
            "new": new,
            "read_before_an_error": new and message.number <= task.reread_until,
            "left_unread_by_a_stop": message.set_aside,
            "text": message.text if new else budget.fit(message.text[:SHOWN_AT_ONCE], len(message.text)),
            "attachments": [
                {"id": each.id, "name": each.name, "beginning": _marked(each.beginning, each.characters)}
                for each in files
            ],
            "approval": card and _without_blanks({"subtask": card.work_id} | _answer_to(card)),
        }
        entries.append(_without_blanks(entry))
    return entries[::-1]


def _without_blanks(entry: Json) -> Json:
    return {name: value for name, value in entry.items() if value}
