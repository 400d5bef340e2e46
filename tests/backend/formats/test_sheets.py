import datetime
import io
import itertools
import zipfile

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from backend.core.errors import Refusal
from backend.core.texts import Language
from backend.formats import sheets, source, spool
from backend.formats.sheet_files import write_csv, write_xlsx
from backend.formats.sheets import Hints, read_sheets
from backend.formats.source import Source
from backend.formats.values import ColumnType
from tests.support.files import book_of, delimited, pdf, saved, with_password, workbook

HEADER = ["門市", "品項", "營收", "日期"]
ROWS = [["台北信義店", "手沖咖啡豆", 4800, "2026-07-01"], ["高雄巨蛋店", "濾掛禮盒, 十入", 99.5, "2026-08-15"]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")

    def read(content, **hints):
        (folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        found = read_sheets(Source("file", folder / "file"), Hints(**hints), folder)
        for sheet in found:
            records = (list(row) for batch in spool.read_batches(sheet.spool) for row in zip(*batch, strict=True))
            sheet.rows = [[name for name, _ in sheet.columns], *records]
            sheet.said = [each.key.removeprefix("import.") for each in sheet.notes]
            assert all(each.message(language) for each in sheet.notes for language in Language)
            assert sheet.count == len(sheet.rows) - 1
        return found if found[1:] else found[0]

    return read


def column(read, cells, separator=",", **hints):
    sheet = read(delimited([["id", "值"], *([f"r{n}", cell] for n, cell in enumerate(cells))], separator), **hints)
    return [row[1] for row in sheet.rows[1:]], sheet.said


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp950", "gbk"])
@pytest.mark.parametrize("separator", ",;\t")
def test_every_encoding_and_separator_gives_the_same_table(read, encoding, separator):
    sheet = read(delimited([HEADER, *ROWS], separator, encoding))
    assert (sheet.rows, sheet.said) == ([HEADER, *ROWS], [])
    assert [kind for _, kind in sheet.columns] == ["text", "text", "number", "date"]


def test_a_big5_header_over_nothing_but_figures_is_read_right(read):
    for header in itertools.permutations(["姓名", "部門", "金額", "日期", "備註", "品項"], 3):
        assert read(delimited([header, ["A1", 5, "2026-01-02"]], encoding="cp950")).rows[0] == list(header)


@pytest.mark.parametrize("form", [delimited, lambda rows: workbook(Sheet=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([["第三季營收"], ["製表日期：", "2026/10/1"], [], HEADER, *ROWS], ["rows_above"]),
        ([["營收表", "", "", "單位：元"], [], HEADER, [], ROWS[0], [" ", ""], ROWS[1], []], ["rows_above"]),
        ([["", *row, ""] for row in [HEADER, *ROWS]], []),
        ([HEADER, *ROWS, ["合計", "", 4899.5, ""], ["製表人：林怡君"]], ["rows_sums", "rows_below"]),
        ([HEADER, *ROWS, ["Total", "", 4899.5, ""]], ["rows_sums"]),
        ([HEADER, ROWS[0], ["台北", "小計", 4800, ""], ROWS[1]], ["rows_sums"]),
        ([HEADER, *ROWS, [], ["資料來源：POS 系統"]], ["rows_below"]),
        ([["地點", "明細", "數字", ""], HEADER, *ROWS], ["rows_above"]),
        ([HEADER, ["-", "", "(元)", ""], *ROWS], ["rows_units"]),
        ([["客戶:", "大同公司", "日期:", "2026/3/5"], HEADER, *ROWS], ["rows_above"]),
        (
            [HEADER, ROWS[0], ["北區小計", "", 4800, ""], ROWS[1], ["South Total", "", 99.5], ["合計金額", "", 4899.5]],
            ["rows_sums"],
        ),
        ([HEADER, *ROWS, ["Total", "", 4899.5], ["Average", "", 2449.75]], ["rows_sums"]),
        ([HEADER, *ROWS, ["", "", 4899.5, ""]], ["rows_sums"]),
        ([HEADER, *ROWS, ["合計", "", 4899.5, "含稅"]], ["rows_sums"]),
        ([HEADER, ROWS[0], HEADER, ROWS[1]], ["rows_repeated"]),
        ([[f" {cell} " for cell in row] for row in [HEADER, *ROWS]], []),
    ],
)
def test_what_surrounds_a_table_is_left_out_and_said(read, form, rows, said):
    sheet = read(form(rows))
    assert (sheet.rows, sheet.said) == ([HEADER, *ROWS], said)


def test_records_that_resemble_a_total_or_a_footer_are_kept(read):
    rows = [HEADER, ["Total", "汽油", 1, "2026-01-01"], *ROWS, [], ["新門市", "", "", ""]]
    assert [row[0] for row in read(delimited(rows)).rows] == ["門市", "Total", "台北信義店", "高雄巨蛋店", "新門市"]


@pytest.mark.parametrize(
    ("cells", "values", "said"),
    [
        (["1,200", "3,400"], [1200, 3400], []),
        (["1.234,5", "12,25", "7"], [1234.5, 12.25, 7], ["decimal_comma"]),
        (["1 234,50", "1'000"], [1234.5, 1000], ["decimal_comma"]),
        (["NT$1,200", "350 元", "$ 80", "-NT$5"], [1200, 350, 80, -5], ["currency"]),
        (["(1,200)", "300-", "−7", "１２０"], [-1200, -300, -7, 120], []),
        (["1.2萬", "3億", "1.5E+3", ".5"], [12000, 3e8, 1500, 0.5], []),
        (["12.5%", "7 %"], [0.125, 0.07], ["percentages"]),
        (["5", "-", "N/A", "#DIV/0!", ""], [5, None, None, None, None], ["no_value"]),
        (["115/03/05", "民國99年12月1日", "115.3.5"], ["2026-03-05", "2010-12-01", "2026-03-05"], ["roc_years"]),
        (["2026年3月5日（四）", "Mar 5, 2026", "05-Mar-2026", "2026/3/5 00:00"], ["2026-03-05"] * 4, []),
        (
            ["2026/3/5 下午 02:30:00", "2026-03-05T09:05", "2026/3/5 12:10 AM"],
            ["2026-03-05T14:30:00", "2026-03-05T09:05:00", "2026-03-05T00:10:00"],
            [],
        ),
        (["05/03/2026", "23/11/2026"], ["2026-03-05", "2026-11-23"], []),
        (["3/5/2026", "11/23/2026"], ["2026-03-05", "2026-11-23"], []),
        (["是", "否", "TRUE", "no"], [True, False, True, False], []),
        (['="0912345678"', "'0223456789"], ["0912345678", "0223456789"], []),
    ],
)
def test_values_are_read_as_people_write_them(read, cells, values, said):
    assert column(read, cells) == (values, said)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["0912345678", "912345678"], []),
        (["+886912345678", "+886223456789"], []),
        (["912 345 678", "923 456 789"], []),
        (["4111111111111111", "5500000000000004"], []),
        (["12E3", "45E6"], []),
        (["-", "無"], []),
        (["01/02/2026", "03/04/2026"], ["two_ways_date"]),
        (["2026-02-28", "2026-02-30"], ["mixed"]),
        (["100", "200", "面議"], ["mixed"]),
        (["NT$100", "US$100"], ["mixed_units"]),
        (["$100", "€200"], ["mixed_units"]),
        (["101-1-1", "102-2-3"], []),
        (["192.168.100.101"], ["two_ways_number"]),
        (["12%", "12"], ["mixed_units"]),
        (["1.1", "1.9", "1.10"], ["clause_numbers"]),
    ],
)
def test_codes_and_whatever_can_be_read_two_ways_stay_text(read, cells, said):
    assert column(read, cells) == (cells, said)


