import csv
import os
import tracemalloc
from datetime import datetime

import pytest
from bson import Int64, ObjectId
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mapfold import Error, Watch
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.tables.cells import cell_text, cell_texts
from mapfold.core.transfer.writers.batch import ExportQuery

quick = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@quick
@given(texts=st.lists(st.text("=+-@'\",;|\t\r\n aé", min_size=1), min_size=1, max_size=5))
def test_text_is_no_formula_and_comes_back_unchanged(db, stored, tmp_path, name, texts):
    documents = [{"n": -n, "=text": text} for n, text in enumerate(texts)]
    export_file(documents, tmp_path / name)
    rows = table(tmp_path / name, "," if name == "out.csv" else "\t")
    assert not any(row[1].lstrip().startswith(tuple("=+-@")) for row in rows)
    import_file(db, tmp_path / name, "rows", drop=True)
    assert stored() == documents


def test_a_table_has_the_columns_of_all_rows(db, stored, tmp_path):
    documents = [
        {"a": {"x": 3.0}, "tags": ["p"], "id": ObjectId("a" * 24)},
        {"a": {"y": -1.5}, "tags": ["q", "r"], "at": datetime(2024, 1, 31, 12), "ok": True},
    ]
    path = tmp_path / "out.CSV"
    assert export_file(iter(documents), path).notes == ()
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert table(path) == [
        ["a.x", "a.y", "tags.0", "tags.1", "id", "at", "ok"],
        ["3", "", "p", "", f"ObjectId({'a' * 24})", "", ""],
        ["", "-1.5", "q", "r", "", "2024-01-31T12:00:00Z", "true"],
    ]
    import_file(db, path, "rows")
    assert stored() == documents


def test_json_is_readable(tmp_path):
    export_file([{"name": "Zoë", "n": 3.0}, {}], tmp_path / "out.json")
    text = (tmp_path / "out.json").read_text("utf-8")
    assert text == '[\n  {\n    "name": "Zoë",\n    "n": 3.0\n  },\n  {}\n]\n'


@pytest.mark.parametrize(
    ("document", "name", "note"),
    [
        ({"zip": "00501"}, "out.csv", "Excel will change values in zip (00501)"),
        ({"id": Int64(10**18 + 1)}, "out.csv", "Excel will change values in id"),
        ({"a": 1, "b": None}, "out.csv", "empty cells"),
        ({"id": Int64(10**18 + 1)}, "out.xlsx", "id: numbers and dates that Excel cannot hold"),
    ],
)
def test_what_a_file_will_not_keep_is_reported(tmp_path, document, name, note):
    assert note in export_file([document], tmp_path / name).notes[0]


@pytest.mark.parametrize("name", ["out.csv", "out.json", "out.bson", "out.xlsx"])
def test_a_stopped_export_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    watch = Watch(progress=lambda stage, done, total: done and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        export_file(({"n": n} for n in range(5000)), tmp_path / name, watch=watch)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.skipif(os.name != "nt", reason="Unix replaces an open file")
def test_a_file_that_a_scanner_has_open_for_a_moment_is_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "out.jsonl").write_text("old")
    with path.open() as scanned:
        monkeypatch.setattr("time.sleep", lambda seconds: scanned.close())
        export_file([{"a": 1}], path)
    assert path.read_text() == '{"a":1}\n'


@pytest.mark.skipif(os.name != "nt", reason="Unix replaces an open file")
def test_a_file_that_is_open_stays_and_the_error_says_why(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with path.open(), pytest.raises(Error, match="another program has it open"):
        export_file([{"a": 1}], path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.csv": "old"}


@pytest.mark.skipif(os.name == "nt", reason="needs Unix permissions and links")
def test_a_replaced_file_keeps_its_permissions_and_links(tmp_path):
    target, link = tmp_path / "private.jsonl", tmp_path / "link.jsonl"
    target.touch(0o600)
    link.symlink_to(target)
    export_file([{"a": 1}], link)
    assert (target.read_text(), target.stat().st_mode & 0o777) == ('{"a":1}\n', 0o600)


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("out.pdf", None, "cannot export pdf"),
        ("out", None, "names no format"),
        ("absent/out.csv", None, "cannot write"),
        ("", "csv", "cannot write"),
        ("test.mapfold", "json", "is a workspace"),
    ],
)
def test_a_bad_target_is_refused(db, tmp_path, name, format, message):
    with pytest.raises(Error, match=message):
        export_file([{"a": 1}], tmp_path / name, format=format)


def test_the_columns_that_excel_would_change_are_named(tmp_path):
    documents = [{"a": {"zip": "00501"}, "n": 501, "gene": "SEPT2", "id": Int64(10**18)}]
    assert export_file(documents, tmp_path / "a.csv").excel_would_change == ("a.zip", "gene", "id")
    assert export_file(documents, tmp_path / "a.xlsx").excel_would_change == ()


def test_a_table_is_not_held_in_memory(tmp_path):
    tracemalloc.start()
    try:
        export_file(({"text": f"{n:x>2000}"} for n in range(5000)), tmp_path / "out.csv")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / "out.csv").stat().st_size / 10


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
@pytest.mark.parametrize("fields", [["x"], ["first name", "last name"], ["a,b", "c"]])
@pytest.mark.parametrize("text", ["=1+1", "'-5", "a\tb\nc\td"])
def test_text_comes_back_under_any_header(db, stored, tmp_path, name, fields, text):
    documents = [dict.fromkeys(fields, text), dict.fromkeys(fields, "plain")]
    export_file(documents, tmp_path / name)
    import_file(db, tmp_path / name, "rows")
    assert stored() == documents


@pytest.mark.parametrize("gaps", [1, 3000])
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_column_that_starts_empty_keeps_its_place(db, load, stored, tmp_path, name, gaps):
    load("a,b,c\n" + "1,,3\n" * gaps + "1,2,3\n")
    export_file(ExportQuery(db, {"find": "rows"}), tmp_path / name)
    import_file(db, tmp_path / name, "back")
    assert list(stored("back")[-1]) == ["a", "b", "c"]


@given(st.lists(st.floats() | st.floats(-1e17, 1e17) | st.floats(-1e-3, 1e-3), min_size=1))
def test_a_column_of_doubles_is_written_as_each_alone_is(numbers):
    assert cell_texts(numbers, {float}) == list(map(cell_text, numbers))
