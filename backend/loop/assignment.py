"""What the loop is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, Generic, Protocol, TypeVar

from backend.core.database import Database, Transaction
from backend.core.errors import Refusal
from backend.core.jobs import Lease
from backend.core.texts import Language, text
from backend.credits.ledger import Payer
from backend.llm.failures import Cause, ModelFailure
from backend.llm.rounds import Json, Route
from backend.loop.outcomes import PartResult
from backend.loop.tools import Action, Procedure, Tool
from backend.loop.transcript import Round, Transcript

MAX_ROUNDS = 20
_INSIDE = "\x1f"  # parts the ids of calls made inside others. No model's id has it, since it is cleaned away.

C = TypeVar("C")


class Report(Protocol):
    """Records on a card what has come of its call. With `quiet`, a failure is not listed as needing the person."""

    async def __call__(self, db: Transaction, results: Sequence[PartResult], *, quiet: bool) -> None: ...


@dataclass(frozen=True)
class Answer:
    """The person's answer to the card of one call."""

    call_id: str
    approved: bool
    report: Report
    note: str = ""
    maybe_done: bool = False
    frozen: Json = field(default_factory=dict[str, Any])

    def within(self, outer: str) -> "Answer | None":
        """As it is seen inside the call or step that raised the card, and nowhere else."""
        first, inside, rest = self.call_id.partition(_INSIDE)
        return replace(self, call_id=rest) if inside and first == outer else None


class Audience(Protocol):
    """Somebody who watches the reply stream, and can break it off."""

    def hear_text(self, so_far: str) -> None: ...
    def hear_step(self, transcript: Transcript) -> None: ...
    async def until_stopped(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Assignment(Generic[C]):
    """The job's subject names the transcript, which its caller has opened."""

    lease: Lease
    route: Route
    payer: Payer
    language: Language
    tools: Sequence[Tool[C] | Action[C] | Procedure]
    context: C
    if_cut_off: str  # what the model is told
    if_empty: str | None = None  # None: an empty reply is an answer
    answer: Answer | None = None
    brake_at_cap: Callable[[Database, str], Awaitable[None]] | None = None  # given the conversation's id
    # For work that can be stopped by itself while its job goes on. Once it has said yes, that stands.
    is_called_off: Callable[[Database], Awaitable[bool]] | None = None
    around_request: Callable[[], AbstractAsyncContextManager[None]] = nullcontext  # may wait, or raise a `Refusal`
    earlier_rounds: int = 0  # before the last card: they do not count
    # For `work_on`. `hold` takes the person's lock and the job's fence, and `conclude` then ends the job.
    hold: Callable[[Transaction, Lease], Awaitable[object]] | None = None
    conclude: "Callable[[Transaction, Assignment[C], Outcome, Sequence[Round]], Awaitable[None]] | None" = None
    locks_person: bool = False  # its tools change what the scheduling rules read
    between_rounds: Callable[[Round], Awaitable[None]] | None = None  # may be called again after a crash
    edition: int = 0  # of the transcript's opening, which is rewritten only when the model cannot take it
    audience: Audience | None = None
    opening: Json | None = None  # if it has only just been stored, with the job not stopped, so nothing need be read

    @property
    def definitions(self) -> list[Json]:
        return [tool.definition for tool in self.tools if tool.listed]


class Ending(Enum):
    ANSWERED = auto()
    EMPTY = auto()
    OUT_OF_ROUNDS = auto()
    OUT_OF_TIME = auto()
    STOPPED = auto()


@dataclass(frozen=True)
class Finished:
    ending: Ending
    text: str = ""


@dataclass(frozen=True)
class NeedsCard:
    call_id: str
    tool: str
    arguments: Json
    rounds: int
    frozen: Json

    def under(self, outer: str) -> "NeedsCard":
        return replace(self, call_id=f"{outer}{_INSIDE}{self.call_id}")

    def label(self, language: Language) -> str:
        return self.frozen.get("label") or text(f"tool.{self.tool}", language)


@dataclass(frozen=True)
class Failed:
    cause: Refusal


Outcome = Finished | NeedsCard | Failed


def too_long(outcome: Outcome) -> bool:
    """Only its refusal tells how much a model can take."""
    failure = outcome.cause if isinstance(outcome, Failed) else None
    return isinstance(failure, ModelFailure) and failure.cause is Cause.TOO_LONG
