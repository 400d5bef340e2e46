"""A transcript is append-only rows. Everything that the loop knows is read from them."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import orjson
import sqlalchemy as sa
from sqlmodel import Field, SQLModel

from backend.core.columns import choice, packed_json, table_of
from backend.core.database import Database, Transaction
from backend.core.prepared import Prepared
from backend.core.prompts import to_json
from backend.llm.rounds import Call, Json, Reply, Route
from backend.loop.tools import SHOWN_AT_ONCE


class StepKind(StrEnum):
    PROMPT = "prompt"  # {messages}: the opening, or a note from the loop
    REPLY = "reply"  # {reply, setup, last}
    BEGUN = "begun"  # {call_id, part?, outcome?}: an outside action, or one part of it, may have happened
    RESULT = "result"  # {call_id, result}


class Step(SQLModel, table=True):
    transcript_id: str = Field(primary_key=True)
    position: int = Field(primary_key=True)
    kind: StepKind = choice(StepKind)
    body: Json = packed_json()


_steps = table_of(Step)
_APPEND = Prepared(sa.insert(_steps), _steps.c.keys())
_DROP_OPENING = Prepared(sa.delete(_steps).where(_steps.c.transcript_id == sa.bindparam("id"), _steps.c.position == 0))
_READ = Prepared(
    sa.select(_steps.c.position, _steps.c.kind, _steps.c.body)
    .where(_steps.c.transcript_id == sa.bindparam("id"))
    .order_by(_steps.c.position)
)


@dataclass
class Round:
    """A reply, and what has come of its calls."""

    reply: Reply
    last: bool
    results: dict[str, Json] = field(default_factory=dict[str, Json])
    begun: set[str] = field(default_factory=set[str])
    parts: dict[str, dict[str, str]] = field(default_factory=dict[str, dict[str, str]])  # outcomes, by call and part
    noted: bool = False  # the loop has answered it with a note

    @property
    def open_calls(self) -> list[Call]:
        return [call for call in self.reply.calls if call.id not in self.results]

    @property
    def failed(self) -> bool:
        return any("error" in result for result in self.results.values())


@dataclass
class Transcript:
    id: str
    setup: str
    length: int = 0
    messages: list[Json] = field(default_factory=list[Json])
    rounds: list[Round] = field(default_factory=list[Round])
    sent: list[Json] = field(default_factory=list[Json])  # for its requests

    async def write(self, db: Transaction, kind: StepKind, body: Json) -> None:
        """The step counts here only once it is committed."""
        position = db.known[self.id] = db.known.get(self.id, self.length - 1) + 1
        write_step(db, self.id, position, kind, body)
        db.after_commit(lambda: self.take(kind, body))

    def take(self, kind: StepKind, body: Json) -> None:
        match kind:
            case StepKind.PROMPT:
                self.messages += body["messages"]
                if self.rounds:
                    self.rounds[-1].noted = True
            case StepKind.REPLY:
                reply = _reply_from(body["reply"])
                self.rounds.append(Round(reply, body["last"]))
                if not reply.empty:  # providers refuse an empty message
                    self.messages.append(_sent_back(reply, with_state=body["setup"] == self.setup))
            case StepKind.BEGUN if "part" in body:
                self.rounds[-1].parts.setdefault(body["call_id"], {})[body["part"]] = body["outcome"]
            case StepKind.BEGUN:
                self.rounds[-1].begun.add(body["call_id"])
            case StepKind.RESULT:
                self.rounds[-1].results[body["call_id"]] = body["result"]
                content = _shown(body["result"], f"{self.id}:{self.length}")
                self.messages.append({"role": "tool", "tool_call_id": body["call_id"], "content": content})
        self.length += 1


def write_step(db: Transaction, transcript_id: str, position: int, kind: StepKind, body: Json) -> None:
    db.write(_APPEND, (transcript_id, position), transcript_id=transcript_id, position=position, kind=kind, body=body)


def setup_of(route: Route, definitions: list[Json], edition: int) -> str:
    """Signed thinking is valid only for the model, effort, tools and opening that it was made with."""
    return hashlib.blake2s(
        orjson.dumps([route.model.litellm_model, route.thinking, definitions, edition]), digest_size=4
    ).hexdigest()


async def open_transcript(db: Transaction, transcript_id: str, system: str, messages: list[Json]) -> Json:
    opening = {"messages": [{"role": "system", "content": system}, *messages]}
    write_step(db, transcript_id, 0, StepKind.PROMPT, opening)
    return opening


def drop_opening(db: Transaction, transcript_id: str) -> None:
    """It is most of a transcript's size, and once the work has ended nothing reads it."""
    db.write(_DROP_OPENING, (transcript_id, 0), id=transcript_id)


async def reopen_transcript(db: Transaction, transcript_id: str, system: str, messages: list[Json]) -> None:
    """Give it another opening, and keep its rounds."""
    drop_opening(db, transcript_id)
    await open_transcript(db, transcript_id, system, messages)


async def read_on(db: Database, transcript: Transcript) -> None:
    """Take in its stored steps."""
    for position, kind, body in await db.ask(_READ, id=transcript.id):
        transcript.length = position
        transcript.take(kind, body)


def last_answer(rounds: Sequence[Round]) -> str:
    """The last reply's text, after those just before it that were cut off."""
    cut_off = itertools.takewhile(lambda each: each.reply.cut_off and not each.reply.calls, reversed(rounds[:-1]))
    return "".join(each.reply.text for each in [*list(cut_off)[::-1], rounds[-1]]).strip()


async def whole_result(db: Database, transcript_id: str, result_id: str) -> str | None:
    """The text of a result that was shown in part, if it is this transcript's."""
    position = result_id.removeprefix(f"{transcript_id}:")
    if position == result_id or not position.isdecimal() or len(position) > 9:  # noqa: PLR2004
        return None
    step = await db.get(Step, {"transcript_id": transcript_id, "position": int(position)})
    return to_json(step.body["result"]) if step and step.kind is StepKind.RESULT else None


def excerpt(text_id: str, part: str, offset: int, length: int) -> Json:
    """Part of a text of `length` characters, and how to get the rest."""
    end = offset + len(part)
    more = {"next": f"{length - end} characters remain: call read_more with this id and offset {end}."}
    return {"id": text_id, "text": part} | (more if end < length else {})


def _shown(result: Json, result_id: str) -> str:
    whole = to_json(result)
    # A result that is itself an excerpt has been cut to size already, though its JSON is longer.
    if len(whole) <= SHOWN_AT_ONCE or (
        result.keys() <= {"id", "text", "next"} and len(result.get("text", whole)) <= SHOWN_AT_ONCE
    ):
        return whole
    failure = {"error": "The call failed. Its long error follows."} if "error" in result else {}
    return to_json(failure | excerpt(result_id, whole[:SHOWN_AT_ONCE], 0, len(whole)))


def stored(reply: Reply) -> Json:
    return {name: value for name, value in vars(reply).items() if value} | {
        "calls": [vars(call) for call in reply.calls]
    }


def _reply_from(body: Json) -> Reply:
    fields: Json = body | {"calls": tuple(Call(**call) for call in body["calls"])}
    return Reply(**fields)


def _sent_back(reply: Reply, *, with_state: bool) -> Json:
    message: Json = {"role": "assistant", "content": reply.text if reply.text.strip() else None}
    if reply.calls:
        message["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": to_json(call.arguments or {})},
            }
            for call in reply.calls
        ]
    return message | (reply.provider_state if with_state else {})
