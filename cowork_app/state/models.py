"""The page on which a super admin connects models."""

from enum import StrEnum

import reflex as rx
from pydantic import BaseModel, ConfigDict

from backend.accounts.rights import require_admin
from backend.agents.routes import remove_model
from backend.agents.starter import offer_on_starter_agent
from backend.core.database import reading, transaction
from backend.core.errors import BadInput
from backend.core.paging import Window
from backend.core.site import lock_site
from backend.core.strings import Text
from backend.everyday.groups import EVERYDAY
from backend.llm import models
from backend.llm.models import ModelView, NewModel
from backend.llm.tables import OWN_SERVER
from cowork_app.state.session import Target, action, asker, notify, request


class Provider(StrEnum):
    ANTHROPIC = "anthropic"
    OPENAI = "openai"
    GEMINI = "gemini"
    OPENROUTER = "openrouter"
    COMPATIBLE = "compatible"
    OTHER = "other"


class ModelForm(BaseModel):
    provider: Provider
    model: Text = ""
    name: Text = ""
    api_base: Text = ""
    api_key: Text = ""
    input_credits_per_million: Text = ""
    output_credits_per_million: Text = ""
    temperature: Text = ""
    sees_pictures: Text = ""

    def as_model(self) -> NewModel:
        own_server, model = self.provider is Provider.COMPATIBLE, self.model.strip()
        if own_server and not self.api_base.strip():
            raise BadInput("address_needed")
        if not own_server and self.provider is not Provider.OTHER and not self.api_key.strip():
            raise BadInput("key_needed")
        prefix = f"{OWN_SERVER}/" if own_server else "" if self.provider is Provider.OTHER else f"{self.provider}/"
        free = "0" if own_server and not self.api_key.strip() else None
        return NewModel.model_validate(
            {
                "litellm_model": model and prefix + (model if own_server else model.removeprefix(prefix)),
                "name": self.name.strip() or model[-100:] or "?",
                "api_base": self.api_base,
                "api_key": self.api_key,
                "input_credits_per_million": self.input_credits_per_million.strip() or free,
                "output_credits_per_million": self.output_credits_per_million.strip() or free,
                "temperature": self.temperature or None,
                "sees_pictures": self.sees_pictures or None,
            }
        )


class ModelEdit(Target):
    """Its further fields are those of `NewModel` that were changed, as they were typed."""

    model_config = ConfigDict(extra="allow")

    @property
    def changes(self) -> dict[str, object]:
        return {name: None if value == "" else value for name, value in (self.model_extra or {}).items()}


class ModelsState(rx.State):
    models: rx.Field[list[ModelView]] = rx.field(default_factory=list)
    suggestions: rx.Field[list[str]] = rx.field(default_factory=list)
    loaded: rx.Field[bool] = rx.field(False)

    @action
    async def load(self) -> None:
        require_admin(asker())
        await _read(self)

    @action
    async def suggest(self, provider: Provider) -> None:
        require_admin(asker())
        self.suggestions = await models.suggest_models(provider)

    @request
    async def connect(self, fields: ModelForm) -> str | None:
        model = await models.draft_model(asker(), fields.as_model())
        await models.probe(model)
        async with transaction() as db:
            await offer_on_starter_agent(db, asker(), await models.store_model(db, asker(), model), EVERYDAY)
        await _read(self)
        await notify(self, "models.connected")
        return "/chat" if len(self.models) == 1 else None

    @request
    async def change(self, fields: ModelEdit) -> None:
        async with reading() as db:
            model = await models.redraft_model(db, asker(), fields.id, fields.changes)
        await models.probe(model)
        async with transaction() as db:
            await lock_site(db)  # and draft it again: another admin may have changed it during the test
            await models.store_model(db, asker(), await models.redraft_model(db, asker(), fields.id, fields.changes))
        await _read(self)
        await notify(self, "common.saved")

    @request
    async def remove(self, fields: Target) -> None:
        async with transaction() as db:
            await remove_model(db, asker(), fields.id)
        await _read(self)


async def _read(state: ModelsState) -> None:
    async with reading() as db:
        state.models, state.loaded = list((await models.list_models(db, asker(), Window(limit=500))).items), True
