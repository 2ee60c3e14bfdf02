import os

import pymongo
import pytest

import mapfold
from mapfold.core.store import backup
from mapfold.core.store.interruption import interruptible
from mapfold.core.wire.server import WireServer
from tests.faults import scene
from tests.faults.scene import assert_untouched, names_in, sql

DELETE = {"delete": "orders", "deletes": [{"q": {}, "limit": 0}]}


@pytest.fixture
def copy(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups" / "copy.mapfold"


def test_a_backup_holds_what_was_saved_and_no_more(shop, copy):
    shop.chmod(0o600)
    with mapfold.open(shop) as db:
        db.command({"insert": "gone", "documents": [{"text": "a secret"}]})
        db.command({"createIndexes": "gone", "indexes": [{"key": {"text": 1}, "name": "text"}]})
        db.command({"drop": "gone", "$undo": "drop"})
        db.command({"create": "filling", "hidden": True})
        assert db.command({"backup": str(copy)})["size"] == copy.stat().st_size
        db.command({"undo": "drop"})
        assert db.command({"count": "gone"})["n"] == 1
    assert names_in(copy.parent) == [copy.name]
    assert b"a secret" not in copy.read_bytes()
    assert copy.stat().st_mode == shop.stat().st_mode
    for table, count in {"column_cache": 0, "undo_step": 0, "collection": 2}.items():
        assert sql(copy, f"SELECT count(*) FROM {table}") == [(count,)]
    assert_untouched(copy)


def test_a_backup_is_of_one_moment_whatever_is_written_meanwhile(shop, copy, monkeypatch):
    monkeypatch.setattr(backup, "_PAGES_A_STEP", 20)
    with mapfold.open(shop) as db, mapfold.open(shop) as other:
        delete = {"delete": "orders", "deletes": [{"q": {}, "limit": 1}]}
        db.command({"backup": str(copy)}, mapfold.Watch(lambda *progress: other.command(delete)))
        assert db.command({"count": "orders"})["n"] < scene.COUNT - 3
    assert_untouched(copy)


def test_a_backup_goes_over_nothing_by_mistake(shop, copy):
    link, busy, old = (copy.with_stem(name) for name in ("link", "busy", "old"))
    (link.hardlink_to if os.name == "nt" else link.symlink_to)(shop)  # Others take a privilege.
    old.write_text("old")
    with mapfold.open(shop) as db, mapfold.open(busy) as other:
        other.command({"create": "c"})
        for path, words in {
            shop: "the workspace itself",
            link: "the workspace itself",
            busy: "is open",
            f"{shop}-wal": "does not end with",
            copy.parent / "none" / "a.mapfold": "No such file",
            "a\0.mapfold": "cannot name a file",
        }.items():
            with pytest.raises(mapfold.Error, match=words):
                db.command({"backup": str(path), "overwrite": True})
        with pytest.raises(mapfold.Error, match="exists"):
            db.command({"backup": str(old)})
        assert old.read_text() == "old"
        db.command({"backup": str(old), "overwrite": True})
    assert sql(old, "SELECT count(*) FROM documents_1") == [(scene.COUNT,)]
    assert_untouched(shop)


def test_a_client_of_the_server_cannot_write_a_backup(db, copy):
    with WireServer(db) as server, pymongo.MongoClient(server.uri) as client:
        for command in ({"backup": str(copy)}, {"explain": {"backup": str(copy)}}):
            with pytest.raises(pymongo.errors.OperationFailure):
                client.test.command(command)
    assert not copy.exists()


@pytest.mark.parametrize(
    "stage", ["copying", "packing", "checking pages", "checking", "compacting"]
)
def test_stop_changes_nothing(shop, stage):
    name = {"copying": "backup", "packing": "backup", "compacting": "compact"}.get(
        stage, "validate"
    )
    watch = mapfold.Watch(lambda now, done, total: now == stage and watch.cancel())
    with mapfold.open(shop) as db, pytest.raises(mapfold.Error) as caught:
        db.command({name: str(shop.with_stem("copy")) if name == "backup" else 1}, watch)
    assert caught.value.code == 11601
    assert_untouched(shop)


def test_stop_reaches_into_a_statement(db):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    watch = mapfold.Watch().within(50)
    with (
        pytest.raises(mapfold.Error, match="time limit"),
        db.file.reading(),
        interruptible(db.file.connection, watch),
    ):
        db.file.execute(endless)
    assert db.command({"validate": 1})["valid"]


def test_compact_gives_space_back(shop):
    before = shop.stat().st_size
    with mapfold.open(shop) as db:
        db.command(DELETE)
        reply = db.command({"compact": "orders"})
        assert reply["size"] == shop.stat().st_size < before / 3
        assert reply["bytesFreed"] >= before - reply["size"]
        assert (reply["isPending"], reply["holdsUndo"]) == (False, False)
        assert db.command({"compact": 1})["bytesFreed"] == 0


def test_compact_keeps_undo_and_says_when_a_reader_delays_it(shop):
    with mapfold.open(shop) as db, mapfold.open(shop) as other:
        db.command(DELETE | {"$undo": "step"})
        db.command({"drop": "totals", "$undo": "step"})
        with other.file.reading():
            other.file.execute("SELECT * FROM collection").fetchall()
            reply = db.command({"compact": 1})
        assert (reply["isPending"], reply["holdsUndo"]) == (True, True)
        db.command({"undo": "step"})
    assert_untouched(shop)
