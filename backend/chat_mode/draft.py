"""A reply while it is being written: what the person's tabs are shown, and how their stop reaches it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from backend.agents.tables import is_workflow
from backend.chat_mode.tables import Turn
from backend.core import events, jobs
from backend.core.database import reading
from backend.core.events import ToolStep
from backend.core.outages import Outage
from backend.core.strings import one_line
from backend.llm.rounds import Call, Json
from backend.loop.calls import REJECTED
from backend.loop.tools import unwrapped
from backend.loop.transcript import Round, Transcript

PAUSE_SECONDS = 0.05
STOP_CHECK_SECONDS = 2  # in case the event is lost
SUBJECT_LENGTH = 160


def written(rounds: Sequence[Round]) -> str:
    """A reply that was cut off goes straight on in the next."""
    return "".join(
        each.reply.text + ("" if each.reply.cut_off else "\n\n") for each in rounds if each.reply.text.strip()
    )


def steps_of(rounds: Sequence[Round]) -> list[ToolStep]:
    """The calls that have a result."""
    return [
        _step(call, each.results[call.id]) for each in rounds for call in each.reply.calls if call.id in each.results
    ]


def _step(call: Call, result: Json | None) -> ToolStep:
    call = unwrapped(call)
    if result and "error" in result:
        cause = str(result["error"])  # a card says itself that it was rejected
        return ToolStep(
            "workflow" if is_workflow(call.name) else call.name,
            "failed",
            "" if cause.startswith(REJECTED) else one_line(cause, SUBJECT_LENGTH),
        )
    known = (call.arguments or {}) | (result or {})
    subject = next((known[name] for name in ("title", "name", "subject", "query", "url") if known.get(name)), "")
    if is_workflow(call.name):
        return ToolStep("workflow", "running" if result is None else "done", (result or {}).get("workflow", ""))
    status = "running" if result is None else "done"
    return ToolStep(call.name, status, one_line(str(subject), SUBJECT_LENGTH), (result or {}).get("path", ""))


@dataclass
class Draft:
    """Publishes a change at once, and then pauses: longer as the text grows, since each event carries all of it."""

    lease: jobs.Lease
    turn: Turn
    stored: str = ""
    streaming: str = ""
    steps: list[ToolStep] = field(default_factory=list[ToolStep])
    published: events.Drafted | None = None
    pause: asyncio.TimerHandle | None = None
    repeat: asyncio.TimerHandle | None = None

    def hear_text(self, so_far: str) -> None:
        self.streaming = so_far
        self._publish()

    def hear_step(self, transcript: Transcript) -> None:
        rounds = transcript.rounds
        self.stored, self.streaming = written(rounds[self.turn.earlier_rounds :]), ""
        running = [_step(call, None) for each in rounds[-1:] if not each.last for call in each.open_calls[:1]]
        self.steps = steps_of(rounds)[self.turn.earlier_steps :] + running
        self._publish()

    def _publish(self, *, paused_enough: bool = False) -> None:
        if self.pause and not paused_enough:
            return
        event, self.pause = (
            events.Drafted(self.turn.conversation_id, self.stored + self.streaming, (*self.steps,)),
            None,
        )
        if event != self.published and (event.text or event.steps or self.published):
            self.published = event
            self._say(event)
            seconds = PAUSE_SECONDS * (1 + len(event.text) / 4000)
            self.pause = asyncio.get_running_loop().call_later(seconds, lambda: self._publish(paused_enough=True))

    def _say(self, event: events.Drafted) -> None:
        """And again each second, for a tab that opens while nothing changes."""
        events.publish(event)
        if self.repeat:
            self.repeat.cancel()
        self.repeat = asyncio.get_running_loop().call_later(1, self._say, event)

    def close(self) -> None:
        for timer in filter(None, (self.pause, self.repeat)):
            timer.cancel()

    async def until_stopped(self) -> None:
        changed = asyncio.Event()

        def hear(event: events.Event) -> None:
            if isinstance(event, events.Changed) and event.conversation_id == self.turn.conversation_id:
                changed.set()

        with events.listening(hear):
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(STOP_CHECK_SECONDS):  # `wait_for` can swallow a cancellation
                        await changed.wait()
                changed.clear()
                # Cancelled in the middle of a statement, the read would cost its connection.
                if await asyncio.shield(self._is_stopped()):
                    return

    async def _is_stopped(self) -> bool:
        with suppress(Outage, jobs.LeaseLost):  # the reply's own next write finds out
            async with reading() as db:
                return await jobs.is_stopped(db, self.lease)
        return False
