"""The Reflex app: its routes, and what every page has."""

import importlib
import logging
import pkgutil

import reflex as rx

from cowork_app import pages
from cowork_app.components import widgets
from cowork_app.hosting.gate import OnlyGuardedEvents
from cowork_app.hosting.reconnect import LoadBeforeHydrating
from cowork_app.state.conversation import ConversationState
from cowork_app.state.live import pushing
from cowork_app.state.new_conversation import NewConversationState
from cowork_app.state.session import SessionState

log = logging.getLogger(__name__)


def _log_failure(exception: Exception) -> None:
    """Reflex's own handler answers with a script to `eval`. An error here can quote an event's arguments."""
    log.error("An event from a page was refused: %s", type(exception).__name__)


def _shell(_stateful: bool) -> rx.Component:
    return widgets.shell(
        me=SessionState.me,
        receipts=SessionState.receipts,
        notice=SessionState.notice,
        connection=SessionState.router.session.session_id,
        on_start=NewConversationState.send,
        on_send=ConversationState.send,
    )


app = rx.App(
    html_lang="zh-TW",
    reset_style=False,
    stylesheets=[
        f"/styles/{name}.css"
        for name in (
            "base",
            "controls",
            "frame",
            "conversation",
            "composer",
            "sidebar",
            "pages",
            "items",
            "usage",
            "workflows",
            "record",
        )
    ],
    head_components=[
        rx.el.meta(
            name="viewport",
            content="width=device-width, initial-scale=1, viewport-fit=cover, interactive-widget=resizes-content",
        ),
        rx.el.link(rel="icon", href="/icon.svg", type="image/svg+xml"),
        rx.el.link(rel="apple-touch-icon", href="/icon-180.png"),
        rx.el.link(rel="manifest", href="/manifest.json"),
    ],
    toaster=None,
    app_wraps={(5, "Shell"): _shell},
    backend_exception_handler=_log_failure,
)
app.add_middleware(OnlyGuardedEvents())
app.add_middleware(LoadBeforeHydrating())
app.register_lifespan_task(pushing, reflex_app=app)

for module in pkgutil.iter_modules(pages.__path__):
    page: pages.Page = importlib.import_module(f"{pages.__name__}.{module.name}").PAGE
    app.add_page(page.draw, route=page.route, title="Cowork", image="/icon.svg", on_load=page.on_load)
