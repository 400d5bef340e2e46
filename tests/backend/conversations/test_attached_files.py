"""What a model is shown of each kind of file."""

import base64
import io

import pytest
from PIL import Image

from tests.support.files import pdf, picture, with_password, word, workbook
from tests.support.model import delegate

SIDEWAYS = 6  # Exif's orientation of a phone that is held upright


def pictures_in(asked):
    parts = [part for each in asked.body["messages"] if isinstance(each["content"], list) for part in each["content"]]
    addresses = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [Image.open(io.BytesIO(base64.b64decode(each.partition(",")[2]))) for each in addresses]


@pytest.mark.parametrize(
    ("name", "content", "shown", "warning"),
    [
        ("合約.pdf", pdf("第一條 付款", "第二條 交貨"), ["第一條 付款", "[2/2]", "第二條 交貨"], None),
        ("規章.docx", word("請假", "特休 7 天", [["年資"], ["一年"]]), ["# 請假", "特休 7 天", "| 一年 |"], None),
        (
            "名字不對.txt",
            workbook(七月=[["店"], ["信義"]], 八月=[["店"], ["巨蛋"]]),
            ["七月", "八月", "All rows", "巨蛋"],
            None,
        ),
        ("參差.csv", "甲,乙\n1,2,3\n".encode(), ["Row 2", "1,2,3"], "第 2 列"),
        ("掃描.pdf", pdf("封面", None, None), ["封面", "Page 2–3 is scanned", "you cannot see pictures"], "第 2–3 頁"),
        ("薪資.pdf", pdf("機密", password="x"), ["encrypted"], "密碼"),
        ("薪資.docx", with_password(word("機密", "機密")), ["encrypted"], "密碼"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_is_shown_as_text_and_both_are_told_what_is_unread(team, me, model, name, content, shown, warning):
    attachment = me.upload("/attachments", content, name)
    chat = team.conversation(mode="chat", attachment_ids=[attachment["id"]])
    asked = model.take("chat")
    assert ([each for each in shown if each not in asked.text], pictures_in(asked)) == ([], [])
    assert (warning in attachment["warning"]) if warning else attachment["warning"] is None
    assert chat.messages[0]["attachments"] == [attachment]


def test_a_subtask_whose_model_sees_gets_photos_upright_and_scanned_pages_up_to_a_limit(team, me, model):
    (exif := Image.Exif())[0x0112] = SIDEWAYS
    files = [me.attach(picture((4000, 2000), "JPEG", exif=exif), "收據.jpg"), me.attach(pdf(*[None] * 22), "掃描.pdf")]
    agent = team.agent(default_model=team.add_model(sees_pictures=True, temperature=0.1))
    team.started(agent=agent, attachment_ids=files)
    run = model.run("收據.jpg")
    run.end(delegate("讀", inputs=files))
    asked = model.take("subtask")
    shown = pictures_in(asked)
    assert (pictures_in(run), len(shown), shown[0].size, asked.body["temperature"]) == ([], 20, (784, 1568), 0.1)
    assert ("Page 21–22" in asked.text, "page 20.]" in asked.text) == (True, True)
