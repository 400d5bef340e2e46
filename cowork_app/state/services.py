"""「搜尋服務」 and 「API 用量」."""

from dataclasses import asdict

import reflex as rx
from pydantic import BaseModel, ConfigDict

from backend.connectors import services
from backend.connectors.research import SearchPapers, find_papers
from backend.connectors.searching import search_web
from backend.connectors.services import ServiceSettings, ServiceView
from backend.core.database import reading, transaction
from backend.core.paging import Window
from backend.credits.tables import ServiceKind
from backend.reports.queries import QueryTotal, QueryView, list_queries, this_month
from cowork_app.state.session import action, asker, notify, request

LATEST = 100
TRIAL_QUERY = "Taiwan"


class ServiceChange(BaseModel):
    """With those fields of `ServiceSettings` that were changed."""

    model_config = ConfigDict(extra="allow")

    kind: ServiceKind


class ServicesState(rx.State):
    services: rx.Field[list[ServiceView]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read(self)

    @request
    async def save(self, fields: ServiceChange) -> None:
        changed = fields.model_dump()
        for shown in self.services:  # a new key goes to the provider that the page shows
            if shown.kind == fields.kind and changed.get("api_key"):
                changed = {"provider": shown.provider, "api_base": shown.api_base} | changed
        async with reading() as db:
            stored = asdict(await services.view_service(db, asker(), fields.kind))
            wanted = ServiceSettings.model_validate(stored | changed)
            service = await services.draft_service(db, asker(), fields.kind, wanted)
        if service and fields.kind is ServiceKind.SEARCH:
            await search_web(service, TRIAL_QUERY)
        elif service:
            await find_papers(service, SearchPapers.model_validate({"query": TRIAL_QUERY}))
        async with transaction() as db:
            await services.store_service(db, asker(), fields.kind, service)
        await _read(self)
        await notify(self, "services.works" if service else "common.saved")


async def _read(state: ServicesState) -> None:
    async with reading() as db:
        state.services = [await services.view_service(db, asker(), kind) for kind in ServiceKind]


class ApiUsageState(rx.State):
    whole_site: rx.Field[bool] = rx.field(False)
    totals: rx.Field[list[QueryTotal]] = rx.field(default_factory=list)
    latest: rx.Field[list[QueryView]] = rx.field(default_factory=list)

    @action
    async def load(self) -> None:
        await _read_usage(self, site=False)

    @action
    async def narrow(self, whole_site: bool) -> None:
        await _read_usage(self, site=whole_site)


async def _read_usage(state: ApiUsageState, *, site: bool) -> None:
    async with reading() as db:
        state.totals = await this_month(db, asker(), site=site)
        state.latest = list((await list_queries(db, asker(), Window(limit=LATEST), site=site, newest=True)).items)
    state.whole_site = site
