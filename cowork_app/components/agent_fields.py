"""The fields of an agent's 「基本」 tab, some of which a new agent needs too."""

from typing import Any

import reflex as rx

from cowork_app.components import widgets
from cowork_app.components.basics import check, el, field, labelled, option, select, submit
from cowork_app.components.sharing import people_reached
from cowork_app.components.texts import provider_name, t
from cowork_app.state.agent import AgentState
from cowork_app.state.agents import AgentOptionsState as Options
from cowork_app.state.session import SessionState


def project(chosen: Any) -> rx.Component:
    # An agent can be in a project that its owner has left. Saving must not move it.
    listed = Options.projects.filter(lambda each: each.id == chosen).length() > 0
    left = rx.cond((chosen != "") & ~listed, option(t("agent.other_project"), chosen))
    projects = rx.foreach(Options.projects, lambda each: option(each.name, each.id))
    return labelled(
        t("usage.project"),
        select(option(t("sharing.private"), ""), projects, left, name="project_id", default_value=chosen),
        t("agent.project_hint"),
    )


def default_model(chosen: Any) -> rx.Component:
    models = rx.foreach(Options.models, lambda name: option(name, name))
    return labelled(t("agent.default_model"), select(models, name="default_model", default_value=chosen))


def consent_field(consent: Any, **control: Any) -> rx.Component:
    """Asks a private agent's owner whom it may work for. Without `control` it is a field of the form around it."""
    answers = option(t("agent.serves_me"), "false"), option(t("agent.serves_others"), "true")
    control = control or {"name": "serves_others", "default_value": consent.allowed.to_string()}
    hint = rx.cond(
        consent.reach.people > 1,
        t("agent.serves_hint", people=people_reached(consent.reach)),
        t("agent.serves_hint_nobody"),
    )
    return rx.cond(consent.asked, labelled(t("agent.serves"), select(*answers, **control), hint))


def _slot(slot: Any) -> rx.Component:
    keys = rx.foreach(
        slot["keys"],
        lambda key: option(rx.cond(key.name, key.name, t("agent.others_key")), f"{slot.provider}:{key.id}"),
    )
    credits = option(t("paid_with.credits"), f"{slot.provider}:")
    return labelled(
        provider_name(slot.provider),
        select(credits, keys, name="slots[]", default_value=f"{slot.provider}:{slot.chosen}"),
    )


def _models(agent: Any, overview: Any) -> rx.Component:
    allowed = rx.foreach(
        Options.models,
        lambda name: check(name, "allowed_models[]", agent.allowed_models.contains(name), default_value=name),
    )
    has_keys = overview.slots.filter(lambda slot: slot["keys"].length() > 0).length() > 0
    return el.div(
        el.fieldset(el.legend(t("agent.allowed_models")), allowed),
        default_model(agent.default_model),
        el.fieldset(
            el.legend(t("settings.keys")),
            el.div(rx.foreach(overview.slots, _slot), class_name="pair"),
            el.small(
                t("agent.key_reach", people=people_reached(overview.reach)),
                " ",
                el.a(t("agent.manage_keys"), href="/keys", class_name="link"),
            ),
            rx.cond(has_keys, consent_field(overview.consent)),
            class_name="form tight",
        ),
        field(
            t("field.task_credit_cap"),
            "task_credit_cap",
            type="number",
            min=0,
            step="any",
            required=True,
            default_value=agent.task_credit_cap,
            hint=t("agent.cap_hint"),
        ),
        class_name="card form",
    )


def _answering(agent: Any, overview: Any) -> rx.Component:
    chosen = rx.cond(agent.workflow_id, agent.workflow_id, "")
    listed = AgentState.workflows.filter(lambda each: each.id == chosen).length() > 0
    workflows = rx.foreach(AgentState.workflows, lambda each: option(each.name, each.id))
    gone = rx.cond((chosen != "") & ~listed, option(t("agent.workflow_gone"), chosen))
    return labelled(
        t("agent.answering"),
        select(option(t("agent.answers_itself"), ""), workflows, gone, name="workflow_id", default_value=chosen),
        rx.fragment(t("agent.answering_hint"), " ", t("agent.workflow_reach", people=people_reached(overview.reach))),
    )


def basics(agent: Any, overview: Any) -> rx.Component:
    instructions = el.textarea(name="instructions", rows=9, default_value=agent.instructions)
    description = el.textarea(name="description", rows=2, default_value=agent.description)
    about = el.div(
        el.div(
            field(t("field.name"), "name", default_value=agent.name, required=True),
            rx.cond(agent.owner_id == SessionState.me.id, project(rx.cond(agent.project_id, agent.project_id, ""))),
            class_name="pair",
        ),
        labelled(t("field.description"), description, t("agent.description_hint")),
        labelled(t("field.instructions"), instructions, t("agent.instructions_hint")),
        check(t("agent.allow_chat"), "allow_chat", agent.allow_chat, hint=t("agent.allow_chat_hint")),
        rx.cond(AgentState.workflows.bool() | agent.workflow_id.bool(), _answering(agent, overview)),
        class_name="card form",
    )
    return widgets.form(
        el.fieldset(about, _models(agent, overview), disabled=~overview.editable, class_name="form"),
        save_bar(overview),
        extra={"id": agent.id, "version": agent.version},
        keep=agent.id,
        on_request=AgentState.save,
        changes_only=True,
    )


def save_bar(overview: Any) -> rx.Component:
    return rx.cond(
        overview.editable,
        el.div(submit(t("common.save")), class_name="actions"),
        el.p(t("refusal.view_only"), class_name="faint"),
    )
