"""One small table, saved again in each ordinary way, is always the same table."""

import csv
import io
import json
from datetime import datetime

import pytest

from mapfold import Error
from tests.transfer.workbooks import workbook

NAMES = ["zip", "name", "count", "price", "day"]
ROWS = [
    ["00501", "Zoë’s café", 3, 1250.25, datetime(2024, 1, 31)],
    ["90210", 'Mug, "blue"; 5 €', 1200, 4.5, datetime(2024, 2, 5)],
    ["02134", "Crème brûlée", 7, -19.99, datetime(2023, 12, 25)],
]
DOCUMENTS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
LINE_ENDS = ["\n", "\r\n", "\r"]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
TITLES = [[], [["Sales"]], [["Sales", "", "", "", ""], ["Exported:", "today"], []]]
DATES = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d %b %Y", "%B %d, %Y", "%FT%TZ"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]


def text(separator=",", end="\n", title=(), date=DATES[0], marks=MARKS[0]):
    def spelled(value):
        if isinstance(value, datetime):
            return value.strftime(date)
        if isinstance(value, str):
            return value
        return f"{value:,}".translate({ord(","): marks[0], ord("."): marks[1]})

    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=end)
    writer.writerows([*title, NAMES, *(map(spelled, row) for row in ROWS)])
    return file.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "way",
    [
        *({"end": end} for end in LINE_ENDS),
        *({"title": title} for title in TITLES),
        *({"date": date} for date in DATES),
        *({"marks": marks} for marks in MARKS),
    ],
    ids=repr,
)
def test_csv(load, stored, separator, way):
    content = text(separator, **way)
    if separator == "," and way == {"marks": (".", ",")}:  # The file's two signs disagree.
        with pytest.raises(Error, match=r"1\.200 in the column count could be 1\.2 or 1200"):
            load(content)
        load(content, decimal="comma")
    else:
        load(content)
    assert stored() == DOCUMENTS


def test_full_width_digits(load, stored):
    wide = {ord(character): ord(character) + 0xFEE0 for character in "0123456789.-"}
    load(text().translate(wide))
    assert stored() == [
        {**row, **{n: row[n].translate(wide) for n in ("zip", "name")}} for row in DOCUMENTS
    ]


def test_a_row_of_units(load, stored):
    content = text().replace("day\n", "day\n,-,[pcs],$,\n")
    assert "line 2: this row of units was left out" in load(content).notes[0]
    assert stored() == DOCUMENTS
    assert load(content, header_row=1).count == 4


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("start", ["", "sep=;\r\n", "#TYPE System.Object\r\n"])
def test_encoded_csv(load, stored, encoding, start):
    load((start + text(";", "\r\n")).encode(encoding))
    assert stored() == DOCUMENTS


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("end", LINE_ENDS)
@pytest.mark.parametrize("name", ["rows.json", "rows.jsonl"])
def test_json(load, stored, name, end, encoding):
    style = {"ensure_ascii": False, "default": lambda day: {"$date": f"{day.isoformat()}Z"}}
    lines = "\n".join(json.dumps(document, **style) for document in DOCUMENTS)
    content = json.dumps(DOCUMENTS, indent=2, **style) if name == "rows.json" else lines
    load(content.replace("\n", end).encode(encoding), name)
    assert stored() == DOCUMENTS


@pytest.mark.parametrize("title", TITLES)
@pytest.mark.parametrize("way", [{}, {"date_1904": True}, {"corner": (3, 2)}], ids=repr)
def test_xlsx(load, stored, title, way):
    load(workbook([*title, NAMES, ROWS[0], [], *ROWS[1:]], **way), "rows.xlsx")
    assert stored() == DOCUMENTS
