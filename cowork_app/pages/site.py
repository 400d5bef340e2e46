from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import (
    el,
    field,
    labelled,
    link_button,
    option,
    section,
    select,
    spinner,
    status,
    submit,
)
from cowork_app.components.settings import admin_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.site import SiteState as State


def _step(name: str, done: Any, *content: rx.Component) -> rx.Component:
    heading = el.h2(t(f"site.{name}"), status("site", rx.cond(done, "done", "pending")), class_name="actions")
    return el.section(
        heading, el.p(t(f"site.{name}_explanation"), class_name="faint"), *content, aria_label=t(f"site.{name}")
    )


def _address(checklist: Any) -> rx.Component:
    hint = rx.cond(checklist.address_fixed, t("site.fixed", name="COWORK_PUBLIC_URL"), t("site.address_hint"))
    return widgets.form(
        field(
            t("field.public_url"),
            "public_url",
            type="url",
            placeholder="https://cowork.example.com",
            default_value=checklist.public_url,
            read_only=checklist.address_fixed,
            hint=hint,
        ),
        el.div(
            submit(rx.cond(checklist.address_fixed, t("site.test"), t("site.save_and_test")), look=""),
            class_name="actions",
        ),
        changes_only=True,
        on_request=State.save_address,
        class_name="card",
    )


def _mail(checklist: Any) -> rx.Component:
    security = select(
        option("STARTTLS", "smtp"), option("SSL/TLS", "smtps"), name="scheme", default_value=checklist.scheme
    )
    editable = widgets.form(
        el.div(
            field(t("field.host"), "host", placeholder="smtp.example.com", default_value=checklist.host, required=True),
            field(t("field.port"), "port", type="number", default_value=checklist.port, required=True),
            field(t("field.user"), "user", default_value=checklist.user, auto_complete="off"),
            field(
                t("field.password"),
                "secret",
                type="password",
                auto_complete="new-password",
                hint=t("site.keep_password"),
            ),
            field(t("field.sender"), "sender", type="email", default_value=checklist.sender, required=True),
            labelled(t("site.security"), security),
            class_name="pair",
        ),
        el.div(submit(t("site.save_and_send"), look=""), class_name="actions"),
        changes_only=True,
        keep="mail",
        on_request=State.save_mail,
        class_name="card",
    )
    fixed = widgets.form(
        el.p(t("site.fixed", name="COWORK_SMTP_URL")),
        el.div(submit(t("site.send_test"), look=""), class_name="actions"),
        on_request=State.try_mail,
        class_name="card",
    )
    return rx.cond(checklist.mail_fixed, fixed, editable)


def site() -> rx.Component:
    checklist = State.checklist
    steps = rx.fragment(
        _step("model", State.has_model, el.div(link_button(t("models.connect"), href="/models"))),
        _step("address", checklist.public_url.startswith("https:"), _address(checklist)),
        _step("mail", checklist.mail_ready, _mail(checklist)),
        section(
            t("people.invitations"),
            el.div(link_button(t("people.invite"), href="/people")),
            explanation=t("site.invite_explanation"),
        ),
    )
    return admin_page(rx.cond(State.loaded, steps, spinner()))


PAGE = Page("/site", site, [FrameState.load, State.load])
