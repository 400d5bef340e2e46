"""The 「版本」 dialog of a document or a skill."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, described, el, listing, submit
from cowork_app.components.items import author_of, panel_button
from cowork_app.components.texts import t


def versions_button(state: Any, newest: Any, *about_compared: rx.Component) -> rx.Component:
    """`state` has the vars `opened`, `versions`, `compared` and `lines`, and the handlers `compare` and `restore`."""

    def row(version: Any) -> rx.Component:
        about = rx.fragment(author_of(version), " · ", widgets.time(at=version.at))
        return el.li(
            described(rx.fragment(t("history.version", number=version.number), " · ", version.title), about),
            button(t("history.compare"), look="small", on_click=state.compare(version.number)),
            aria_current=version.number == state.compared,
        )

    def restoring(label: Any, number: Any) -> rx.Component:
        extra = {"id": state.opened.id, "number": number, "version": newest}
        return widgets.form(submit(label, look=""), extra=extra, on_request=state.restore, class_name="inline")

    restore = rx.cond(
        state.compared == newest,
        rx.cond(state.versions.length() > 1, restoring(t("history.undo_this"), state.compared - 1)),
        restoring(t("agent.restore"), state.compared),
    )
    lines = rx.foreach(state.lines, lambda line: el.p(line.text, data_sign=line.sign))
    compared = rx.fragment(
        el.div(
            el.h3(t("history.changed_in", number=state.compared), class_name="grows"), restore, class_name="actions"
        ),
        rx.cond(state.lines, el.div(lines, class_name="differences"), el.p(t("history.same_text"), class_name="faint")),
        *about_compared,
    )
    content = el.div(listing(state.versions, row), rx.cond(state.compared > 0, compared), class_name="form versions")
    return panel_button(t("history.versions"), "history", content)
