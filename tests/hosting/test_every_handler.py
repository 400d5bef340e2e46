"""Every event handler, called signed out and by a stranger, with the ids of someone else's things."""

import importlib
import pkgutil
import re

import pytest
from reflex_base.registry import RegistrationContext

import cowork_app.state
from cowork_app.state.account import AccountState
from cowork_app.state.people import PeopleState
from tests.support.mcp_servers import ODD
from tests.support.model import TITLE, call, chart, delegate, email
from tests.support.tab import Tab
from tests.support.waiting import eventually

for module in pkgutil.iter_modules(cowork_app.state.__path__):
    importlib.import_module(f"cowork_app.state.{module.name}")
HANDLERS = {
    registered.handler.fn.__qualname__: (name, registered.handler.fn)
    for name, registered in RegistrationContext.get().event_handlers.items()
    if registered.handler.fn.__module__.startswith("cowork_app.")
}
SKILL = "---\nname: n\ndescription: SECRET\n---"
REFUSED, HARMLESS = "refused", "harmless"


def calls(its):
    """For each handler: what a stranger is answered, the page, and the arguments."""
    task, agent, page = f"/chat/{its['task']}", f"/agents/{its['agent']}", f"/documents/{its['document']}"
    workflow = f"/workflows/{its['workflow']}"
    in_task = {"conversation_id": its["task"]}
    table, cells = f"/tables/{its['table']}", {"a:cell": "Mine"}
    design = {"title": "Mine", "new_names": ["b"], "new_types": ["text"]}
    model = {
        "name": "m",
        "litellm_model": "openai/m",
        "api_base": "",
        "api_key": "k",
        "input_credits_per_million": "0",
        "output_credits_per_million": "0",
    }
    mail = {"host": "127.0.0.1", "port": its["mail_port"], "scheme": "smtp", "sender": "a@example.com"}

    def form(outcome, **fields):
        return outcome, "/", {"key": "k", "fields": fields}

    def event(outcome, path="/", **arguments):
        return outcome, path, arguments

    return {
        "FrameState.load": event(HARMLESS),
        "FrameState.show_more": event(HARMLESS),
        "FrameState.set_language": event(HARMLESS, language="zh-TW"),
        "BellState.mark_seen": event(HARMLESS),
        "SearchState.search": event(HARMLESS, words="SECRE"),
        "WorkRecordState.load": event(HARMLESS, f"{task}?tab=record"),
        "WorkRecordState.show_earlier": event(HARMLESS, task),
        "WorkRecordState.toggle": event(HARMLESS, task, work_id=its["subtask"]),
        "ConversationState.reply_now": form(REFUSED, key="k", text="Hi", **in_task),
        "AuditState.search": event(REFUSED, words=""),
        "PeopleState.remove": form(REFUSED, id=its["person"], email="a@example.com"),
        "RemovalState.preview": event(REFUSED, person_id=its["person"], heir_id=""),
        "RemovalState.close": event(HARMLESS),
        "HomeState.load": event(HARMLESS),
        "ConversationState.load": event(HARMLESS, task),
        "ConversationState.send": form(REFUSED, key="k", text="Hi", **in_task),
        "ConversationState.change": form(REFUSED, title="Mine", **in_task),
        "ConversationState.answer": form(REFUSED, card_id=its["card"], decision="approve"),
        "ConversationState.delete": form(REFUSED, id=its["task"]),
        "ConversationState.go_on": event(REFUSED, **in_task),
        "ConversationState.start_now": event(REFUSED, **in_task),
        "ConversationState.stop": event(REFUSED, **in_task),
        "HistoryState.show_earlier": event(REFUSED, task),
        "OutputState.open": event(REFUSED, output_id=its["output"]),
        "OutputState.close": event(HARMLESS),
        "NewConversationState.load": event(HARMLESS, f"/chat?agent={its['agent']}"),
        "NewConversationState.search": event(HARMLESS, words="SECRET"),
        "NewConversationState.pick": event(HARMLESS, agent_id=its["agent"]),
        "NewConversationState.make_starter": event(REFUSED),
        "NewConversationState.send": form(REFUSED, key="k", agent_id=its["agent"], mode="task", text="Hi"),
        "AgentsState.load": event(HARMLESS),
        "AgentsState.search": event(HARMLESS, words="SECRET"),
        "AgentsState.show_more": event(HARMLESS),
        "AgentsState.create": form(REFUSED, name="Mine", default_model=its["model"], keys={"openai": its["key"]}),
        "AgentState.load": event(HARMLESS, agent),
        "AgentState.save": form(REFUSED, id=its["agent"], name="Mine"),
        "AgentState.set_serves_others": event(REFUSED, agent_id=its["agent"], allowed=True),
        "DocumentState.load": event(HARMLESS, page),
        "DocumentState.compare": event(REFUSED, page, number=1),
        "DocumentState.restore": form(REFUSED, id=its["document"], number=1, version=1),
        "DocumentState.create": form(REFUSED, title="Mine", parent_id=its["document"]),
        "LibraryState.load": event(HARMLESS, "/documents"),
        "LibraryState.search": event(HARMLESS, "/documents", words="SECRET"),
        "LibraryState.show_more": event(HARMLESS, "/tables"),
        "TableState.load": event(HARMLESS, table),
        "TableState.turn": event(HARMLESS, table, forward=True),
        "TableState.sort": event(HARMLESS, table, column="a"),
        "TableState.add_filter": event(REFUSED, table, key="k", fields={"column": "a", "op": "empty"}),
        "TableState.remove_filter": event(HARMLESS, table, unwanted={"column": "a", "op": "=", "value": "1"}),
        "TableState.add_record": form(REFUSED, id=its["table"], **cells),
        "TableState.change_record": form(REFUSED, id=its["record"], **cells),
        "TableState.create": form(HARMLESS, **design),
        "TableState.redesign": form(REFUSED, id=its["table"], **design),
        "TableState.undo": form(REFUSED, id=its["table"], change_id="x"),
        "RecordState.load": event(HARMLESS, f"/records/{its['record']}"),
        "RecordState.save": form(REFUSED, id=its["record"], **cells),
        "RecordState.delete": form(REFUSED, id=its["record"]),
        "ConversationState.resend": form(REFUSED, message_id="x", choices={}, **in_task),
        "ConversationState.stop_reply": event(REFUSED, **in_task),
        "AgentsState.create_starter": form(HARMLESS, template="writer"),
        "SkillState.load": event(HARMLESS, f"/skills/{its['skill']}"),
        "SkillState.create": form(HARMLESS, name="mine", description="Mine", steps="Mine"),
        "SkillState.save": form(REFUSED, id=its["skill"], version=1, markdown=SKILL),
        "SkillState.compare": event(REFUSED, f"/skills/{its['skill']}", number=1),
        "SkillState.restore": form(REFUSED, id=its["skill"], number=1, version=1),
        "WorkflowState.load": event(HARMLESS, workflow),
        "WorkflowState.create": form(HARMLESS, name="Mine"),
        "WorkflowState.save": form(REFUSED, id=its["workflow"], version=1, yaml="name: Mine"),
        "WorkflowState.edit": form(REFUSED, id=its["workflow"], version=1, data={"name": "Mine"}),
        "WorkflowState.look_back": event(REFUSED, workflow, number=1),
        "WorkflowState.restore": form(REFUSED, id=its["workflow"], version=1, number=1),
        "WorkflowState.confirm": form(REFUSED, id=its["workflow"], reviewed=1),
        "ReachState.search": event(REFUSED, workflow, words=""),
        "ReachState.open": event(REFUSED, workflow, item_id=its["document"], level="view"),
        "RunsState.stop": event(REFUSED, run_id=its["run"]["id"]),
        "RunsState.show_more": event(HARMLESS, workflow),
        "RunsState.load": event(HARMLESS, f"{workflow}?tab=runs&run={its['run']['id']}"),
        "RunsState.start": form(REFUSED, id=its["workflow"], key="k"),
        "RunsState.delete": form(REFUSED, id=its["run"]["conversation_id"]),
        "RunsState.open_step": event(HARMLESS, workflow, step="a"),
        "RunsState.close_step": event(HARMLESS),
        "PictureState.load": event(HARMLESS, f"/files/{its['file']}"),
        "McpState.load": event(HARMLESS, "/mcp"),
        "McpState.add": form(REFUSED, name="Mine", command="true"),
        "McpState.test": form(REFUSED, id=its["server"]["id"]),
        "McpState.set_approval": event(REFUSED, tool_name=its["server"]["tools"][0]["name"], needed=False),
        "McpState.remove": form(REFUSED, id=its["server"]["id"]),
        "ServicesState.load": event(REFUSED),
        "ServicesState.save": form(REFUSED, kind="search", provider=""),
        "ApiUsageState.load": event(HARMLESS),
        "ApiUsageState.narrow": event(REFUSED, whole_site=True),
        "NewConversationState.carry_on": form(
            REFUSED, agent_id=its["agent"], mode="task", text="Hi", continues=its["task"]
        ),
        "SchedulesState.load": event(HARMLESS),
        "SchedulesState.create": form(REFUSED, agent_id=its["agent"], text="Hi", cron="0 0 29 2 *"),
        "SchedulesState.change": form(REFUSED, id=its["schedule"], paused=True),
        "SchedulesState.run": form(REFUSED, id=its["schedule"]),
        "SchedulesState.delete": form(REFUSED, id=its["schedule"]),
        "SharingState.load": event(HARMLESS, page),
        "SharingState.search": event(HARMLESS, page, words=""),
        "SharingState.grant": event(REFUSED, item_id=its["document"], to="all_agents", level="edit"),
        "SharingState.accept": event(REFUSED, item_id=its["agent"]),
        "TrashState.load": event(HARMLESS),
        "TrashState.put": form(REFUSED, id=its["document"]),
        "TrashState.restore": event(REFUSED, item_id=its["trashed"]),
        "AccountState.load": event(HARMLESS),
        "AccountState.save": form(REFUSED, current_project_id=its["project"]),
        "AccountState.change_password": form(REFUSED, current="a guess", password="long enough"),
        "AccountState.try_push": event(HARMLESS),
        "AccountState.make_token": form(HARMLESS, name="Mine"),
        "AccountState.revoke": form(REFUSED, id=its["token"]),
        "RevealState.hide": event(HARMLESS),
        "KeysState.load": event(HARMLESS),
        "KeysState.add": form(HARMLESS, name="Mine", provider="openai", api_key="k"),
        "KeysState.remove": form(REFUSED, id=its["key"]),
        "ProjectsState.load": event(HARMLESS),
        "ProjectsState.make_current": event(REFUSED, project_id=its["project"]),
        "ProjectsState.answer": event(REFUSED, project_id=its["project"], accept=True),
        "ProjectsState.create": form(HARMLESS, name="Mine"),
        "ProjectsState.add_member": form(REFUSED, id=its["project"], email="admin@example.com"),
        "ProjectsState.remove_member": form(REFUSED, id=its["project"], member_id=its["person"]),
        "UsageState.load": event(HARMLESS),
        "UsageState.narrow": event(REFUSED, name="scope", value="site"),
        "ModelsState.load": event(REFUSED),
        "ModelsState.suggest": event(REFUSED, provider="openai"),
        "ModelsState.connect": form(REFUSED, provider="compatible", model="m", api_base=its["api_base"]),
        "ModelsState.change": form(REFUSED, id=its["model_id"], **model | {"api_base": its["api_base"]}),
        "ModelsState.remove": form(REFUSED, id=its["model_id"]),
        "PeopleState.search": event(REFUSED, words=""),
        "PeopleState.invite": form(REFUSED, note=""),
        "PeopleState.withdraw": form(REFUSED, id=its["invitation"]),
        "PeopleState.change": form(REFUSED, id=its["person"], active=False),
        "PeopleState.make_reset_link": event(REFUSED, person_id=its["person"]),
        "OversightState.search": event(REFUSED, words=""),
        "SiteState.load": event(REFUSED),
        "SiteState.save_address": form(REFUSED, public_url=""),
        "SiteState.save_mail": form(REFUSED, **mail),
        "SiteState.try_mail": form(REFUSED),
    }