def test_a_doubt_is_settled_by_a_hint_or_by_the_files_other_numbers(read):
    assert column(read, ["1.234", "2.500"], ";") == (["1.234", "2.500"], ["two_ways_number"])
    assert column(read, ["1.234"], ";", decimal="comma") == ([1234], ["decimal_comma"])
    assert column(read, ["01/02/2026"], date_order="dmy") == (["2026-02-01"], [])
    assert read("甲;乙\n1.234;12,5\n").rows[1] == [1234, 12.5]


def test_a_workbooks_own_numbers_are_never_read_with_a_decimal_comma(read):
    book = workbook(Sheet=[["匯率", "月份"], [1.125, "1,2"], [2.375, "11,12"]])
    assert [[row[0] for row in read(book, **hints).rows[1:]] for hints in ({}, {"decimal": "comma"})] == [
        [1.125, 2.375]
    ] * 2


def test_a_comma_in_the_title_or_notes_at_the_side_do_not_move_the_header(read):
    assert read("Umsatz, Q1\nName;Betrag\nA;1,5\nB;2,5\n").rows == [["Name", "Betrag"], ["A", 1.5], ["B", 2.5]]
    rows = [["品名", "單價"], *([f"茶{number}", number] for number in range(20))]
    rows[12] += ["備註", "甲", "乙", "丙"]
    assert read(workbook(Sheet=rows)).count == 20


