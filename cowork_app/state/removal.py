"""Removing an account, one's own or as a super admin: what others use of it, and who takes that over."""

import reflex as rx

from backend.core.strings import Text
from backend.personal.removal import HandoverView, preview_handover
from cowork_app.state.session import action, asker


class RemovalState(rx.State):
    handover: rx.Field[HandoverView] = rx.field(default_factory=HandoverView)

    @action
    async def preview(self, person_id: Text, heir_id: Text) -> None:
        self.handover = await preview_handover(asker(), person_id, heir_id or None)

    @action
    async def close(self) -> None:
        self.handover = HandoverView()
