"""One task, and what its person does to it."""

import itertools
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import httpx

from tests.chaos import script
from tests.support.waiting import eventually

PATIENCE_SECONDS = 120
_numbers = itertools.count(1)


def insist(person, method, path, /, also=(), **options):
    """Ask again while the site is away. Any other failure is a violation."""
    for _ in range(PATIENCE_SECONDS * 5):
        try:
            response = person.request(method, path, **options)
        except httpx.TransportError as error:
            assert not isinstance(error, httpx.TimeoutException), f"{method} {path} was not answered"
        else:
            if response.status_code != 503:
                assert response.is_success or response.status_code in also, f"{method} {path}: {response.status_code}"
                return response.json() if response.content else None
        time.sleep(0.2)
    raise AssertionError(f"{method} {path}: the site stayed away")


class Task:
    """`plan` is what the person does next, one at each look: None waits, "stop" stops, and a list is a request."""

    def __init__(self, person, agent, model, parts, plan=(), decide=lambda: "approve", scheduled=False):
        self.person, self.name, self.plan, self.decide = person, f"t{next(_numbers)}", list(plan), decide
        self.sent, self.decisions, self.violations = [], {}, []
        self.began_at, self.stopped_at, self.ended_at = time.monotonic(), None, None
        self.log = model.logs[self.name] = []
        self.id = self.due_at = None
        if scheduled:
            self._schedule(agent, parts)
        else:
            self.id = self._send("/conversations", parts, agent_id=agent, mode="task")["id"]

    @property
    def path(self):
        return f"/conversations/{self.id}"

    def _schedule(self, agent, parts):
        self.sent.append(text := script.request_text(self.name, 1, parts))
        at = datetime.now(UTC) + timedelta(seconds=80)  # the start of a minute that is at least 20 s away
        fields = {"agent_id": agent, "text": text, "cron": f"{at.minute} {at.hour} * * *", "time_zone": "UTC"}
        insist(self.person, "POST", "/schedules", also=[409], json=fields)
        self.due_at = time.monotonic() + 80

    def schedule(self):
        return next(each for each in insist(self.person, "GET", "/schedules")["items"] if each["text"] == self.sent[0])

    def has_fired(self):
        if history := self.schedule()["history"]:
            self.id, self.began_at = history[0]["conversation_id"], time.monotonic()
        return bool(history)

    def read(self, part=""):
        return insist(self.person, "GET", self.path + part, params={"limit": 500})

    def look(self, status):
        """Act on a status that was read after the last look."""
        if status["attention"] == "approval":
            self._answer_cards()
        elif self.plan:
            self._follow(self.plan.pop(0))
        elif status["can_stop"]:
            return
        elif status["attention"] == "error" and not self.stopped_at:
            self._send(f"{self.path}/messages", [])
        elif script.MARK.search(status["title"]):
            self.ended_at = time.monotonic()

    def see_through(self):
        def ended():
            time.sleep(0.03)
            self.look(self.read())
            return self.ended_at

        eventually(ended, PATIENCE_SECONDS)
        return self

    def count_running(self):
        running = Counter(each["status"] for each in self.read("/sidebar")["subtasks"])["running"]
        if running > 3:
            self.violations.append(f"{running} subtasks were shown as running")

    def _follow(self, step):
        if step == "stop":
            insist(self.person, "POST", f"{self.path}/stop")
            self.stopped_at = time.monotonic()
        elif step is not None:
            self._send(f"{self.path}/messages", step)

    def _send(self, path, parts, **fields):
        text = script.request_text(self.name, len(self.sent) + 1, parts)
        stored = insist(self.person, "POST", path, json={"text": text, **fields}, headers={"Idempotency-Key": text})
        self.sent.append(text)
        return stored

    def _answer_cards(self):
        for card in [each["approval"] for each in self.read("/messages")["items"] if each["approval"]]:
            if card["status"] == "pending":
                decision = self.decisions[card["id"]] = self.decide()
                # 409: an attempt whose response was lost had been stored.
                insist(self.person, "POST", f"/approvals/{card['id']}", also=[409], json={"decision": decision})
