import csv
import io
import json
import math
from datetime import datetime

import pytest
from bson import Binary, DatetimeMS, Decimal128, Int64, ObjectId, Regex
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mapfold import Error, Watch
from mapfold.core.transfer.export_options import ExportField, ExportOptions
from mapfold.core.transfer.exporting import export_file, export_stream
from mapfold.core.transfer.writers import batch, encoding, flattening
from mapfold.core.transfer.writers.batch import ExportQuery

PLACES = [
    {
        "name": "Roma",
        "at": {"city": "Bronx", "coord": [-73.5, 40.0]},
        "grades": [{"grade": "A", "score": 2}, {"grade": "B"}],
    },
    {"name": "=Luigi", "at": None, "grades": [], "late": True},
]


def exported(documents, format="csv", fields="", **options):
    fields = tuple(map(ExportField.read, filter(None, fields.split(","))))
    stream = io.BytesIO()
    report = export_stream(documents, stream, format, options=ExportOptions(fields, **options))
    return stream.getvalue().decode(), report


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        (
            {"arrays": "joined"},
            [
                "name|at.city|at.coord|grades.grade|grades.score|late",
                "Roma|Bronx|'-73.5; 40|A; B|2; |",
                "'=Luigi|||||true",
            ],
        ),
        (
            {"arrays": "json", "omit": ("at.city", "grades.score", "name")},
            ["at.coord|grades|late", '[-73.5,40.0]|[{"grade":"A"},{"grade":"B"}]|', "||true"],
        ),
        (
            {"arrays": "json", "fields": "grades.score=Scores,name"},
            ["Scores|name", "[2,null]|Roma", "|'=Luigi"],
        ),
        (
            {"unwind": "grades", "fields": "grades.grade=Grade,name==Name"},
            ["Grade|'=Name", "A|Roma", "B|Roma", "|'=Luigi"],
        ),
        (
            {"arrays": "joined", "fields": "at.coord.1=Lat,at.coord.0=Lon,typo"},
            ["Lat|Lon|typo", "40|-73.5|", "||"],
        ),
        (
            {"fields": "grades.grade=G,at=Home", "omit": ("at.coord",), "other_fields": True},
            [
                "G.0|G.1|Home.city|grades.0.score|name|late",
                "A|B|Bronx|2|Roma|",
                "||||'=Luigi|true",
            ],
        ),
    ],
)
def test_a_table_has_the_columns_that_were_asked_for(options, lines):
    text, report = exported(PLACES, **options)
    assert ["|".join(row) for row in csv.reader(io.StringIO(text))] == lines
    assert report.count == len(lines) - 1
    assert ("no row has typo" in report.notes) == ("typo" in lines[0])


def test_json_keeps_its_nesting():
    text, _ = exported(PLACES, "json", "grades.grade=G,at.coord.1,name")
    first, second = json.loads(text)
    assert list(first.items()) == [
        ("grades", [{"G": "A"}, {"G": "B"}]),
        ("at", {"coord": [40.0]}),
        ("name", "Roma"),
    ]
    assert second == {"name": "=Luigi"}


def test_unwinding_takes_every_array_on_the_path():
    document = {"a": [{"b": [1, [2, 3]]}, {"b": []}, 4]}
    rows = json.loads(exported([document], "json", unwind="a.b")[0])
    assert rows == [{"a": {"b": 1}}, {"a": {"b": [2, 3]}}, {"a": {"b": []}}, {"a": 4}]


@pytest.mark.parametrize("format", ["csv", "json", "xlsx"])
def test_two_fields_cannot_share_a_heading(format):
    with pytest.raises(Error, match=r"would share the (header|name) late"):
        exported(PLACES, format, "name=late,late")


def test_bad_options_are_refused():
    with pytest.raises(Error, match="takes one of joined, json, columns"):
        ExportOptions(arrays="rows")
    with pytest.raises(Error, match="a is named twice"):
        ExportOptions((ExportField("a"),), omit=("a",))


PAIRS = [{"a": [{"s": 1, "t": 2}, {"s": 3, "t": 4}]}]


