"""The least that Reflex can do: one var, which a request writes into every tab."""

import time

import reflex as rx
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


class State(rx.State):
    text: rx.Field[str] = rx.field("")


async def push(request):
    at = time.time()
    for token in list(app.event_namespace.token_to_sid):
        async with app.modify_state(rx.BaseStateToken(ident=token, cls=State)) as root:
            (await root.get_state(State)).text = request.query_params["text"]
    return JSONResponse(at)


app = rx.App(api_transformer=Starlette(routes=[Route("/push", push)]), toaster=None, app_wraps={})
app.add_page(rx.el.p(State.text, rx.cond(State.is_hydrated, " ready", "")), route="/")
app.add_page(rx.markdown("**最後一則** " + State.text), route="/markdown")
