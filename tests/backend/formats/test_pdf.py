import io

import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from backend.formats.pdf import read_pdf
from backend.formats.source import Source
from tests.support.files import picture


@pytest.fixture
def canvas(tmp_path):
    return Canvas(str(tmp_path / "file"))


@pytest.fixture
def read(canvas, tmp_path):
    return lambda: canvas.save() or read_pdf(Source("file", tmp_path / "file"))


def test_a_figure_stays_under_its_heading(canvas, read):
    for height, cells in {
        700: ("Memo line", "Debit", "Credit"),
        680: ("Acme", "500", ""),
        660: ("Beta", "", "700"),
    }.items():
        for left, cell in zip((72, 240, 360), cells, strict=True):
            canvas.drawString(left, height, cell)
    _, heading, debit, credit = read().text.splitlines()
    assert (heading[:9], debit.index("500"), credit.index("700")) == (
        "Memo line",
        heading.index("Debit"),
        heading.index("Credit"),
    )


def test_what_was_filled_into_a_form_is_read(canvas, read):
    canvas.drawString(72, 700, "Amount:")
    canvas.acroForm.textfield("48500", x=140, y=690, name="amount")
    canvas.showPage()
    assert read().text.split()[1:] == ["Amount:", "48500"]


@pytest.mark.parametrize(("size", "pictures"), [((595, 842), ["page 1"]), ((60, 60), [])], ids=["scan", "logo"])
def test_a_scan_with_a_stamp_is_a_scan_and_a_page_with_a_logo_is_not(canvas, read, size, pictures):
    canvas.drawImage(ImageReader(io.BytesIO(picture())), 0, 0, *size)
    canvas.drawString(20, 820, "Envelope ID: 3F2504E0-4F89-11D3-9A0C-0305E82C3301")
    assert list(read().pictures) == pictures
