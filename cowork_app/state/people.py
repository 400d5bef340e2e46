"""The super admin's list of people, and invitations."""

from dataclasses import replace
from typing import Annotated

import reflex as rx
from pydantic import BaseModel, StringConstraints

from backend.accounts import links, people
from backend.accounts.links import Invitation
from backend.accounts.people import PersonChange, PersonView
from backend.accounts.rights import require_admin
from backend.core.database import reading, transaction
from backend.core.strings import Text, Words, cleaned
from backend.personal.removal import Confirmation, remove_account
from cowork_app.state.reveal import reveal, site_address
from cowork_app.state.session import Target, action, asker, notify, request

SHOWN = 100


class Inviting(BaseModel):
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), cleaned]


class PersonEdit(Target, PersonChange):
    pass


class Removing(Target, Confirmation):
    pass


class PeopleState(rx.State):
    people: rx.Field[list[PersonView]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    invitations: rx.Field[list[Invitation]] = rx.field(default_factory=list)
    _words: str = ""

    @action
    async def search(self, words: Words) -> None:
        self._words = words
        await _read(self)

    @request
    async def invite(self, fields: Inviting) -> None:
        async with transaction() as db:
            link = await site_address(db, self) + links.path_of(links.invite(db, asker(), fields.note))
        await _read(self)
        await reveal(self, "people.invitation", link)

    @request
    async def withdraw(self, fields: Target) -> None:
        async with transaction() as db:
            await links.withdraw(db, asker(), fields.id)
        await _read(self)

    @request
    async def change(self, fields: PersonEdit) -> None:
        async with transaction() as db:
            changed = await people.change_person(db, asker(), fields.id, fields)
        self.people = [people.view_person(changed) if each.id == changed.id else each for each in self.people]
        await notify(self, "common.saved")

    @request
    async def remove(self, fields: Removing) -> None:
        await remove_account(asker(), fields.id, fields)
        await _read(self)

    @action
    async def make_reset_link(self, person_id: Text) -> None:
        async with transaction() as db:
            link = await site_address(db, self) + links.path_of(await links.reset_link_for(db, asker(), person_id))
        await reveal(self, "people.reset_link", link)


async def _read(state: PeopleState) -> None:
    require_admin(asker())
    async with reading() as db:
        address, found = await site_address(db, state), await people.find_people(db, state._words, SHOWN + 1)
        state.invitations = [
            replace(each, path=each.path and address + each.path) for each in await links.open_invitations(db, asker())
        ]
    state.people, state.has_more = [people.view_person(each) for each in found[:SHOWN]], len(found) > SHOWN
