"""Codes and names that look like numbers keep their spelling."""

import io
import re
import zipfile

import pytest
import xlsxwriter

from mapfold import Error
from mapfold.core.transfer.exporting import export_file
from tests.transfer.workbooks import workbook


def formatted(number_format, numbers, corner=(0, 0)):
    file = io.BytesIO()
    top, left = corner
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(top, left, ["n", "x"])
        sheet.write_column(top + 1, left, range(len(numbers)))
        style = book.add_format({"num_format": number_format})
        sheet.write_column(top + 1, left + 1, numbers, style)
    return file.getvalue()


@pytest.mark.parametrize("corner", [(0, 0), (3, 2)])
@pytest.mark.parametrize(
    ("number_format", "numbers", "values"),
    [
        ("00000", [501, 90210, 0, 123456], ["00501", "90210", "00000", "123456"]),
        ("00000", [90210], ["90210"]),
        ("[$-409]00000_);@", [501], ["00501"]),
        ("000\\-00\\-0000", [12345678], ["012-34-5678"]),
        ("[<=99999]00000;00000-0000", [501, 5011234], ["00501", "00501-1234"]),
        ('"ID-"0000', [7], ["ID-0007"]),
        ('0#" "##" "##', [12345], ["01 23 45"]),
        ("\\0#", [171234], ["0171234"]),
        ("00000", [1.5], [1.5]),
        ("000.00", [7], [7]),
        ('0" kg"', [7], [7]),
        ("#,##0", [1234], [1234]),
        ("00%", [1], [1]),
    ],
)
def test_zeros_from_a_format_are_kept(load, stored, corner, number_format, numbers, values):
    load(formatted(number_format, numbers, corner), "rows.xlsx")
    assert stored() == [{"n": n, "x": value} for n, value in enumerate(values)]


def test_codes_are_found_in_cells_that_do_not_name_their_place(load, stored):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(formatted("00000", [501, 7]))) as whole,
        zipfile.ZipFile(file, "w") as bare,
    ):
        for name in whole.namelist():
            bare.writestr(name, re.sub(rb' r="\w+"', b"", whole.read(name)))
    load(file.getvalue(), "rows.xlsx")
    assert stored() == [{"n": 0, "x": "00501"}, {"n": 1, "x": "00007"}]


def test_a_formatted_code_can_be_a_number(load, stored):
    load(formatted("00000", [501]), "rows.xlsx", types={"x": "number"})
    assert stored() == [{"n": 0, "x": 501}]


@pytest.mark.parametrize("cells", [["1.10", "1.1", "2.20"], ["3", "4.2", "4.200"]])
def test_codes_that_are_one_number_stay_text(load, stored, cells):
    text = "\n".join(["x", *cells])
    assert "would become the same number as" in load(text).notes[0]
    assert [row["x"] for row in stored()] == cells
    assert load(text, types={"x": "number"}).notes == ()
    assert [row["x"] for row in stored()] == list(map(float, cells))


@pytest.mark.parametrize(
    "cells",
    [["1.10", "2.2"], ["5", "5.00"], ["1.1", "1.10", "-2"], ["1.1", "1.10", *["2.25"] * 9]],
)
def test_amounts_are_numbers(load, stored, cells):
    assert load("\n".join(["x", *cells])).notes == ()
    assert [row["x"] for row in stored()] == list(map(float, cells))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("x\n12\n1.23457E+18\n", "rows.csv"),
        ("x;y\nA7;1\n4,11111E+15;2\n", "rows.csv"),
        (workbook([["x"], [12], [1.23456789012346e18]]), "rows.xlsx"),
    ],
    ids=["numbers", "text", "workbook"],
)
def test_ids_that_excel_rounded_are_reported(load, content, name):
    assert load(content, name).notes[0].startswith("line 3: the column x has numbers that Excel")


@pytest.mark.parametrize(
    ("text", "options", "values"),
    [
        ("x\n1,5\n2,75\n", {}, [1.5, 2.75]),
        ("x\n1,5\n2,75\n", {"decimal": "comma"}, [1.5, 2.75]),
        ("x\n1\n2\n3\n-1.234,5\n", {}, [1, 2, 3, -1234.5]),
        ("x\n1,234.5\n7\n", {}, [1234.5, 7]),
        ("x\n1,5 €\n2,75 €\n", {}, [1.5, 2.75]),
        ("1,5\n2,75\n", {"decimal": "comma", "header_row": 0}, [1.5, 2.75]),
        ("x\n" + "1\n" * 300 + "1,5\n", {"decimal": "comma"}, [1] * 300 + [1.5]),
    ],
    ids=range(7),
)
def test_one_column_needs_no_quotes_around_commas(load, stored, text, options, values):
    load(text, **options)
    assert [list(row.values()) for row in stored()] == [[value] for value in values]


def test_one_ambiguous_column_asks_for_its_decimal_mark(load):
    with pytest.raises(Error, match="--decimal"):
        load("x\n1,234\n2,500\n")


@pytest.mark.parametrize(
    "names",
    [["Q1.2024"], ["Q1.2023", "Q1.2024"], ["Jan.23", "Jan.24"], ["a", "a.1"], ["31.01.24", "1.0"]],
)
def test_a_number_after_a_dot_can_be_part_of_a_name(load, stored, names):
    load(",".join(["t.0", *names]) + "\n1" + ",1" * len(names))
    assert stored() == [{"t": [1], **dict.fromkeys(names, 1)}]


def test_an_export_tells_which_numbered_fields_will_not_nest_again(tmp_path):
    documents = [{"a": {"2024": 1}, "b": {"2023": 1, "2024": 2}, "Q1.2024": 3}]
    [note] = export_file(documents, tmp_path / "out.csv").notes
    assert 'name "a.2024" differently' in note
