"""An approval card. It shows the exact arguments that will run, as a person reads them."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, field, file_links, status, submit
from cowork_app.components.texts import t, t_of
from cowork_app.state.conversation import ConversationState


def _email(arguments: Any, frozen: Any) -> rx.Component:
    files = rx.Var(f"({frozen}.files ?? [])").to(list[dict[str, str]])
    return rx.fragment(
        el.dl(
            el.dt(t("card.to")),
            el.dd(
                arguments["to"].to(list[str]).join(", "),
                rx.cond(arguments["separately"], el.div(el.small(t("card.separately")))),
            ),
            el.dt(t("card.subject")),
            el.dd(el.strong(arguments["subject"].to(str))),
            rx.cond(files, rx.fragment(el.dt(t("card.files")), el.dd(file_links(files)))),
        ),
        el.p(arguments["body"].to(str), class_name="plain card-text", tab_index=0),
    )


def _agent_change(frozen: Any) -> rx.Component:
    def change(each: Any) -> rx.Component:
        lines = el.p(each["was"], data_sign="-"), el.p(each["now"], data_sign="+")
        return rx.fragment(el.dt(t_of("field", each["field"])), el.dd(el.div(*lines, class_name="differences")))

    return el.dl(
        el.dt(t("kind.agent")),
        el.dd(el.strong(frozen["agent"].to(str))),
        rx.foreach(frozen["changes"].to(list[dict[str, str]]), change),
        class_name="card-text",
        tab_index=0,
    )


def _answer(approval: Any) -> rx.Component:
    def warning(name: str) -> rx.Component:
        return rx.cond(
            getattr(approval, name),
            el.p(rx.icon("triangle-alert"), el.span(t(f"card.{name}")), class_name="problem warning"),
        )

    return widgets.form(
        warning("goal_dropped"),
        warning("written_since"),
        warning("restored"),
        el.details(el.summary(t("card.add_note")), field(t("card.note"), "note", max_length=2000, auto_complete="off")),
        el.div(
            submit(t("card.reject"), look="", name="decision", value="reject"),
            submit(t("card.approve"), name="decision", value="approve"),
            class_name="actions end",
        ),
        extra={"card_id": approval.id},
        failure=t("common.not_sent"),
        on_request=ConversationState.answer,
    )


def card(approval: Any) -> rx.Component:
    name, is_email = t_of("tool", approval.tool), approval.tool == "send_email"
    return el.div(
        el.header(
            rx.cond(is_email, rx.icon("mail"), rx.icon("bot")),
            el.strong(name, class_name="grows"),
            status("card", approval.status),
        ),
        rx.cond(is_email, _email(approval.arguments, approval.frozen), _agent_change(approval.frozen)),
        rx.cond(approval.note, el.p(t("card.your_note", note=approval.note), class_name="card-text faint")),
        rx.cond((approval.status == "pending") & ConversationState.heading.own, _answer(approval)),
        role="group",
        aria_label=name,
        class_name="approval",
    )
