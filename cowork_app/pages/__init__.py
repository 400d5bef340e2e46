"""One module a route, with layout only."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import reflex as rx


@dataclass(frozen=True)
class Page:
    route: str
    draw: Callable[[], rx.Component]
    on_load: list[Any] = field(default_factory=list[Any])
