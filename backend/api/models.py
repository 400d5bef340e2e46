"""Models, keys and what they were used for."""

from fastapi import APIRouter

from backend.api.dependencies import Caller, Paging, Reading, Writing
from backend.core.paging import Page
from backend.llm import keys, models
from backend.llm.keys import KeyView, NewKey
from backend.llm.models import ModelView, NewModel

router = APIRouter(tags=["models"])


@router.post("/models", status_code=201)
async def add_model(person: Caller, fields: NewModel, db: Writing) -> ModelView:
    """Stores the model without contacting it."""
    return models.view_model(await models.store_model(db, person, await models.draft_model(person, fields)), person)


@router.get("/models")
async def list_models(person: Caller, window: Paging, db: Reading) -> Page[ModelView]:
    return await models.list_models(db, person, window)


@router.post("/keys", status_code=201)
async def add_key(person: Caller, fields: NewKey, db: Writing) -> KeyView:
    return keys.view_key(keys.add_key(db, person, fields))


@router.get("/keys")
async def list_keys(person: Caller, window: Paging, db: Reading) -> Page[KeyView]:
    return await keys.list_keys(db, person, window)


@router.delete("/keys/{key_id}", status_code=204)
async def delete_key(person: Caller, key_id: str, db: Writing) -> None:
    await keys.delete_key(db, person, key_id)
