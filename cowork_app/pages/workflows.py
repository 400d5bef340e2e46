from typing import Any

import reflex as rx

from cowork_app.components.basics import described, el, field, form_dialog, kind_icon
from cowork_app.components.items import upload_dialog
from cowork_app.components.library import in_current_project, library
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.library import LibraryState as State
from cowork_app.state.workflow import WorkflowState


def _workflow(workflow: Any) -> rx.Component:
    about = described(workflow.name, workflow.description)
    return el.li(el.a(kind_icon("workflow"), about, href=f"/workflows/{workflow.id}"))


def workflows() -> rx.Component:
    upload = upload_dialog(
        t("upload.submit"),
        t("workflows.import_hint"),
        in_current_project(),
        path="/workflows/import",
        opens="/workflows",
    )
    create = form_dialog(
        t("workflows.create"),
        WorkflowState.create,
        field(t("field.name"), "name", required=True, max_length=100),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
    )
    return library("workflows", State.workflows, _workflow, upload, create)


PAGE = Page("/workflows", workflows, [FrameState.load, State.load])
