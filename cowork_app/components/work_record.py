"""「工作紀錄」: a timeline of runs and subtasks, each of which opens to its rounds."""

from typing import Any

import reflex as rx

from backend.reviewing.rounds import WorkDetail
from cowork_app.components import widgets
from cowork_app.components.basics import button, el, empty_state, spinner, status
from cowork_app.components.texts import t, t_of, tool_name
from cowork_app.state.conversation import ConversationState
from cowork_app.state.work_record import WorkRecordState as State


def _amount(credits: Any) -> Any:
    return rx.Var(f'({credits}).toLocaleString("en", {{maximumFractionDigits: {credits} < 1 ? 4 : 2}})').to(str)


def _costs(each: Any) -> Any:
    return t("record.costs", input=each.input_tokens, output=each.output_tokens, credits=_amount(each.credits))


def _parts(label: Any, parts: Any) -> rx.Component:
    def part(each: Any) -> rx.Component:
        name = t_of("argument", each.name)
        return rx.fragment(el.dt(rx.cond(name, name, each.name)), el.dd(each.value, class_name="plain"))

    return rx.cond(
        parts.length() > 0,
        rx.fragment(el.small(label), el.dl(rx.foreach(parts, part), tab_index=0, class_name="secret")),
    )


def _call(call: Any) -> rx.Component:
    heading = el.strong(tool_name(call.tool)), rx.cond(call.status != "done", status("run", call.status))
    body = rx.cond(
        call.withheld,
        el.small(t("record.withheld")),
        rx.fragment(_parts(t("workflows.given"), call.arguments), _parts(t("workflows.value"), call.result)),
    )
    return el.details(el.summary(*heading), el.div(body, class_name="call"))


def _round(each: Any, place: Any) -> rx.Component:
    about = rx.cond(each.at, el.small(widgets.time(at=each.at, seconds=True), " · ", each.model, " · ", _costs(each)))
    return el.li(
        el.div(el.strong(t("record.round", number=place + 1)), about, class_name="actions"),
        rx.cond(each.text, el.p(each.text, class_name="plain")),
        rx.foreach(each.calls, _call),
    )


def _detail(detail: Any) -> rx.Component:
    def text(name: str) -> rx.Component:
        words = el.div(widgets.markdown(text=getattr(detail, name)), class_name="card-text", tab_index=0)
        return rx.cond(getattr(detail, name), el.div(el.h3(t(f"record.{name}")), words))

    return el.div(
        text("instructions"),
        rx.cond(
            detail.agent_closed, el.p(rx.icon("lock"), el.span(t("record.agent_closed")), class_name="problem warning")
        ),
        rx.cond(detail.rounds, el.ol(rx.foreach(detail.rounds, _round)), el.small(t("record.no_rounds"))),
        text("summary"),
        class_name="work-detail",
    )


def _bar(bar: Any) -> rx.Component:
    work, detail = bar.work, State.detail.to(WorkDetail)
    is_open = State.detail.is_not_none() & (detail.id == work.id)
    who = rx.cond(work.expert, rx.fragment(work.assignee, " ", el.span(t("sidebar.expert"), class_name="tag"), " · "))
    took = rx.cond(work.status != "queued", rx.fragment(" · ", widgets.duration(seconds=bar.seconds)))
    line = el.button(
        el.span(rx.cond(work.title, work.title, t_of("record", work.kind)), class_name="clipped"),
        el.span(el.span(style={"--left": bar.left, "--width": bar.width}), class_name="track", aria_hidden=True),
        status("subtask", work.status),
        el.small(
            who, widgets.time(at=work.started_at), took, rx.cond(work.rounds > 0, rx.fragment(" · ", _costs(work)))
        ),
        aria_expanded=is_open,
        on_click=State.toggle(work.id),
        class_name="work",
        data_kind=work.kind,
        data_status=work.status,
    )
    return el.li(line, rx.cond(is_open, _detail(detail)), key=work.id)


def _credits() -> rx.Component:
    amount: Any = State.used
    used, capped = _amount(State.used), State.cap.is_not_none()
    words = rx.cond(capped, t("record.used_of_cap", used=used, cap=_amount(State.cap)), t("record.used", used=used))
    return el.label(
        el.span(words), rx.cond(capped, el.progress(value=amount, max=State.cap.to(float))), class_name="spending"
    )


def work_record(shown: Any) -> rx.Component:
    timeline = el.section(
        _credits(),
        rx.cond(State.has_earlier, el.div(button(t("record.show_earlier"), on_click=State.show_earlier))),
        el.ol(rx.foreach(State.bars, _bar), class_name="timeline"),
        aria_label=t("record.title"),
    )
    content = rx.cond(
        ConversationState.heading.own,
        rx.cond(State.bars, timeline, empty_state("history", t("record.empty"), t("record.empty_explanation"))),
        empty_state("lock", t("record.title"), t("record.only_own")),
    )
    loaded = shown & (State.shown_id == widgets.SLUG)
    return el.div(el.div(rx.cond(loaded, content, spinner()), class_name="column sections wide"), class_name="page")
