from cowork_app.state.tabs import TABS, Tab


def test_a_tab_is_found_by_its_person_and_its_conversation_until_it_is_removed():
    tab = TABS.setdefault("token", Tab("token", "cookie", "person"))
    tab.conversation_id = "first"
    tab.conversation_id = "second"
    assert (TABS.by_person, TABS.by_conversation) == ({"person": {tab}}, {"second": {tab}})
    TABS.remove(tab)
    tab.conversation_id = "third"  # by an event that was under way
    assert (list(TABS), TABS.by_person, TABS.by_conversation) == ([], {}, {})
