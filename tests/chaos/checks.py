"""What must hold of a task that has ended, judged by the API, the mailbox and the model's log alone."""

from collections import Counter, defaultdict
from math import isclose

from backend.llm.gateway import MAX_ATTEMPTS
from backend.loop.calls import REJECTED
from backend.loop.outcomes import OUTCOME_UNKNOWN
from tests.chaos.task import insist


def most_at_once(spans):
    """Of `(who, start, end)`, the most that overlap and are of different `who`."""
    at_work, most = Counter(), 0
    edges = [edge for who, start, end in spans for edge in ((start, 1, who), (end, -1, who))]
    for _, change, who in sorted(edges):
        at_work[who] += change
        most = max(most, len(+at_work))
    return most


def _differences(what, found, expected):
    found, expected = Counter(found), Counter(expected)
    if found != expected:
        yield f"{what}: missing {list((expected - found).elements())}, too many {list((found - expected).elements())}"


class Audit:
    """`emails` are the subjects that the mailbox got for this task."""

    def __init__(self, task, emails):
        self.task, self.emails, self.log = task, emails, task.log
        query = {"conversation_id": task.id, "limit": 500}
        self.usage = insist(task.person, "GET", "/usage", params=query)["items"]
        self.status, self.sidebar, self.messages = task.read(), task.read("/sidebar"), task.read("/messages")["items"]
        self.cards = [each["approval"] for each in self.messages if each["approval"]]
        self.charged = Counter(each["input_tokens"] for each in self.usage)
        self.stored = [each for each in self.log if each.number in self.charged and not each.failure]
        failures = Counter(each.step for each in self.log if each.failure)
        self.given_up = {step for step, count in failures.items() if count >= MAX_ATTEMPTS}
        self.unknown_outcomes = len({each.work for each in self.log if OUTCOME_UNKNOWN in each.errors})

    def violations(self):
        checks = (self._read, self._ended, self._effects, self._emails, self._charges, self._stopped, self._limits)
        return self.task.violations + [each for check in checks for each in check()]

    def _read(self):
        yield from _differences("messages", [m["text"] for m in self.messages if m["role"] == "user"], self.task.sent)
        read = Counter(text for _, text in {(each.work, text) for each in self.stored for text in each.new_messages})
        for text in self.task.sent:
            if not read[text] and not self.task.stopped_at:
                yield f"never read: {text}"
            if read[text] > 1 and not self.given_up:
                yield f"read as new by {read[text]} runs: {text}"

    def _ended(self):
        if self.status["can_stop"] or any(card["status"] == "pending" for card in self.cards):
            yield f"it has not ended: {self.status['activity']}, {self.sidebar['subtasks']}"
        if not self.task.stopped_at:
            yield from (f"the goal {g['key']} is {g['status']}" for g in self.sidebar["goals"] if g["status"] != "done")
            failed = [each["title"] for each in self.sidebar["subtasks"] if each["status"] == "failed"]
            failed += [each["text"] for each in self.messages if each["kind"] in ("error", "paused")]
            if len(failed) > len(self.given_up):
                yield f"failed, though the model would have answered: {failed}"
        for error in {error for each in self.log for error in each.errors} - {REJECTED, OUTCOME_UNKNOWN}:
            if not (self.given_up and error.startswith("步驟「ask")):
                yield f"a call failed: {error}"

    def _arguments(self, name, *tools):
        return [arguments[name] for each in self.stored for tool, arguments in each.calls if tool in tools]

    def _effects(self):
        """They are exactly those of the replies that were charged."""
        subtasks, outputs = ([each["title"] for each in self.sidebar[part]] for part in ("subtasks", "outputs"))
        written = [each["text"] for each in self.messages if each["kind"] in ("goal_done", "answer")]
        yield from _differences("subtasks", subtasks, self._arguments("title", "delegate"))
        made = self._arguments("title", "record_output", "create_document", "create_table")
        cut_short = self.task.stopped_at or self.given_up  # then a workflow need not have come to each of its steps
        flows = [f"Flow {given['mark']}" for each in self.stored for _, given in each.calls if "mark" in given]
        yield from _differences("outputs", outputs, made + [each for each in flows if each in outputs or not cut_short])
        yield from _differences("written", written, self._arguments("text", "write_message"))
        cards, asked = [card["arguments"]["subject"] for card in self.cards], self._arguments("subject", "send_email")
        yield from _differences(
            "cards", cards, set(asked) & set(cards) if self.task.stopped_at or (flows and cut_short) else asked
        )

    def _emails(self):
        answers = {"approve": "approved", "reject": "rejected", None: "stopped"}
        for card in self.cards:
            if card["status"] != answers[decision := self.task.decisions.get(card["id"])]:
                yield f"a card is {card['status']} after the answer {decision}"
        approved = {c["arguments"]["subject"] for c in self.cards if self.task.decisions.get(c["id"]) == "approve"}
        yield from _differences("emails", self.emails, approved & set(self.emails))
        if len(unsent := approved - set(self.emails)) > self.unknown_outcomes and not self.task.stopped_at:
            yield f"approved and not sent, without a word to the model: {unsent}"

    def _charges(self):
        yield from _differences("charges", self.charged.elements(), [each.number for each in self.stored])
        if uncharged := {number for each in self.log for number in each.mentions} - set(self.charged):
            yield f"stored and not charged: {uncharged}"
        charges = Counter(each.step for each in self.stored)
        for step, kind in {each.step: each.kind for each in self.log}.items():
            if charges[step] > 1 or not (charges[step] or step in self.given_up or self.task.stopped_at):
                yield f"a round of a {kind} was charged {charges[step]} times"
        if not isclose(
            total := sum(each["credits"] for each in self.usage if each["purpose"] != "workflow"),
            self.status["credits_used"],
        ):
            yield f"the rounds cost {total}, and the conversation {self.status['credits_used']}"

    def _stopped(self):
        """A round in flight may come back, but nothing is asked on the strength of it."""
        if stopped_at := self.task.stopped_at:
            late = {each.number for each in self.stored if each.answered_at > stopped_at}
            yield from (f"a {each.kind} went on after the stop" for each in self.log if each.mentions & late)
            yield from (f"a {each.kind} began after the stop" for each in self.log if each.knows_of_a_stop)

    def _limits(self):
        runs = defaultdict(list)
        for work, *times in self.spans("run"):
            runs[work] += times
        if (most := most_at_once((work, min(times), max(times)) for work, times in runs.items())) > 1:
            yield f"{most} runs at once"
        if (most := most_at_once(self.spans("subtask"))) > 3:
            yield f"{most} subtasks at once"

    def spans(self, *kinds):
        """Only stored rounds count: a worker that has lost its job may still ask, to no effect."""
        return [(each.work, each.asked_at, each.answered_at) for each in self.stored if each.kind in kinds]
