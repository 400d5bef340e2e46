from typing import Any

import reflex as rx

from backend.credits.tables import Purpose
from cowork_app.components import widgets
from cowork_app.components.basics import el, labelled, option, section, select, spinner
from cowork_app.components.settings import own_page
from cowork_app.components.texts import t, t_of
from cowork_app.pages import Page
from cowork_app.state.frame import FrameState
from cowork_app.state.session import SessionState
from cowork_app.state.usage import UsageState as State

_USAGE: Any = State.usage
_OTHERS = State.filters["scope"] != "mine"


def _number(value: Any, decimals: int = 0) -> Any:
    return rx.Var(f'{value}.toLocaleString("en", {{maximumFractionDigits: {decimals}}})').to(str)


def _filter(name: str, label: Any, *options: Any) -> rx.Component:
    return labelled(
        label, select(*options, value=State.filters[name], on_change=lambda value: State.narrow(name, value))
    )


def _filters() -> rx.Component:
    def seen(name: str, label: str) -> rx.Component:
        return _filter(
            name,
            t(label),
            option(t("usage.all"), ""),
            rx.foreach(_USAGE.choices[name], lambda each: option(each.label, each.value)),
        )

    def fixed(name: str, values: list[str]) -> rx.Component:
        return _filter(
            name,
            t(f"usage.{name}"),
            option(t("usage.all"), ""),
            *(option(t(f"{name}.{each}"), each) for each in values),
        )

    return el.div(
        _filter(
            "scope",
            t("usage.scope"),
            option(t("usage.mine"), "mine"),
            option(t("usage.keys"), "keys"),
            rx.cond(SessionState.me.admin, option(t("usage.site"), "site")),
        ),
        _filter(
            "days", t("usage.period"), *(option(t("usage.days", days=days), str(days)) for days in (7, 30, 90, 365))
        ),
        fixed("purpose", [each.value for each in Purpose]),
        seen("model", "usage.model"),
        seen("project_id", "usage.project"),
        fixed("paid_with", ["credits", "key"]),
        rx.cond(_OTHERS, seen("person_id", "usage.person")),
        class_name="filters",
    )


def _allowance(allowance: Any) -> rx.Component:
    label = t_of("usage", allowance.period)
    return el.div(
        el.small(label),
        el.p(el.strong(allowance.spent), el.span(t("usage.of", limit=allowance.limit), class_name="faint")),
        el.progress(value=allowance.share, aria_label=label),
        class_name="card allowance",
    )


def _chart(usage: Any) -> rx.Component:
    def figure(name: str, value: Any) -> rx.Component:
        return el.div(el.dt(t(f"usage.{name}")), el.dd(value))

    def bar(day: Any) -> rx.Component:
        words = t("usage.day", day=day.label, credits=day.credits, rounds=day.rounds)
        return el.div(
            el.span(custom_attrs={"style": rx.Var.create({"height": f"{day.share * 100}%"})}),
            title=words,
            role="img",
            aria_label=words,
        )

    counts = (figure(name, _number(getattr(usage, name))) for name in ("rounds", "input_tokens", "output_tokens"))
    return el.div(
        el.dl(figure("credits", usage.credits), *counts, class_name="figures"),
        el.small(t_of("usage", "daily_" + usage.measure)),
        el.div(rx.foreach(usage.days, bar), class_name="chart"),
        el.div(el.small(usage.days[0].label), el.small(usage.days[-1].label), class_name="axis"),
        class_name="card",
    )


def _rounds(usage: Any) -> rx.Component:
    def row(each: Any) -> rx.Component:
        purpose = t_of("purpose", each.purpose)
        return el.tr(
            el.td(widgets.time(at=each.at)),
            rx.cond(_OTHERS, el.td(each.person)),
            el.td(
                rx.cond(
                    each.conversation_id,
                    el.a(purpose, href=f"/chat/{each.conversation_id}", class_name="link"),
                    purpose,
                )
            ),
            el.td(each.model),
            el.td(rx.cond(each.project, each.project, t("sharing.private"))),
            el.td(f"{_number(each.input_tokens)} / {_number(each.output_tokens)}", class_name="number"),
            el.td(rx.cond(each.paid_with == "key", t("paid_with.key"), _number(each.credits, 4)), class_name="number"),
        )

    head = el.tr(
        el.th(t("usage.time")),
        rx.cond(_OTHERS, el.th(t("usage.person"))),
        *(el.th(t(f"usage.{name}")) for name in ("purpose", "model", "project")),
        *(el.th(t(f"usage.{name}"), class_name="number") for name in ("tokens", "credits")),
    )
    table = el.div(
        el.table(el.thead(head), el.tbody(rx.foreach(usage.latest, row))), tab_index=0, class_name="scrolls rounds"
    )
    export = el.elements.a(rx.icon("download"), t("usage.export"), href=State.export, class_name="button")
    return section(t("usage.latest"), table, el.div(export))


def usage() -> rx.Component:
    content = rx.fragment(
        rx.cond(_USAGE.allowances, el.div(rx.foreach(_USAGE.allowances, _allowance), class_name="pair")),
        _filters(),
        rx.cond(
            _USAGE.rounds > 0, rx.fragment(_chart(_USAGE), _rounds(_USAGE)), el.p(t("usage.empty"), class_name="blank")
        ),
    )
    return own_page(rx.cond(State.export, content, spinner()))


PAGE = Page("/usage", usage, [FrameState.load, State.load])
