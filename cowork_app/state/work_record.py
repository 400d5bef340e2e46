"""The open conversation's 「工作紀錄」."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import reflex as rx

from backend.accounts.tables import Person
from backend.agents.tables import Agent
from backend.conversations.access import own_conversation
from backend.conversations.tables import Mode
from backend.core import clock
from backend.core.credits import to_credits
from backend.core.database import Database, reading
from backend.core.errors import Refusal
from backend.core.strings import Text
from backend.credits.ledger import spent_in_conversation
from backend.reviewing.record import Work, latest_work
from backend.reviewing.rounds import WorkDetail, read_work
from cowork_app.state.frame import follow
from cowork_app.state.session import action, asker, show, slug_of

PAGE = 20
LONGEST_SHARE = 4  # a stretch in which nothing begins or ends is drawn at most so many times the median one


@dataclass(frozen=True)
class Bar:
    work: Work
    seconds: float
    left: float  # of the track's width, in percent
    width: float


class WorkRecordState(rx.State):
    shown_id: rx.Field[str] = rx.field("")
    bars: rx.Field[list[Bar]] = rx.field(default_factory=list)
    has_earlier: rx.Field[bool] = rx.field(False)
    used: rx.Field[float] = rx.field(0.0)
    cap: rx.Field[float | None] = rx.field(None)
    detail: rx.Field[WorkDetail | None] = rx.field(None)
    _open_id: str = ""
    _length: int = PAGE

    @action
    async def load(self) -> None:
        if self.router.url.query_parameters.get("tab") == "record":
            if self.shown_id != slug_of(self):
                self.shown_id, self._open_id, self._length = slug_of(self), "", PAGE
            await follow(self, _show_record)

    @action
    async def show_earlier(self) -> None:
        self._length += PAGE * 5
        await _read(self)

    @action
    async def toggle(self, work_id: Text) -> None:
        self._open_id = "" if work_id == self._open_id else work_id
        await _read(self)


async def _read(state: WorkRecordState) -> None:
    async with reading() as db:
        await _show_record(state, db, asker())


async def _show_record(state: rx.State, db: Database, person: Person) -> bool:
    page, works, detail, used, cap = await state.get_state(WorkRecordState), list[Work](), None, 0, None
    with suppress(Refusal):  # the page says whose it is, or that it has gone
        conversation = await own_conversation(db, person, page.shown_id)
        works, used = (
            await latest_work(db, conversation, page._length + 1),
            await spent_in_conversation(db, conversation.id),
        )
        if conversation.mode is Mode.TASK:
            cap = to_credits((await db.get_one(Agent, conversation.agent_id)).cap_units)
        detail = await read_work(db, person, conversation.id, page._open_id) if page._open_id else None
    show(
        page,
        bars=_bars(works[-page._length :]),
        has_earlier=len(works) > page._length,
        detail=detail,
        used=to_credits(used),
        cap=cap,
    )
    return any(each.status == "running" for each in works)


def _bars(works: Sequence[Work]) -> list[Bar]:
    """Long waits are shortened, so that a card left overnight does not squeeze all the rest."""
    now = clock.now().timestamp()
    spans = [(each.started_at.timestamp(), each.ended_at.timestamp() if each.ended_at else now) for each in works]
    moments = sorted({moment for span in spans for moment in span})
    gaps = [later - earlier for earlier, later in itertools.pairwise(moments)]
    longest = max(sorted(gaps)[len(gaps) // 2] * LONGEST_SHARE, 30) if gaps else 0
    places, total = dict.fromkeys(moments[:1], 0.0), 0.0
    for moment, gap in zip(moments[1:], gaps, strict=True):
        places[moment] = total = total + min(gap, longest)
    scale = 100 / (total or 1)
    return [
        Bar(
            work,
            round(end - start, 1),
            round(places[start] * scale, 1),
            round((places[end] - places[start]) * scale, 1),
        )
        for work, (start, end) in zip(works, spans, strict=True)
    ]
