"""The site's search and research services, and what they were used for."""

from fastapi import APIRouter

from backend.api.dependencies import Caller, Paging, Reading, Writing
from backend.connectors import services
from backend.connectors.services import ServiceSettings, ServiceView
from backend.core.paging import Page
from backend.credits.tables import ServiceKind
from backend.reports.queries import QueryView, list_queries

router = APIRouter(tags=["services"])


@router.put("/services/{kind}")
async def set_service(person: Caller, kind: ServiceKind, wanted: ServiceSettings, db: Writing) -> ServiceView:
    """Stores it without contacting it."""
    await services.store_service(db, person, kind, await services.draft_service(db, person, kind, wanted))
    await db.flush()
    return await services.view_service(db, person, kind)


@router.get("/api-usage")
async def read_api_usage(person: Caller, window: Paging, db: Reading) -> Page[QueryView]:
    return await list_queries(db, person, window, site=False)
