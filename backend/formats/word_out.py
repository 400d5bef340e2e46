"""Markdown as a Word file."""

import re
from pathlib import Path
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

CHINESE_FONT = "Microsoft JhengHei"
LIST_LEVELS = 3  # that Word's template has styles for

# CommonMark sees no bold in 含**「重點」**內容. It does with a mark that is no punctuation on each side of the stars.
_MARK = "\x01"
_BETWEEN_CHINESE = re.compile(
    r"\]\([^)\s]*\)|(?<=[^\x00-\u2e7f])(\*+|~~)(?=[^\s*])|(?<=[^\s*\\])(\*+|~~)(?=[^\x00-\u2e7f])"
)
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_PARSER.disable("reference")  # it would take a footnote for a link's address, and drop its text
_FONT = {"strong": "bold", "em": "italic", "s": "strike"}


def write(title: str, markdown: str, target: Path, pictures: dict[str, Path] | None = None) -> None:
    document = docx.Document()
    document.core_properties.title, document.core_properties.author = title[:255], ""
    document.core_properties.comments = ""
    page = document.sections[0]
    page.page_width, page.page_height, page.left_margin, page.right_margin = Cm(21), Cm(29.7), Cm(2.5), Cm(2.5)
    for fonts in document.styles.element.iter(qn("w:rFonts")):
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), CHINESE_FONT)
    writer = _Writer(document, pictures or {})
    writer.paragraph("Title").add_run(title)
    blocks = Node(_PARSER.parse(_BETWEEN_CHINESE.sub(_marked, markdown))).children
    repeats_title = bool(blocks) and blocks[0].tag == "h1" and blocks[0].children[0].content == title
    for block in blocks[repeats_title:]:
        writer.block(block)
    writer.end.getparent().remove(writer.end)
    document.save(str(target))


def _marked(found: re.Match[str]) -> str:
    return f"{_MARK}{found[0]}{_MARK}" if found.lastindex else found[0]  # or it is a link's address


class _Writer:
    def __init__(self, document: Any, pictures: dict[str, Path]) -> None:
        self.pictures = pictures
        self.document, self.style_ids = document, {style.name: style.style_id for style in document.styles}
        # Adding at the document's end, or by a style's name, searches all of it each time.
        self.last = document.add_paragraph()
        self.end, self.links = self.last._p, 0

    def paragraph(self, style: str = "Normal") -> Any:
        paragraph = self.last.insert_paragraph_before()
        paragraph._p.style = self.style_ids[style]
        return paragraph

    def block(self, node: Node, style: str = "Normal", depth: int = 0, lead: str = "") -> None:
        match node.type:
            case "heading":
                self.inline(self.paragraph(f"Heading {node.tag[1]}"), node)
            case "paragraph":
                paragraph = self.paragraph(style)
                paragraph.add_run(lead)
                self.inline(paragraph, node)
            case "bullet_list" | "ordered_list":
                self.items(node, depth + 1)
            case "blockquote":
                for child in node.children:
                    self.block(child, "Quote", depth)
            case "table":
                self.table(node)
            case "hr":
                self.paragraph()
            case _:
                self.run(self.paragraph(), node.content.rstrip("\n"), {"name": "Consolas", "size": Pt(9.5)})

    def items(self, node: Node, depth: int) -> None:
        """Numbers are written out, since Word would count on through every list of the document."""
        level, numbered = "" if depth == 1 else f" {min(depth, LIST_LEVELS)}", node.type == "ordered_list"
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            first, lead = (f"List{level}", f"{number}.\t") if numbered else (f"List Bullet{level}", "")
            for place, child in enumerate(item.children):
                self.block(child, f"List Continue{level}" if place else first, depth, "" if place else lead)

    def table(self, node: Node) -> None:
        rows = [row for part in node.children for row in part.children]
        table = self.document.add_table(len(rows), len(rows[0].children), "Table Grid")
        self.end.addprevious(table._tbl)
        for row, written in zip(rows, table.rows, strict=True):
            for cell, place in zip(row.children, written.cells, strict=True):
                self.inline(place.paragraphs[0], cell, {"bold": True} if cell.type == "th" else {})
        self.paragraph()

    def inline(self, paragraph: Any, node: Node, font: dict[str, Any] | None = None) -> None:
        font = font or {}
        for child in node.children:
            match child.type:
                case "text":
                    self.run(paragraph, child.content, font)
                case "code_inline":
                    self.run(paragraph, child.content, font | {"name": "Consolas"})
                case "softbreak" | "hardbreak":
                    paragraph.add_run().add_break()
                case "image" if path := self.pictures.get(str(child.attrs["src"])):
                    with path.open("rb") as file:
                        picture = paragraph.add_run().add_picture(file, Cm(16))
                    scale = min(Cm(22) / picture.height, 1)
                    picture.width, picture.height = int(picture.width * scale), int(picture.height * scale)
                case "link" | "image":  # as on the page, a picture from elsewhere is only a link
                    self.link(paragraph, child, font)
                case kind:
                    self.inline(paragraph, child, font | ({_FONT[kind]: True} if kind in _FONT else {}))

    def link(self, paragraph: Any, node: Node, font: dict[str, Any]) -> None:
        address, before = str(node.attrs.get("href") or node.attrs.get("src") or ""), len(paragraph._p)
        if not address.startswith(("https://", "http://", "mailto:")):
            self.inline(paragraph, node, font)
            return
        self.inline(paragraph, node, font | {"underline": True})
        if len(paragraph._p) == before:
            self.run(paragraph, address, font | {"underline": True})
        self.links += 1
        link = OxmlElement("w:hyperlink", {qn("r:id"): f"link{self.links}"})
        self.document.part.rels.add_relationship(RELATIONSHIP_TYPE.HYPERLINK, address, f"link{self.links}", True)
        link.extend(paragraph._p[before:])
        paragraph._p.append(link)

    def run(self, paragraph: Any, text: str, font: dict[str, Any]) -> None:
        if text := re.sub("[\x01\ufffe\uffff]", "", text):
            run = paragraph.add_run(text)
            for name, value in font.items():
                setattr(run.font, name, value)
            if font.get("underline"):
                run.font.color.rgb = RGBColor(0x3B, 0x4A, 0xC2)
