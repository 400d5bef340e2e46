"""A model step or a tool step, done by the loop that subtasks use."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson
from pydantic import ValidationError

from backend.core.errors import Conflict
from backend.core.prompts import prompt
from backend.core.strings import clean_json
from backend.everyday.always import READ_MORE
from backend.everyday.groups import AgentTool
from backend.llm.rounds import Call, Json, Reply
from backend.loop.assignment import MAX_ROUNDS, Assignment, Ending, Failed, Finished, NeedsCard
from backend.loop.calls import REJECTED, Calls
from backend.loop.loop import go_on
from backend.loop.progress import Progress
from backend.loop.tools import Tool
from backend.loop.transcript import StepKind, Transcript, last_answer, setup_of, stored
from backend.workflows.definition import Kind, Values, schema_of
from backend.workflows.guard import Halted
from backend.workflows.operations import as_text
from backend.workflows.plan import Planned

CUT_OFF = "Your reply hit the output limit. Go on exactly where it stopped, without repeating anything."
EMPTY = "Your reply was empty. Give your answer now."
MAX_ITEMS = 1000
GIVE_RESULT = "give_result"
_CALL = "call"


@dataclass(frozen=True)
class Leaf:
    """`given` is the step's prompt or arguments, filled in. The transcript's opening is made from it."""

    planned: Planned
    given: Any
    work: Assignment[Any]

    @classmethod
    def of(cls, planned: Planned, given: Any, work: Assignment[Any], tools: Sequence[AgentTool]) -> "Leaf":
        own = [each if each.listed else replace(each, listed=True) for each in tools]
        if planned.kind is Kind.MODEL:
            own += [*([READ_MORE] if own else []), *([_give_result(planned, planned.fields)] if planned.fields else [])]
        return cls(planned, given, replace(work, tools=own))

    def transcript(self, its_id: str) -> Transcript:
        if self.planned.kind is Kind.TOOL:
            transcript = Transcript(its_id, "")
            call = Call(
                _CALL, self.planned.step.tool, {"limit": MAX_ITEMS, **self.given} if self._queries else self.given
            )
            transcript.take(StepKind.REPLY, {"reply": stored(Reply(calls=(call,))), "setup": "", "last": False})
            return transcript
        transcript = Transcript(its_id, setup_of(self.work.route, self.work.definitions, 0))
        system = prompt("workflows", "step", has_fields=bool(self.planned.fields), language=self.work.language)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": as_text(self.given) or "-"}]
        transcript.take(StepKind.PROMPT, {"messages": messages})
        return transcript

    async def do(self, progress: Progress) -> Any:
        """Return its value or a `NeedsCard`, or raise a `Refusal` or `Halted`."""
        return await (self._call(progress) if self.planned.kind is Kind.TOOL else self._ask(progress))

    async def _call(self, progress: Progress) -> Any:
        [only] = progress.transcript.rounds
        if card := await Calls(progress, only).run():
            return card
        if "error" not in (result := only.results[_CALL]):
            return self._value_of(result)
        if progress.halt():
            raise Halted
        if str(result["error"]).startswith(REJECTED):
            raise Conflict("step_rejected")
        raise Conflict("tool_said", detail=result["error"])

    @property
    def _queries(self) -> bool:
        return self.planned.step.tool == "query_table"

    def _value_of(self, result: Json) -> Json:
        """A model is told in `next` that a result is only a part. A later step would take it for the whole."""
        value = {name: each for name, each in result.items() if name != "next"}
        if not self._queries:
            return value | ({"more": True} if str(result.get("next")).startswith("There are more") else {})
        if "next" in result and not self.given.get("limit"):
            raise Conflict("step_too_many_rows", count=result["matches"], limit=MAX_ITEMS)
        return value | {"rows": [dict(zip(result["columns"], row, strict=True)) for row in result["rows"]]}

    async def _ask(self, progress: Progress) -> Any:
        match await go_on(progress):
            case NeedsCard() as card:
                return card
            case Finished(Ending.ANSWERED):
                return self._answer(progress.transcript)
            case Finished(Ending.OUT_OF_ROUNDS):
                raise Conflict("step_out_of_rounds", rounds=MAX_ROUNDS)
            case Finished(Ending.EMPTY):
                raise Conflict("model_silent", model=self.work.route.model.name)
            case Failed(cause) if not progress.halt():
                raise cause
            case _:
                raise Halted

    def _answer(self, transcript: Transcript) -> Any:
        latest, said = transcript.rounds[-1], last_answer(transcript.rounds)
        if not self.planned.fields:
            return said
        for call in reversed(latest.reply.calls):
            if call.name == GIVE_RESULT:
                return latest.results[call.id]["values"]
        with suppress(ValueError, ValidationError):  # some models write the object where they should have called
            written = clean_json(orjson.loads(said[said.find("{") : said.rfind("}") + 1]))
            return self.planned.fields.model_validate(written).by_name()
        raise Conflict("step_gave_no_fields")


def _give_result(planned: Planned, fields: type[Values]) -> Tool[Any]:
    async def keep(_db: object, _place: object, values: Values) -> Json:
        return {"values": values.by_name()}

    definition = {"description": "Give this step's result. That ends it.", "parameters": schema_of(planned.step.fields)}
    return Tool(name=GIVE_RESULT, arguments=fields, given_definition=definition, run=keep, ends=True)
