"""Web Push."""

from fastapi import APIRouter
from pydantic import BaseModel

from backend.api.dependencies import Caller, Token, Writing
from backend.push import subscriptions
from backend.push.sealing import public_key
from backend.push.subscriptions import Endpoint, NewSubscription

router = APIRouter(tags=["push"])


class OldSubscription(BaseModel):
    endpoint: Endpoint


@router.get("/push-key")
async def read_key(_person: Caller) -> dict[str, str]:
    """The `applicationServerKey` that a browser subscribes with."""
    return {"key": public_key()}


@router.post("/push-subscriptions", status_code=201)
async def subscribe(person: Caller, token: Token, fields: NewSubscription, db: Writing) -> dict[str, str]:
    return {"id": await subscriptions.subscribe(db, person, token or "", fields), "endpoint": fields.endpoint}


@router.delete("/push-subscriptions", status_code=204)
async def unsubscribe(person: Caller, fields: OldSubscription, db: Writing) -> None:
    await subscriptions.unsubscribe(db, person, fields.endpoint)
