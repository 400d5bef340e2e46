import docx
import pytest

from backend.formats.source import Source
from backend.formats.word_in import read_word
from backend.formats.word_out import write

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


def test_a_footnote_and_an_address_with_stars_lose_nothing(tmp_path):
    write("報告", "註[^1]，[甲](https://example.com/中*文)\n\n[^1]: 來源", tmp_path / "file")
    assert [each.text for each in docx.Document(tmp_path / "file").paragraphs[1:]] == ["註[^1]，甲", "[^1]: 來源"]


def test_merged_cells_bars_powers_and_margins_are_read_in_their_places(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "報價單 Q-17"
    document.add_paragraph("10").add_run("5").font.superscript = True
    table = document.add_table(3, 2)
    for place, text in {(0, 0): "區", (0, 1): "品項", (1, 0): "北", (1, 1): "A|B", (2, 1): "C"}.items():
        table.cell(*place).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    document.save(tmp_path / "file")
    assert read_word(Source("file", tmp_path / "file")).text.splitlines() == [
        *["報價單 Q-17", "", "10^5^", ""],
        *["| 區 | 品項 |", "| --- | --- |", r"| 北 | A\|B |", "|  | C |"],
    ]


def test_chinese_bold_is_bold_and_only_a_web_address_is_a_link(document):
    paragraph = document.paragraphs[2]
    assert [run.text for run in paragraph.runs if run.bold] == ["「重點」", "12%"]
    assert [(link.text, link.url) for link in paragraph.hyperlinks] == [("官網", "https://example.com/a?b=1")]
    assert paragraph.text.endswith("<b>照原樣</b>")
