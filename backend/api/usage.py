"""「AI 用量」."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from backend.api.dependencies import Caller, Reading
from backend.core.paging import Page
from backend.reports.export import rounds_as_csv
from backend.reports.rounds import Filters, RoundsQuery, RoundView, latest_rounds, list_rounds

router = APIRouter(tags=["usage"])


@router.get("/usage")
async def read_usage(person: Caller, query: Annotated[RoundsQuery, Query()], db: Reading) -> Page[RoundView]:
    return await list_rounds(db, person, query)


@router.get("/usage/export")
async def export_usage(person: Caller, filters: Annotated[Filters, Query()], db: Reading) -> StreamingResponse:
    await latest_rounds(db, person, filters, 0)  # a refusal must come before the file begins
    headers = {"Content-Disposition": 'attachment; filename="usage.csv"'}
    return StreamingResponse(rounds_as_csv(person, filters), media_type="text/csv", headers=headers)
