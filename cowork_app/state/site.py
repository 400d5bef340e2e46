"""The super admin's checklist."""

from dataclasses import asdict

import reflex as rx

from backend.accounts.rights import require_admin
from backend.connectors import checklist
from backend.connectors.checklist import Checklist, MailSettings, SiteAddress
from backend.core.database import reading, transaction
from backend.llm.models import model_names
from cowork_app.state.session import action, asker, notify, request


class SiteState(rx.State):
    checklist: rx.Field[Checklist] = rx.field(default_factory=Checklist)
    has_model: rx.Field[bool] = rx.field(False)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def save_address(self, fields: dict[str, object]) -> None:
        require_admin(asker())
        if "public_url" in fields and not self.checklist.address_fixed:
            async with transaction() as db:
                await checklist.set_address(db, asker(), SiteAddress.model_validate(fields))
        await _read(self)
        if self.checklist.public_url:
            await checklist.try_address(asker())
        await notify(self, "site.address_works" if self.checklist.public_url else "common.saved")

    @request
    async def save_mail(self, fields: dict[str, object]) -> None:
        """`fields` are those that were changed. A new password goes to the server that the page shows."""
        shown = {"host": self.checklist.host, "user": self.checklist.user} if fields.get("secret") else {}
        async with transaction() as db:
            stored = asdict(await checklist.read_checklist(db, asker()))
            await checklist.set_mail(db, asker(), MailSettings.model_validate(stored | shown | fields))
        await _read(self)
        await _try_mail(self)

    @request
    async def try_mail(self, fields: dict[str, object]) -> None:  # noqa: ARG002
        await _try_mail(self)


async def _try_mail(state: SiteState) -> None:
    await checklist.try_mail(asker())
    await notify(state, "site.mail_sent")


async def _read(state: SiteState) -> None:
    async with reading() as db:
        state.checklist = await checklist.read_checklist(db, asker())
        state.has_model, state.loaded = bool(await model_names(db)), True
