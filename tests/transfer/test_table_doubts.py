import io

import pytest
import xlsxwriter

from mapfold import Error, Watch
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers import xlsx_archive
from mapfold.core.transfer.readers.xlsx import xlsx_grid
from mapfold.core.transfer.source import ImportSource
from tests.transfer.workbooks import workbook


@pytest.mark.parametrize(
    "cells",
    [
        ["192.168.100.200", "172.217.160.142"],
        ["192.168.100.200", "0"],
        ["555 123 456", "601 234 567"],
        ["555 123 456", "601234567"],
        ["1.234.567", "12.345.678"],
    ],
)
def test_codes_stay_text_beside_numbers(load, stored, cells):
    text = f"code,price\n{cells[0]},1.5\n{cells[1]},2.25\n"
    assert "--type code=number" in load(text).notes[0]
    assert stored() == [{"code": cells[0], "price": 1.5}, {"code": cells[1], "price": 2.25}]
    load(text, types={"code": "number"})
    assert [type(value) is str for value in stored()[0].values()] == [False, False]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a;b\n192.168.100.200;1\n", ["192.168.100.200", 1]),
        ("a;b\n555 123;1\n1 234;2\n", [555123, 1]),
        ("a;b\n555 123;1 234,5\n", [555123, 1234.5]),
        ("a;b\n555\u00a0123;1\n", [555123, 1]),
        ("a;b\n1.234.567.890;1,5\n12.345;2\n", [1234567890, 1.5]),
        ("a;b;c\n1.5;2,5;3,5\n", ["1.5", 2.5, 3.5]),
        ("a;b\n1.5;2,5\n", ["1.5", "2,5"]),
    ],
)
def test_evidence_decides_between_numbers_and_text(load, stored, text, first):
    load(text)
    assert list(stored()[0].values()) == first


def test_a_header_with_blank_names_is_not_taken_for_a_title(load):
    text = "name,,\nAnn,x,y\nBob,z,w\nCy,q,r\n"
    with pytest.raises(Error, match="--header-row 1 or --header-row 2"):
        load(text)
    assert load(text, header_row=1).count == 3
    assert load("Prices,,\nname,x,y\nAnn,1,2\nBob,3,4\n").count == 2
    assert load("Staff,,\n,,\nname,x,y\nAnn,a,b\nBob,c,d\n").count == 2


def test_a_total_sums_several_rows(load):
    assert load("brand,stations\nShell,5\nTotal,5\n").count == 2
    assert load("brand,stations\nShell,5\nBP,\nTotal,5\n").count == 3


@pytest.mark.parametrize(
    "option",
    [
        {"header_row": -500},
        {"header_row": 10**30},
        {"footer_rows": -1},
        {"decimal": "."},
        {"date_order": "dmy"},
        {"on_duplicate": "merge"},
        {"types": {"a": "int"}},
    ],
)
def test_impossible_options_are_refused_by_name(option):
    with pytest.raises(Error, match="takes") as caught:
        ImportOptions(**option)
    assert caught.value.details["option"] in option


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_two_fields_cannot_share_a_header(tmp_path, name):
    with pytest.raises(Error, match=r"share the header a\.b"):
        export_file([{"a.b": 1}, {"a": {"b": 2}}], tmp_path / name)
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize(
    ("document", "note"),
    [
        ({"a.b": 1}, '"a.b" differently'),
        ({"a": [{"0": 1}]}, '"a.0.0" differently'),
        ({"a[0]": 1}, '"a[0]" differently'),
        ({"a ": 1}, '"a " differently'),
        ({"zip": "10001"}, "the text in zip"),
        ({"ok": "false"}, "the text in ok"),
        ({"day": "2024-01-31"}, "the text in day"),
        ({}, "blank rows (1 of 2)"),
        ({"a": " "}, "blank rows (1 of 2)"),
    ],
)
def test_an_export_tells_what_would_not_come_back(tmp_path, document, note):
    (found,) = export_file([{"n": 1}, document], tmp_path / "out.csv").notes
    assert note in found


def test_an_export_that_comes_back_has_no_notes(tmp_path):
    documents = [{"a": "12", "No.": 1, "tags": [1], "b": {"7": 1, "8": 1}}, {"a": "x"}]
    assert export_file(documents, tmp_path / "out.csv").notes == ()


@pytest.mark.parametrize("chunk", [7, 1 << 20])
def test_a_stray_value_is_refused_and_a_stray_format_is_not(load, monkeypatch, chunk):
    monkeypatch.setattr(xlsx_archive, "_CHUNK_BYTES", chunk)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, stray in (("format", None), ("value", "x")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["a", "b"])
            sheet.write_row(1, 0, [1, 2])
            sheet.write(100_000, 199, stray, book.add_format({"bold": True}))
    assert load(file.getvalue(), "rows.xlsx").count == 1
    with pytest.raises(Error, match="5 values reach to row 100,001 and column GR"):
        load(file.getvalue(), "rows.xlsx", sheet="value")


def test_stop_is_heard_among_empty_rows(tmp_path):
    path, watch = tmp_path / "rows.xlsx", Watch()
    path.write_bytes(workbook([["a", "b"], *[[]] * 2000, [1, 2]]))
    grid = xlsx_grid(ImportSource(path, ImportOptions(), watch))
    assert next(grid.blocks()).lines == [1, 2002]
    watch.cancel()
    with pytest.raises(Error):
        next(grid.blocks())
