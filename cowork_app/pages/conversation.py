from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, el, empty_state, link_button, spinner
from cowork_app.components.composer import conversation_composer
from cowork_app.components.frame import conversation_menu, framed, nav_link, top_bar
from cowork_app.components.sidebar import sidebar
from cowork_app.components.texts import t
from cowork_app.components.thread import thread
from cowork_app.components.work_record import work_record
from cowork_app.pages import Page
from cowork_app.state.conversation import ConversationState as State
from cowork_app.state.frame import FrameState
from cowork_app.state.sidebar import SidebarState
from cowork_app.state.work_record import WorkRecordState


def _tabs(heading: Any, on_record: Any) -> rx.Component:
    def download(icon: str, name: str, path: str) -> rx.Component:
        href = f"/api/v1/conversations/{heading.id}/{path}"
        return el.li(rx.el.elements.a(rx.icon(icon), t(f"download.{name}"), href=href, download=""))

    has_outputs = heading.own & (SidebarState.outputs.length() > 0)
    links = (
        download("file-text", "conversation", "export"),
        rx.cond(has_outputs, download("folder-archive", "outputs", "outputs/export")),
    )
    return el.nav(
        nav_link(t("conversation.tab"), href=f"/chat/{widgets.SLUG}", current=~on_record, class_name="tab"),
        nav_link(t("record.title"), href=f"/chat/{widgets.SLUG}?tab=record", current=on_record, class_name="tab"),
        widgets.dialog_button(
            el.ul(*links, class_name="listing downloads"),
            el.div(button(t("common.close"), data_closes=True), class_name="actions end"),
            trigger=rx.icon("download"),
            label=t("download.title"),
            heading=t("download.title"),
            class_name="icon-button",
        ),
        aria_label=t("conversation.tabs"),
        class_name="tabs conversation-tabs",
    )


def conversation() -> rx.Component:
    heading = State.heading
    loaded = heading.id == widgets.SLUG
    shown = loaded & ~heading.missing
    # The list knows the mode before the conversation has loaded, so a task's sidebar is there at once.
    listed_task = (
        FrameState.entries.filter(lambda entry: (entry.id == widgets.SLUG) & (entry.mode == "task")).length() > 0
    )
    on_record = widgets.in_address("tab") == "record"
    is_task = rx.cond(loaded, heading.mode == "task", listed_task) & ~on_record
    missing = empty_state(
        "search-x",
        t("conversation.missing"),
        t("conversation.missing_explanation"),
        link_button(t("frame.new_conversation"), href="/chat"),
    )
    talk = rx.fragment(
        rx.cond(loaded, thread(), spinner()),
        rx.cond(~loaded | heading.own, conversation_composer(shown)),
        rx.cond(shown & ~heading.own, el.p(t("conversation.read_only"), class_name="read-only")),
        rx.cond(shown, widgets.seen(conversation_id=heading.id, until=heading.unread_until, on_seen=State.change)),
    )
    return framed(
        el.main(
            top_bar(
                rx.cond(shown, heading.title, ""),
                rx.cond(shown & heading.own, conversation_menu(heading, t("conversation.options"))),
                rx.cond(is_task, widgets.sidebar_toggle()),
                subtitle=rx.cond(shown, State.agent.name, ""),
            ),
            rx.cond(
                loaded & heading.missing,
                missing,
                rx.fragment(_tabs(heading, on_record), rx.cond(on_record, work_record(shown), talk)),
            ),
            class_name="main",
        ),
        rx.cond(is_task, sidebar(shown)),
    )


PAGE = Page("/chat/[slug]", conversation, [FrameState.load, State.load, WorkRecordState.load])
