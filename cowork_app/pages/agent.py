from typing import Any

import reflex as rx

from backend.agents.agents import AgentView
from backend.toolbox.catalogue import GROUPS
from cowork_app.components import widgets
from cowork_app.components.agent_fields import basics, consent_field, save_bar
from cowork_app.components.basics import (
    check,
    described,
    el,
    empty_state,
    form_dialog,
    kind_icon,
    link_button,
    listing,
    removal,
    section,
    spinner,
)
from cowork_app.components.frame import nav_link, plain_page
from cowork_app.components.items import upload_dialog
from cowork_app.components.sharing import people_reached, sharing_panel
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.agent import TABS
from cowork_app.state.agent import AgentState as State
from cowork_app.state.frame import FrameState
from cowork_app.state.session import SessionState
from cowork_app.state.sharing import SharingState
from cowork_app.state.trash import TrashState


def _version(agent: Any, version: Any, newest: Any) -> rx.Component:
    text = el.p(version.instructions, class_name="plain secret", tab_index=0)
    restore = form_dialog(
        t("agent.see_version"),
        State.save,
        text,
        look="small",
        confirm=t("agent.restore"),
        extra={"id": agent.id, "instructions": version.instructions, "version": agent.version},
    )
    current = el.span(t("agent.current_version"), class_name="tag")
    return el.li(
        described(widgets.time(at=version.at), version.author),
        rx.cond(version.id == newest.id, current, restore),
        key=version.id,
    )


def _basics(agent: Any, overview: Any) -> rx.Component:
    versions = section(
        t("agent.versions"), listing(overview.versions, lambda version: _version(agent, version, overview.versions[0]))
    )
    return rx.fragment(basics(agent, overview), rx.cond(overview.versions, versions))


def _tool(tool: Any) -> rx.Component:
    tags = (
        rx.cond(tool.needs_approval, el.span(t("agent.needs_approval"), class_name="tag")),
        rx.cond(tool.admin_only, el.span(t("agent.admin_only"), class_name="tag")),
    )
    return el.li(
        check(
            t_of("tool", tool.name), "tools[]", tool.ticked, hint=t_of("tool_hint", tool.name), default_value=tool.name
        ),
        *tags,
    )


def _group(name: str) -> rx.Component:
    tools = State.tools.filter(lambda tool: tool.group == name)
    return rx.cond(tools.length() > 0, el.fieldset(el.legend(t(f"tool_group.{name}")), listing(tools, _tool)))


def _mcp_tool(tool: Any) -> rx.Component:
    label = f"{tool.server} · {tool.remote_name}"
    return el.li(
        check(label, "tools[]", tool.ticked, hint=tool.description, default_value=tool.name),
        rx.cond(tool.needs_approval, el.span(t("agent.needs_approval"), class_name="tag")),
        key=tool.name,
    )


def _mcp_tools(people: Any) -> rx.Component:
    manage = el.a(t("agent.manage_servers"), href="/mcp", class_name="link")
    return el.fieldset(
        el.legend(t("settings.mcp")),
        rx.cond(State.mcp_tools, widgets.tick_all()),
        listing(State.mcp_tools, _mcp_tool),
        el.small(t("agent.mcp_reach", people=people), " ", manage),
    )


def _workflow(workflow: Any) -> rx.Component:
    closed = el.a(t("agent.skill_closed"), href=f"/workflows/{workflow.id}", class_name="tag")
    return el.li(
        check(workflow.name, "tools[]", workflow.ticked, hint=workflow.description, default_value=workflow.id),
        rx.cond(workflow.ticked & ~workflow.counts, closed),
        key=workflow.id,
    )


def _workflows(people: Any) -> rx.Component:
    manage = el.a(t("agent.manage_workflows"), href="/workflows", class_name="link")
    return el.fieldset(
        el.legend(t("workflows.title")),
        listing(State.workflows, _workflow),
        el.small(t("agent.workflow_reach", people=people), " ", manage),
    )


def _skill(skill: Any) -> rx.Component:
    return el.li(
        check(skill.name, "skills[]", skill.ticked, hint=skill.description, default_value=skill.id),
        rx.cond(
            skill.ticked & ~skill.counts, el.a(t("agent.skill_closed"), href=f"/skills/{skill.id}", class_name="tag")
        ),
        key=skill.id,
    )


