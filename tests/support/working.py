"""A subtask whose calls a test makes one round after another."""

from tests.support.client import unique
from tests.support.model import delegate
from tests.support.waiting import eventually


class Working:
    def __init__(self, team, agent, text="", by=None, attached=()):
        self.model, self.title, request = team.model, unique("做事"), f"{unique('Request')}. {text}"
        self.task = team.started(request, agent=agent, by=by, attachment_ids=list(attached))
        self.first_run = self.model.run(request.partition(" ")[0])
        self.first_run.end(delegate(self.title, inputs=list(attached)))
        self.round = self.model.subtask(self.title)

    def do(self, *calls):
        """Return their results."""
        self.round.reply(*calls)
        return self.results()

    def results(self):
        self.round = self.model.subtask(self.title)
        return self.round.results

    def ask(self, *calls):
        """Return the card that they raise."""
        self.round.reply(*calls)
        return eventually(lambda: [each for each in self.task.cards if each["status"] == "pending"])[0]

    def answer(self, card, decision="approve", **more):
        self.task.answer(card, decision, **more)
        return self.results()

    def end(self):
        self.task.stop()
        self.round.say("Done.")
