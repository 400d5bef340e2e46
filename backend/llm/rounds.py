"""What goes into a round and what comes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from backend.llm.tables import Model, ModelKey

Json = dict[str, Any]


class Thinking(StrEnum):
    FAST = "fast"
    DEEP = "deep"


@dataclass(frozen=True)
class Route:
    """Which model is asked, with whose key."""

    model: Model
    key: ModelKey | None = None
    thinking: Thinking = Thinking.FAST

    @property
    def spends_credits(self) -> bool:
        return self.key is None


@dataclass(frozen=True)
class Request:
    messages: Sequence[Json]  # in LiteLLM's chat format
    tools: Sequence[Json] = ()
    last: bool = False
    # Kept by a caller whose messages only grow, for the gateway to note how it sent them.
    sent: list[Json] = field(default_factory=list[Json])


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Json | None  # None: the model did not write a JSON object


@dataclass(frozen=True)
class Reply:
    """Sound whatever the provider sent: it can be stored, and sent back to any provider."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    cut_off: bool = False
    provider_state: Json = field(default_factory=dict[str, Any])  # signed thinking and the like, sent back as it came

    @property
    def empty(self) -> bool:
        return not self.calls and not self.text.strip()
