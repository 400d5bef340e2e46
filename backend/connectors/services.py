"""The search and research services that a super admin has set up. Until then none is contacted."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, StringConstraints
from sqlmodel import SQLModel

from backend.accounts.audit import audit
from backend.accounts.rights import require_admin
from backend.accounts.tables import Person
from backend.conversations.addresses import note_addresses, note_results
from backend.conversations.workplace import Workplace
from backend.core.columns import big_integer, choice
from backend.core.credits import Credits, to_credits, to_units
from backend.core.database import Database, Transaction, reading
from backend.core.errors import BadInput, Conflict, Forbidden
from backend.core.secrets import unseal
from backend.core.strings import Text, clean_json, cleaned
from backend.credits.ledger import charge_query, has_credits
from backend.credits.tables import ServiceKind
from backend.llm.models import ApiKey, seal_key
from backend.llm.rounds import Json

PROVIDERS = {
    ServiceKind.SEARCH: ("duckduckgo", "searxng", "brave", "tavily", "serper", "exa_ai", "perplexity"),
    ServiceKind.RESEARCH: ("crossref", "openalex"),
}
_KEYLESS = ("duckduckgo", "searxng", "crossref", "openalex")


class Service(SQLModel, table=True):
    kind: ServiceKind = choice(ServiceKind, primary_key=True)
    provider: str
    api_base: str | None = None
    sealed_key: str | None = None
    units: int = big_integer(default=0)  # for one query

    @property
    def key(self) -> str | None:
        return self.sealed_key and unseal(self.sealed_key)


class ServiceSettings(BaseModel):
    provider: Text  # empty: off
    api_base: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^(https?://\S+)?$"), cleaned] = ""
    api_key: ApiKey = ""  # empty: keep the stored one, if it would go to the same place
    credits: Credits = Decimal(0)


@dataclass(frozen=True)
class ServiceView:
    kind: ServiceKind
    provider: str = ""
    api_base: str = ""
    credits: float = 0


@dataclass(frozen=True)
class Answered:
    service: Service
    result: Json


async def view_service(db: Database, admin: Person, kind: ServiceKind) -> ServiceView:
    require_admin(admin)
    found = await db.get(Service, kind)
    return (
        ServiceView(kind, found.provider, found.api_base or "", to_credits(found.units)) if found else ServiceView(kind)
    )


async def draft_service(db: Database, admin: Person, kind: ServiceKind, wanted: ServiceSettings) -> Service | None:
    require_admin(admin)
    if not wanted.provider:
        return None
    if wanted.provider not in PROVIDERS[kind]:
        raise BadInput("unknown_service", providers=", ".join(PROVIDERS[kind]))
    service = Service(kind=kind, provider=wanted.provider, api_base=wanted.api_base.rstrip("/") or None)
    service.sealed_key, service.units = seal_key(wanted.api_key), to_units(wanted.credits)
    stored = await db.get(Service, kind)
    if not wanted.api_key and stored and (stored.provider, stored.api_base) == (service.provider, service.api_base):
        service.sealed_key = stored.sealed_key
    if service.provider == "searxng" and not service.api_base:
        raise BadInput("service_address_needed")
    if service.provider not in _KEYLESS and not service.sealed_key:
        raise BadInput("key_needed")
    return service


async def store_service(db: Transaction, admin: Person, kind: ServiceKind, service: Service | None) -> None:
    audit(db, admin, "service_saved", kind, service.provider if service else "")
    if service:
        await db.merge(service)
    elif stored := await db.get(Service, kind):
        await db.delete(stored)


async def service_for(place: Workplace, kind: ServiceKind) -> Service:
    async with reading() as db:
        if not (service := await db.get(Service, kind)):
            raise Conflict(f"{kind}_not_set_up")
        if service.units and not await has_credits(db, await db.get_one(Person, place.person.id)):
            raise Forbidden("no_credits")
    return service


async def charge_and_note(db: Transaction, place: Workplace, answered: Answered) -> Json:
    service, result = answered.service, clean_json(answered.result)
    charge_query(db, place.person.id, place.conversation.id, service.kind, service.provider, service.units)
    await note_addresses(db, place.conversation.id, result, given=True)
    hits = [*result.get("results", []), *result.get("papers", [])]
    await note_results(
        db, place.conversation.id, [hit[key] for hit in hits for key in ("url", "full_text") if key in hit]
    )
    return result
