import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, empty_state, link_button, removal, spinner
from cowork_app.components.frame import plain_page
from cowork_app.components.sharing import sharing_button
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.document import DocumentState
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState
from cowork_app.state.trash import TrashState


def document() -> rx.Component:
    page = DocumentState.document
    loaded = page.id == widgets.SLUG
    shown = loaded & (page.refusal == "")
    actions = rx.fragment(
        rx.cond(page.may_trash, removal(t("trash.put"), t("trash.put_explanation"), TrashState.put, page.id)),
        widgets.copy_button(text=page.markdown, class_name="button quiet"),
        sharing_button(),
    )
    content = el.article(el.h2(page.title, class_name="document-title"), widgets.markdown(text=page.markdown))
    refused = empty_state("lock", page.refusal, t("sharing.ask_owner"), link_button(t("frame.home"), href="/"))
    return plain_page(
        rx.cond(shown, page.title, t("output.document")),
        rx.cond(loaded, rx.cond(shown, content, refused), spinner()),
        actions=(rx.cond(shown, actions),),
    )


PAGE = Page("/documents/[slug]", document, [FrameState.load, DocumentState.load, SharingState.load])
