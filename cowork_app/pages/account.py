from functools import partial
from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.account_fields import new_password, removal_dialog
from cowork_app.components.basics import (
    button,
    described,
    el,
    field,
    form_dialog,
    labelled,
    listing,
    option,
    removal,
    section,
    select,
    submit,
)
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.account import AccountState as State
from cowork_app.state.frame import FrameState
from cowork_app.state.removal import RemovalState
from cowork_app.state.session import SessionState


def _profile() -> rx.Component:
    me = SessionState.me
    language = select(option("繁體中文", "zh-TW"), option("English", "en"), name="language", default_value=me.language)
    return widgets.form(
        el.div(
            field(t("setup.name"), "name", default_value=me.name, required=True),
            labelled(t("account.language"), language),
            class_name="pair",
        ),
        el.div(submit(t("common.save")), class_name="actions"),
        on_request=State.save,
        class_name="card",
        changes_only=True,
    )


def _password() -> rx.Component:
    current = field(
        t("account.current_password"), "current", type="password", auto_complete="current-password", required=True
    )
    return widgets.form(
        el.div(current, new_password("account.new_password"), class_name="pair"),
        el.div(submit(t("account.change_password"), look=""), class_name="actions"),
        clears=True,
        on_request=State.change_password,
        class_name="card",
    )


def _token(token: Any) -> rx.Component:
    name = rx.cond(token.name, token.name, t("account.login_token"))
    return el.li(
        described(name, widgets.time(at=token.created_at)),
        removal(t("account.revoke"), t("account.revoke_explanation"), State.revoke, token.id),
        key=token.id,
    )


def _browser(browser: Any) -> rx.Component:
    return el.li(
        described(rx.cond(browser.name, browser.name, t("account.browser")), widgets.time(at=browser.created_at)),
        rx.cond(
            browser.current,
            el.span(t("account.this_browser"), class_name="tag"),
            form_dialog(
                t("account.end_sign_in"),
                State.revoke,
                el.p(t("account.end_explanation")),
                look="small",
                confirm=t("account.end_sign_in"),
                extra={"id": browser.id},
            ),
        ),
        key=browser.id,
    )


def _own_data() -> rx.Component:
    export = rx.el.elements.a(
        rx.icon("download"), t("account.export"), href="/api/v1/me/export", download="", class_name="button"
    )
    remove = button(t("account.remove"), on_click=RemovalState.preview(SessionState.me.id, ""))
    form = partial(widgets.session_form, path=f"/users/{SessionState.me.id}/remove", goto="/login")
    return section(
        t("account.own_data"),
        el.div(export, remove, class_name="actions"),
        removal_dialog(form),
        explanation=t("account.own_data_explanation"),
    )


def account() -> rx.Component:
    push = el.div(
        widgets.push_switch(),
        el.div(button(t("push.test"), look="small", on_click=State.try_push)),
        class_name="card form",
    )
    new_token = form_dialog(
        t("account.new_token"),
        State.make_token,
        field(t("field.name"), "name", required=True),
        icon="plus",
        look="plain",
        confirm=t("common.create"),
    )
    return own_page(
        section(t("account.profile"), _profile(), explanation=SessionState.me.email),
        section(t("push.heading"), push, explanation=t("push.explanation")),
        section(t("field.password"), _password(), explanation=t("account.password_explanation")),
        section(
            t("account.sign_ins"),
            listing(State.browsers, _browser),
            el.div(
                rx.cond(State.connected, el.small(t("account.connected"))),
                widgets.provider_button(connect=True),
                class_name="actions",
            ),
        ),
        section(
            t("account.tokens"),
            listing(State.tokens, _token),
            el.div(new_token),
            explanation=t("account.tokens_explanation"),
        ),
        _own_data(),
    )


PAGE = Page("/account", account, [FrameState.load, State.load, RemovalState.close])
