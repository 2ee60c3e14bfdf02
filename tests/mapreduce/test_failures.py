import os
import threading
from contextlib import suppress

import psutil
import pytest

import mapfold

SUM = "function (key, values) { return Array.sum(values); }"


@pytest.fixture
def run(db):
    documents = [{"_id": 1, "at": {"year": 2020}}, {"_id": 2}, {"_id": 3, "at": {"year": 2021}}]
    db.command({"insert": "c", "documents": documents})
    db.command({"insert": "out", "documents": [{"_id": "old"}]})

    def run(map, reduce=SUM, watch=None, **options):
        job = {"mapReduce": "c", "map": map, "reduce": reduce, "out": "out", **options}
        with pytest.raises(mapfold.Error) as failure:
            db.command(job, watch)
        assert list(db.rows(db.command({"find": "out"}))) == [{"_id": "old"}]
        works = db.command({**job, "map": "emit(1, 1)", "reduce": SUM} | NO_OPTIONS)
        assert works["results"] == [{"_id": 1, "value": 3}]
        return failure.value

    return run


NO_OPTIONS = {"out": {"inline": 1}, "finalize": None, "maxTimeMS": None}


def test_a_failure_in_map_names_the_line_the_document_and_the_cure(run):
    error = run("function () {\n  emit(this.at.year, 1);\n}")
    assert str(error).splitlines() == [
        "map, line 2: cannot read property 'year' of undefined",
        "  in document {_id: 2}, which has no field 'at' (1 of 3 documents lack it)",
        "  To skip them, add the query {at: {$exists: true}}",
    ]
    assert (error.details["stage"], error.details["line"], error.details["_id"]) == ("map", 2, 2)


def test_the_suggested_query_skips_nulls_as_well_as_missing_fields(db):
    db.command({"insert": "mixed", "documents": [{"at": {"year": 1}}, {}, {"at": None}]})
    job = {"mapReduce": "mixed", "map": "emit(this.at.year, 1)", "reduce": "function () {}"}
    with pytest.raises(mapfold.Error) as failure:
        db.command(job | {"out": {"inline": 1}})
    assert str(failure.value).endswith(
        "(2 of 3 documents lack it)\n  To skip them, add the query {at: {$ne: null}}"
    )


@pytest.mark.parametrize(
    "statement",
    [
        "const year = this.at.year",
        "if (this.at.year) {}",
        "for (var each of this.at.years || []) {}",
        "return this.at.year;",
    ],
)
@pytest.mark.parametrize("before", ["", "var a = 1", "if (false) a(); else", "switch (1) {}"])
def test_the_line_is_that_of_the_statement(run, before, statement):
    if before.endswith("else"):
        statement = statement.replace("const", "var")
    assert run(f"function () {{\n{before}\n{statement}\n}}").details["line"] == 3


@pytest.mark.parametrize("stage", ["reduce", "finalize"])
def test_a_later_failure_names_the_key(run, stage):
    faulty = "function (key, v) {\n\n  if (key === 2) throw new Error('no'); return 1; }"
    error = run("emit(this._id, 1)", **{stage: faulty})
    assert str(error) == f"{stage}, line 3: no\n  at the key 2.0"


@pytest.mark.parametrize(
    ("map", "words"),
    [
        ("function () {\n emit(1, ;\n}", "map, line 2: syntax error"),
        ("async function () { emit(1, 1); }", "async functions and generators"),
        ("function* () { emit(1, 1); }", "async functions and generators"),
        ("function () { emit(new Set([1]), 1); }", "no type for a Set"),
        ("function () { emit(1, {a: new Map()}); }", "no type for a Map"),
        ("function () { throw null; }", "it threw null"),
        ("function f() { f(); }", "stack"),
        ("function () { var a = {}; a.a = a; emit(1, a); }", "contains itself"),
        ("function () { throw {toString() { while (true); }}; }", "it threw"),
        ("function () { emit([1], 1); }", "an _id cannot be of type array"),
        ("function () { require('fs'); }", "require is not defined"),
        ("function () { std.open('x'); }", "std is not defined"),
    ],
)
def test_bad_javascript_gets_a_clear_error(run, map, words):
    assert words in str(run(map))


@pytest.mark.parametrize(
    "map", ["var all = []; while (true) all.push([all.length]);", "while (true) emit(1, {a: 1});"]
)
def test_runaway_memory_ends_the_run(run, map):
    error = run(map, heapLimitMB=32)
    assert (error.code, error.details["stage"]) == (146, "map")
    assert "the limit is 32 MB" in str(error)


def test_stop_ends_an_endless_loop(run):
    watch = mapfold.Watch(log=lambda text: threading.Timer(0.05, watch.cancel).start())
    assert run("print('looping'); while (true) {}", watch=watch).code == 11601


def test_the_time_limit_ends_an_endless_loop(run):
    assert run("while (true) {}", maxTimeMS=100).code == 50


def test_a_crashed_worker_ends_only_its_run(run):
    def kill_workers(text):
        for child in psutil.Process().children():
            if "--worker" in child.cmdline():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
                    while child.status() != psutil.STATUS_ZOMBIE:
                        pass

    error = run("print('looping'); while (true) {}", watch=mapfold.Watch(log=kill_workers))
    assert "worker crashed" in str(error)


def test_endless_printing_fills_the_log_and_no_more(db):
    db.command({"insert": "c", "documents": [{}]})
    lines = []
    job = {"mapReduce": "c", "map": "for (var i = 0; i < 1e5; i++) console.log(i);", "reduce": SUM}
    db.command(job, mapfold.Watch(log=lines.append))
    assert lines[:2] == ["0", "1"]
    assert len(lines) == 10_001
    assert "log is full" in lines[-1]


def test_stop_ends_a_slow_pattern_within_a_batch(db):
    db.command({"insert": "c", "documents": [{"text": "a" * 25 + "!"}] * 2000})
    with pytest.raises(mapfold.Error) as failure:
        db.command({"count": "c", "query": {"text": {"$regex": "^(a|aa)+$"}}, "maxTimeMS": 50})
    assert failure.value.code == 50


def test_closing_stops_a_run_and_keeps_its_output_collection(tmp_path):
    db = mapfold.open(tmp_path / "a.mapfold")
    db.command({"insert": "c", "documents": [{}]})
    closer = threading.Thread(target=db.close)

    def progress(stage, done, total):
        if stage == "write":
            closer.start()
            while not watch.cancelled:
                pass

    watch = mapfold.Watch(progress)
    with pytest.raises(mapfold.Error, match="stopped"):
        db.command({"mapReduce": "c", "map": "emit(1, 1)", "reduce": SUM, "out": "c"}, watch)
    closer.join()
    with mapfold.open(tmp_path / "a.mapfold") as db:
        assert db.command({"count": "c", "query": {"value": None}})["n"] == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot move an open file")
def test_a_run_on_a_workspace_that_was_moved_loses_nothing(tmp_path):
    path, moved = tmp_path / "a.mapfold", tmp_path / "b.mapfold"
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": [{}]})
        path.rename(moved)
        with pytest.raises(mapfold.Error, match="moved"):
            db.command({"mapReduce": "c", "map": "emit(1, 1)", "reduce": SUM})
    moved.rename(path)
    with mapfold.open(path) as db:
        assert db.command({"count": "c"})["n"] == 1
