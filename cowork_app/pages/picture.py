import reflex as rx

from cowork_app.components.basics import el
from cowork_app.components.items import item_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.picture import PictureState as State
from cowork_app.state.sharing import SharingState


def picture() -> rx.Component:
    address = f"/api/v1/files/{State.opened.id}"
    download = el.elements.a(
        rx.icon("download"), t("common.download", format="PNG"), href=address, download="", class_name="button"
    )
    shown = el.section(el.img(src=address, alt=State.opened.title, class_name="picture"), el.div(download))
    return item_page(State.opened, "file", el.div(el.div(shown, class_name="column sections"), class_name="page"))


PAGE = Page("/files/[slug]", picture, [FrameState.load, State.load, SharingState.load])
