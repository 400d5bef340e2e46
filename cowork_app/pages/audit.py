from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import described, el, listing, search_box, section
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.audit import AuditState as State
from cowork_app.state.frame import FrameState


def _entry(entry: Any) -> rx.Component:
    tool = t_of("tool", entry.subject)
    what = rx.fragment(
        t_of("audit", entry.action), rx.cond(entry.subject, rx.fragment(" · ", rx.cond(tool, tool, entry.subject)))
    )
    who = rx.fragment(
        widgets.time(at=entry.at, seconds=True), " · ", rx.cond(entry.actor, entry.actor, t("admin.operator"))
    )
    return el.li(described(what, entry.detail, who))


def audit() -> rx.Component:
    return admin_page(
        section(
            t("admin.audit"),
            search_box(t("admin.search_audit"), State.search),
            listing(State.entries, _entry, t("common.no_match")),
            rx.cond(State.has_more, el.p(t("common.search_for_more"), class_name="faint")),
            explanation=t("admin.audit_explanation"),
        )
    )


PAGE = Page("/audit", audit, [FrameState.load, State.search("")])
