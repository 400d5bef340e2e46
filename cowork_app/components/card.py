"""An approval card. It shows the exact arguments that will run, as a person reads them."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import check, el, field, file_links, status, submit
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


def _change(kind: str, frozen: Any) -> rx.Component:
    def change(each: Any) -> rx.Component:
        lines = el.p(each["was"], data_sign="-"), el.p(each["now"], data_sign="+")
        return rx.fragment(el.dt(t_of("field", each["field"])), el.dd(el.div(*lines, class_name="differences")))

    return el.dl(
        el.dt(t(f"kind.{kind}")),
        el.dd(el.strong(frozen[kind].to(str))),
        rx.foreach(frozen["changes"].to(list[dict[str, str]]), change),
        class_name="card-text",
        tab_index=0,
    )


def _fields(frozen: Any) -> rx.Component:
    def row(each: Any) -> rx.Component:
        return rx.fragment(el.dt(each["name"]), el.dd(each["value"], class_name="plain"))

    fields = frozen["fields"].to(list[dict[str, str]])
    return rx.fragment(
        rx.cond(frozen["host"], el.p(t("card.composed_address"), class_name="card-text faint")),
        rx.cond(fields, el.dl(rx.foreach(fields, row), class_name="card-text", tab_index=0)),
    )


def _answer(approval: Any, frozen: Any) -> rx.Component:
    def warning(name: str) -> rx.Component:
        return rx.cond(
            getattr(approval, name),
            el.p(rx.icon("triangle-alert"), el.span(t(f"card.{name}")), class_name="problem warning"),
        )

    return widgets.form(
        warning("goal_dropped"),
        warning("written_since"),
        warning("restored"),
        rx.cond(frozen["host"], check(t("card.allow_host", host=frozen["host"]), "allow_host", False)),
        el.details(el.summary(t("card.add_note")), field(t("card.note"), "note", max_length=2000, auto_complete="off")),
        el.div(
            submit(t("card.reject"), look="", name="decision", value="reject"),
            submit(t("card.approve"), name="decision", value="approve"),
            class_name="actions end",
        ),
        extra={"card_id": approval.id},
        keep=approval.id,
        failure=t("common.not_sent"),
        on_request=ConversationState.answer,
    )


def _results(approval: Any) -> rx.Component:
    is_mail = approval.tool == "send_email"

    def row(result: Any) -> rx.Component:
        reason = rx.match(
            result.status,
            ("failed", rx.cond(result.reason, result.reason, t("card.not_run"))),
            ("unknown", t("card.unknown")),
            "",
        )
        word = rx.cond(is_mail, status("mail_status", result.status), status("call_status", result.status))
        return el.li(word, rx.cond(result.name, el.span(result.name)), rx.cond(reason, el.small(reason)))

    return el.div(
        rx.cond(
            approval.outcome == "partial",
            el.strong(rx.cond(is_mail, t("mail_status.partial"), t("call_status.partial"))),
        ),
        el.ul(rx.foreach(approval.results, row)),
        role="status",
        aria_label=t("card.results"),
        tab_index=0,
        class_name="card-text card-results",
    )


def card(approval: Any, own: Any) -> rx.Component:
    frozen = rx.Var(f"({approval.frozen} ?? {{}})").to(dict[str, Any])
    name = rx.cond(frozen["label"], frozen["label"].to(str), t_of("tool", approval.tool))
    icons = {"send_email": "mail", "fetch_page": "globe", "change_skill": "book-open", "change_workflow": "workflow"}
    icon = rx.match(
        approval.tool,
        *((tool, rx.icon(icon)) for tool, icon in icons.items()),
        rx.cond(frozen["label"], rx.icon("plug"), rx.icon("bot")),
    )
    body = rx.match(
        approval.tool,
        ("send_email", _email(approval.arguments, frozen)),
        ("change_skill", _change("skill", frozen)),
        ("change_workflow", _change("workflow", frozen)),
        rx.cond(frozen["fields"].is_not_none(), _fields(frozen), _change("agent", frozen)),
    )
    return el.div(
        el.header(
            icon,
            el.strong(name, class_name="grows"),
            status("card", approval.status),
        ),
        body,
        rx.cond(approval.note, el.p(t("card.your_note", note=approval.note), class_name="card-text faint")),
        rx.cond(approval.outcome, _results(approval)),
        rx.cond((approval.status == "pending") & own, _answer(approval, frozen)),
        role="group",
        aria_label=name,
        class_name="approval",
    )
