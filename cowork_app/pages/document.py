from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, described, el, field, form_dialog, link_button, listing, submit
from cowork_app.components.frame import nav_link
from cowork_app.components.items import author_of, download_links, item_page, panel_button
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.document import DocumentState as State
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState


def _version(version: Any) -> rx.Component:
    about = rx.fragment(author_of(version), " · ", widgets.time(at=version.at))
    return el.li(
        described(rx.fragment(t("history.version", number=version.number), " · ", version.title), about),
        button(t("history.compare"), look="small", on_click=State.compare(version.number)),
        aria_current=version.number == State.compared,
    )


def _restoring(label: Any, number: Any) -> rx.Component:
    extra = {"id": State.content.id, "number": number, "version": State.content.version}
    return widgets.form(submit(label, look=""), extra=extra, on_request=State.restore, class_name="inline")


def _versions() -> rx.Component:
    latest = State.compared == State.content.version
    restoring = rx.cond(
        latest,
        rx.cond(State.compared > 1, _restoring(t("history.undo_this"), State.compared - 1)),
        _restoring(t("agent.restore"), State.compared),
    )
    lines = rx.foreach(State.lines, lambda line: el.p(line.text, data_sign=line.sign))
    compared = rx.fragment(
        el.div(
            el.h3(t("history.changed_in", number=State.compared), class_name="grows"),
            rx.cond(State.opened.editable, restoring),
            class_name="actions",
        ),
        rx.cond(State.lines, el.div(lines, class_name="differences"), el.p(t("history.same_text"), class_name="faint")),
    )
    content = el.div(
        listing(State.versions, _version), rx.cond(State.compared > 0, compared), class_name="form versions"
    )
    return panel_button(t("history.versions"), "history", content)


def _toolbar() -> rx.Component:
    page, editable = State.content, State.opened.editable
    child = form_dialog(
        t("documents.add_child"),
        State.create,
        field(t("field.title"), "title", required=True),
        icon="file-plus",
        look="quiet",
        confirm=t("common.create"),
        extra={"parent_id": page.id},
    )
    return el.div(
        rx.cond(editable, link_button(rx.icon("pencil"), t("message.edit"), href=f"/documents/{page.id}?edit=1")),
        _versions(),
        *download_links(f"/documents/{page.id}", docx="DOCX", md="Markdown"),
        widgets.print_button(),
        widgets.copy_button(text=page.markdown, class_name="button quiet"),
        rx.cond(editable, child),
        class_name="toolbar",
    )


def _tree() -> rx.Component:
    def entry(page: Any) -> rx.Component:
        link = nav_link(rx.icon("file-text"), el.span(page.title, class_name="clipped"), href=f"/documents/{page.id}")
        return el.li(link, class_name="indented", style={"--depth": page.depth})

    pages = el.ul(rx.foreach(State.tree, entry))
    return el.nav(el.h2(t("documents.tree")), pages, aria_label=t("documents.tree"), class_name="page-tree")


def document() -> rx.Component:
    page = State.content
    article = el.article(
        el.h2(page.title, class_name="document-title"),
        _toolbar(),
        rx.cond(State.opened.editable, widgets.unsaved_offer(page_id=page.id)),
        rx.cond(
            page.markdown, widgets.long_markdown(text=page.markdown), el.p(t("documents.blank"), class_name="faint")
        ),
        class_name="column",
        key=page.id,
    )
    view = el.div(el.div(rx.cond(State.tree.length() > 1, _tree()), article, class_name="document"), class_name="page")
    return item_page(State.opened, "document", rx.cond(State.editing, widgets.editor(page=page, key=page.id), view))


PAGE = Page("/documents/[slug]", document, [FrameState.load, State.load, SharingState.load])
