import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings

import mapfold
from mapfold.core.store.migrations import FORMAT_VERSION
from tests import strategies
from tests.strategies import as_bson


def names(db):
    return [each["name"] for each in db.rows(db.command({"listCollections": 1}))]


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(sql).fetchall()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(strategies.documents)
def test_every_type_and_the_field_order_survive(db, document):
    document = {"_id": 1, **document}
    db.command({"drop": "c"})
    db.command({"insert": "c", "documents": [document]})
    assert as_bson(list(db.rows(db.command({"find": "c"})))) == as_bson([document])


def make_text(path):
    path.write_text("name,age\nAnn,3\n" * 100)


def make_other_database(path):
    run_sql(path, "CREATE TABLE notes (text)")


def make_newer_workspace(path):
    mapfold.open(path).close()
    run_sql(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (make_text, "not a mapfold workspace"),
        (lambda path: path.write_text("x"), "not a mapfold workspace"),
        (make_other_database, "not a mapfold workspace"),
        (make_newer_workspace, "newer mapfold"),
    ],
)
def test_a_file_that_cannot_be_opened_is_left_untouched(tmp_path, make, message):
    path = tmp_path / "odd.mapfold"
    make(path)
    before = path.read_bytes()
    with pytest.raises(mapfold.Error, match=message):
        mapfold.open(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_closed_workspace_is_one_file_and_says_that_it_is_closed(tmp_path):
    with mapfold.open(tmp_path / "a.mapfold") as db:
        db.command({"insert": "c", "documents": [{"a": 1}]})
        db.command({"mapReduce": "c", "map": "emit(1, 1)", "reduce": "1", "out": {"inline": 1}})
    assert [path.name for path in tmp_path.iterdir()] == ["a.mapfold"]
    with pytest.raises(mapfold.Error, match="closed"):
        db.command({"count": "c"})


def test_threads_share_one_database(db):
    def work(number):
        db.command({"insert": "c", "documents": [{"_id": number}]})
        return db.command({"count": "c", "query": {"_id": number}})["n"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(60))) == [1] * 60


def test_temporary_output_goes_on_close_unless_it_is_kept(tmp_path):
    job = {"mapReduce": "c", "map": "emit(1, 1)", "reduce": "function (k, v) { return 1; }"}
    with mapfold.open(tmp_path / "a.mapfold") as db:
        db.command({"insert": "c", "documents": [{}]})
        passing, kept = db.command(job)["result"], db.command({**job, "keeptemp": True})["result"]
        assert set(names(db)) == {"c", passing, kept}
    with mapfold.open(tmp_path / "a.mapfold") as db:
        assert names(db) == ["c", kept]


def test_what_a_killed_process_was_filling_is_swept(tmp_path):
    path = tmp_path / "a.mapfold"
    code = f"import mapfold, os; mapfold.open({str(path)!r}).command("
    subprocess.run([sys.executable, "-c", code + "{'create': 'x', 'hidden': True}); os._exit(0)"])
    assert run_sql(path, "SELECT name FROM collection") == [("x",)]
    mapfold.open(path).close()
    assert run_sql(path, "SELECT name FROM collection") == []
