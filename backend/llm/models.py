"""The site's models, which a super admin sets up."""

import asyncio
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints
from sqlmodel import select

from backend.accounts.audit import audit
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.core.credits import Credits, to_credits, to_units
from backend.core.database import Database, Transaction
from backend.core.errors import BadInput, Conflict, NotFound
from backend.core.paging import Page, Window, page_by_id
from backend.core.secrets import seal
from backend.core.site import lock_site
from backend.core.strings import Name, cleaned
from backend.llm import library
from backend.llm.failures import Cause, ModelFailure
from backend.llm.gateway import ask
from backend.llm.prices import has_price, is_listed_as_free
from backend.llm.rounds import Request, Route
from backend.llm.tables import Model

PROBE_SECONDS = 120  # a local model may have to load first
PRICE_FIELDS = ("input_credits_per_million", "output_credits_per_million")

# These sign in with the machine's own credentials or a browser, whatever key they are given.
_KEYLESS_PROVIDERS = ("vertex_ai", "sagemaker", "github_copilot", "chatgpt")
_PROBE = Request(
    messages=[{"role": "user", "content": 'Call the tool `confirm` with the word "ready". Do not answer in text.'}],
    tools=[
        {
            "type": "function",
            "function": {
                "name": "confirm",
                "description": "Confirm that you can call tools.",
                "parameters": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
            },
        }
    ],
)

ApiKey = Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000, pattern=r"^[!-~]*$")]
Price = Annotated[Credits, Field(le=100_000)]


class NewModel(BaseModel):
    name: Name
    litellm_model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300), cleaned]
    api_base: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(https?://\S+)?$"), cleaned] | None = (
        None
    )
    api_key: ApiKey | None = None
    input_credits_per_million: Price | None = None
    output_credits_per_million: Price | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    sees_pictures: bool | None = None


@dataclass(frozen=True)
class ModelView:
    id: str
    name: str
    litellm_model: str
    api_base: str | None  # for super admins only
    input_credits_per_million: float | None
    output_credits_per_million: float | None
    temperature: float | None
    sees_pictures: bool | None
    has_key: bool


def view_model(model: Model, viewer: Person) -> ModelView:
    prices = (None if units is None else to_credits(units) for units in (model.input_units, model.output_units))
    address, (reading, writing) = model.api_base if viewer.admin else None, prices
    traits = model.temperature, model.sees_pictures
    return ModelView(
        model.id, model.name, model.litellm_model, address, reading, writing, *traits, bool(model.sealed_key)
    )


async def list_models(db: Database, person: Person, window: Window) -> Page[ModelView]:
    return (await page_by_id(db, select(Model), Model.id, window)).map(lambda model: view_model(model, person))


async def draft_model(person: Person, fields: NewModel) -> Model:
    """Check the fields, without contacting the model."""
    require_admin(person)
    litellm = await library.loaded()
    litellm_model = fields.litellm_model
    if "/" not in litellm_model and (listed := litellm.model_cost.get(litellm_model)):
        litellm_model = f"{listed['litellm_provider']}/{litellm_model}"
    provider, _, rest = litellm_model.partition("/")
    if not rest or provider not in litellm.provider_list:
        raise BadInput("unknown_provider", model=litellm_model)
    if provider.startswith(_KEYLESS_PROVIDERS):
        raise BadInput("keyless_provider", provider=provider)
    model = Model(name=fields.name, litellm_model=litellm_model, sealed_key=seal_key(fields.api_key))
    model.temperature, model.sees_pictures = fields.temperature, fields.sees_pictures
    if fields.api_base:
        model.api_base = fields.api_base.rstrip("/").removesuffix("/chat/completions")
    prices = fields.input_credits_per_million, fields.output_credits_per_million
    if prices[0] is not None and prices[1] is not None:
        model.input_units, model.output_units = to_units(prices[0]), to_units(prices[1])
    elif prices != (None, None):
        raise BadInput("price_needed")
    await _require_price(model)
    return model


async def _require_price(model: Model) -> None:
    """A model that takes a key is free only if an admin says so, since no cap or allowance limits a free one."""
    litellm = await library.loaded()
    if model.input_units is not None:
        return
    if not has_price(litellm, model.litellm_model):
        raise BadInput("price_needed")
    if model.sealed_key and is_listed_as_free(litellm, model.litellm_model):
        raise BadInput("price_needed_with_key")


def seal_key(key: str | None) -> str | None:
    if key and key.startswith(("os.environ/", "oidc/")):  # LiteLLM would read these from the machine
        raise BadInput("key_is_a_reference")
    return seal(key) if key else None


async def probe(model: Model) -> None:
    """Raise the reason why this model cannot do a task's work."""
    try:
        async with asyncio.timeout(PROBE_SECONDS):
            reply, _ = await ask(Route(model), _PROBE)
    except TimeoutError:
        raise ModelFailure(Cause.TIMEOUT, model.name) from None
    if not any(call.name == "confirm" and call.arguments is not None for call in reply.calls):
        raise ModelFailure(Cause.NO_TOOLS, model.name)


async def store_model(db: Transaction, admin: Person, model: Model) -> Model:
    """Add a drafted model, or replace the one with its id."""
    await lock_site(db)
    if (namesake := await model_named(db, model.name)) and namesake.id != model.id:
        raise Conflict("model_name_taken", name=model.name)
    audit(db, admin, "model_saved", model.name, model.litellm_model)
    return await db.merge(model)


async def redraft_model(db: Database, person: Person, model_id: str, changes: Mapping[str, object]) -> Model:
    """Draft a stored model with some of `NewModel`'s fields changed.

    With no key given, the stored one stays, unless it would go to another address.
    """
    require_admin(person)
    if not (stored := await db.get(Model, model_id)):
        raise NotFound
    fields = NewModel.model_validate(asdict(view_model(stored, person)) | dict(changes))
    was_free_without_key = not stored.sealed_key and (stored.input_units, stored.output_units) == (0, 0)
    if fields.api_key and was_free_without_key and any(changes.get(each) is None for each in PRICE_FIELDS):
        raise BadInput("price_needed_with_key")
    model = await draft_model(person, fields)
    model.id = stored.id
    if not model.sealed_key and (model.provider, model.api_base) == (stored.provider, stored.api_base):
        model.sealed_key = stored.sealed_key
    await _require_price(model)
    return model


async def model_named(db: Database, name: str) -> Model | None:
    return (await db.exec(select(Model).where(Model.name == name))).first()


async def model_names(db: Database) -> dict[str, str]:
    return dict((await db.exec(select(Model.id, Model.name))).all())


async def suggest_models(provider: str) -> list[str]:
    """A provider's current models that can call tools and have a price, from LiteLLM's own list."""
    litellm = await library.loaded()
    names = {
        name.removeprefix(f"{provider}/")
        for name, listed in litellm.model_cost.items()
        if listed.get("litellm_provider") == provider
        and listed.get("mode") == "chat"
        and listed.get("supports_function_calling")
        and not listed.get("deprecation_date")
    }
    return sorted(names, key=lambda name: (not name.endswith("latest"), name))
