"""Models, keys and what they were used for."""

from typing import Annotated

from fastapi import APIRouter, Query

from backend.api.dependencies import Caller, Paging, Reading, Writing
from backend.core.paging import Page, Window
from backend.core.strings import Text
from backend.credits.usage import UsageView, list_usage
from backend.llm import keys, models
from backend.llm.keys import KeyView, NewKey
from backend.llm.models import ModelView, NewModel

router = APIRouter(tags=["models"])


class UsageQuery(Window):
    conversation_id: Text | None = None


@router.post("/models", status_code=201)
async def add_model(person: Caller, fields: NewModel, db: Writing) -> ModelView:
    """Stores the model without contacting it."""
    return models.view_model(await models.store_model(db, await models.draft_model(person, fields)), person)


@router.get("/models")
async def list_models(person: Caller, window: Paging, db: Reading) -> Page[ModelView]:
    return await models.list_models(db, person, window)


@router.post("/keys", status_code=201)
async def add_key(person: Caller, fields: NewKey, db: Writing) -> KeyView:
    return keys.view_key(keys.add_key(db, person, fields))


@router.get("/keys")
async def list_keys(person: Caller, window: Paging, db: Reading) -> Page[KeyView]:
    return await keys.list_keys(db, person, window)


@router.get("/usage")
async def read_usage(person: Caller, query: Annotated[UsageQuery, Query()], db: Reading) -> Page[UsageView]:
    return await list_usage(db, person, query.conversation_id, query)
