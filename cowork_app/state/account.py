"""A person's own name, password, notifications and API tokens."""

import reflex as rx
from pydantic import BaseModel

from backend.accounts import people, sign_ins
from backend.accounts.oidc import is_connected
from backend.accounts.people import OwnChange, PasswordChange
from backend.accounts.sign_ins import TokenView
from backend.accounts.tables import SignInKind
from backend.core.database import reading, transaction
from backend.core.strings import Name
from backend.core.texts import text
from backend.push.outbox import push_to
from cowork_app.state.reveal import reveal
from cowork_app.state.session import Target, action, asker, cookie_of, notify, request


class Named(BaseModel):
    name: Name


class AccountState(rx.State):
    browsers: rx.Field[list[TokenView]] = rx.field(default_factory=list)
    connected: rx.Field[bool] = rx.field(False)
    tokens: rx.Field[list[TokenView]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def save(self, fields: OwnChange) -> None:
        async with transaction() as db:
            await people.change_own(db, asker(), fields)
        await notify(self, "common.saved")

    @request
    async def change_password(self, fields: PasswordChange) -> None:
        await people.change_password(asker(), cookie_of(self), fields)
        await _read(self)
        await notify(self, "account.password_changed")

    @action
    async def try_push(self) -> None:
        async with transaction() as db:
            browsers = await push_to(db, asker().id, text("push.test_body", asker().language))
        await notify(self, "push.test_sent" if browsers else "push.no_browsers")

    @request
    async def make_token(self, fields: Named) -> None:
        async with transaction() as db:
            token = sign_ins.sign_in(db, asker(), SignInKind.API, fields.name)
        await _read(self)
        await reveal(self, "account.token", token)

    @request
    async def revoke(self, fields: Target) -> None:
        async with transaction() as db:
            await sign_ins.revoke(db, asker(), fields.id)
        await _read(self)


async def _read(state: AccountState) -> None:
    async with reading() as db:
        every, state.connected = (
            await sign_ins.list_sign_ins(db, asker(), cookie_of(state)),
            await is_connected(db, asker()),
        )
    state.browsers = [each for each in reversed(every) if each.kind is SignInKind.BROWSER]
    state.tokens = [each for each in every if each.kind is SignInKind.API]
