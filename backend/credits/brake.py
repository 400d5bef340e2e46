"""The brake: work that has started may go a little over a limit on credits, and then asks the model no more."""

from backend.core.credits import UNITS_PER_CREDIT
from backend.core.errors import Forbidden

LEAST_MARGIN_UNITS = 10 * UNITS_PER_CREDIT
MARGIN_DIVISOR = 5


class Braked(Forbidden):
    """Raised in place of a round, once its payer is too far over their allowance or the task over its cap."""


class PastAllowance(Braked):
    def __init__(self) -> None:
        super().__init__("no_credits")


class PastCap(Braked):
    def __init__(self) -> None:
        super().__init__("cap_reached")


def is_past_margin(spent_units: int, limit_units: int) -> bool:
    """The margin is a fifth of the limit, or 10 credits if that is more."""
    return spent_units > limit_units + max(limit_units // MARGIN_DIVISOR, LEAST_MARGIN_UNITS)
