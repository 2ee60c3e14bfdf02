import gzip
import io
from datetime import datetime, time, timedelta

import pytest
import xlsxwriter
from bson import Decimal128, Int64, ObjectId, json_util
from python_calamine import CalamineWorkbook

from mapfold import Error, Watch
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.writers import xlsx as xlsx_writer
from tests.strategies import as_bson
from tests.transfer.workbooks import workbook


def test_cells_keep_their_types(load, stored):
    rows = [
        ["n", "x", "code", "digits", "mixed", "quoted", "ok"],
        [3, 1.234, "00501", "12", 5, "'=1", True],
        [2**40, 2, 90210, "13", "6", "a", False],
    ]
    load(gzip.compress(workbook(rows)), "rows.xlsx.gz")
    expected = [
        [3, 1.234, "00501", "12", 5, "'=1", True],
        [Int64(2**40), 2.0, "90210", "13", 6, "a", False],
    ]
    assert as_bson([list(row.values()) for row in stored()]) == as_bson(expected)


def test_options_apply_to_text_and_not_to_a_workbooks_numbers(load, stored):
    rows = [["x", "y", "z"], [1.234, "1.234", 501]]
    load(workbook(rows), "rows.xlsx", decimal="comma", types={"y": "number", "z": "text"})
    assert stored() == [{"x": 1.234, "y": 1234, "z": "501"}]


def test_merged_cells_errors_and_times(load, stored):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:D2", "Shifts")
        sheet.write_row("B4", ["region", "rate", "time"])
        sheet.merge_range("B5:B6", "North")
        sheet.write("C5", 2.5)
        sheet.write_formula("C6", "=1/0", None, "#DIV/0!")
        sheet.write("D5", time(14, 30), book.add_format({"num_format": "hh:mm"}))
        sheet.write("D6", timedelta(hours=36), book.add_format({"num_format": "[h]:mm"}))
    notes = load(file.getvalue(), "rows.xlsx").notes
    assert stored() == [
        {"region": "North", "rate": 2.5, "time": "14:30:00"},
        {"region": "North", "time": "36:00:00"},
    ]
    assert "line 6: cells with the error #DIV/0! were read as empty" in notes
    load(file.getvalue(), "rows.xlsx", header_row=4, all_text=True)
    assert [row["rate"] for row in stored()] == ["2.5", "#DIV/0!"]


@pytest.mark.parametrize("name", ["workbook", "workbook_1904"])
def test_a_known_workbook(db, stored, shared, name):
    import_file(db, shared / "inputs" / f"{name}.xlsx", "rows")
    expected = json_util.loads((shared / "inputs" / f"{name}.expected.json").read_bytes())
    assert stored() == expected["documents"]


def test_a_cover_sheet_is_passed_over(load, stored):
    load(workbook([["Report"], ["Exported today"]], [["a", "b"], [1, 2]]), "rows.xlsx")
    assert stored() == [{"a": 1, "b": 2}]


def test_choosing_a_sheet(load, stored):
    content = workbook([], [["a"], [1]], [["b"], [2]])
    assert "only the sheet Sheet2" in load(content, "rows.xlsx").notes[0]
    assert stored() == [{"a": 1}]
    assert load(content, "rows.xlsx", sheet="sheet3").notes == ()
    assert stored() == [{"b": 2}]
    with pytest.raises(Error, match="the sheets are Sheet1, Sheet2, Sheet3"):
        load(content, "rows.xlsx", sheet="Sales")
    with pytest.raises(Error, match="only a workbook has sheets"):
        load("a\n1\n", sheet="Sales")


@pytest.mark.parametrize(
    ("content", "message"),
    [(workbook([]), "empty"), (workbook([["a"], [1]])[:900], "damaged")],
    ids=["empty", "cut"],
)
def test_a_bad_workbook_is_refused(load, content, message):
    with pytest.raises(Error, match=message):
        load(content, "rows.xlsx")


@pytest.mark.parametrize("name", ["out.xlsx", "out.xlsx.gz"])
def test_an_export_comes_back(db, stored, tmp_path, name):
    texts = ["=1+1", "'=a", "00501", "<r>a & b</r>", " a\r\nb ", "_x0041_", "\x01", "{=A1}", "😀"]
    documents = [
        {
            "text": text,
            "a": {"x": 0.1 + 0.2, "n": Int64(2**63 - 1) if n else 3},
            "at": datetime(2024, 1, 31, 23, 59, 59, 999000) if n else datetime(1066, 10, 14),
            "id": ObjectId("a" * 24),
            "ok": n > 2,
        }
        for n, text in enumerate(texts)
    ]
    export_file(documents, tmp_path / name)
    import_file(db, tmp_path / name, "rows")
    assert stored() == documents


def test_an_export_uses_excels_types_where_they_are_exact(tmp_path):
    at = datetime(2024, 1, 31, 12)
    values = [Int64(10**15 - 1), Int64(10**15 + 1), Decimal128("1.10"), float("nan"), at, "12"]
    export_file([{"v": values}], tmp_path / "out.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "out.xlsx") as book:
        _, cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells == [10**15 - 1, "1000000000000001", 1.1, "NaN", at, "12"]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([{"a": "x" * 32_768}], "32,767 characters"),
        ([{"a": "😀" * 16_384}], "32,767 characters"),
        ([{"a": [1] * 16_385}], "16,384 columns"),
        ([{"a": 1}] * 10, "9 rows"),
    ],
)
def test_an_export_past_excels_limits_is_refused(tmp_path, monkeypatch, documents, message):
    monkeypatch.setattr(xlsx_writer, "EXCEL_ROWS", 10)
    with pytest.raises(Error, match=message):
        export_file(documents, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_stopping_while_the_sheet_is_written_leaves_nothing(tmp_path):
    watch = Watch(progress=lambda stage, done, total: stage == "writing" and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        export_file([{"a": 1}], tmp_path / "out.xlsx", watch=watch)
    assert not list(tmp_path.iterdir())


def test_a_formula_needs_a_result(load, stored):
    rows = [["n", "twice"], [1, "=A2*2"], [2, "=A3*2"]]
    with pytest.raises(Error, match="line 2: the formula in B2 was never calculated"):
        load(workbook(rows), "rows.xlsx")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, rows[0])
        for n in (0, 1):
            sheet.write(n + 1, 0, n)
            sheet.write_formula(n + 1, 1, f"=A{n + 2}*2", None, n * 2)
    load(file.getvalue(), "rows.xlsx")
    assert stored() == [{"n": 0, "twice": 0}, {"n": 1, "twice": 2}]