def test_a_path_for_every_element_holds_beside_one_for_a_position():
    text, _ = exported(PAIRS, "jsonl", omit=("a.s", "a.0.t"))
    assert json.loads(text) == {"a": [{}, {"t": 4}]}
    text, _ = exported(PAIRS, "csv", "a.0.t=First,a.s=S")
    assert text.lstrip("\ufeff").split() == ["First,S.0,S.1", "2,1,3"]


def test_leaving_a_field_out_of_a_document_keeps_what_held_it():
    document = {"a": [{"s": 1}, {"s": 2}], "b": {"s": 1}, "c": [{}]}
    text, _ = exported([document], "jsonl", omit=("a.s", "b.s", "c.s"))
    assert json.loads(text) == {"a": [{}, {}], "b": {}, "c": [{}]}


texts = st.sampled_from(['{"$date":1}', '"$x":', "$5", "a,b", "=1", "\0", "\r\n", "007", "", "é\\"])
scalars = st.one_of(
    texts,
    st.floats(),
    st.integers(-9, 9),
    st.sampled_from([None, True, Int64(2**60), Decimal128("1.10"), ObjectId("a" * 24), math.inf]),
    st.sampled_from([datetime(2024, 1, 2, 3, 4, 5, 6000), datetime(1900, 1, 1), DatetimeMS(2**60)]),
    st.sampled_from([Binary(b"x", 5), Regex("}", "i")]),
)
names = st.sampled_from(["a", "b", "c", "d", "e", "7", "$x", '{"$oid'])
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner), max_leaves=5
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(names, values, max_size=3), min_size=1, max_size=4))
def test_neither_stored_text_nor_the_size_of_batches_changes_a_file(db, documents):
    db.command({"insert": "c", "documents": [{"_id": n, "v": v} for n, v in enumerate(documents)]})
    found = ExportQuery(db, {"find": "c"})
    for format in ("csv", "json", "jsonl"):
        whole = exported(found, format)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(batch, "_MOST_DOCUMENTS", 1)
            assert exported(found.documents(Watch()), format) == whole
    db.command({"drop": "c"})


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    names,
    st.lists(st.binary(min_size=12, max_size=12).map(ObjectId), min_size=1, max_size=3)
    | st.lists(st.integers(-(10**4), 10**6).map(lambda n: DatetimeMS(n * 100)), min_size=1)
    | st.lists(st.integers(253402300799990, 253402300800001).map(DatetimeMS), min_size=1)
    | st.lists(st.integers(0, 2**54).map(DatetimeMS) | values, min_size=1, max_size=3),
)
def test_a_stored_column_is_written_as_its_values_are(db, name, column):
    db.command({"insert": "c", "documents": [{name: v, "_id": n} for n, v in enumerate(column)]})
    found = ExportQuery(db, {"find": "c"})
    for format in ("csv", "jsonl"):
        assert exported(found, format) == exported(found.documents(Watch()), format)
    db.command({"drop": "c"})


def test_rows_with_many_different_fields_are_flattened_a_few_at_a_time(monkeypatch):
    documents = [{f"k{n}": n} for n in range(40)]
    whole = exported(documents)
    monkeypatch.setattr(flattening, "_MOST_CELLS", 50)
    assert exported(documents) == whole


@pytest.fixture
def long_export(db, monkeypatch):
    monkeypatch.setattr(encoding, "WORKERS_AFTER", 0)
    monkeypatch.setattr(encoding, "cores", lambda: 2)
    documents = [{"_id": n, "tags": ["x"] * (n // 3000)} for n in range(9000)]
    db.command({"insert": "c", "documents": documents})
    return ExportQuery(db, {"find": "c"}), documents


@pytest.mark.parametrize("format", ["csv", "json"])
def test_workers_write_the_same_file(long_export, format):
    found, documents = long_export
    assert exported(found, format, unwind="tags") == exported(documents, format, unwind="tags")


def test_a_failure_or_stop_among_workers_leaves_no_file(db, long_export, tmp_path):
    found, _ = long_export
    watch = Watch(progress=lambda stage, done, total: done > 3000 and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        export_file(found, tmp_path / "out.csv", watch=watch)
    db.command({"insert": "c", "documents": [{"_id": "last", "a": {"$date": 1}}]})
    with pytest.raises(Error, match=r"document 9,001 has a field called \$date"):
        export_file(found, tmp_path / "out.jsonl")
    assert not list(tmp_path.glob("out*"))
