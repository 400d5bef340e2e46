import gzip
import io
import zipfile

import pytest

from backend.api import files
from backend.conversations.attachments import read_attachment
from backend.core import jobs
from backend.core.files import file_path
from tests.support.waiting import eventually

TRADITIONAL = "姓名,城市,金額\n林怡君,台北,1200\n陳志明,高雄,350\n"
SIMPLIFIED = "姓名,城市,金额\n张伟,北京,1200\n刘洋,广州,350\n"


def archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr("word/document.xml", "<p>Hello</p>" * 50)
    return content.getvalue()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TRADITIONAL, each) for each in ("utf-8", "utf-8-sig", "utf-16", "big5")),
        (SIMPLIFIED, "gbk"),
        ("name,city\nJosé,Málaga\nAnna,Köln\n", "cp1252"),
        ("好", "utf-8"),
        ("😀😀😀😀😀", "utf-8"),
        ("+---+---+\n|###|$$$|\n{[<>]}~^%\n", "utf-8"),
    ],
)
def test_a_file_is_read_as_it_was_saved_and_downloaded_as_it_came(site, me, text, encoding):
    attachment = me.attach(content := text.replace("\n", "\r\n").encode(encoding))
    assert [site.run(read_attachment(attachment, *part)) for part in [(0, 999), (3, 4)]] == [text, text[3:7]]
    assert me.request("GET", f"/attachments/{attachment}").content == content


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "file_broken"),
        (b"%PDF-1.7\n1 0 obj", "file_broken"),
        (archive(), "file_broken"),
        (gzip.compress(str(list(range(500))).encode(), mtime=0), "encoding_unknown"),
        (b" \r\n", "file_empty"),
        (b"x" * 5001, "file_too_large"),
    ],
    ids=["png", "pdf", "zip", "gzip", "blank", "large"],
)
def test_what_cannot_be_read_is_refused_with_the_reason(me, monkeypatch, content, code):
    monkeypatch.setattr(files, "MAX_MEGABYTES", 5000 / 2**20)
    assert me.request("POST", "/attachments", files={"file": ("a.txt", content)}).json()["code"] == code


def test_a_super_admin_can_download_only_what_was_sent_and_nobody_can_send_anothers_file(team, me):
    def statuses():
        return [each.request("GET", f"/attachments/{attachment}").status_code for each in (me, team.admin, other)]

    attachment, other = me.attach(b"<script>hello</script>", "..\\folder/報告.html"), team.person()
    assert statuses() == [200, 404, 404]
    assert team.conversation(attachment_ids=[attachment]).messages[0]["attachments"][0]["name"] == "報告.html"
    assert statuses() == [200, 200, 404]
    assert me.request("GET", f"/attachments/{attachment}").headers["content-disposition"].startswith("attachment")
    path = f"{team.conversation(by=other).path}/messages"
    assert other.request("POST", path, json={"attachment_ids": [attachment]}).json()["code"] == "attachment_not_found"


def test_only_a_file_that_was_never_sent_is_dropped(site, team, me, settle):
    sent, unsent = me.attach(b"sent"), me.attach(b"unsent")
    team.conversation(attachment_ids=[sent])
    for each in (sent, unsent):
        site.call(jobs.schedule, jobs.JobKind.DROP_ATTACHMENT, each)
    eventually(lambda: not file_path(f"{unsent}.txt").exists())
    settle()
    assert [me.request("GET", f"/attachments/{each}").status_code for each in (sent, unsent)] == [200, 404]
