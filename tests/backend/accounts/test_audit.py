import re
from pathlib import Path

import backend
from backend.core.texts import CATALOGUE
from tests.support.model import email


def test_approvals_sharing_keys_and_admin_actions_are_logged_without_secrets(team, me, at_work, mailbox):
    colleague, page = team.person("陳志明"), me.post("/documents", title="辦法", markdown="SECRET")["id"]
    for levels in ({f"user:{colleague.id}": "edit"}, {f"user:{colleague.id}": "edit"}, {}):
        me.share(page, levels)
    me.delete(f"/keys/{me.post('/keys', name='部門', provider='openai', api_key='SECRET')['id']}")
    work = at_work("send_email")
    work.answer(work.ask(email(body="SECRET")))
    assert me.request("PATCH", f"/users/{me.id}", json={"admin": True}).status_code == 403
    team.admin.patch(f"/users/{colleague.id}", weekly_credits=3, password="a SECRET password")
    entries = team.admin.all("/audit", limit=500)
    mine = [(each["action"], each["subject"].partition(" ")[0]) for each in entries if each["actor_id"] == me.id]
    assert mine[1:] == [
        ("shared_edit", "辦法"),
        ("unshared", "辦法"),
        ("key_added", "部門"),
        ("key_removed", "部門"),
        ("approved", "send_email"),
    ]
    assert (entries[-1]["subject"], entries[-1]["detail"]) == (colleague.email, "weekly_credits: 3, password: …")
    assert "SECRET" not in str(entries[-10:])


def test_every_action_has_its_words():
    source = "".join(path.read_text("utf-8") for path in Path(backend.__file__).parent.rglob("*.py"))
    named = set(re.findall(r'audit\(\s*db,\s*\w+,\s*"(\w+)"', source))
    assert (len(named) > 20, [each for each in named if f"audit.{each}" not in CATALOGUE]) == (True, [])
