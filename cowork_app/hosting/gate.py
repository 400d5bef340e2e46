"""Which events a browser may send."""

from typing import Any

import reflex as rx
from reflex.state import StateUpdate
from reflex_base.registry import RegistrationContext

_PAGE_LOADING = (".hydrate", ".hydrate_and_load", ".on_load_internal", ".set_is_hydrated")


class OnlyGuardedEvents(rx.Middleware):
    """Reflex gives every state a `setvar`, with which a browser could write any var, and lets it write to the log."""

    async def preprocess(self, app: Any, state: Any, event: Any) -> StateUpdate | None:  # noqa: ARG002
        handler = RegistrationContext.get().event_handlers[event.name].handler.fn
        own = handler.__module__.startswith("cowork_app.")
        allowed = getattr(handler, "guarded", False) if own else event.name.endswith(_PAGE_LOADING)
        return None if allowed else StateUpdate()