def _ticks_form(name: str, agent: Any, overview: Any, *lists: rx.Component, gives_access: Any) -> rx.Component:
    """`gives_access`: something in the lists would open data or a sign-in to whoever the agent works for."""
    consent = rx.cond(gives_access, consent_field(overview.consent))
    return widgets.form(
        el.fieldset(*lists, consent, disabled=~overview.editable, class_name="form"),
        save_bar(overview),
        extra={"id": agent.id},
        keep=f"{name}-{agent.id}",
        changes_only=True,
        on_request=State.save,
    )


def _skills(agent: Any, overview: Any) -> rx.Component:
    form = _ticks_form("skills", agent, overview, listing(State.skills, _skill), gives_access=True)
    return section(
        t("agent.skills"),
        rx.cond(State.skills, form, el.p(t("skills.empty"), class_name="blank")),
        el.p(el.a(t("agent.manage_skills"), href="/skills", class_name="link")),
        explanation=t("agent.skills_explanation", people=people_reached(overview.reach)),
    )


def _reached(item: Any) -> rx.Component:
    mine = rx.cond(item.only_for_me, el.span(t("agent.only_for_me"), class_name="tag"))
    return el.li(el.a(kind_icon(item.kind), described(item.name), mine, href=f"/{item.kind}s/{item.id}"))


def _tools(agent: Any, overview: Any) -> rx.Component:
    people = people_reached(overview.reach)
    lists = *map(_group, GROUPS), _workflows(people), _mcp_tools(people)
    form = _ticks_form("tools", agent, overview, *lists, gives_access=State.mcp_tools.bool() | State.workflows.bool())
    add = upload_dialog(
        t("agent.add_data"),
        t("agent.add_data_hint", people=people),
        consent_field(overview.consent),
        path=f"/agents/{agent.id}/data",
        on_done=State.load,
    )
    return rx.fragment(
        section(
            t("agent.reaches"),
            listing(overview.reached, _reached, t("agent.reaches_nothing")),
            rx.cond(overview.editable, el.div(add, class_name="actions")),
            explanation=t("agent.reaches_explanation", people=people),
        ),
        section(t("agent.tools"), form, explanation=t("agent.tools_explanation")),
    )


def _permissions(agent: Any) -> rx.Component:
    consent: Any = SharingState.sharing.consent
    answer = consent_field(
        consent,
        value=consent.allowed.to_string(),
        on_change=lambda allowed: State.set_serves_others(agent.id, allowed),
    )
    return section(
        t("agent.permissions"),
        rx.cond(consent.asked, el.div(answer, class_name="card form")),
        sharing_panel(),
        explanation=t("agent.permissions_explanation"),
    )


def agent_page() -> rx.Component:
    agent: Any = State.agent.to(AgentView)
    loaded = State.shown_id == widgets.SLUG
    shown = loaded & State.agent.is_not_none()
    tabs = (
        nav_link(t(f"agent.{tab}"), href=f"/agents/{agent.id}?tab={tab}", current=State.tab == tab, class_name="tab")
        for tab in TABS
    )
    content = rx.fragment(
        el.nav(*tabs, aria_label=agent.name, class_name="tabs"),
        rx.match(
            State.tab,
            ("tools", _tools(agent, State.overview)),
            ("skills", _skills(agent, State.overview)),
            ("permissions", _permissions(agent)),
            _basics(agent, State.overview),
        ),
    )
    actions = rx.fragment(
        rx.cond(
            agent.owner_id == SessionState.me.id,
            removal(t("trash.put"), t("agent.trash_explanation"), TrashState.put, agent.id),
        ),
        rx.cond(
            agent.allow_chat, link_button(rx.icon("message-circle"), t("agents.talk"), href=f"/chat?agent={agent.id}")
        ),
    )
    refused = empty_state(
        "lock", t("refusal.item_closed"), t("sharing.ask_owner"), link_button(t("agents.title"), href="/agents")
    )
    return plain_page(
        rx.cond(shown, agent.name, t("agents.title")),
        rx.cond(loaded, rx.cond(shown, content, refused), spinner()),
        actions=(rx.cond(shown, actions),),
    )


PAGE = Page("/agents/[slug]", agent_page, [FrameState.load, State.load, SharingState.load])
