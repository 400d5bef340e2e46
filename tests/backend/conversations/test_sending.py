from concurrent.futures import ThreadPoolExecutor


def test_the_same_key_starts_one_conversation_and_stores_one_message_even_at_once(team, me):
    def post_thrice(path, key, **body):
        with ThreadPoolExecutor() as pool:
            sent = pool.map(lambda _: me.request("POST", path, {"Idempotency-Key": key}, json=body), range(3))
            return {each.json()["id"] for each in sent}

    [started] = post_thrice("/conversations", "first", agent_id=team.agent(), mode="task", text="1")
    path = f"/conversations/{started}"
    assert len(post_thrice(f"{path}/messages", "second", text="2")) == 1
    assert [each["text"] for each in me.all(f"{path}/messages")] == ["1", "2"]
    me.delete(path)


def test_a_key_holds_only_in_its_own_conversation(team, me):
    tasks = team.conversation(), team.conversation()
    for task in tasks:
        me.request("POST", f"{task.path}/messages", {"Idempotency-Key": "same"}, json={"text": "again"})
    assert [len(task.messages) for task in tasks] == [2, 2]


def test_a_message_past_a_limit_is_refused_by_name_and_not_stored(team, me):
    task, anothers = team.conversation("字" * 100_000), team.person().attach(b"text")
    for body, words in [
        ({"text": "字" * 100_001}, "100,000"),
        ({"text": "x", "attachment_ids": list(map(str, range(21)))}, "20 個附件"),
        ({"text": " \x00\n"}, "請輸入訊息"),
        ({"text": "x", "attachment_ids": [anothers]}, "找不到其中一個附件"),
    ]:
        refusal = me.request("POST", f"{task.path}/messages", json=body)
        assert (refusal.status_code, words in refusal.json()["detail"]) == (422, True)
    assert len(task.messages) == 1


def test_a_conversation_needs_an_agent_that_is_open_to_it_and_a_model_on_offer(team, me):
    def start(**fields):
        return me.request("POST", "/conversations", json={"mode": "task", "text": "x"} | fields).status_code

    assert start(agent_id=team.agent(team.person())) == 404
    assert start(agent_id=team.agent(allow_chat=False)) == 403
    assert start(agent_id=team.agent(), model=team.add_model()) == 422
    assert me.all("/conversations") == []


def test_a_conversation_keeps_its_mode_and_choices_and_goes_on_when_its_agent_allows_no_new_ones(team, me, model):
    agent = team.agent()
    task = team.conversation(agent=agent, model=team.default_model, thinking="deep")
    me.patch(f"/agents/{agent}", allow_chat=False)
    changed = me.patch(task.path, title="Renamed", mode="chat")
    assert (changed["mode"], changed["model"], changed["thinking"]) == ("task", team.default_model, "deep")
    task.send_now("a\x00b")
    model.run('"ab"')


def test_messages_and_conversations_come_in_pages_oldest_first(team, me):
    task, *others = (team.conversation("1") for _ in range(3))
    for text in "234":
        task.send(text)
    first = me.get(f"{task.path}/messages", limit=2)
    second = me.get(f"{task.path}/messages", limit=2, after=first["next"])
    assert ([each["text"] for each in first["items"] + second["items"]], second["next"]) == (list("1234"), None)
    assert [each["id"] for each in me.all("/conversations", limit=2)] == [each.id for each in (task, *others)]
    for query in ({"after": "x"}, {"after": "9" * 30}, {"limit": 501}):
        assert me.request("GET", f"{task.path}/messages", params=query).status_code == 422
