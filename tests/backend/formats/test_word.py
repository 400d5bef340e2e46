import docx
import pytest

from backend.formats.word import write

MARKDOWN = """# 報告

## 摘要

含**「重點」**內容，成長**12%**，見[官網](https://example.com/a?b=1)與[這個](javascript:alert(1))。<b>照原樣</b>

1. 第一
2. 第二
   - 細項

| 廠商 | 總價 |
| --- | --- |
| 青嵐 | `548` |

```
a  *b*
```
"""


@pytest.fixture
def document(tmp_path):
    write("報告", MARKDOWN, tmp_path / "file")
    return docx.Document(tmp_path / "file")


def test_blocks_keep_their_order_and_their_kind(document):
    blocks = [(each.style.name, getattr(each, "text", None)) for each in document.iter_inner_content()]
    assert blocks[:2] + blocks[3:] == [
        ("Title", "報告"),
        ("Heading 2", "摘要"),
        ("List", "1.\t第一"),
        ("List", "2.\t第二"),
        ("List Bullet 2", "細項"),
        ("Table Grid", None),
        ("Normal", ""),
        ("Normal", "a  *b*"),
    ]
    assert [[cell.text for cell in row.cells] for row in document.tables[0].rows] == [["廠商", "總價"], ["青嵐", "548"]]


def test_chinese_bold_is_bold_and_only_a_web_address_is_a_link(document):
    paragraph = document.paragraphs[2]
    assert [run.text for run in paragraph.runs if run.bold] == ["「重點」", "12%"]
    assert [(link.text, link.url) for link in paragraph.hyperlinks] == [("官網", "https://example.com/a?b=1")]
    assert paragraph.text.endswith("<b>照原樣</b>")
