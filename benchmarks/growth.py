"""Lists and searches with ten times the data."""

import subprocess
import sys
import time
from contextlib import ExitStack

from benchmarks.figure import Figure, interleaved, rest, timed
from cowork_app.state.agents import AgentsState
from cowork_app.state.new_conversation import NewConversationState
from cowork_app.state.usage import UsageState
from tests.support.client import Team
from tests.support.model import ScriptedModel, call
from tests.support.served import Served
from tests.support.tab import Tab


def probes(stack, folder, agents, rounds):
    folder.mkdir()
    site, model = stack.enter_context(Served(folder)), stack.enter_context(ScriptedModel())
    team = Team(site.set_up(), model)
    agent = team.agent()
    seeding = [sys.executable, "-m", "benchmarks.seed", team.me.id, team.default_model, str(agents), str(rounds)]
    subprocess.run(seeding, env=site.environment, check=True)

    def page(state):
        def load():
            with Tab(site, team.me.token) as tab:
                return timed(lambda: tab.send(f"{state.get_full_name()}.load"))

        return load

    def find_experts():
        team.started(agent=agent)
        run = model.run()
        rest()
        began = time.monotonic()
        run.reply(call("find_experts", query="預算 比較報價 forecasts"))
        following = model.run()
        assert len(following.results[0]["experts"]) == 20
        following.end()
        return following.at - began

    return {
        "the agents' page": page(AgentsState),
        "the picker card": page(NewConversationState),
        "`GET /agents`": lambda: timed(lambda: team.me.get("/agents")),
        "a round with `find_experts`": find_experts,
        "the usage page": page(UsageState),
    }


def growth(folder):
    with ExitStack() as stack:
        large, small = probes(stack, folder / "large", 1000, 100_000), probes(stack, folder / "small", 100, 10_000)
        for name in large:
            samples = interleaved(large[name], small[name], times=25)
            yield Figure(f"{name}, with 1,000 agents and 100,000 rounds", samples[0], "a tenth of each", samples[1], 2)
