"""A workspace that format 1's mapfold had in use."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import mapfold
from mapfold.core.jobs.history import Run
from mapfold.core.store import migrations, opening, pool
from mapfold.core.workspace import Workspace
from mapfold.gui.session.drafts import Drafts
from mapfold.gui.tabs.collection.tab import CollectionDraft
from mapfold.gui.tabs.job.tab import JobDraft
from tests.faults.scene import sql, zero_a_page
from tests.store.formats.make_used import DOCUMENTS, JOB, PATH, RUN, drafts_of

INSERT = {"insert": "c", "documents": [{}]}


@pytest.fixture
def old(tmp_path):
    shutil.copytree(f"{PATH}-drafts", tmp_path / f"{PATH.name}-drafts")
    shutil.copy(PATH, tmp_path)
    return tmp_path / PATH.name


def version(path):
    return sql(path, "PRAGMA user_version")[0][0]


def assert_whole(workspace):
    db = workspace.database
    assert list(db.rows(db.command({"find": "c"}))) == DOCUMENTS
    assert (workspace.jobs(), workspace.history.latest()) == ({"Sum": JOB}, [Run(*RUN)])
    assert db.command(JOB.command())["results"] == [{"_id": 1, "value": 23099}]
    assert db.command({"validate": 1})["errors"] == []


def test_it_opens_whole_and_loses_only_what_was_temporary(old):
    assert sql(old, "SELECT count(*) > 0 FROM column_cache, undo_step") == [(1,)]
    with Workspace(old) as workspace:
        assert_whole(workspace)
    drafts = Drafts(old)
    assert drafts.inherit() == (drafts_of(CollectionDraft, JobDraft), [])
    drafts.close()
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
