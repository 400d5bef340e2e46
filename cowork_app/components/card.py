"""An approval card. It shows the exact arguments that will run, as a person reads them."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import el, field, status, submit
from cowork_app.components.texts import t, t_of
from cowork_app.state.conversation import ConversationState


def _email(arguments: Any) -> rx.Component:
    return rx.fragment(
        el.dl(
            el.dt(t("card.to")),
            el.dd(arguments["to"].to(list[str]).join(", ")),
            el.dt(t("card.subject")),
            el.dd(el.strong(arguments["subject"].to(str))),
        ),
        el.p(arguments["body"].to(str), class_name="plain card-text", tab_index=0),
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
    name = t_of("tool", approval.tool)
    return el.div(
        el.header(rx.icon("mail"), el.strong(name, class_name="grows"), status("card", approval.status)),
        _email(approval.arguments),
        rx.cond(approval.note, el.p(t("card.your_note", note=approval.note), class_name="card-text faint")),
        rx.cond((approval.status == "pending") & ConversationState.heading.own, _answer(approval)),
        role="group",
        aria_label=name,
        class_name="approval",
    )
