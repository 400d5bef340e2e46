from tests.support.client import unique
from tests.support.model import call


def experts_of(team, person, agent):
    """The ids that an agent's coordinator finds in a conversation of this person's."""
    team.started(request := f"{unique('Request')}.", agent=agent, by=person)
    team.model.run(request).reply(call("find_experts"))
    run = team.model.run(request)
    run.end()
    return [each["id"] for each in run.results[0]["experts"]]
