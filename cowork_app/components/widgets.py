"""The components in `assets/widgets/`: what must happen in the browser, without a trip to the server."""

import types
from typing import Any

import reflex as rx
from reflex.vars import StringVar, VarData


def _request(key: rx.Var[str], fields: rx.Var[dict[str, Any]]) -> tuple[rx.Var[str], rx.Var[dict[str, Any]]]:
    return key, fields


def _text(text: rx.Var[str]) -> tuple[rx.Var[str]]:
    return (text,)


def _widget(file: str, name: str, *props: str, **events: Any) -> Any:
    """Return its `create`. `events` gives each trigger's arguments."""
    annotations = dict.fromkeys(props, rx.Var[Any]) | {event: rx.EventHandler[spec] for event, spec in events.items()}
    namespace = {
        "library": f"$/public/widgets/{file}.jsx",
        "tag": name,
        "__annotations__": annotations,
        "__module__": __name__,
    }
    return types.new_class(name, (rx.Component,), exec_body=lambda body: body.update(namespace)).create  # pyright: ignore[reportAttributeAccessIssue]


shell = _widget("shell", "Shell", "me", "receipts", "notice", "connection", on_start=_request, on_send=_request)
push_switch = _widget("push-switch", "PushSwitch")
push_offer = _widget("push-switch", "PushOffer")
page_title = _widget("shell", "PageTitle", "text", "count")
language_switch = _widget("shell", "LanguageSwitch")
form = _widget("form", "Form", "extra", "clears", "failure", "keep", "changes_only", on_request=_request)
session_form = _widget("form", "SessionForm", "method", "path", "goto", "done")
dialog = _widget("dialog", "Dialog", "heading", "wide", on_close=rx.event.no_args_event_spec)
dialog_button = _widget("dialog", "DialogButton", "trigger", "label", "heading", "wide")
frame = _widget("panels", "Frame", "nav")
drawer_button = _widget("panels", "DrawerButton")
sidebar = _widget("panels", "Sidebar", "top")
sidebar_toggle = _widget("panels", "SidebarToggle")
markdown = _widget("markdown", "Markdown", "text")
copy_button = _widget("small", "CopyButton", "text")
time = _widget("small", "Time", "at", "seconds")
duration = _widget("small", "Duration", "seconds")
seen = _widget("small", "Seen", "conversation_id", "until", on_seen=_request)
provider_button = _widget("provider", "ProviderButton", "connect")
list_search = _widget("panels", "ListSearch", "words", on_search=_text)
countdown = _widget("small", "Countdown", "due_at", "server_time")
tick_all = _widget("small", "TickAll")
print_button = _widget("small", "PrintButton")
composer = _widget(
    "composer", "Composer", "conversation_id", "agent", "heading", "limits", on_choose=_request, on_stop=_text
)
resend = _widget("resend", "Resend", "message", "conversation_id", "agent", on_request=_request)
replaced_toggle = _widget("resend", "ReplacedToggle")
upload_form = _widget("upload", "UploadForm", "path", "opens", "megabytes", on_done=rx.event.no_args_event_spec)
long_markdown = _widget("long-markdown", "LongMarkdown", "text")
editor = _widget("editor", "Editor", "page")
unsaved_offer = _widget("editor", "UnsavedOffer", "page_id")
schedule_fields = _widget("schedule", "ScheduleFields", "cron", "time_zone")
schedule_rule = _widget("schedule", "ScheduleRule", "cron")
upcoming = _widget("schedule", "Upcoming", "times", "time_zone")
workflow_graph = _widget(
    "workflow-graph",
    "WorkflowGraph",
    "graph",
    "progress",
    "editable",
    "tools",
    "models",
    "extra",
    on_request=_request,
    on_open=_text,
)
run_form = _widget("workflow-run", "RunForm", "inputs", "workflow_id", on_request=_request)
yaml_box = _widget("workflow-run", "YamlBox", "text", "read_only")
grid = _widget(
    "grid",
    "Grid",
    "columns",
    "rows",
    "sorted_by",
    "descending",
    "editable",
    "search",
    on_sort=_text,
    on_request=_request,
)

# The address changes at once, while the state still holds the page before.
SLUG: StringVar[str] = rx.Var(
    '(routeParameters.slug ?? "")',
    _var_data=VarData(imports={"react-router": ["useParams"]}, hooks={"const routeParameters = useParams();": None}),
).to(str)
_LOCATED = VarData(imports={"react-router": ["useLocation"]}, hooks={"const routeLocation = useLocation();": None})
PATH: StringVar[str] = rx.Var("routeLocation.pathname", _var_data=_LOCATED).to(str)


def in_address(name: str) -> StringVar[str]:
    return rx.Var(f'new URLSearchParams(routeLocation.search).get("{name}")', _var_data=_LOCATED).to(str)
