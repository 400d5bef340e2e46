from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from backend.sharing.trash import restore_item, trashed_items
from backend.toolbox.catalogue import GROUPS
from tests.support.files import paragraphs_in, pdf, word
from tests.support.model import call, delegate

TOOLS = [tool.name for tool in GROUPS["documents"]]


@pytest.mark.parametrize(("length", "status"), [(2_000_000, 201), (2_000_001, 422)])
def test_a_page_has_a_limit(me, length, status):
    assert me.request("POST", "/documents", json={"title": "長", "markdown": "字" * length}).status_code == status


def test_what_a_shared_agent_made_for_me_is_closed_to_it_when_it_works_for_another(team, me, model):
    colleague, agent = team.person(), team.agent(tools=TOOLS)
    me.share(agent, {f"user:{colleague.id}": "view"})
    task = team.planned(delegate("寫"), agent=agent)
    model.subtask("寫").reply(call("create_document", title="報告", markdown="機密"))
    made = model.subtask("寫").results[0]
    assert [(each["kind"], each["item_id"]) for each in task.sidebar["outputs"]] == [("document", made["id"])]

    for person, markdown in [(me, "機密"), (colleague, None)]:
        team.planned(delegate(person.id), agent=agent, by=person)
        model.subtask(person.id).reply(call("read_document", id=made["path"]))
        assert model.subtask(person.id).results[0].get("markdown") == markdown


def test_a_task_reaches_what_the_agent_can_and_a_chat_only_what_both_can(team, me, model):
    owner, agent = team.person(), team.agent(tools=TOOLS)
    agents, mine = (each.post("/documents", title="頁", markdown="內容")["id"] for each in (owner, me))
    owner.share(agents, {f"agent:{agent}": "view"})
    calls = [
        call("read_document", id=agents),
        call("read_document", id=mine),
        call("create_document", title="子", markdown="", parent_id=agents),
    ]
    team.planned(delegate("讀"), agent=agent)
    model.subtask("讀").reply(*calls)
    assert list(map(bool, model.subtask("讀").errors)) == [False, True, True]
    team.conversation(agent=agent, mode="chat")
    model.take("chat").reply(*calls)
    assert list(map(bool, model.take("chat").errors)) == [True, True, True]


@seed(1)
@settings(max_examples=15, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts=st.lists(st.text("甲乙😀\n", max_size=8), min_size=2, max_size=5, unique=True))
def test_every_version_can_be_brought_back(me, texts):
    page = me.post("/documents", title="0", markdown=texts[0])
    path = f"/documents/{page['id']}"
    for number, text in enumerate(texts[1:], 1):
        page = me.patch(path, version=page["version"], title=str(number), markdown=text)
    for number, text in enumerate(texts):
        page = me.post(f"{path}/restore", number=number + 1, version=page["version"])
        assert (page["title"], page["markdown"]) == (str(number), text)


def test_of_edits_based_on_one_version_exactly_one_is_saved(me):
    path = f"/documents/{me.post('/documents', title='頁', markdown='原文')['id']}"
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(lambda text: me.request("PATCH", path, json={"version": 1, "markdown": text}), "甲乙丙丁")
        )
    assert sorted(each.status_code for each in answers) == [200, 409, 409, 409]
    assert me.get(path) == next(each.json() for each in answers if each.is_success)


def test_an_agents_edits_are_versions_in_its_name_and_a_stale_or_unclear_one_is_refused(team, me, model):
    agent, page = team.agent(tools=TOOLS), me.post("/documents", title="頁", markdown="一月 10 萬\n二月 10 萬")["id"]
    me.share(page, {f"agent:{agent}": "edit"})
    task = team.planned(delegate("改"), agent=agent)
    model.subtask("改").reply(
        call(
            "replace_passages", id=page, version=1, edits=[{"old": "一月", "new": "1 月"}, {"old": "10 萬", "new": "x"}]
        ),
        call("replace_passages", id=page, version=1, edits=[{"old": "二月 10", "new": "二月 12"}]),
        call("replace_passages", id=page, version=1, edits=[{"old": "一月", "new": "元月"}]),
        call("append_to_document", id=page, markdown="三月 9 萬"),
    )
    assert list(map(bool, model.subtask("改").errors)) == [True, False, True, False]
    assert me.get(f"/documents/{page}")["markdown"] == "一月 10 萬\n二月 12 萬\n\n三月 9 萬"
    assert [each["agent"] for each in me.all(f"/documents/{page}/versions")] == ["小幫手", "小幫手", None]
    assert [each["item_id"] for each in task.sidebar["outputs"]] == [page]


def test_search_finds_short_chinese_words_in_what_the_asker_can_open(team, me, model):
    agent = team.agent(tools=TOOLS)
    texts = {"預算": "數字", "會議": "前言。" * 100 + "明年的預算是 100% Q3 École", "預先計算": "無關"}
    pages = {title: me.post("/documents", title=title, markdown=text)["id"] for title, text in texts.items()}
    team.person().post("/documents", title="別人的預算", markdown="")

    def found(query):
        return [each["title"] for each in me.all("/documents", query=query)]

    assert (found("預算"), found("預算 q3 École"), found("%"), found("_")) == (["預算", "會議"], ["會議"], ["會議"], [])
    me.share(pages["會議"], {f"agent:{agent}": "view"})
    child = me.post("/documents", title="附錄", parent_id=pages["會議"])["id"]
    team.planned(delegate("找"), agent=agent)
    model.subtask("找").reply(
        call("search_documents", query="預算"), call("list_documents"), call("list_documents", parent_id=pages["會議"])
    )
    results = [each["pages"] for each in model.subtask("找").results]
    assert [[page["id"] for page in each] for each in results] == [[pages["會議"]], [pages["會議"]], [child]]
    assert "明年的預算" in results[0][0]["extract"]


def test_a_branch_goes_to_the_trash_and_comes_back_without_what_was_there_before(site, me):
    ids = [me.post("/documents", title="頂")["id"]]
    for title in ("中", "底"):
        ids.append(me.post("/documents", title=title, parent_id=ids[-1])["id"])

    def there():
        return [me.request("GET", f"/documents/{each}").is_success for each in ids], [
            each.name for each in site.call(trashed_items, me)
        ]

    me.delete(f"/documents/{ids[1]}")
    assert there() == ([True, False, False], ["中"])
    me.delete(f"/documents/{ids[0]}")
    assert there() == ([False] * 3, ["頂"])
    site.call(restore_item, me, ids[0])
    assert there() == ([True, False, False], ["中"])
    site.call(restore_item, me, ids[1])
    assert there() == ([True] * 3, [])


def test_a_word_file_becomes_a_page_and_a_page_a_word_or_markdown_file(me):
    page = me.upload("/documents/import", word("請假辦法", "特休 7 天", [["年資", "天數"], ["1", "7"]]), "規章.docx")
    assert (page["title"], page["markdown"]) == (
        "規章",
        "# 請假辦法\n\n特休 7 天\n\n| 年資 | 天數 |\n| --- | --- |\n| 1 | 7 |",
    )
    as_word, as_markdown = (
        me.request("GET", f"/documents/{page['id']}/export", params={"format": each}) for each in ("docx", "md")
    )
    assert (paragraphs_in(as_word.content)[:3], as_markdown.text) == (
        ["規章", "請假辦法", "特休 7 天"],
        page["markdown"],
    )
    scanned = me.request("POST", "/documents/import", files={"file": ("a.pdf", pdf("封面", None))})
    assert scanned.json()["code"] == "no_text_for_a_page"
