from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import button, described, dialog_buttons, el, listing, submit
from cowork_app.components.frame import nav_link
from cowork_app.components.items import download_links, item_page, panel_button
from cowork_app.components.texts import t
from cowork_app.components.workflow_reach import reach_tab, unconfirmed_notice
from cowork_app.components.workflow_runs import runs
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.sharing import SharingState
from cowork_app.state.workflow import TABS
from cowork_app.state.workflow import WorkflowState as State
from cowork_app.state.workflow_runs import RunsState

_BASED_ON = {"id": State.opened.id, "version": State.version}


def _versions() -> rx.Component:
    def version(each: Any) -> rx.Component:
        about = rx.fragment(each.author, " · ", widgets.time(at=each.at))
        look = button(t("agent.see_version"), look="small", on_click=State.look_back(each.number))
        return el.li(described(t("history.version", number=each.number), about), look)

    number = State.earlier["number"].to(int)
    restore = widgets.form(
        submit(t("agent.restore"), look=""),
        extra=_BASED_ON | {"number": number},
        on_request=State.restore,
        class_name="inline",
    )
    earlier = rx.fragment(
        el.div(
            el.h3(t("history.version", number=number), class_name="grows"),
            rx.cond(number != State.version, restore),
            class_name="actions",
        ),
        el.p(State.earlier["yaml"].to(str), class_name="plain secret", tab_index=0),
    )
    content = el.div(listing(State.versions, version), rx.cond(number, earlier), class_name="form versions")
    return panel_button(t("history.versions"), "history", content)


def _toolbar() -> rx.Component:
    form = widgets.run_form(
        el.small(t("workflows.run_hint")),
        dialog_buttons(t("workflows.start_run")),
        inputs=rx.Var(f"({State.graph.data}?.inputs ?? [])"),
        workflow_id=State.opened.id,
        on_request=RunsState.start,
    )
    run = widgets.dialog_button(
        form,
        trigger=rx.fragment(rx.icon("play"), t("workflows.run")),
        heading=t("workflows.run"),
        class_name="button primary",
    )
    return el.div(
        run,
        rx.cond(State.opened.editable, _versions()),
        *download_links(f"/workflows/{State.opened.id}", yaml="YAML"),
        class_name="toolbar",
    )


def _yaml() -> rx.Component:
    return widgets.form(
        widgets.yaml_box(text=State.yaml, read_only=~State.opened.editable),
        rx.cond(State.opened.editable, el.div(submit(t("common.save")), class_name="actions")),
        extra=_BASED_ON,
        keep=State.opened.id,
        on_request=State.save,
    )


def workflow() -> rx.Component:
    tabs = (
        nav_link(
            t(f"workflows.{tab}"),
            href=f"/workflows/{State.opened.id}?tab={tab}",
            current=State.tab == tab,
            class_name="tab",
        )
        for tab in TABS
    )
    graph = widgets.workflow_graph(
        graph=State.graph,
        editable=State.opened.editable,
        tools=State.tools,
        models=State.models,
        extra=_BASED_ON,
        on_request=State.edit,
    )
    steps = el.section(graph, rx.cond(State.opened.editable, el.small(t("workflows.graph_hint"))))
    column = el.div(
        el.nav(*tabs, aria_label=State.opened.title, class_name="tabs"),
        _toolbar(),
        unconfirmed_notice(),
        rx.foreach(
            State.graph.faults, lambda fault: el.p(rx.icon("circle-alert"), el.span(fault), class_name="problem")
        ),
        rx.match(State.tab, ("yaml", _yaml()), ("reach", reach_tab()), ("runs", runs()), steps),
        class_name="column sections workflow",
    )
    return item_page(State.opened, "workflow", el.div(column, class_name="page"))


PAGE = Page("/workflows/[slug]", workflow, [FrameState.load, State.load, RunsState.load, SharingState.load])
