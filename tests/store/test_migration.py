"""A workspace that format 1's mapfold had in use."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict, replace

import pytest

import mapfold
from mapfold.core.store import migrations, opening, pool
from mapfold.core.workspace import Workspace
from tests.faults.scene import sql, zero_a_page
from tests.jobs.scripts import job_in, run
from tests.store.formats.make_used import DOCUMENTS, JOB, PATH, RUN

INSERT = {"insert": "c", "documents": [{}]}


@pytest.fixture
def old(tmp_path):
    shutil.copy(PATH, tmp_path)
    return tmp_path / PATH.name


def version(path):
    return sql(path, "PRAGMA user_version")[0][0]


def assert_whole(workspace):
    db = workspace.database
    assert list(db.rows(db.command({"find": "c"}))) == DOCUMENTS
    [job], [ran] = workspace.jobs.all().values(), workspace.history.latest()
    assert (job.name, job_in(job.text), ran.author, ran.text) == ("Sum", JOB, job.id, job.text)
    assert (ran.name, JOB, ran.started, ran.milliseconds, ran.counts) == RUN
    assert db.command(JOB.command())["results"] == [{"_id": 1, "value": 23099}]
    assert db.command({"validate": 1})["errors"] == []


def test_it_opens_whole_and_loses_only_what_was_temporary(old):
    assert sql(old, "SELECT count(*) > 0 FROM column_cache, undo_step") == [(1,)]
    with Workspace(old) as workspace:
        assert_whole(workspace)
    assert (version(old), sql(old, "PRAGMA auto_vacuum")) == (migrations.FORMAT_VERSION, [(2,)])
    assert sql(old, "SELECT name FROM collection") == [("c",)]


def test_one_that_cannot_be_written_is_read_as_it_is(old, monkeypatch):
    monkeypatch.setattr(pool.os, "access", lambda *unused: False)
    with Workspace(old) as workspace:
        assert_whole(workspace)
    assert old.read_bytes() == PATH.read_bytes()


def test_a_migration_that_fills_the_disk_is_taken_back(old, monkeypatch):
    def fill(link):
        link.sqlite.execute("PRAGMA max_page_count = 1")
        link.sqlite.execute("CREATE TABLE large AS SELECT zeroblob(100000)")

    with monkeypatch.context() as patch:
        patch.setitem(migrations._STEPS, 2, [*migrations._STEPS[2], fill])
        with Workspace(old) as workspace:
            assert_whole(workspace)
            with pytest.raises(mapfold.Error, match=r"until it can be upgraded.* is full"):
                workspace.database.command(INSERT)
    assert version(old) == 1
    with Workspace(old) as workspace:
        assert_whole(workspace)
        assert workspace.database.command(INSERT)["n"] == 1


def test_a_broken_page_leaves_the_rest_readable(old):
    with closing(sqlite3.connect(old)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")
        connection.executescript("""
            INSERT INTO documents_3 SELECT number, key, printf('"%900d"', 1) FROM documents_1;
            PRAGMA page_size = 4096;
            VACUUM;
        """)
    zero_a_page(old, "documents_3")
    with Workspace(old) as workspace:
        assert workspace.is_read_only
        assert list(workspace.database.rows(workspace.database.command({"find": "c"}))) == DOCUMENTS


def test_a_document_that_was_garbled_before_is_named(old):
    sql(old, "UPDATE documents_1 SET body = substr(body, 1, 14) WHERE number = 101")
    with mapfold.open(old) as db, pytest.raises(mapfold.Error, match="with _id 100 in"):
        db.command({"find": "c"})


def test_a_garbled_job_or_run_costs_nothing_else(old):
    sql(old, """INSERT INTO job VALUES ('cut', '{"ma')""")
    sql(old, "INSERT INTO run (target, run) VALUES ('', '{}'), ('', CAST(x'ff' AS TEXT))")
    with Workspace(old) as workspace:
        assert len(workspace.history.latest()) == 1
        assert "saved jobs, 1 cannot" in workspace.database.command({"validate": 1})["errors"][0]
    assert version(old) == migrations.FORMAT_VERSION


@pytest.mark.parametrize(("query", "verb"), [("{n: 100}", "Reduce again"), ("{n: 200}", None)])
def test_the_guard_knows_what_an_old_run_has_counted(old, query, verb):
    [(storage, stamp)] = sql(old, "SELECT id, stamp FROM collection WHERE name = 'c'")
    job = replace(JOB, query="n: {$lt: 200} // early", out_mode="reduce", out_collection="c")
    job = replace(job, database="test", collection="source")
    output = {"target": "test.c", "before": None, "after": {"storage": storage, "stamp": stamp}}
    patch = json.dumps({"job": asdict(job), "output": output})
    sql(old, f"UPDATE run SET run = json_set(json_patch(run, '{patch}'), '$.output.before', NULL)")
    with Workspace(old) as workspace:
        workspace.database.command({"insert": "source", "documents": DOCUMENTS})
        [earlier] = workspace.history.latest()
        text = earlier.text.replace("{n: {$lt: 200} // early\n}", query)
        [result] = run(workspace, text, author=earlier.author).results
    assert (result.warning and result.warning.verb) == verb


def test_passwords_in_the_consoles_history_leave_the_file(old):
    for text in ["p = `hunter2`", "db.c.count()", "db.users.insert({password: p})"]:
        sql(old, f"""INSERT INTO console_input (text) VALUES ('"{text}"')""")
    with Workspace(old) as workspace:
        assert workspace.inputs()[-1] == "db.c.count()"
    assert b"hunter2" not in old.read_bytes()


def test_it_waits_for_an_older_mapfold_to_close(old, monkeypatch):
    monkeypatch.setattr(opening, "MIGRATION_PATIENCE_SECONDS", 0)
    with closing(sqlite3.connect(old)) as older:
        older.execute("SELECT * FROM job").fetchall()
        with pytest.raises(mapfold.Error, match="must be alone"):
            mapfold.open(old)
    assert version(old) == 1


def test_several_may_open_it_at_once(old):
    def insert(_):
        with mapfold.open(old) as db:
            return db.command(INSERT)["n"]

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(insert, range(3))) == [1, 1, 1]
