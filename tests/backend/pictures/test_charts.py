import io
import typing
import warnings
import zipfile

import pytest

from backend.formats.charts import Chart, ChartKind, draw
from tests.support.model import call, chart


@pytest.mark.parametrize("kind", typing.get_args(ChartKind))
def test_every_kind_has_a_glyph_for_each_character(kind):
    labels = ["1", "2.5"] if kind == "scatter" else ["臺北 $1$", "简体"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Matplotlib warns of a missing glyph
        drawn = draw(Chart("營收 $\\x$", kind, labels, [("甲", [1, None]), ("乙", [-2, 3])], "區", "萬元"))
    assert drawn.startswith(b"\x89PNG")


def test_a_chart_is_an_output_and_goes_with_its_page_into_an_export_and_to_its_readers(team, me, at_work):
    work, reader = at_work("create_chart", "create_document"), team.person()
    drawn, uneven = work.do(chart(), chart(labels=["一"]))
    [page] = work.do(call("create_document", title="報告", markdown=f"如圖：\n\n{drawn['markdown']}"))
    assert ([each["kind"] for each in work.task.sidebar["outputs"]], "error" in uneven) == (["file", "document"], True)

    reader.post("/documents", title="猜的", markdown=drawn["markdown"])
    assert reader.request("GET", drawn["path"]).status_code == 404
    me.share(page["id"], {f"user:{reader.id}": "view"})
    word = zipfile.ZipFile(io.BytesIO(reader.request("GET", f"/documents/{page['id']}/export?format=docx").content))
    assert [word.read(each) for each in word.namelist() if "media" in each] == [
        reader.request("GET", drawn["path"]).content
    ]


def test_a_chart_that_was_taken_out_of_a_page_is_closed_to_its_readers_by_every_way(team, me, at_work):
    work, editor = at_work("create_chart"), team.person()
    [drawn] = work.do(chart())
    page = me.post("/documents", title="報告", markdown=drawn["markdown"])["id"]
    me.patch(path := f"/documents/{page}", markdown="沒有圖", version=1)
    me.share(page, {f"user:{editor.id}": "edit"})
    assert editor.request("GET", drawn["path"]).status_code == 404

    editor.post(f"{path}/restore", number=1, version=2)
    word = zipfile.ZipFile(io.BytesIO(editor.request("GET", f"{path}/export?format=docx").content))
    assert (editor.request("GET", drawn["path"]).status_code, "media" in str(word.namelist())) == (404, False)

    me.patch(path, title="改個標題", version=3)
    assert editor.request("GET", drawn["path"]).status_code == 404

    me.patch(path, markdown="沒有圖", version=4)
    me.post(f"{path}/restore", number=1, version=5)
    assert editor.request("GET", drawn["path"]).status_code == 200
