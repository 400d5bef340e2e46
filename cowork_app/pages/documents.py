from typing import Any

import reflex as rx

from cowork_app.components.basics import described, el, field, form_dialog
from cowork_app.components.items import upload_dialog
from cowork_app.components.library import in_current_project, library
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.document import DocumentState
from cowork_app.state.frame import FrameState
from cowork_app.state.library import LibraryState as State


def _page(page: Any) -> rx.Component:
    link = el.a(
        rx.icon("file-text"),
        described(page.title, page.extract),
        href=f"/documents/{page.id}",
        class_name="indented",
        style={"--depth": page.depth},
    )
    return el.li(link)


def documents() -> rx.Component:
    upload = upload_dialog(
        t("upload.submit"),
        t("documents.import_hint"),
        in_current_project(),
        path="/documents/import",
        opens="/documents",
    )
    create = form_dialog(
        t("documents.create"),
        DocumentState.create,
        field(t("field.title"), "title", required=True),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
    )
    return library("documents", State.documents, _page, upload, create)


PAGE = Page("/documents", documents, [FrameState.load, State.load])
