"""Credits are exact: they are kept as whole billionths of a credit."""

from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated

from pydantic import Field

UNITS_PER_CREDIT = 10**9
DOLLARS_PER_CREDIT = Decimal("0.10")

Credits = Annotated[Decimal, Field(ge=0, le=10**9)]


def to_units(credits: Decimal) -> int:
    return int((credits * UNITS_PER_CREDIT).to_integral_value(ROUND_HALF_UP))


def to_credits(units: int) -> float:
    return units / UNITS_PER_CREDIT


def show_credits(units: int, decimals: int = 2) -> str:
    """No trailing zeros."""
    rounded = (Decimal(units) / UNITS_PER_CREDIT).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP)
    return f"{rounded.normalize():f}"
