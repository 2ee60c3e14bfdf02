import gzip
from datetime import datetime

import pytest
from bson import Decimal128, Int64, ObjectId

from mapfold import Error

CLEAN = "name,price,day\nZoë,1234.5,2024-01-31\nAnn,-7.25,2024-02-03\n"
ROWS = [
    {"name": "Zoë", "price": 1234.5, "day": datetime(2024, 1, 31)},
    {"name": "Ann", "price": -7.25, "day": datetime(2024, 2, 3)},
]
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)

SAVED_AS = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "pipes": CLEAN.replace(",", "|"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "powershell": "#TYPE System.Object\n" + CLEAN,
    "title": "Prices, 2024\n\n" + CLEAN.replace(",", ";"),
    "details": "Exported by:,Shop\nOn:,Monday\n" + CLEAN,
    "empty rows": f"\n{HEADER},,\n{FIRST}   \n{SECOND}\n\n",
    "joined files": f"\ufeff{HEADER}{FIRST}\ufeff{HEADER}{SECOND}",
    "totals": CLEAN + "Total,1227.25,\n",
    "german": "name;price;day\nZoë;1.234,5;31.01.2024\nAnn;-7,25;03.02.2024\n",
    "french": "name;price;day\nZoë;1\u202f234,5;31/01/2024\nAnn;\u22127,25;03/02/2024\n",
    "american": 'name,price,day\nZoë,"1,234.50",1/31/2024\nAnn,(7.25),2/3/2024\n',
    "month names": 'name,price,day\nZoë,1.2345E+03,31 JAN 2024\nAnn,7.25-,"February 3, 2024"\n',
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(load, stored, way):
    load(SAVED_AS[way])
    assert stored() == ROWS


def column(cells):
    return "n,x\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", "3000000000"], [1, None, Int64(3000000000)]),
        (["1", "2.5"], [1.0, 2.5]),
        (["9007199254740993", "2.5"], [Int64(9007199254740993), 2.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["1e-05", "Infinity"], [1e-05, float("inf")]),
        (["1.000000000000000056e-01"], [0.1]),
        (["0.12345678901234567891", "2"], [Decimal128("0.12345678901234567891"), Decimal128("2")]),
        (["TRUE", "false"], [True, False]),
        (["2024-01-31 12:00:00.25+05:30"], [datetime(2024, 1, 31, 6, 30, 0, 250000)]),
        (["1/31/2024 12:05 AM"], [datetime(2024, 1, 31, 0, 5)]),
        (["01.02.2024"], [datetime(2024, 2, 1)]),
        ([f"ObjectId({'a' * 24})"], [ObjectId("a" * 24)]),
    ],
)
def test_a_column_gets_its_type(load, stored, cells, values):
    load(column(cells))
    found = [row.get("x") for row in stored()]
    assert [(type(v), v) for v in found] == [(type(v), v) for v in values]


@pytest.mark.parametrize(
    "cells",
    [
        ["00501", "90210"],
        ["5E92", "1E3"],
        ["+15551234567"],
        ["192.168.10.100"],
        ["1.2.3"],
        ["NaN", "Inf"],
        ["2024-02-30"],
        ["-", "(", "."],
        [" padded "],
        ["1,5", "2.5"],
    ],
)
def test_codes_stay_text(load, stored, cells):
    load(column(cells))
    assert [row["x"] for row in stored()] == cells


def test_the_last_row_decides_a_type_too(load, stored):
    report = load(column([*range(3000), "unknown"]))
    assert stored()[1]["x"] == "1"
    assert 'line 3002: the column x stays text, because "unknown"' in report.notes[0]


def test_an_accent_far_into_a_file_is_read_right(load, stored):
    load(column(["a" * 100_000] * 12 + ["Zoë"]))
    assert stored()[-1]["x"] == "Zoë"


def test_other_columns_settle_an_ambiguous_one(load, stored):
    load("a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n")
    assert stored() == [
        {"a": 1234, "b": 0.5, "c": datetime(2024, 2, 1), "d": datetime(2024, 1, 31)}
    ]


@pytest.mark.parametrize(
    ("text", "note", "options", "settled"),
    [
        ("x\n01/02/2024\n", "--date-order", {"date_order": "day-first"}, [datetime(2024, 2, 1)]),
        ("x\n1/31/24\n", "--type x=date", {"types": {"x": "date"}}, [datetime(2024, 1, 31)]),
        ("x\n1\nunknown\n", "--missing", {"missing": ("unknown",)}, [1, None]),
        ("x\n12\n007\n", "--type x=number", {"types": {"x": "number"}}, [12, 7]),
        ("x,y\na,1\nTotal,5\n", "--footer-rows 1", {"footer_rows": 1}, ["a"]),
        ("x,y\na,1\nb,2\nTotal,3\n", "--footer-rows 0", {"footer_rows": 0}, ["a", "b", "Total"]),
        ("x\nŁódź\n".encode("cp1250"), "--encoding", {"encoding": "cp1250"}, ["Łódź"]),
    ],
)
def test_a_note_names_the_option_that_settles_it(load, stored, text, note, options, settled):
    assert note in load(text).notes[0]
    assert load(text, **options).notes == ()
    assert [row.get("x") for row in stored()] == settled


