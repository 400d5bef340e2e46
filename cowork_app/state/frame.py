"""What surrounds every signed-in page: the list of conversations, and the person's menu."""

from dataclasses import dataclass
from datetime import datetime

import reflex as rx

from backend.accounts.joining import ReceivedInvitation, invitations_for
from backend.accounts.people import OwnChange, change_own
from backend.accounts.tables import Person
from backend.conversations.search import Found, search_conversations
from backend.core.database import Database, reading, transaction
from backend.core.strings import Words
from backend.core.texts import Language
from backend.modes.status import (
    Activity,
    ConversationView,
    open_conversations,
    pinned_conversations,
    recent_conversations,
)
from backend.sharing import bell
from backend.sharing.bell import ShareView
from cowork_app.state.session import action, asker, cookie_of, show, show_me
from cowork_app.state.tabs import LIST_PAGE, TABS, Follow, Tab

COUNTED = 200
FOUND = 30
_AT_WORK = (Activity.QUIET, Activity.NO_PLACE, Activity.WORKING)


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    mode: str
    group: str  # `needs_you`, `working` or `rest`
    status: str  # a key of the catalogue's `attention` section, or empty
    at: datetime
    unread: bool
    pinned: bool


@dataclass(frozen=True)
class Listing:
    pinned: list[ConversationView]
    recent: list[ConversationView]
    waiting: int


class FrameState(rx.State):
    entries: rx.Field[list[Entry]] = rx.field(default_factory=list)
    has_more: rx.Field[bool] = rx.field(False)
    waiting: rx.Field[int] = rx.field(0)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        tab = tab_of(self)
        tab.conversation_id, tab.follows, tab.busy = None, None, False
        if not self.router.url.path.startswith("/chat/"):  # a search lasts while its results are being opened
            show(await self.get_state(SearchState), words="", found=[])
        await show_account(self, asker())
        await _read(self, tab)

    @action
    async def show_more(self) -> None:
        tab = tab_of(self)
        tab.list_length += LIST_PAGE
        await _read(self, tab)

    @action
    async def set_language(self, language: Language) -> None:
        async with transaction() as db:
            await change_own(db, asker(), OwnChange(language=language))


class SearchState(rx.State):
    words: rx.Field[str] = rx.field("")
    found: rx.Field[list[Found]] = rx.field(default_factory=list)

    @action
    async def search(self, words: Words) -> None:
        async with reading() as db:
            self.words, self.found = words.strip(), await search_conversations(db, asker().id, words, FOUND)


class BellState(rx.State):
    shares: rx.Field[list[ShareView]] = rx.field(default_factory=list)
    invitations: rx.Field[list[ReceivedInvitation]] = rx.field(default_factory=list)
    unseen: rx.Field[int] = rx.field(0)

    @action
    async def mark_seen(self) -> None:
        if self.unseen:
            async with transaction() as db:
                await bell.mark_seen(db, asker())


async def show_account(state: rx.State, person: Person) -> None:
    await show_me(state, person)
    async with reading() as db:
        shares, invitations = await bell.shared_with(db, person), await invitations_for(db, person)
    show(
        await state.get_state(BellState),
        shares=shares,
        invitations=invitations,
        unseen=sum(not each.seen for each in shares) + len(invitations),
    )


def tab_of(state: rx.State) -> Tab:
    token = state.router.session.client_token
    return TABS.setdefault(token, Tab(token, cookie_of(state), asker().id))


async def follow(state: rx.State, show_again: Follow) -> None:
    """Show a page's data, now and as it changes."""
    tab = tab_of(state)
    tab.follows = show_again
    async with reading() as db:
        tab.busy = await show_again(state, db, asker())


async def _read(state: FrameState, tab: Tab) -> None:
    async with reading() as db:
        await show_list(state, tab, await read_listing(db, tab.person_id, tab.list_length))


async def read_listing(db: Database, person_id: str, length: int) -> Listing:
    waiting = sum(bool(each.attention) for each in await open_conversations(db, person_id, COUNTED))
    pinned = await pinned_conversations(db, person_id, LIST_PAGE)
    return Listing(pinned, await recent_conversations(db, person_id, length + 1), waiting)


async def show_list(state: rx.State, tab: Tab, listing: Listing) -> None:
    entries = list({each.id: entry_of(each) for each in [*listing.pinned, *listing.recent[: tab.list_length]]}.values())
    has_more = len(listing.recent) > tab.list_length
    show(await state.get_state(FrameState), entries=entries, has_more=has_more, waiting=listing.waiting, loaded=True)


def entry_of(conversation: ConversationView) -> Entry:
    group, status = "rest", ""
    if conversation.attention:
        group, status = "needs_you", conversation.attention
    elif conversation.activity in _AT_WORK:
        group, status = "working", conversation.activity
    return Entry(
        conversation.id,
        conversation.title,
        conversation.mode,
        group,
        status,
        conversation.last_message_at,
        conversation.unread,
        conversation.pinned,
    )
