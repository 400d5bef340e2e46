from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import described, el, field, form_dialog, labelled, listing, removal, section, submit
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.mcp import McpState as State
from cowork_app.state.session import SessionState


def _tool(tool: Any) -> rx.Component:
    box = el.input(
        type="checkbox",
        checked=tool.needs_approval,
        aria_label=t("mcp.ask_for", tool=tool.remote_name),
        on_change=lambda needed: State.set_approval(tool.name, needed),
    )
    asks = el.label(box, el.span(t("agent.needs_approval")), class_name="check")
    return el.li(
        described(tool.remote_name, tool.description),
        rx.cond(tool.read_only, el.span(t("mcp.read_only"), class_name="tag"), asks),
    )


def _server(server: Any) -> rx.Component:
    sign_in = el.elements.a(
        t("mcp.sign_in"), href=f"/api/v1/mcp-servers/{server.id}/sign-in", class_name="button primary"
    )
    heading = el.div(
        rx.icon("plug"),
        described(server.name, server.target),
        rx.cond(server.needs_sign_in, sign_in),
        removal(t("mcp.remove"), t("mcp.remove_explanation"), State.remove, server.id),
        class_name="toolbar",
    )
    tools = el.details(el.summary(t("mcp.tools", count=server.tools.length())), listing(server.tools, _tool))
    test = widgets.form(el.div(submit(t("mcp.test"), look="")), extra={"id": server.id}, on_request=State.test)
    return el.div(
        heading,
        rx.cond(server.tools, tools),
        test,
        role="group",
        aria_label=server.name,
        class_name="card form",
        key=server.id,
    )


def _adding(kind: str, target: str, pairs: str, example: str, look: str) -> rx.Component:
    lines = el.textarea(name=pairs, rows=2, auto_complete="off", spell_check=False, class_name="code")
    return form_dialog(
        t(f"mcp.add_{kind}"),
        State.add,
        field(t("field.name"), "name", required=True),
        field(t(f"field.{target}"), target, required=True, placeholder=example, hint=t(f"mcp.{target}_hint")),
        labelled(t(f"field.{pairs}"), lines, t(f"mcp.{pairs}_hint")),
        icon="plus",
        look=look,
        confirm=t("mcp.connect"),
    )


def mcp() -> rx.Component:
    program = _adding("program", "command", "env", "uvx mcp-server-time", "plain")
    return own_page(
        section(
            t("settings.mcp"),
            rx.cond(State.problem, el.p(rx.icon("circle-alert"), State.problem, role="alert", class_name="problem")),
            rx.cond(State.servers, rx.foreach(State.servers, _server), el.p(t("mcp.empty"), class_name="blank")),
            el.div(
                _adding("server", "url", "headers", "https://example.com/mcp", "primary"),
                rx.cond(SessionState.me.admin, program),
                class_name="actions",
            ),
            explanation=t("mcp.explanation"),
        )
    )


PAGE = Page("/mcp", mcp, [FrameState.load, State.load])
