"""People who keep starting tasks, and check each some time after its end."""

import random
import threading
import time
from collections import Counter, defaultdict, deque

from tests.chaos import script
from tests.chaos.checks import Audit, most_at_once
from tests.chaos.task import Task, insist
from tests.support.client import Team, Workflow
from tests.support.servers import Mailbox

OPEN_TASKS = 7  # more than a person's five places
SCHEDULED_EVERY = 60  # two in so many tasks are started by a schedule
STUCK_SECONDS = 240  # without a round, so that a slow machine is no violation
TOOLS = ["create_document", "create_table", "send_email"]


def agent_of(team, person):
    person.patch("/me", current_project_id=person.post("/projects", name="Office")["id"])
    return team.agent(person, tools=[*TOOLS, Workflow(person, script.WORKFLOW).id])


class TaskMailbox(Mailbox):
    """Keeps only the subjects, by task, until they are taken."""

    def __init__(self):
        super().__init__()
        self.subjects = defaultdict(list)

    async def handle_DATA(self, *details):  # noqa: N802
        accepted = await super().handle_DATA(*details)
        subject = str(self.messages.pop()["Subject"])
        self.recipients.clear()
        self.subjects[script.TASK.match(subject)[1]].append(subject)
        return accepted

    def take(self, task):
        return self.subjects.pop(task.name, [])


class Office:
    """`cooling` is the time that a task is left alone before its check, for a stale worker to do its harm in."""

    def __init__(self, site, model, mailbox, *, seed, people, pace, cooling, on_checked):
        self.model, self.mailbox, self.pace, self.cooling = model, mailbox, pace, cooling
        self.on_checked = on_checked
        self.violations, self.counts, self.peaks = [], Counter(), Counter()
        self.closing, self.abandoned, self.lock = threading.Event(), threading.Event(), threading.Lock()
        team = Team(site, model)
        self.desks = [Desk(self, team, random.Random(f"{seed} person {n}")) for n in range(people)]

    def __enter__(self):
        for desk in self.desks:
            desk.start()
        return self

    def __exit__(self, failure, *_):
        """Start no more tasks, and see the open ones through."""
        (self.abandoned if failure else self.closing).set()
        for desk in self.desks:
            desk.join()
        self.violations += [f"an email came long after its task's end: {each}" for each in self.mailbox.subjects]

    def count(self, **amounts):
        with self.lock:
            self.counts.update(amounts)

    def note_peak(self, what, amount):
        with self.lock:
            self.peaks[what] = max(self.peaks[what], amount)


class Desk(threading.Thread):
    def __init__(self, office, team, chance):
        super().__init__(daemon=True)
        self.office, self.chance, self.person = office, chance, team.person(unlimited_credits=True)
        self.agent = agent_of(team, self.person)
        self.scheduled, self.started = [], 0
        self.open, self.ended, self.spans = [], deque(), deque(maxlen=500)
        self.last_id = None

    def run(self):
        office = self.office
        while (self.open or self.scheduled or self.ended or not office.closing.is_set()) and not office.abandoned.wait(
            office.pace
        ):
            try:
                if len(self.open) < OPEN_TASKS and not office.closing.is_set():
                    self._start_task()
                self._await_firings()
                if self.open:
                    self._look()
                while self.ended and self.ended[0].ended_at + office.cooling < time.monotonic():
                    self._check(self.ended.popleft())
            except Exception as error:
                office.violations.append(f"a person could not go on: {error!r}")
                if len(office.violations) > 1000 or office.closing.is_set():
                    return

    def _parts(self):
        return self.chance.choices(
            ["note", "page", "table", "flow", "mail", "mail"], k=self.chance.choice([1, 1, 1, 1, 2, 2, 5])
        )

    def _start_task(self):
        chance = self.chance
        later = chance.choices([[], ["stop"], [self._parts()], [[]]], weights=[70, 14, 8, 8])[0]
        plan = [None] * chance.randrange(8) + later if later else []
        decisions = random.Random(chance.random())
        task = Task(
            self.person,
            self.agent,
            self.office.model,
            self._parts(),
            plan,
            decide=lambda: decisions.choice(["approve", "approve", "reject"]),
            scheduled=self.started % SCHEDULED_EVERY < 2,
        )
        task.listed_after, self.last_id, self.started = self.last_id, task.id or self.last_id, self.started + 1
        (self.open if task.id else self.scheduled).append(task)
        self.office.count(started=1)

    def _await_firings(self):
        for task in list(self.scheduled):
            if task.has_fired():
                self.open.append(task)
            elif time.monotonic() > task.due_at + STUCK_SECONDS:
                self.office.violations.append(f"{task.name}: its schedule did not fire")
            else:
                continue
            self.scheduled.remove(task)

    def _look(self):
        query = {"limit": 500} | (
            {"after": after} if (after := min(each.listed_after or "" for each in self.open)) else {}
        )
        listed = {each["id"]: each for each in insist(self.person, "GET", "/conversations", params=query)["items"]}
        self._within_places(sum(each["activity"] == "working" for each in listed.values()))
        self.chance.choice(self.open).count_running()
        for task in list(self.open):
            task.look(listed[task.id])
            last_round_at = task.log[-1].asked_at if task.log else task.began_at
            if not task.ended_at and time.monotonic() > last_round_at + STUCK_SECONDS:
                task.ended_at = time.monotonic()
                task.violations.append(f"still {listed[task.id]['activity']} after {STUCK_SECONDS} s without a round")
            if task.ended_at:
                self.open.remove(task)
                self.ended.append(task)

    def _check(self, task):
        office = self.office
        audit = Audit(task, office.mailbox.take(task))
        if task.due_at:
            if len((schedule := task.schedule())["history"]) != 1:
                task.violations.append(f"its schedule fired more than once: {schedule['history']}")
            insist(self.person, "DELETE", f"/schedules/{schedule['id']}", also=[404])
        del office.model.logs[task.name]
        office.violations += [f"{task.name} ({task.id}): {each}" for each in audit.violations()]
        self.spans += [(task.name, start, end) for _, start, end in audit.spans("run", "subtask")]
        self._within_places(most_at_once(self.spans))
        office.on_checked(task.log)
        office.note_peak("subtasks of a conversation", most_at_once(audit.spans("subtask")))
        office.count(
            checked=1,
            scheduled=bool(task.due_at),
            workflow_rounds=sum(each.kind == "step" for each in audit.stored),
            stopped=bool(task.stopped_at),
            rounds=len(audit.stored),
            emails=len(audit.emails),
            rejected=sum(each == "reject" for each in task.decisions.values()),
            unknown_outcomes=audit.unknown_outcomes,
            error_messages=sum(each["kind"] == "error" for each in audit.messages),
        )

    def _within_places(self, at_work):
        self.office.note_peak("conversations of a person", at_work)
        if at_work > 5:
            self.office.violations.append(f"{at_work} conversations of one person at work")
