"""A fetched page as Markdown."""

from dataclasses import dataclass

from backend.core.errors import BadInput
from backend.core.strings import clean, one_line
from backend.core.texts import Language
from backend.formats.content import read_prose
from backend.formats.source import Kind, Source

MAX_CHARACTERS = 500_000


@dataclass(frozen=True)
class WebPage:
    title: str
    text: str
    notes: list[str]


def read_web_page(source: Source, address: str, content_type: str) -> WebPage:
    if source.kind() is Kind.WORKBOOK:
        raise BadInput("page_unreadable", host=source.name)
    content = read_prose(source) if source.kind() is not Kind.TEXT or "html" not in content_type else None
    title, text = ("", content.text) if content else _main_text(source, address, content_type)
    notes = [each.message(Language.ENGLISH) for each in content.notes] if content else []
    if not text.strip():
        raise BadInput("page_unreadable", host=source.name)
    if len(text) > MAX_CHARACTERS:
        notes.append(f"Only its first {MAX_CHARACTERS} characters were kept.")
    return WebPage(title, text[:MAX_CHARACTERS], notes)


def _main_text(source: Source, address: str, content_type: str) -> tuple[str, str]:
    import trafilatura
    from bs4 import UnicodeDammit

    declared = content_type.partition("charset=")[2].strip(" \"';")
    html = UnicodeDammit(source.path.read_bytes(), [declared] if declared else [], is_html=True).unicode_markup or ""
    if (tree := trafilatura.load_html(html)) is None:
        return "", ""
    tree.make_links_absolute(address, handle_failures="discard")
    title = one_line(clean(tree.findtext(".//title") or ""), 200)
    text = trafilatura.extract(tree, url=address, output_format="markdown", include_links=True, favor_recall=True)
    return title, clean(text or trafilatura.html2txt(html))
