"""Files as other programs write them."""

import csv
import io

import docx
import openpyxl
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import cidfonts, pdfmetrics
from reportlab.pdfgen.canvas import Canvas


def saved(thing, *arguments, **options):
    thing.save(content := io.BytesIO(), *arguments, **options)
    return content.getvalue()


def delimited(rows, separator=",", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def book_of(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def workbook(**sheets):
    return saved(book_of(**sheets))


def rows_in(xlsx):
    return [list(row) for row in openpyxl.load_workbook(io.BytesIO(xlsx)).active.iter_rows(values_only=True)]


def with_password(office_file):
    OOXMLFile(io.BytesIO(office_file)).encrypt("secret", locked := io.BytesIO())
    return locked.getvalue()


def picture(size=(300, 200), kind="PNG", **options):
    return saved(Image.new("RGB", size, "red"), kind, **options)


def pdf(*pages, password=None):
    """Each page is a text, or None for a scan."""
    pdfmetrics.registerFont(cidfonts.UnicodeCIDFont("STSong-Light"))
    canvas = Canvas(content := io.BytesIO(), encrypt=password)
    for text in pages:
        if text is None:
            canvas.drawImage(ImageReader(io.BytesIO(picture())), 0, 0, 595, 842)
        else:
            canvas.setFont("STSong-Light", 12)
            canvas.drawString(72, 720, text)
        canvas.showPage()
    canvas.save()
    return content.getvalue()


def word(heading, text, table=()):
    document = docx.Document()
    document.add_heading(heading)
    document.add_paragraph(text)
    if table:
        grid = document.add_table(len(table), len(table[0]))
        for row, cells in zip(grid.rows, table, strict=True):
            for cell, value in zip(row.cells, cells, strict=True):
                cell.text = value
    return saved(document)


def paragraphs_in(word_file):
    return [each.text for each in docx.Document(io.BytesIO(word_file)).paragraphs]
