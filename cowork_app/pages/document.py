from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, field, form_dialog, link_button
from cowork_app.components.frame import nav_link
from cowork_app.components.items import download_links, item_page
from cowork_app.components.texts import t
from cowork_app.components.versions import versions_button
from cowork_app.pages import Page
from cowork_app.state.document import DocumentState as State
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState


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
        rx.cond(editable, versions_button(State, page.version)),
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