@pytest.fixture
def its(site, team, me, model):
    agent = team.agent(name="SECRET agent", instructions="SECRET", tools=["send_email", "create_chart"])
    task = team.planned(call("record_output", title="SECRET", text="SECRET"), delegate("SECRET"), agent=agent)
    model.subtask("SECRET").reply(chart(title="SECRET"), email(subject="SECRET"))
    eventually(lambda: task.cards and task.status["title"] == TITLE)
    me.patch(task.path, title="SECRET")
    me.delete(f"/agents/{(trashed := team.agent(name='SECRET trashed'))}")
    with Tab(site, me.token) as mine, Tab(site, site.admin.token) as admins:
        token = re.search(r"sin_\w+", mine.send(f"{AccountState.get_full_name()}.load"))[0]
        invitation = re.search(
            r"lnk_\w+", admins.send(f"{PeopleState.get_full_name()}.invite", key="k", fields={"note": "SECRET"})
        )[0]
    table = me.upload("/tables/import", b"a\nSECRET\n", "SECRET.csv")["id"]
    server = site.admin.post("/mcp-servers", name="SECRET", command=ODD)
    workflow = me.post("/workflows", yaml="name: SECRET\nresult: SECRET")["id"]
    yield {
        "workflow": workflow,
        "run": me.post(f"/workflows/{workflow}/runs"),
        "skill": me.post("/skills", markdown=SKILL)["id"],
        "file": task.sidebar["outputs"][1]["item_id"],
        "server": server,
        "schedule": me.post("/schedules", agent_id=agent, text="SECRET", cron="0 0 29 2 *")["id"],
        "table": table,
        "record": me.all(f"/tables/{table}/records")[0]["id"],
        "task": task.id,
        "subtask": task.sidebar["subtasks"][0]["id"],
        "agent": agent,
        "trashed": trashed,
        "card": task.cards[0]["id"],
        "output": task.sidebar["outputs"][0]["id"],
        "document": me.post("/documents", title="SECRET", markdown="SECRET")["id"],
        "project": me.post("/projects", name="SECRET")["id"],
        "key": me.post("/keys", name="SECRET", provider="openai", api_key="SECRET")["id"],
        "person": me.id,
        "token": token,
        "invitation": invitation,
        "model": team.default_model,
        "model_id": me.all("/models")[-1]["id"],
        "api_base": model.api_base,
        "mail_port": site.mailbox.port,
    }
    site.admin.delete(f"/mcp-servers/{server['id']}")


