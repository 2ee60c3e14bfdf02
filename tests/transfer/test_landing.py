"""An import lands whole or not at all."""

import gzip
from pathlib import Path

import pytest

from mapfold import Error, Watch
from mapfold.core.transfer.importing import import_file, import_paths
from mapfold.core.transfer.inventory import collection_name

MANY = "".join(f'{{"_id": {n}}}\n' for n in range(10, 5000))


@pytest.fixture
def existing(load, stored, db):
    """A collection of one document, which the test must leave as it is."""
    load("_id,v\n1,old\n")
    yield
    assert stored(ids=True) == [{"_id": 1, "v": "old"}]
    assert [entry["name"] for entry in db.rows(db.command({"listCollections": 1}))] == ["rows"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (MANY + "{", "line 4991"),
        (MANY + '{"_id": 10.0}', "line 4991: the _id 10.0 belongs to an earlier document"),
        (gzip.compress(MANY.encode())[:-20], "damaged or cut short"),
        (" \n", "the file is empty"),
        (b"PK\x03\x04....", "zip file is damaged"),
    ],
    ids=["broken", "duplicate", "gzip", "empty", "workbook"],
)
def test_a_refused_file_changes_nothing(existing, load, content, message):
    with pytest.raises(Error, match=message):
        load(content, "rows.json", drop=True)


def test_a_taken_id_is_refused_with_its_line(existing, load):
    with pytest.raises(Error, match=r"line 3: the _id 1 is already in rows.*--on-duplicate"):
        load("_id,v\n2,new\n1,new\n", drop=False)


def test_stopping_changes_nothing(existing, load):
    watch = Watch(progress=lambda stage, done, total: watch.cancel())
    with pytest.raises(Error) as stopped:
        load(MANY, "rows.json", watch=watch)
    assert stopped.value.code == 11601


def test_several_files_land_together_or_not_at_all(existing, db, tmp_path):
    (tmp_path / "good.json").write_text(MANY)
    (tmp_path / "bad.json").write_text("{")
    with pytest.raises(Error, match=r"bad\.json, line 1"):
        import_paths(db, [tmp_path / "good.json", tmp_path / "bad.json"], "rows", drop=True)


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "cannot read"), ("", "not a file")])
def test_what_is_no_file_is_refused(existing, db, tmp_path, name, message):
    with pytest.raises(Error, match=message):
        import_file(db, tmp_path / name, "rows", drop=True)


@pytest.mark.parametrize(
    ("policy", "values", "count", "note"),
    [
        ("skip", {1: "old", 2: "a"}, 1, "skipped 3 documents with a repeated _id"),
        ("replace", {1: "b", 2: "d"}, 2, "replaced 3 documents with a repeated _id"),
    ],
)
def test_duplicates_can_be_skipped_or_replaced(load, stored, policy, values, count, note):
    load("_id,v\n1,old\n")
    report = load("_id,v\n2,a\n1,b\n2,c\n2,d\n", drop=False, on_duplicate=policy)
    assert {row["_id"]: row["v"] for row in stored(ids=True)} == values
    assert (report.count, report.notes) == (count, (note,))


def test_progress_runs_to_the_end_of_the_file(load):
    reports = []
    load(MANY, "rows.json", watch=Watch(progress=lambda *report: reports.append(report)))
    assert ("importing", len(MANY), len(MANY)) in reports


@pytest.mark.parametrize(
    ("name", "collection"),
    [("zips.json.gz", "zips"), ("Sales 2024.v2.CSV", "Sales 2024.v2"), ("US$.csv", "US_")],
)
def test_a_collection_is_named_after_its_file(name, collection):
    assert collection_name(Path(name)) == collection


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("rows.json", b'{"a": "', b"x"),
        ("rows.json", b'{"a": [', b"1,"),
        ("rows.json", b"{a: [", b"1,"),
        ("rows.csv", b"", b"x"),
        ("rows.csv", b"", b","),
    ],
)
def test_a_gzip_that_expands_without_end_is_refused(existing, load, name, start, filler):
    endless = gzip.compress(start + filler * 2**20) + gzip.compress(filler * 2**20) * 5000
    with pytest.raises(Error, match="line 1: a document may take 16 MB"):
        load(endless, f"{name}.gz")


def test_several_collections_land_together_or_not_at_all(db, tmp_path, stored):
    db.command({"insert": "b", "documents": [{"_id": 1}]})
    paths = [tmp_path / "a.json", tmp_path / "b.json"]
    for path in paths:
        path.write_text('{"_id": 1}')
    with pytest.raises(Error, match=r"b\.json, line 1: the _id 1 is already in b"):
        import_paths(db, paths)
    assert stored("a") == []


@pytest.mark.parametrize(
    ("name", "content"),
    [("rows.csv", "a,b\n"), ("rows.csv", b"\0" * 4096), ("rows.json", "[]"), ("rows.bson", b"")],
    ids=["a header", "zeros", "an empty array", "an empty dump"],
)
def test_a_file_without_documents_replaces_nothing(load, stored, name, content):
    load("a,b\n1,x\n")
    with pytest.raises(Error, match=name):
        load(content, name)
    assert stored() == [{"a": 1, "b": "x"}]


def test_a_replaced_collection_keeps_its_indexes(db, load, stored):
    load("a,b\n1,x\n")
    index = {"key": {"a": 1}, "name": "a_1", "unique": True}
    db.command({"createIndexes": "rows", "indexes": [index]})
    load("a,b\n2,y\n")
    with pytest.raises(Error, match="rows keeps its indexes, which these documents do not fit"):
        load("a,b\n3,x\n3,y\n")
    assert stored() == [{"a": 2, "b": "y"}]
