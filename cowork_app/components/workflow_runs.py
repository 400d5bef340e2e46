"""A workflow's 「執行紀錄」 tab."""

from typing import Any

import reflex as rx

from backend.modes.workflow_runs import RunView
from cowork_app.components import widgets
from cowork_app.components.basics import button, described, el, empty_state, listing, removal, section, status
from cowork_app.components.card import card
from cowork_app.components.sidebar import open_output, output_row
from cowork_app.components.texts import t
from cowork_app.state.sidebar import OutputState
from cowork_app.state.workflow import WorkflowState
from cowork_app.state.workflow_reach import ReachState
from cowork_app.state.workflow_runs import RunsState as State


def _detail(detail: Any) -> rx.Component:
    def part(name: str) -> rx.Component:
        text = getattr(detail, name)
        return rx.cond(
            text, rx.fragment(el.small(t(f"workflows.{name}")), el.p(text, class_name="plain secret", tab_index=0))
        )

    seconds = rx.cond(detail.seconds.is_not_none(), el.small(t("workflows.seconds", seconds=detail.seconds)))
    return el.div(
        el.header(el.strong(detail.name, class_name="grows"), seconds, status("run", detail.status)),
        part("given"),
        part("value"),
        rx.cond(detail.error, el.p(detail.error, class_name="problem plain")),
        class_name="run-values",
    )


def _open_step() -> rx.Component:
    return widgets.dialog(
        el.div(rx.foreach(State.details, _detail), class_name="dialog-body", tab_index=0),
        el.div(button(t("common.close"), look="primary", data_closes=True), class_name="actions end"),
        heading=State.step,
        wide=True,
        on_close=State.close_step,
    )


def _unfinished(run: Any) -> Any:
    return (run.status == "running") | (run.status == "awaiting_approval")


def _stop(run: Any, look: str = "") -> rx.Component:
    return button(rx.icon("square"), t("workflows.stop"), look=look, on_click=State.stop(run.id))


def _run(run: Any) -> rx.Component:
    result = run.result.to(str)
    delete = removal(
        t("workflows.delete_run"), t("workflows.delete_run_explanation"), State.delete, run.conversation_id
    )
    heading = el.div(
        described(widgets.time(at=run.at), t("history.version", number=run.version)),
        status("run", run.status),
        rx.cond(_unfinished(run), _stop(run)),
        rx.cond(
            run.by_hand,
            rx.cond(~_unfinished(run), delete),
            el.a(t("workflows.its_conversation"), href=f"/chat/{run.conversation_id}", class_name="button"),
        ),
        class_name="actions",
    )
    outcome = el.div(
        el.div(
            el.h3(t("workflows.result"), class_name="grows"),
            widgets.copy_button(text=result, class_name="button quiet small"),
            class_name="actions",
        ),
        rx.cond(
            State.result_is_text, widgets.markdown(text=result), el.p(result, class_name="plain secret", tab_index=0)
        ),
        class_name="card",
    )
    return el.section(
        heading,
        rx.cond(run.latest_card, card(run.latest_card, True)),
        rx.cond(run.error, el.p(rx.icon("circle-alert"), el.span(run.error), class_name="problem")),
        rx.cond(result, outcome),
        rx.cond(
            run.outputs, el.ul(rx.foreach(run.outputs, output_row), aria_label=t("sidebar.outputs"), class_name="card")
        ),
        widgets.workflow_graph(
            graph=State.graph, progress=run.steps, tools=WorkflowState.tools, on_open=State.open_step
        ),
        rx.cond(State.step, _open_step()),
        rx.cond(OutputState.output.id, open_output()),
        aria_label=t("workflows.this_run"),
    )


def _listed(run: Any) -> rx.Component:
    how = rx.cond(run.by_hand, t("workflows.by_hand"), t("workflows.called"))
    cost = t("workflows.cost", credits=rx.Var(f"Math.round({run.credits} * 100) / 100"))
    about = (
        described(widgets.time(at=run.at), rx.fragment(run.person, " · ", how, " · ", cost)),
        status("run", run.status),
    )
    return rx.cond(
        run.can_open,
        el.li(el.a(*about, href=f"/workflows/{widgets.SLUG}?tab=runs&run={run.id}")),
        el.li(*about, rx.cond(_unfinished(run), _stop(run, "small"))),
    )


def runs() -> rx.Component:
    return rx.cond(
        State.runs,
        rx.fragment(
            rx.cond(State.run, _run(State.run.to(RunView))),
            section(
                rx.cond(ReachState.reach.is_owner, t("workflows.all_runs"), t("workflows.your_runs")),
                listing(State.runs, _listed),
                rx.cond(State.has_more, el.div(button(t("workflows.more_runs"), on_click=State.show_more))),
            ),
        ),
        empty_state("play", t("workflows.no_runs"), t("workflows.no_runs_explanation")),
    )