def test_a_row_that_is_labelled_like_a_total_but_does_not_add_up_is_kept_and_pointed_out(read):
    sheet = read("計畫,經費\n甲,10\n總計畫,70\n乙,5\n")
    assert (sheet.count, sheet.said) == (3, ["rows_doubtful"])


def test_subtotals_are_found_across_batches_and_a_merged_amount_counts_once(read):
    groups = [[*([name, 1.1] for _ in range(4000)), [f"{name} 合計", 4400]] for name in "甲乙丙"]
    assert read(delimited([["區", "額"], *itertools.chain(*groups), ["全部 合計", 13_200]])).count == 12_000
    book = book_of(Sheet=[["品項", "訂單金額"], ["甲", 1000], ["乙", None]])
    book.active.merge_cells("B2:B3")
    assert read(saved(book)).rows[1:] == [["甲", 1000], ["乙", None]]


@pytest.mark.parametrize(
    ("form", "shown"),
    [
        ('0000"-"000"-"000', "0912-345-678"),
        ("0###-###-###", "0912-345-678"),
        ('"0"#', "0912345678"),
        ("0000000000;@", "0912345678"),
        (r"[<=9999999]000\-0000;0000\-000\-000", "0912-345-678"),
        ('#,##0" 元"', 912345678),
        ("0 ", 912345678),
    ],
)
def test_a_number_that_is_formatted_as_a_phone_number_keeps_its_zero(read, form, shown):
    book = book_of(Sheet=[["電話"], [912345678]])
    book.active["A2"].number_format = form
    assert read(saved(book)).rows[1] == [shown]


def test_a_rare_character_in_a_name_does_not_make_a_big5_file_unreadable(read):
    rows = [HEADER, *ROWS * 20, ["游錫堃", *ROWS[0][1:]]]
    assert read(delimited(rows, encoding="big5hkscs")).rows == rows


def test_one_late_value_decides_for_the_whole_column(read):
    values, said = column(read, [*map(str, range(12_000)), "007"])
    assert (values[:2], values[-1], said) == (["0", "1"], "007", [])


def test_columns_without_a_name_or_with_the_same_one_are_all_kept(read):
    assert read(",甲,甲,甲 2\n1,2,3,4\n").rows == [["#1", "甲", "甲 3", "甲 2"], [1, 2, 3, 4]]


def test_a_header_in_two_rows_gives_each_column_its_own_name(read):
    sheet = read("門市,七月,,八月,\n,數量,金額,數量,金額\n信義,1,2,3,4\n")
    assert sheet.rows == [["門市", "七月 數量", "七月 金額", "八月 數量", "八月 金額"], ["信義", 1, 2, 3, 4]]


def test_a_second_header_row_that_names_only_some_columns_is_no_record(read):
    assert read("客戶,地區,Q1,\n,,數量,金額\n甲,北,1,2\n").rows == [
        ["客戶", "地區", "數量", "金額"],
        ["甲", "北", 1, 2],
    ]


def test_a_file_without_a_header_is_pointed_out_and_can_be_read_whole(read):
    assert read(delimited(ROWS)).said == ["header_doubtful"]
    assert read(delimited(ROWS), header_row=0).rows == [["#1", "#2", "#3", "#4"], *ROWS]
    assert read("產品,2025,2026\n茶,1,2\n").said == []


