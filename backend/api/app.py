"""The FastAPI app: its routers, and how refusals become responses."""

import logging

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from backend.api import (
    accounts,
    agents,
    attachments,
    conversations,
    documents,
    mcp,
    models,
    monitoring,
    oidc,
    push,
    reviewing,
    schedules,
    services,
    sessions,
    skills,
    tables,
    usage,
    workflows,
)
from backend.api.body_limit import BodyLimit, BodyTooLarge
from backend.core.errors import BadField, Refusal, SignedOut
from backend.core.outages import Outage
from backend.core.texts import Language

log = logging.getLogger(__name__)

PREFIX = "/api/v1"

ROUTERS: list[APIRouter] = [
    each.router
    for each in (
        sessions,
        oidc,
        accounts,
        models,
        agents,
        attachments,
        conversations,
        reviewing,
        schedules,
        documents,
        tables,
        skills,
        workflows,
        mcp,
        services,
        push,
        usage,
    )
]


def create_api() -> FastAPI:
    api = FastAPI(
        title="Cowork",
        version="1",
        openapi_url=f"{PREFIX}/openapi.json",
        docs_url=None,  # both pages load scripts from another host
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    for router in ROUTERS:
        api.include_router(router, prefix=PREFIX)
    api.include_router(monitoring.router)
    api.add_middleware(BodyLimit)
    api.exception_handler(BodyTooLarge)(_refuse_size)
    api.exception_handler(Outage)(_report_outage)
    api.exception_handler(Refusal)(_refuse)
    api.exception_handler(RequestValidationError)(_refuse_fields)
    api.openapi()  # FastAPI would build its routes and their schemas in a request, and block the loop for 0.5 s
    return api


async def _refuse(request: Request, refusal: Refusal) -> JSONResponse:
    english = request.headers.get("accept-language", "").startswith("en")
    language = getattr(request.state, "language", Language.ENGLISH if english else Language.CHINESE)
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(refusal, SignedOut) else None
    return JSONResponse({"detail": refusal.message(language), "code": refusal.key}, refusal.status, challenge)


async def _report_outage(request: Request, outage: Outage) -> JSONResponse:
    log.warning("A request was refused: %s", outage.refusal.key)
    return await _refuse(request, outage.refusal)


async def _refuse_size(request: Request, error: BodyTooLarge) -> JSONResponse:
    return await _refuse(request, error.refusal)


async def _refuse_fields(request: Request, error: RequestValidationError) -> JSONResponse:
    return await _refuse(request, BadField(error.errors()[0]))
