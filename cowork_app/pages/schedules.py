from typing import Any

import reflex as rx

from backend.schedules.firing import FAILURES
from cowork_app.components import widgets
from cowork_app.components.basics import (
    described,
    el,
    empty_state,
    form_dialog,
    labelled,
    listing,
    option,
    removal,
    select,
    spinner,
    status,
    submit,
)
from cowork_app.components.frame import plain_page
from cowork_app.components.texts import t
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.schedules import SchedulesState as State


def _fields(schedule: Any = None) -> list[rx.Component]:
    agents: list[Any] = [rx.foreach(State.agents, lambda each: option(each.name, each.id))]
    chosen, when, text = {}, {}, ""
    if schedule is not None:  # its agent may no longer be offered, and saving must not move it to another
        listed = State.agents.filter(lambda each: each.id == schedule.agent_id).length() > 0
        agents.append(rx.cond(~listed, option(schedule.agent, schedule.agent_id)))
        chosen, text = {"default_value": schedule.agent_id}, schedule.text
        when = {"cron": schedule.cron, "time_zone": schedule.time_zone}
    return [
        labelled(t("kind.agent"), select(*agents, name="agent_id", required=True, **chosen)),
        labelled(t("schedules.request"), el.textarea(name="text", rows=3, required=True, default_value=text)),
        widgets.schedule_fields(**when),
    ]


def _firing(firing: Any) -> rx.Component:
    content = described(widgets.time(at=firing.at), firing.refusal), status("firing", firing.outcome)
    return rx.cond(
        firing.conversation_id, el.li(el.a(*content, href=f"/chat/{firing.conversation_id}")), el.li(*content)
    )


def _schedule(schedule: Any) -> rx.Component:
    this = {"id": schedule.id}
    heading = el.div(
        described(schedule.text, rx.fragment(schedule.agent, " · ", widgets.schedule_rule(cron=schedule.cron))),
        form_dialog(
            t("schedules.edit"),
            State.change,
            *_fields(schedule),
            icon="pencil",
            extra=this,
            changes_only=True,
            keep=schedule.id,
        ),
        removal(t("schedules.delete"), t("schedules.delete_explanation"), State.delete, schedule.id),
        class_name="toolbar",
    )
    halted = rx.cond(schedule.failed, t("schedules.failed", count=FAILURES), t("schedules.paused"))
    toggle = submit(rx.cond(schedule.paused, t("schedules.resume"), t("schedules.pause")), look="")
    return el.div(
        heading,
        rx.cond(
            schedule.paused,
            el.p(rx.icon("pause"), el.span(halted), class_name="problem warning"),
            widgets.upcoming(times=schedule.upcoming, time_zone=schedule.time_zone),
        ),
        rx.cond(
            schedule.history,
            el.details(el.summary(t("schedules.history")), listing(schedule.history, _firing), open=schedule.failed),
        ),
        el.div(
            widgets.form(el.div(submit(t("schedules.run"), look="")), extra=this, on_request=State.run),
            widgets.form(el.div(toggle), extra=this | {"paused": ~schedule.paused}, on_request=State.change),
            class_name="actions",
        ),
        key=schedule.id,
        class_name="card form schedule",
    )


def schedules() -> rx.Component:
    create = form_dialog(
        t("schedules.create"),
        State.create,
        *_fields(),
        icon="plus",
        look="primary",
        confirm=t("common.create"),
        keep="new-schedule",
    )
    content = rx.cond(
        State.schedules,
        el.section(rx.foreach(State.schedules, _schedule)),
        empty_state("calendar-clock", t("schedules.empty"), t("schedules.explanation")),
    )
    return plain_page(
        t("schedules.title"), rx.cond(State.loaded, content, spinner()), actions=(rx.cond(State.agents, create),)
    )


PAGE = Page("/schedules", schedules, [FrameState.load, State.load])
