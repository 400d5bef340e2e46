"""What came of a call that the person approved, as its card shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from backend.llm.rounds import Json

# What the model is told. A card says the same in the person's language.
DONE = "done"
OUTCOME_UNKNOWN = (
    "This action was begun, but it is not known whether it took effect. It was not repeated. "
    "Do not try it again; say that the person should check."
)
WORK_ENDED = "The work has ended, so this action was not done."


class CallStatus(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    PARTIAL = "partial"  # only of a whole call, some of whose parts are done
    FAILED = "failed"
    UNKNOWN = "unknown"

    @property
    def is_final(self) -> bool:
        return self not in (CallStatus.WAITING, CallStatus.RUNNING)

    @property
    def went_wrong(self) -> bool:
        return self.is_final and self is not CallStatus.DONE


@dataclass(frozen=True)
class PartResult:
    """The result for one recipient of an email, or with no `name`, of a call that has no parts."""

    name: str
    status: CallStatus
    reason: str = ""  # why it failed. Empty if it was never tried

    @classmethod
    def from_answer(cls, name: str, answer: str) -> "PartResult":
        """`answer` is what the model is told of the part: `DONE`, or an error."""
        if answer == DONE:
            return cls(name, CallStatus.DONE)
        if OUTCOME_UNKNOWN in answer:
            return cls(name, CallStatus.UNKNOWN)
        return cls(name, CallStatus.FAILED, "" if answer == WORK_ENDED else answer)

    def when_work_ends(self, *, maybe_done: bool) -> "PartResult":
        """A part that was waiting will never run, and nobody will learn how a running one ended."""
        if self.status.is_final:
            return self
        begun = maybe_done or self.status is CallStatus.RUNNING
        return PartResult(self.name, CallStatus.UNKNOWN if begun else CallStatus.FAILED)


def results_of_whole(result: Json) -> list[PartResult]:
    """Return the one result of a call that has no parts, given what the model is told."""
    return [PartResult.from_answer("", str(result.get("error", DONE)))]


def results_so_far(parts: Sequence[str], answers: Mapping[str, str], running: str | None = None) -> list[PartResult]:
    return [
        PartResult.from_answer(part, answers[part])
        if part in answers
        else PartResult(part, CallStatus.RUNNING if part == running else CallStatus.WAITING)
        for part in parts
    ]


def overall_status(parts: Sequence[PartResult]) -> CallStatus:
    statuses = {part.status for part in parts}
    if len(statuses) == 1:
        return statuses.pop()
    if not all(each.is_final for each in statuses):
        return CallStatus.RUNNING
    return CallStatus.PARTIAL if CallStatus.DONE in statuses else CallStatus.UNKNOWN
