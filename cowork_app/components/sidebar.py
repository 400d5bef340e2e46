"""A task conversation's sidebar."""

from typing import Any

import reflex as rx

from backend.task_mode.sidebar import SubtaskView
from cowork_app.components import widgets
from cowork_app.components.basics import button, el, form_dialog, kind_icon, labelled, spinner, status
from cowork_app.components.texts import t, t_of
from cowork_app.state.conversation import ConversationState
from cowork_app.state.new_conversation import NewConversationState
from cowork_app.state.sidebar import OutputState, SidebarState


def _part(name: str, count: Any, content: rx.Component) -> rx.Component:
    return el.section(
        el.h2(t(f"sidebar.{name}"), " ", el.span(count, class_name="count")),
        rx.cond(count > 0, content, el.p(t(f"sidebar.no_{name}"), class_name="faint")),
        aria_label=t(f"sidebar.{name}"),
    )


def _goal(goal: Any) -> rx.Component:
    return el.li(el.span(goal.title, class_name="grows"), status("goal", goal.status), class_name="row")


@rx.memo
def subtask_row(subtask: rx.Var[SubtaskView]) -> rx.Component:
    each: Any = subtask
    who = el.small(el.span(each.assignee), rx.cond(each.expert, el.span(t("sidebar.expert"), class_name="tag")))
    return el.li(el.span(each.title, who, class_name="grows"), status("subtask", each.status), class_name="row")


def _progress(group: Any) -> rx.Component:
    return el.div(
        el.h3(rx.cond(group.goal, group.goal, t("sidebar.other"))),
        el.ul(rx.foreach(group.subtasks, lambda subtask: subtask_row(subtask=subtask, key=subtask.id))),
        class_name="progress",
    )


def output_row(output: Any) -> rx.Component:
    content = (
        kind_icon(output.kind),
        el.span(output.title, class_name="grows"),
        el.span(t_of("output", output.kind), class_name="tag"),
    )
    return el.li(
        rx.cond(
            output.item_id,
            el.a(*content, href=f"/{output.kind}s/{output.item_id}", class_name="output"),
            el.button(*content, on_click=OutputState.open(output.id), class_name="output"),
        )
    )


def _background(entry: Any) -> rx.Component:
    return el.li(
        el.span(entry.text, class_name="grows"),
        el.span(t_of("background", entry.kind), class_name="tag"),
        class_name="row",
    )


def _stop_button(shown: Any) -> rx.Component:
    heading = ConversationState.heading
    can_stop = shown & heading.can_stop
    return button(
        rx.icon("square"),
        t("sidebar.stop"),
        look="stop",
        disabled=~can_stop,
        title=rx.cond(can_stop, "", t("sidebar.nothing_to_stop")),
        on_click=ConversationState.stop(heading.id),
    )


def _continuing() -> rx.Component:
    heading = ConversationState.heading
    dialog = form_dialog(
        t("sidebar.carry_on"),
        NewConversationState.carry_on,
        labelled(
            t("sidebar.next_request"), el.textarea(name="text", rows=4, required=True), t("sidebar.carry_on_hint")
        ),
        icon="corner-down-right",
        look="small",
        confirm=t("composer.send"),
        extra={"continues": heading.id, "agent_id": ConversationState.agent.id, "mode": "task"},
        keep=f"after-{heading.id}",
    )
    return rx.cond(heading.own & (SidebarState.background.length() > 0), el.div(dialog, class_name="carry-on"))


def open_output() -> rx.Component:
    output = OutputState.output
    return widgets.dialog(
        el.div(widgets.markdown(text=output.text), class_name="dialog-body", tab_index=0),
        el.div(
            widgets.copy_button(text=output.text, class_name="button"),
            button(t("common.close"), look="primary", data_closes=True),
            class_name="actions end",
        ),
        heading=output.title,
        wide=True,
        on_close=OutputState.close,
        key=output.id,
    )


def sidebar(shown: Any) -> rx.Component:
    parts = rx.fragment(
        _part("goals", SidebarState.goals.length(), el.ul(rx.foreach(SidebarState.goals, _goal))),
        _part("progress", SidebarState.subtask_count, rx.foreach(SidebarState.progress, _progress)),
        _part("outputs", SidebarState.outputs.length(), el.ul(rx.foreach(SidebarState.outputs, output_row))),
        _part("background", SidebarState.background.length(), el.ul(rx.foreach(SidebarState.background, _background))),
        _continuing(),
    )
    return rx.fragment(
        widgets.sidebar(rx.cond(shown, parts, spinner()), top=_stop_button(shown)),
        rx.cond(shown & (OutputState.output.id != ""), open_output()),
    )
