"""The rounds of one run, subtask or reply, without what its person may not see.

A transcript's opening, which has the agent's instructions, is never shown.
"""

import itertools
import re
from dataclasses import dataclass, replace
from datetime import datetime

from sqlmodel import col, select

from backend.accounts.tables import Person
from backend.agents.agents import may_use
from backend.agents.tables import Agent, is_workflow
from backend.chat_mode.tables import Turn
from backend.conversations.access import own_conversation
from backend.core.credits import to_credits
from backend.core.database import Database
from backend.core.errors import NotFound
from backend.core.prompts import to_json
from backend.core.strings import shorten
from backend.llm.rounds import Call, Json
from backend.loop.tools import unwrapped
from backend.loop.transcript import Round, Transcript, read_on
from backend.reviewing.record import costs_of_rounds
from backend.sharing.access import NOT_TRASHED, open_to_person
from backend.sharing.tables import Item
from backend.task_mode.tables import Run, Subtask

SHOWN = 4000
_ITEM = re.compile(r"(agt|doc|tbl|rec|skl|wfl|fil)_([0-9a-v]{16})")
_FOR_THE_MODEL = ("next",)


@dataclass(frozen=True)
class Part:
    name: str
    value: str


@dataclass(frozen=True)
class CallView:
    tool: str
    status: str  # `running`, `done` or `failed`
    withheld: bool
    arguments: list[Part]
    result: list[Part]


@dataclass(frozen=True)
class RoundView:
    text: str
    calls: list[CallView]
    at: datetime | None = None
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    credits: float = 0


@dataclass(frozen=True)
class WorkDetail:
    id: str
    instructions: str  # what a subtask was asked
    summary: str
    agent_closed: bool  # the person cannot use the agent that did it
    rounds: list[RoundView]


async def read_work(db: Database, person: Person, conversation_id: str, work_id: str) -> WorkDetail:
    conversation = await own_conversation(db, person, conversation_id)
    table = {"run": Run, "sub": Subtask}.get(work_id[:3], Turn)
    if not (work := await db.get(table, work_id)) or work.conversation_id != conversation.id:
        raise NotFound
    subtask = work if isinstance(work, Subtask) else None
    agent = await db.get_one(Agent, (subtask and subtask.expert_id) or conversation.agent_id)
    await read_on(db, transcript := Transcript(work.id, ""))
    closed = not await may_use(db, person, agent)
    rounds = await _views(db, person, transcript.rounds, closed=closed)
    for place, usage in enumerate((await costs_of_rounds(db, conversation.id, work.id))[::-1][: len(rounds)], 1):
        cost = usage.model_dump(include={"at", "model", "input_tokens", "output_tokens"})
        rounds[-place] = replace(rounds[-place], credits=to_credits(usage.units), **cost)
    texts = (subtask.instructions, subtask.summary or "") if subtask else ("", "")
    return WorkDetail(work.id, shorten(texts[0], SHOWN * 5), shorten(texts[1], SHOWN * 5), closed, rounds)


def _items_in(call: Call, result: Json | None) -> set[str]:
    found = _ITEM.findall(to_json([call.name, call.arguments, result]))
    return {
        f"{'tbl' if kind == 'rec' else kind}_{rest}" for kind, rest in found if (call.name, kind) != ("delegate", "agt")
    }


async def _views(db: Database, person: Person, rounds: list[Round], *, closed: bool) -> list[RoundView]:
    """A call that names an item which the person cannot open is withheld, and after it all that the model writes."""
    calls = [[(call, each.results.get(call.id)) for call in map(unwrapped, each.reply.calls)] for each in rounds]
    named = {id(pair): _items_in(*pair) for pair in itertools.chain(*calls)}
    is_open = open_to_person(person.id) & (NOT_TRASHED | (col(Item.owner_id) == person.id))
    opens, wary, touched, views = dict[str, bool](), closed, False, list[RoundView]()
    for some in _batched(sorted(set[str]().union(*named.values()))):
        opens.update((await db.exec(select(Item.id, is_open).where(col(Item.id).in_(some)))).all())
    for each, pairs in zip(rounds, calls, strict=True):
        views.append(view := RoundView("" if wary else shorten(each.reply.text, SHOWN), []))
        may_quote = touched  # a round's calls were written before any of their results came
        for pair in pairs:
            call, result = pair
            # One that is not there has been erased, unless the call failed for that reason.
            shut = not all(opens.get(its_id, "error" in (result or {})) for its_id in named[id(pair)])
            withheld = closed or shut or (may_quote and bool(call.arguments)) or (wary and call.name == "read_more")
            wary, touched = wary or withheld or call.name == "use_skill", touched or shut
            view.calls.append(_call_view(*pair, withheld=withheld))
    return views


def _batched(ids: list[str]) -> list[list[str]]:
    return [ids[start : start + 5000] for start in range(0, len(ids), 5000)]


def _call_view(call: Call, result: Json | None, *, withheld: bool) -> CallView:
    status = "running" if result is None else "failed" if "error" in result else "done"
    if call.name == "use_skill" and status == "done":  # a skill is part of an agent's instructions
        result = None
    parts = ([], []) if withheld else (_parts(call.arguments), _parts(result))
    return CallView("workflow" if is_workflow(call.name) else call.name, status, withheld, *parts)


def _parts(values: Json | None) -> list[Part]:
    shown = [
        (name, value)
        for name, value in (values or {}).items()
        if name not in _FOR_THE_MODEL and value not in ("", [], None)
    ]
    return [Part(name, shorten(_readable(value), SHOWN)) for name, value in shown[:30]]


def _readable(value: object) -> str:
    """A list has a line for each entry."""
    if isinstance(value, list):
        return "\n".join(map(_in_a_line, value[:SHOWN]))
    return _in_a_line(value)


def _in_a_line(value: object) -> str:
    if isinstance(value, dict):
        return " · ".join(f"{name}: {_plain(each)}" for name, each in value.items())
    return " | ".join(map(_plain, value)) if isinstance(value, list) else _plain(value)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)
