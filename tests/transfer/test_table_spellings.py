"""Amounts, empty markers, dates, comments and typed headers in tables."""

from datetime import datetime

import pytest
from bson import Int64

from mapfold import Error

MOMENT = datetime(2024, 3, 15, 9)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200", "($4)", "$-2.50", "$ 7"], [1200, -4, -2.5, 7]),
        (["1.200,50 €", "-3,25 €"], [1200.5, -3.25]),
        (["14.5%", "100 %", "0.7%"], [0.145, 1, 0.007]),
        (["$5", "€5"], None),
        (["5%", "5"], None),
        (["$007", "$008"], None),
        (["1", "NULL", "\\N"], [1, None, None]),
        (["NA", "NULL"], None),
        (["1", "NA", "DE"], None),
        (["0.00", "0.0", "1.5"], [0, 0, 1.5]),
        (["1.0", "1.1", "1.10"], None),
        (["Fri, 15 Mar 2024 09:00:00 GMT", "Fri Mar 15 10:00:00 +0100 2024"], [MOMENT] * 2),
        (["Friday, March 15, 2024 9:00\u202fAM", "n/a"], [MOMENT, None]),
        (["[]", "[1, 2]", "{}"], [[], [1, 2], {}]),
        (["[1]", "[citation needed]"], None),
    ],
)
def test_a_column_has_one_spelling_or_stays_text(load, stored, cells, values):
    load("k\tv\n" + "".join(f"x\t{cell}\n" for cell in cells))
    assert [row.get("v") for row in stored()] == (values or cells)


@pytest.mark.parametrize(
    ("text", "documents"),
    [
        (
            "# it's \"odd\n\n# a; b\nk,n\nx,1\n# pause\ny,2\n",
            [{"k": "x", "n": 1}, {"k": "y", "n": 2}],
        ),
        ('"# by: Al"," Bo"\n"k","n"\n"x","1"\n', [{"k": "x", "n": 1}]),
        ("#,name\n1,Ada\n", [{"#": 1, "name": "Ada"}]),
        ("# of kids,name\n1,Ada\n", [{"# of kids": 1, "name": "Ada"}]),
        ("##v=4\n#chrom\tid\nx\ty\n", [{"#chrom": "x", "id": "y"}]),
        ("hex,name\n#f00,red\n#0f0\n", [{"hex": "#f00", "name": "red"}, {"hex": "#0f0"}]),
        (
            "k,n,z\nx,1,a\n#pause\n#2 pen,4\n",
            [{"k": "x", "n": 1, "z": "a"}, {"k": "#2 pen", "n": 4}],
        ),
        ("# of kids,name\nfew,Ada\n", [{"# of kids": "few", "name": "Ada"}]),
        ("#,k,z\n1,x\n2,y,a\n", [{"#": 1, "k": "x"}, {"#": 2, "k": "y", "z": "a"}]),
        ("# by Al,\nk,n\nx,1\n", [{"k": "x", "n": 1}]),
        ("# in 1,000s\nk,n\nx,1\n", [{"k": "x", "n": 1}]),
        ("#tag\n#a\nb\n", [{"#tag": "#a"}, {"#tag": "b"}]),
    ],
)
def test_comments_are_told_from_data(load, stored, text, documents):
    load(text)
    assert stored() == documents


def test_a_note_names_the_unit_that_a_cell_lacks(load):
    notes = load("k,v\nx,5%\ny,7%\nz,0.3\n").notes
    assert '"0.3" is no amount in %' in str(notes[0])


def test_a_typed_header_gives_exact_types(load, stored):
    load("a.b.int64(),c.double(),d.date(02/01/2006),e.auto()\n1,2,03/04/2024,x\n")
    [row] = stored()
    assert row == {"a": {"b": 1}, "c": 2, "d": datetime(2024, 4, 3), "e": "x"}
    assert (type(row["a"]["b"]), type(row["c"])) == (Int64, float)


def test_columns_are_renamed_left_out_and_trimmed(load, stored):
    text = "Town,junk,zip\n Hull ;,1,7\n"
    report = load(text, rename={"Town": "at.town"}, omit=("junk",), trim=True)
    assert stored() == [{"at": {"town": "Hull ;"}, "zip": 7}]
    assert report.column_summary == "2 columns: 1 as text; zip as number"
    with pytest.raises(Error, match="two columns would be called zip"):
        load(text, rename={"Town": "zip"})
    with pytest.raises(Error, match="--omit names town, but the columns are Town"):
        load(text, omit=("town",))


@pytest.mark.parametrize(
    "cells", ["£45 12.5", "12.5 £45", "£45 £46 12", "1.5 2.5 £3", "13/1/2024 14/1/2024 1/15/2024"]
)
def test_a_value_in_another_spelling_is_not_taken_for_an_empty_one(load, cells):
    [note] = load("n,a\n" + "".join(f"1,{cell}\n" for cell in cells.split())).notes
    assert str(note).endswith("Convert type in the column's menu reads both")


def test_a_second_currency_gets_no_advice(load):
    [note] = load("n,a\n1,£1\n1,£2\n1,₹3\n").notes
    assert str(note).endswith('"₹3" is no amount in £')
