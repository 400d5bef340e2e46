"""The text and the pictures of a PDF, a Word file or a photo."""

import io
from dataclasses import dataclass, field
from typing import Any

from backend.core.errors import BadInput
from backend.core.strings import clean
from backend.core.texts import Note
from backend.formats.source import Locked, Source

MAX_PICTURES = 20
LONGEST_SIDE = 1568  # providers scale anything larger down to about this
FEWEST_CHARACTERS = 40  # a scan may carry a page number or a scanner's stamp as text


@dataclass(frozen=True)
class Content:
    text: str
    pictures: dict[str, bytes] = field(default_factory=dict[str, bytes])  # JPEG, by label
    notes: list[Note] = field(default_factory=list[Note])  # on what could not be read as text


def read_pdf(source: Source) -> Content:
    import pypdfium2 as pdfium

    texts: list[str] = []
    scanned: list[int] = []
    with source.parsing():
        try:
            pdf: Any = pdfium.PdfDocument(source.path)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise Locked("file_encrypted", name=source.name) from None
            raise
        pdf.init_forms()
        for number, page in enumerate(pdf, 1):
            texts.append(text := clean(page.get_textpage().get_text_bounded().replace("\r\n", "\n")).strip())
            drawn = {each.type for each in page.get_objects()} if len(text) < FEWEST_CHARACTERS else set()
            if pdfium.raw.FPDF_PAGEOBJ_IMAGE in drawn or (drawn and not text):
                scanned.append(number)
            page.close()
        pages = ((f"page {number}", pdf[number - 1]) for number in scanned[:MAX_PICTURES])
        pictures = {label: _jpeg(page.render(LONGEST_SIDE / max(page.get_size())).to_pil()) for label, page in pages}
    if not scanned and not any(texts):
        raise BadInput("file_empty", name=source.name)
    notes = [Note("reading.scanned", pages=_ranges(scanned[:MAX_PICTURES]))] if scanned else []
    notes += [Note("reading.unread", pages=_ranges(scanned[MAX_PICTURES:]))] if scanned[MAX_PICTURES:] else []
    whole = "\n\n".join(f"[{number}/{len(texts)}]\n{text}" for number, text in enumerate(texts, 1) if text)
    return Content(whole, pictures, notes)


def _ranges(numbers: list[int]) -> str:
    known = set(numbers)
    spans = zip((n for n in numbers if n - 1 not in known), (n for n in numbers if n + 1 not in known), strict=True)
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans)


def read_word(source: Source) -> Content:
    import mammoth
    from markdownify import markdownify

    pictures: list[object] = []
    with source.parsing(), source.path.open("rb") as file:
        html = mammoth.convert_to_html(
            file, style_map="p.Title => h1:fresh", convert_image=lambda image: pictures.append(image) or []
        ).value
        text = clean(markdownify(html, heading_style="ATX", table_infer_header=True, escape_underscores=False)).strip()
    if not text and not pictures:
        raise BadInput("file_empty", name=source.name)
    return Content(text, notes=[Note("reading.pictures_left_out", count=len(pictures))] if pictures else [])


def read_picture(source: Source) -> Content:
    from PIL import Image, ImageOps

    with source.parsing(), Image.open(source.path, formats=["PNG", "JPEG", "GIF", "WEBP"]) as picture:
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        upright = ImageOps.exif_transpose(picture).convert("RGBA")  # phones store a photo sideways, with a tag
        return Content("", {"": _jpeg(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright))})


def _jpeg(picture: Any) -> bytes:
    picture.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()
