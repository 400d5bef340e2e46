"""Keeps a page on show while its socket reconnects."""

from typing import Any

import reflex as rx
from reflex.state import StateUpdate
from reflex_base.event import Event
from reflex_base.registry import RegistrationContext


class LoadBeforeHydrating(rx.Middleware):
    """Runs a reconnected page's `on_load` handlers before its whole state is sent, and not after.

    The state is empty after a restart. Sent like that, it would turn the page into a spinner, which closes its dialogs
    and throws away whatever is typed in its forms.
    """

    async def preprocess(self, app: Any, state: Any, event: Any) -> StateUpdate | None:  # noqa: ARG002
        reconnects = event.name.endswith(".hydrate_and_load") and "hashes" not in event.payload
        if not reconnects:
            return None
        loads = RegistrationContext.get().app.get_load_events(state.router.url.path)
        return StateUpdate(events=Event.from_event_type([*loads, rx.State.hydrate, rx.State.set_is_hydrated(True)]))
