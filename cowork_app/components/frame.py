"""What surrounds a signed-in page, and the plain card of a signed-out one."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import brand, button, check, dialog_buttons, el, field, form_dialog, status
from cowork_app.components.person_menu import person_menu
from cowork_app.components.texts import t
from cowork_app.state.conversation import ConversationState
from cowork_app.state.frame import Entry, FrameState, SearchState

_PLACES = {
    "schedules": "calendar-clock",
    "workflows": "workflow",
    "agents": "bot",
    "documents": "file-text",
    "tables": "table",
    "skills": "book-open",
}


def nav_link(*content: Any, href: Any, current: Any = None, class_name: str = "nav-link") -> rx.Component:
    here = href == widgets.PATH if current is None else current
    return el.a(*content, href=href, class_name=class_name, aria_current=rx.cond(here, "page", "false"))


def conversation_menu(its: Any, label: Any) -> rx.Component:
    """`its` has a conversation's `id`, `title` and `pinned`."""
    delete = form_dialog(
        t("conversation.delete"),
        ConversationState.delete,
        el.p(t("conversation.delete_explanation")),
        icon="trash-2",
        look="quiet",
        confirm=t("conversation.delete"),
        danger=True,
        extra={"id": its.id},
    )
    form = widgets.form(
        field(t("field.title"), "title", default_value=its.title, required=True),
        check(t("conversation.pin"), "pinned", its.pinned),
        dialog_buttons(t("common.save")),
        extra={"conversation_id": its.id},
        changes_only=True,
        on_request=ConversationState.change,
    )
    return widgets.dialog_button(
        form,
        el.div(delete, class_name="dialog-foot"),
        trigger=rx.icon("ellipsis"),
        label=label,
        heading=t("conversation.options"),
        class_name="icon-button",
    )


@rx.memo
def conversation_link(entry: rx.Var[Entry]) -> rx.Component:
    each: Any = entry
    unread = rx.cond(each.unread, el.span(t("frame.unread"), class_name="unread"))
    link = nav_link(
        rx.cond(
            each.pinned, rx.icon("pin"), rx.cond(each.mode == "task", rx.icon("list-checks"), rx.icon("message-circle"))
        ),
        el.span(each.title, class_name="clipped"),
        rx.cond(each.status, status("attention", each.status), unread),
        href=f"/chat/{each.id}",
    )
    return el.li(link, conversation_menu(each, t("frame.options_of", title=each.title)))


def _found(found: Any) -> rx.Component:
    words = el.span(found.title, class_name="clipped"), el.small(found.extract, class_name="clipped")
    return el.li(nav_link(*words, href=f"/chat/{found.id}", class_name="nav-link found"))


def _conversations() -> rx.Component:
    listed = rx.fragment(
        el.ul(rx.foreach(FrameState.entries, lambda entry: conversation_link(entry=entry, key=entry.id))),
        rx.cond(FrameState.loaded & ~FrameState.entries.bool(), el.p(t("frame.no_conversations"), class_name="faint")),
        rx.cond(FrameState.has_more, button(t("common.show_more"), look="quiet", on_click=FrameState.show_more)),
    )
    found = rx.cond(
        SearchState.found, el.ul(rx.foreach(SearchState.found, _found)), el.p(t("common.no_match"), class_name="faint")
    )
    return el.div(
        widgets.list_search(words=SearchState.words, on_search=SearchState.search),
        rx.cond(SearchState.words, found, listed),
        role="group",
        aria_label=t("frame.conversations"),
        class_name="nav-list",
    )


@rx.memo
def navigation() -> rx.Component:
    return el.nav(
        brand(),
        nav_link(rx.icon("square-pen"), t("frame.new_conversation"), href="/chat"),
        nav_link(
            rx.icon("house"),
            t("frame.home"),
            rx.cond(FrameState.waiting > 0, el.span(FrameState.waiting, class_name="badge")),
            href="/",
        ),
        el.div(
            *(
                nav_link(
                    rx.icon(icon), t(f"{name}.title"), href=f"/{name}", current=widgets.PATH.startswith(f"/{name}")
                )
                for name, icon in _PLACES.items()
            ),
            class_name="nav-places",
        ),
        _conversations(),
        person_menu(),
        aria_label=t("frame.navigation"),
        class_name="nav",
    )


def framed(*content: rx.Component) -> rx.Component:
    return widgets.frame(*content, nav=navigation())


def top_bar(title: Any, *rest: rx.Component, subtitle: Any = None) -> rx.Component:
    return el.header(
        widgets.drawer_button(),
        widgets.page_title(text=title, count=FrameState.waiting),
        el.div(el.h1(title, tab_index=-1), *([] if subtitle is None else [el.span(subtitle)]), class_name="top-title"),
        *rest,
        class_name="top-bar",
    )


def plain_page(
    title: Any, *content: rx.Component, actions: tuple[rx.Component, ...] = (), tabs: rx.Component | None = None
) -> rx.Component:
    column = el.div(*([tabs] if tabs else []), *content, class_name="column sections")
    return framed(el.main(top_bar(title, *actions), el.div(column, class_name="page"), class_name="main"))


def doorway(heading: Any, explanation: Any, *content: rx.Component) -> rx.Component:
    return el.main(
        widgets.page_title(text=heading),
        el.div(brand(), el.h1(heading), el.p(explanation, class_name="faint"), *content, class_name="doorway-card"),
        widgets.language_switch(),
        class_name="doorway",
    )
