"""For a load balancer and for Prometheus. Neither has the API's prefix."""

import hmac

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics

from backend.api.dependencies import Reading, Token
from backend.core.errors import NotFound, SignedOut
from backend.core.secrets import site_mark
from backend.core.settings import settings
from backend.operations.health import failing_parts
from backend.operations.metrics import read_metrics

router = APIRouter(include_in_schema=False)
disable_created_metrics()


@router.get("/healthz")
async def health() -> JSONResponse:
    failing = await failing_parts()
    return JSONResponse({"failing": failing, "site": site_mark()}, 503 if failing else 200)


@router.get("/metrics")
async def metrics(token: Token, db: Reading) -> Response:
    if not (wanted := settings().metrics_token):
        raise NotFound
    if not hmac.compare_digest((token or "").encode(), wanted.encode()):
        raise SignedOut("signed_out")
    return Response(await read_metrics(db), media_type=CONTENT_TYPE_PLAIN_0_0_4)