def test_a_workbooks_cells_are_read_as_they_are_shown(read):
    book = book_of(
        Sheet=[
            [],
            [None, "地區", "電話", "金額", "時間", "有效"],
            [None, "北區", 912345678, 0.1 + 0.2, datetime.datetime(2026, 3, 5, 14, 30), True],  # noqa: DTZ001
            [None, None, 23456789, 1e12, datetime.date(2026, 3, 6), False],
        ]
    )
    book.active.merge_cells("B3:B4")
    book.active["C3"].number_format, book.active["C4"].number_format = r"0000\-000\-000", "0000000000"
    assert read(saved(book)).rows[1:] == [
        ["北區", "0912-345-678", 0.3, "2026-03-05T14:30:00", True],
        ["北區", "0023456789", 1e12, "2026-03-06", False],
    ]


def test_no_sheet_is_dropped_without_a_word(read):
    book = book_of(七月=[HEADER, ROWS[0]], 空白=[], 八月=[HEADER, ROWS[1]], 草稿=[HEADER])
    book["草稿"].sheet_state = "hidden"
    july, august = read(saved(book))
    assert (july.name, july.said, august.name, august.rows[1]) == ("七月", ["hidden_sheets"], "八月", ROWS[1])
    assert read(saved(book), sheet="草稿").said == ["other_sheets"]


def unpacking_to(size):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sheet.xml", b" " * size)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "key", "values"),
    [
        ("甲,乙\n1,2\n王,小明,3\n", "row_too_wide", {"row": 3}),
        ('甲,乙\n1,2\n"沒有結束,3\n4,5\n', "csv_quotes", {"line": 3}),
        ("<html><table><tr><td>1</td></tr></table>", "markup_not_a_spreadsheet", {}),
        (" \n,,\n", "file_empty", {}),
        ("甲,乙\n" + "1,2\n" * 101, "too_many_records", {}),
        (",".join(f"c{n}" for n in range(201)), "too_many_columns", {}),
        (f"甲,乙\n1,{'x' * 32_768}\n", "cell_too_long", {"row": 2}),
        (workbook(Sheet=[["甲"], ["=1+1"]]), "formulas_not_calculated", {"cell": "A2"}),
        (workbook(Sheet=ROWS)[:-200], "file_broken", {}),
        (with_password(workbook(Sheet=ROWS)), "file_encrypted", {}),
        (unpacking_to(2**20 + 1), "file_unpacks_too_large", {}),
        (pdf("表"), "not_a_spreadsheet", {}),
    ],
    ids=lambda each: each if isinstance(each, str) and each.isidentifier() else "",
)
def test_what_cannot_be_a_table_is_refused_with_the_cause(read, monkeypatch, content, key, values):
    monkeypatch.setattr(sheets, "MAX_RECORDS", 100)
    monkeypatch.setattr(source, "MAX_UNPACKED_MEGABYTES", 1)
    with pytest.raises(Refusal) as refusal:
        read(content)
    assert (refusal.value.key, refusal.value.values | values) == (key, refusal.value.values)


RECORDS = st.lists(
    st.tuples(
        st.from_regex(r"[=+@-]?[a-d客戶][a-d客戶,;\"\n ]{0,8}[a-d]", fullmatch=True),
        st.decimals(-(10**11), 10**11, places=3).map(float),
        st.dates(datetime.date(1850, 1, 1), datetime.date(2999, 1, 1)).map(str),
        st.booleans(),
    ),
    min_size=1,
    max_size=6,
)


@seed(1)
@settings(max_examples=40, deadline=None)
@given(records=RECORDS)
@pytest.mark.parametrize("write", [write_csv, write_xlsx])
def test_an_export_is_imported_as_the_same_table(read, tmp_path_factory, write, records):
    folder, columns = tmp_path_factory.mktemp("export"), list(zip("甲乙丙丁", ColumnType, strict=True))
    with (folder / "spool").open("wb") as file:
        spool.write_batch(file, list(zip(*records, strict=True)))
    write(columns, folder / "spool", folder / "file")
    sheet = read((folder / "file").read_bytes())
    assert (sheet.columns, sheet.rows[1:]) == (columns, list(map(list, records)))
