"""A Word file as Markdown."""

from collections.abc import Iterator
from typing import Any

import docx
import mammoth
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from backend.core.errors import BadInput
from backend.core.strings import clean
from backend.core.texts import Note
from backend.formats.prose import Content
from backend.formats.source import Source

_CONVERTER = MarkdownConverter(heading_style="ATX", table_infer_header=True, escape_underscores=False, sup_symbol="^")


def read_word(source: Source) -> Content:
    pictures: list[object] = []
    with source.parsing(), source.path.open("rb") as file:
        result = mammoth.convert_to_html(
            file, style_map="p.Title => h1:fresh", convert_image=lambda image: pictures.append(image) or []
        )
        page = BeautifulSoup(result.value, "html.parser")
        for table in page.find_all("table"):
            _square(page, table)
        document = docx.Document(file)
        parts = [*_margins(document, "header"), _CONVERTER.convert_soup(page), *_margins(document, "footer")]
    text = clean("\n\n".join(filter(None, map(str.strip, parts))))
    if not text and not pictures:
        raise BadInput("file_empty", name=source.name)
    notes = [Note("reading.pictures_left_out", count=len(pictures))] if pictures else []
    notes += [Note("reading.equations")] if any("oMath" in each.message for each in result.messages) else []
    notes += [Note("reading.numbering")] if len(page.find_all("ol", recursive=False)) > 1 else []
    return Content(text, notes=notes)


def _square(page: Any, table: Any) -> None:
    """Markdown has no merged cells, so an empty one keeps the place of each, and a bar in a cell would end it."""
    covered: dict[int, tuple[int, int]] = {}  # by column: rows that are still covered, and how wide
    for row in (each for each in table.find_all("tr") if each.find_parent("table") is table):
        cells, column = row.find_all(["td", "th"], recursive=False), 0
        while cells or covered.get(column, (0,))[0]:
            rows_left, width = covered.get(column, (0, 0))
            if rows_left:
                blank = page.new_tag("td", colspan=str(width))
                cells[0].insert_before(blank) if cells else row.append(blank)
            else:
                cell = cells.pop(0)
                rows_left, width = int(cell.get("rowspan", 1)), int(cell.get("colspan", 1))
            covered[column] = rows_left - 1, width
            column += max(width, 1)
    for text in table.find_all(string=lambda text: "|" in text and "\\|" not in text):
        text.replace_with(text.replace("|", "\\|"))


def _margins(document: Any, kind: str) -> Iterator[str]:
    """Quotations keep their number and their bank account there. A bare page number is left out."""
    parts = (each.target_part for each in document.part.rels.values() if each.reltype.endswith(f"/{kind}"))
    lines = ("".join(line.xpath(".//w:t/text()")) for part in parts for line in part.element.xpath(".//w:p"))
    return iter(dict.fromkeys(line for line in lines if not line.strip().isdecimal()))
