"""Random events through the whole backend. Work is seen from outside, as the rounds that the model holds."""

from collections import Counter

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.backend.task_mode.scenes import end_every_run, new_messages
from tests.support.client import unique
from tests.support.model import call, delegate, email, goal, write

CONVERSATIONS = 7
any_conversation, any_one = st.sampled_from(range(CONVERSATIONS)), st.integers(0, 19)
any_decision = st.sampled_from(["reject", "approve"])
REPLIES = {
    "run": [
        lambda asked: asked.end(*(delegate("Work") for _ in range(4))),
        lambda asked: asked.reply(goal("g"), delegate("Work", goal="g")),
        lambda asked: asked.end(write("need_user", "Which?")),
        lambda asked: asked.reply(goal("g", status="dropped")),
        lambda asked: asked.say("Closing words."),
        lambda asked: asked.fail(400),
    ],
    "subtask": [
        lambda asked: asked.reply(email(subject=unique("mail"))),
        lambda asked: asked.reply(email(subject=unique("mail")), email(subject=unique("mail"))),
        lambda asked: asked.say("Done."),
        lambda asked: asked.reply(call("current_time")),
        lambda asked: asked.say(""),
        lambda asked: asked.fail(400),
    ],
}


class OnePersonsWork(RuleBasedStateMachine):
    def __init__(self, team, mailbox):
        super().__init__()
        self.site, self.model, self.mailbox, self.owner, self.me = (
            team.site,
            team.model,
            mailbox,
            team.me,
            team.person(),
        )
        self.model.rounds.clear()
        self.mailbox.messages.clear()
        self.approved, self.asked_before_stop, self.agents, self.tasks = [], {}, [], []
        for number in range(CONVERSATIONS):
            self.agents.append(team.agent(instructions=f"<{number}>", tools=["send_email"]))
            self.set_access(number, True)
            self.tasks.append(team.started(unique("message"), agent=self.agents[number], by=self.me))
        self.site.settle(self.model)
        for number, reply in enumerate([0, 0, 1, 1]):
            REPLIES["run"][reply](self.rounds_of(number)[0])
        self.site.settle(self.model)
        REPLIES["subtask"][1](self.in_flight(0)[0])

    def rounds_of(self, number):
        return [each for each in self.model.rounds if f"<{number}>" in each.text]

    def in_flight(self, number):
        return [each for each in self.rounds_of(number) if not each.answered]

    @rule(number=any_conversation, count=st.sampled_from([2, 1]), now=st.booleans())
    def send(self, number, count, now):
        for _ in range(count):
            sent = self.me.request("POST", f"{self.tasks[number].path}/messages", json={"text": unique("message")})
            if sent.is_success:
                self.asked_before_stop.pop(number, None)
        if now:
            self.start_now(number)

    @rule(number=any_conversation)
    def start_now(self, number):
        self.tasks[number].start_now()

    @rule(number=any_conversation)
    def stop(self, number):
        self.tasks[number].stop()
        self.asked_before_stop[number] = len(self.rounds_of(number))

    @rule(replies=st.lists(st.tuples(any_one, st.sampled_from(range(6))), min_size=1, max_size=3))
    def reply(self, replies):
        for which, reply in replies:
            if held := [each for number in range(CONVERSATIONS) for each in self.in_flight(number)]:
                asked = held[which % len(held)]
                REPLIES[asked.kind][reply](asked)

    @rule(which=any_one, decision=any_decision)
    def answer_a_card(self, which, decision):
        if cards := [card for task in self.tasks for card in task.cards]:
            self.answer(cards[which % len(cards)], decision)

    @rule(number=any_conversation, decision=any_decision)
    def raise_a_card_and_answer_it_at_once(self, number, decision):
        for asked in [each for each in self.in_flight(number) if each.kind == "subtask"][:1]:
            asked.reply(email(subject=unique("mail")))
            self.site.settle(self.model)
            for card in self.tasks[number].cards[-1:]:
                self.answer(card, decision)

    def answer(self, card, decision):
        answered = self.me.request("POST", f"/approvals/{card['id']}", json={"decision": decision})
        assert card["status"] == "pending" or answered.status_code == 409, "the first ending stands"
        if answered.is_success and decision == "approve":
            self.approved.append(card["arguments"]["subject"])

    @rule(number=any_conversation, allowed=st.booleans())
    def set_access(self, number, allowed):
        self.owner.share(self.agents[number], {f"user:{self.me.id}": "view"} if allowed else {})

    @rule(number=any_conversation, cap=st.sampled_from([0, 50]))
    def set_cap(self, number, cap):
        self.owner.patch(f"/agents/{self.agents[number]}", task_credit_cap=cap)

    @rule(seconds=st.sampled_from([30, 60, 1000]))
    def pass_time(self, seconds):
        self.site.pass_time(seconds)

    @invariant()
    def the_rules_hold(self):
        self.site.settle(self.model)
        at_work = [Counter(each.kind for each in self.in_flight(number)) for number in range(CONVERSATIONS)]
        assert max(each["run"] for each in at_work) <= 1, "one run a conversation"
        assert max(each["subtask"] for each in at_work) <= 3, "three running subtasks"
        working = sum(map(bool, at_work))
        assert working <= 5, "five working conversations"
        if working < 5:
            assert "no_place" not in [each["activity"] for each in self.me.all("/conversations")], "no idle place"
        assert Counter(each["Subject"] for each in self.mailbox.messages) <= Counter(self.approved), "approved, once"
        assert {each: len(self.rounds_of(each)) for each in self.asked_before_stop} == self.asked_before_stop, "stop"

    def teardown(self):
        try:
            self.let_the_work_finish()
        finally:  # a failure is replayed, and must meet the same start
            for task in self.tasks:
                task.stop()
            self.site.settle(self.model)
            del self.model.automatic["run"], self.model.automatic["subtask"]

    def let_the_work_finish(self):
        """Left alone, work reads every message, unless a stop set it aside or the person was told to write again."""
        for asked in [each for number in self.asked_before_stop for each in self.in_flight(number)]:
            asked.reply(call("current_time"))
        end_every_run(self.model)
        self.model.always("subtask", lambda each: each.say("Done."))
        self.site.pass_time(60)
        self.the_rules_hold()
        for number, task in enumerate(self.tasks):
            read = {text for each in self.rounds_of(number) if each.kind == "run" for text in new_messages(each)}
            messages = task.messages
            told = max((each["number"] for each in messages if each["kind"] == "paused"), default=0)
            owed = {each["text"] for each in messages if each["role"] == "user" and not each["set_aside"]} - read
            assert not owed or (task.status["paused"] and not owed & {each["text"] for each in messages[told:]})


def test_the_rules_hold_whatever_happens_in_whatever_order(team, mailbox, configure):
    configure(approval_seconds=1000)
    run_state_machine_as_test(
        lambda: OnePersonsWork(team, mailbox),
        settings=settings(
            max_examples=3,
            stateful_step_count=35,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
