"""The Reflex app: its routes, and what every page has."""

import logging

import reflex as rx

from cowork_app.components import widgets
from cowork_app.pages import conversation, home, login, models, new_conversation, not_found, setup
from cowork_app.state.live import pushing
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
        hydrated=SessionState.is_hydrated,
    )


app = rx.App(
    html_lang="zh-TW",
    reset_style=False,
    stylesheets=[
        f"/styles/{name}.css" for name in ("base", "controls", "frame", "conversation", "composer", "sidebar", "pages")
    ],
    head_components=[
        rx.el.meta(
            name="viewport",
            content="width=device-width, initial-scale=1, viewport-fit=cover, interactive-widget=resizes-content",
        ),
        rx.el.link(rel="icon", href="/icon.svg", type="image/svg+xml"),
    ],
    toaster=None,
    app_wraps={(5, "Shell"): _shell},
    backend_exception_handler=_log_failure,
)
app.register_lifespan_task(pushing, reflex_app=app)

for module in (home, new_conversation, conversation, login, setup, models, not_found):
    page = module.PAGE
    app.add_page(page.draw, route=page.route, title="Cowork", image="/icon.svg", on_load=page.on_load)
