from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, section
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.services import ApiUsageState as State
from cowork_app.state.session import SessionState


def _total(total: Any) -> rx.Component:
    return el.div(
        el.small(t("services.this_month", kind=t_of("service_kind", total.kind))),
        el.p(el.strong(total.count), " ", el.span(t("services.times", credits=total.credits), class_name="faint")),
        class_name="card allowance",
    )


def _query(query: Any) -> rx.Component:
    kind = t_of("service_kind", query.kind)
    return el.tr(
        el.td(widgets.time(at=query.at)),
        rx.cond(State.whole_site, el.td(query.person)),
        el.td(
            rx.cond(query.conversation_id, el.a(kind, href=f"/chat/{query.conversation_id}", class_name="link"), kind)
        ),
        el.td(t_of("service", query.provider)),
        el.td(query.credits, class_name="number"),
    )


def api_usage() -> rx.Component:
    head = el.tr(
        el.th(t("usage.time")),
        rx.cond(State.whole_site, el.th(t("usage.person"))),
        el.th(t("usage.purpose")),
        el.th(t("services.provider")),
        el.th(t("usage.credits"), class_name="number"),
    )
    table = el.div(
        el.table(el.thead(head), el.tbody(rx.foreach(State.latest, _query))), tab_index=0, class_name="scrolls rounds"
    )
    scope = el.label(
        el.input(type="checkbox", checked=State.whole_site, on_change=State.narrow),
        el.span(t("usage.site")),
        class_name="check",
    )
    return own_page(
        section(
            t("settings.api-usage"),
            rx.cond(SessionState.me.admin, scope),
            el.div(rx.foreach(State.totals, _total), class_name="pair"),
            rx.cond(State.latest, table, el.p(t("services.no_queries"), class_name="blank")),
            explanation=t("services.usage_explanation"),
        )
    )


PAGE = Page("/api-usage", api_usage, [FrameState.load, State.load])
