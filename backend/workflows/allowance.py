"""The limits that a run shares with all the runs that it calls."""

from dataclasses import dataclass

from backend.core.errors import Conflict

MAX_STEP_RUNS = 10_000
MAX_STORED_CHARACTERS = 50_000_000


@dataclass
class Allowance:
    """Past it every further step is refused, whatever its `on_error` says."""

    steps: int = MAX_STEP_RUNS
    characters: int = MAX_STORED_CHARACTERS
    out_of_credits: Conflict | None = None

    def check(self) -> None:
        if self.out_of_credits:
            raise self.out_of_credits
        if self.steps < 0:
            raise Conflict("workflow_too_many_runs", limit=MAX_STEP_RUNS)
        if self.characters < 0:
            raise Conflict("workflow_too_much_data", limit=MAX_STORED_CHARACTERS)
