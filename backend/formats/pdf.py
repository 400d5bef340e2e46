"""A PDF's text, and pictures of the pages that have none."""

import unicodedata
from typing import Any

import pypdfium2 as pdfium

from backend.core.errors import BadInput
from backend.core.strings import clean
from backend.core.texts import Note
from backend.formats.prose import LONGEST_SIDE, Content, as_jpeg
from backend.formats.source import Locked, Source

MAX_PICTURES = 20
STAMP_CHARACTERS = 200  # a scan may carry a page number, or a scanner's or a signing service's line, as text
POINTS_A_SPACE = 6


def read_pdf(source: Source) -> Content:
    texts: list[str] = []
    scanned: list[int] = []
    with source.parsing():
        pdf = _open(source)
        for number in range(1, len(pdf) + 1):
            page = _with_entries(pdf, number - 1)
            texts.append(text := _text_of(page.get_textpage()))
            if len(" ".join(text.split())) < STAMP_CHARACTERS and _is_a_picture(page, has_text=bool(text)):
                scanned.append(number)
            page.close()
        pages = ((f"page {number}", pdf[number - 1]) for number in scanned[:MAX_PICTURES])
        pictures = {label: as_jpeg(page.render(LONGEST_SIDE / max(page.get_size())).to_pil()) for label, page in pages}
    if not scanned and not any(texts):
        raise BadInput("file_empty", name=source.name)
    notes = [Note("reading.scanned", pages=_ranges(scanned[:MAX_PICTURES]))] if scanned else []
    notes += [Note("reading.unread", pages=_ranges(scanned[MAX_PICTURES:]))] if scanned[MAX_PICTURES:] else []
    whole = "\n\n".join(f"[{number}/{len(texts)}]\n{text}" for number, text in enumerate(texts, 1) if text)
    return Content(whole, pictures, notes)


def _open(source: Source) -> Any:
    try:
        pdf = pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Locked("file_encrypted", name=source.name) from None
        raise
    pdf.init_forms()
    return pdf


def _with_entries(pdf: Any, index: int) -> Any:
    """What was filled into a form, or typed onto a page, is no part of its text until it is flattened."""
    page = pdf[index]
    if pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY) != pdfium.raw.FLATTEN_SUCCESS:
        return page
    page.close()
    return pdf[index]


def _text_of(characters: Any) -> str:
    """A wide gap is kept as spaces, so that a figure stays under its column's heading."""
    lines, width, spaced = [[]], 0, False
    last = None
    for index in range(characters.count_chars()):
        letter = chr(pdfium.raw.FPDFText_GetUnicode(characters.raw, index)).replace("\x02", "-\n")
        if letter.isspace():
            spaced = True
            if letter == "\n":
                lines.append([])
                width, last = 0, None
            continue
        if spaced and last is not None:
            left, bottom, _, top = characters.get_charbox(index, loose=True)
            wide = left - characters.get_charbox(last, loose=True)[2] > top - bottom
            letter = " " * (min(max(round(left / POINTS_A_SPACE) - width, 2), 200) if wide else 1) + letter
        lines[-1].append(letter)
        width += len(letter) + (not letter.isascii() and unicodedata.east_asian_width(letter[-1]) in "WF")
        spaced, last = False, index
    joined = "\n".join(map("".join, lines)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return clean(joined).strip()


def _is_a_picture(page: Any, *, has_text: bool) -> bool:
    """Without text, anything drawn. With a little, pictures over a third of it."""
    if not has_text:
        return next(page.get_objects(), None) is not None
    boxes = (each.get_bounds() for each in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    return (
        sum((right - left) * (top - bottom) for left, bottom, right, top in boxes) * 3
        > page.get_width() * page.get_height()
    )


def _ranges(numbers: list[int]) -> str:
    known = set(numbers)
    spans = zip((n for n in numbers if n - 1 not in known), (n for n in numbers if n + 1 not in known), strict=True)
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans)