@pytest.mark.parametrize(
    ("text", "message", "options", "settled"),
    [
        ("a;b\n1;1.234\n", "line 2: .*--decimal", {"decimal": "comma"}, {"a": 1, "b": 1234}),
        ('a\n"1,234"\n', "line 2: .*--decimal", {"decimal": "point"}, {"a": 1234}),
        ("a;b,c\nx;y,z\n", "line 1: .*--separator", {"separator": ";"}, {"a": "x", "b,c": "y,z"}),
        ("1,2\n", "line 1: .*--header-row 0", {"header_row": 0}, {"column_1": 1, "column_2": 2}),
        (
            "Who,,What,\na,b,c,d\n1,2,3,4\n",
            "line 1: .*--header-row 2",
            {"header_row": 2},
            {"a": 1, "b": 2, "c": 3, "d": 4},
        ),
    ],
)
def test_an_ambiguous_file_is_refused_until_settled(load, stored, text, message, options, settled):
    with pytest.raises(Error, match=message):
        load(text)
    load(text, **options)
    assert stored() == [settled]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('a,b\n1,"two\nlines"\n2,x\n3,x\n4,x,y\n', {}, "line 6: this row has 3 cells"),
        ('a,b\n1,2\n3,"open\n4,5\n', {}, "line 3: a quote .* never closes"),
        ('a,b\n1,"say "hi""\n', {}, "line 2: .* must be doubled"),
        ("a\n1\nmany\n", {"types": {"a": "number"}}, 'line 3: "many" in the column a'),
        ("a\n1\n", {"types": {"b": "number"}}, "--type names b, but the columns are a"),
        ("a\n1\n", {"header_row": 9}, "line 9: there are no column names"),
        ("a\n1\n", {"separator": "::"}, "one character"),
        ("a\n1\n", {"encoding": "klingon"}, "no --encoding called klingon"),
        (b"a\nb\nZo\xeb\n", {"encoding": "utf-8"}, "line 3: this is not utf-8"),
        (",,\n,,\n", {}, "no column names"),
    ],
)
def test_a_broken_table_is_refused(load, text, options, message):
    with pytest.raises(Error, match=message):
        load(text, **options)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("t[0],t[1],t[2].x\n,b,\n", [{"t": [None, "b"]}]),
        ("sales.2023,sales.2024\n1,2\n", [{"sales": {"2023": 1, "2024": 2}}]),
        ("No.,Price incl. VAT\n1,2\n", [{"No.": 1, "Price incl. VAT": 2}]),
        ("a,a.b\n1,\n,2\n", [{"a": 1}, {"a": {"b": 2}}]),
        ("a,a.b\n1,2\n", [{"a": 1, "a.b": 2}]),
        ("a,a,a_2\n1,2,3\n", [{"a": 1, "a_3": 2, "a_2": 3}]),
        (",a\n0,x\n", [{"column_1": 0, "a": "x"}]),
        ("note\nplain\nthis; that\n", [{"note": "plain"}, {"note": "this; that"}]),
    ],
)
def test_headers_shape_the_documents(load, stored, text, rows):
    load(text)
    assert stored() == rows


def test_a_short_row_is_reported(load, stored):
    assert load("a,b\n1,2\n3,4\n5").notes[0].startswith("line 4: a row has fewer cells")
    assert stored()[-1] == {"a": 5}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("header", ["n,x", '"n","x"', 'n,"the x"'])
def test_an_apostrophe_in_another_programs_file_is_text(load, stored, header, end):
    load(f"{header}{end}1,'-5 degrees{end}2,'=1+1{end}")
    assert [list(row.values()) for row in stored()] == [[1, "'-5 degrees"], [2, "'=1+1"]]


@pytest.mark.parametrize("cell", ["a\tb", "one\ntwo", 'say "hi"', '"Hi," he said'])
def test_a_spreadsheets_tsv_keeps_its_quoting(load, stored, cell):
    quoted = '"' + cell.replace('"', '""') + '"'
    load(f"n\tx\tm\n1\t{quoted}\t2\n3\tplain\t4\n", "rows.tsv")
    assert [row["x"] for row in stored()] == [cell, "plain"]