def everything_of(me, its):
    task = f"/conversations/{its['task']}"
    paths = [
        "/me",
        "/agents",
        "/keys",
        "/schedules",
        "/workflows",
        f"/skills/{its['skill']}",
        "/models",
        task,
        f"{task}/messages",
        f"{task}/sidebar",
        f"/permissions/{its['document']}",
        f"/documents/{its['document']}",
        f"/tables/{its['table']}/changes",
    ]
    return [me.get(path) for path in paths]


def is_refusal(answer):
    return '"bad": true' in answer or bool(re.search(r'"error": "[^"]+", "goto": ""\}\]', answer))


def test_every_handler_is_listed_and_guarded(its):
    assert sorted(HANDLERS) == sorted(calls(its))
    assert [name for name, (_, function) in HANDLERS.items() if not getattr(function, "guarded", False)] == []


def test_signed_out_every_handler_only_leads_to_the_sign_in_page(site, me, its):
    before = everything_of(me, its)
    with Tab(site) as tab:
        for handler, (_, path, arguments) in calls(its).items():
            answer = tab.send(HANDLERS[handler][0], path, **arguments)
            assert ('"path": "/login' in answer, "SECRET" in answer) == (True, False), handler
    assert everything_of(me, its) == before


def test_a_stranger_sees_and_changes_nothing_of_anothers(site, team, me, its):
    before = everything_of(me, its)
    with Tab(site, team.person().token) as tab:
        for handler, (outcome, path, arguments) in calls(its).items():
            answer = tab.send(HANDLERS[handler][0], path, **arguments)
            assert (is_refusal(answer), "SECRET" in answer) == (outcome == REFUSED, False), handler
    assert (everything_of(me, its), site.mailbox.messages) == (before, [])


@pytest.mark.parametrize("wrong", [None, 7, [["x"]], {"id": {"a": 1}}, "nul\x00"])
def test_arguments_of_the_wrong_type_break_no_handler(site, its, wrong):
    with Tab(site, site.admin.token) as tab:
        for handler, (_, _, arguments) in calls(its).items():
            tab.send(HANDLERS[handler][0], "/chat/nul%00", **dict.fromkeys(arguments, wrong))
    assert '"level":"error"' not in site.log.read_text()
