"""A conversation that has no message yet: picking its agent, and starting it."""

from urllib.parse import urlencode

import reflex as rx

from backend.agents.picker import AgentChoice, agent_choice, pickable_agents
from backend.agents.starter import offer_all_models
from backend.core import clock
from backend.core.database import reading, transaction
from backend.core.secrets import fingerprint
from backend.core.strings import Name, Text, Words, clean
from backend.everyday.groups import EVERYDAY
from backend.llm.models import model_names
from backend.modes.actions import NewConversation, start_conversation
from backend.modes.status import recent_conversations
from cowork_app.state.session import action, asker, request

SHOWN_AGENTS = 6


class Starting(NewConversation):
    key: Name  # the browser sends it again until it has a receipt


class NewConversationState(rx.State):
    agents: rx.Field[list[AgentChoice]] = rx.field(default_factory=list)
    agent: rx.Field[AgentChoice] = rx.field(default_factory=AgentChoice)
    searchable: rx.Field[bool] = rx.field(False)
    has_models: rx.Field[bool] = rx.field(True)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        """The agent named in the address comes first, or else the one used last."""
        async with reading() as db:
            agents = await pickable_agents(db, asker(), "", SHOWN_AGENTS + 1)
            latest = [each.agent_id for each in await recent_conversations(db, asker().id, 1)]
            wanted = clean(self.router.url.query_parameters.get("agent", "")) or next(iter(latest), "")
            agent = await agent_choice(db, asker(), wanted)
            self.has_models = bool(agents or await model_names(db))
            self.agent = agent if agent.pickable else await agent_choice(db, asker(), agents[0].id if agents else "")
        self.searchable, self.loaded = len(agents) > SHOWN_AGENTS, True
        shown = not agents or self.agent.id in [each.id for each in agents[:SHOWN_AGENTS]]
        self.agents = (agents if shown else [self.agent, *agents])[:SHOWN_AGENTS]

    @action
    async def search(self, words: Words) -> None:
        async with reading() as db:
            self.agents = await pickable_agents(db, asker(), words, SHOWN_AGENTS)

    @action
    async def pick(self, agent_id: Text) -> rx.event.EventType[()]:
        """The pick goes into the address, where a reload or a restart finds it."""
        return rx.redirect(f"/chat?{urlencode({'agent': agent_id})}", replace=True)

    @action
    async def make_starter(self) -> rx.event.EventType[()]:
        async with transaction() as db:
            await offer_all_models(db, asker(), EVERYDAY)
        return NewConversationState.load

    @request
    async def send(self, fields: Starting) -> str:
        async with transaction() as db:
            return f"/chat/{await start_conversation(db, asker(), fields, fields.key)}"

    @request
    async def carry_on(self, fields: NewConversation) -> str:
        """The same words again within the hour are a form whose answer was lost."""
        key = fingerprint(f"{fields.continues} {clock.now():%F %H} {fields.text}")
        async with transaction() as db:
            return f"/chat/{await start_conversation(db, asker(), fields, key)}"
