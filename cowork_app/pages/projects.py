from typing import Any

import reflex as rx

from cowork_app.components.basics import (
    avatar,
    button,
    described,
    el,
    field,
    form_dialog,
    listing,
    option,
    section,
    select,
)
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import BellState, FrameState
from cowork_app.state.projects import ProjectsState as State
from cowork_app.state.session import SessionState


def _member(project: Any, member: Any) -> rx.Component:
    label = t("projects.remove_member")
    explanation = el.p(t("projects.remove_explanation", name=member.name))
    remove = form_dialog(
        label,
        State.remove_member,
        explanation,
        icon="user-minus",
        confirm=label,
        danger=True,
        extra={"id": project.id, "member_id": member.id},
    )
    return el.li(
        avatar(member.name),
        described(member.name, member.email),
        rx.cond(project.manager | (member.id == SessionState.me.id), remove),
        key=member.id,
    )


def _invited(project: Any, person: Any) -> rx.Component:
    label = t("people.withdraw")
    withdraw = form_dialog(
        label,
        State.remove_member,
        el.p(t("projects.withdraw_explanation", name=person.name)),
        icon="x",
        confirm=label,
        extra={"id": project.id, "member_id": person.id},
    )
    waiting = el.span(t("projects.waiting"), class_name="tag")
    return el.li(
        avatar(person.name), described(rx.fragment(person.name, waiting), person.email), withdraw, key=person.id
    )


def _team(team: Any) -> rx.Component:
    project = team.project
    email = field(t("field.email"), "email", type="email", required=True)
    add = form_dialog(
        t("projects.add_member"),
        State.add_member,
        email,
        el.p(
            rx.cond(SessionState.me.admin, t("projects.added_at_once"), t("projects.asked_first")), class_name="faint"
        ),
        icon="user-plus",
        look="small",
        confirm=rx.cond(SessionState.me.admin, t("sharing.add"), t("projects.invite")),
        extra={"id": project.id},
    )
    return section(
        project.name,
        listing(team.members, lambda member: _member(project, member)),
        listing(team.invited, lambda person: _invited(project, person)),
        rx.cond(project.manager, el.div(add)),
    )


def _invitation(asked: Any) -> rx.Component:
    return el.li(
        described(asked.project, t("projects.asked", name=asked.inviter)),
        button(t("card.reject"), on_click=State.answer(asked.project_id, False)),
        button(t("sharing.add"), look="primary", on_click=State.answer(asked.project_id, True)),
        key=asked.project_id,
    )


def projects() -> rx.Component:
    mine = rx.foreach(
        State.teams, lambda team: rx.cond(team.project.member, option(team.project.name, team.project.id))
    )
    current = select(
        option(t("projects.none"), ""),
        mine,
        value=State.current,
        aria_label=t("projects.current"),
        on_change=State.make_current,
    )
    create = form_dialog(
        t("projects.create"),
        State.create,
        field(t("field.name"), "name", required=True),
        icon="plus",
        look="plain",
        confirm=t("common.create"),
    )
    asked = section(
        t("people.invitations"), listing(BellState.invitations, _invitation), explanation=t("projects.joining")
    )
    return own_page(
        rx.cond(BellState.invitations, asked),
        section(
            t("projects.current"),
            el.div(el.div(current, class_name="grows"), create, class_name="actions"),
            explanation=t("projects.current_explanation"),
        ),
        rx.foreach(State.teams, lambda team: rx.fragment(_team(team), key=team.project.id)),
    )


PAGE = Page("/projects", projects, [FrameState.load, State.load])
