"""A limit on the size of files stands for a full disk. It binds root too."""

import json
import os
import shutil
from contextlib import contextmanager

import pytest

import mapfold
from mapfold.core.store import pragmas
from mapfold.core.transfer.importing import import_file
from tests.faults import scene
from tests.faults.scene import CLI, TOTALS, assert_plain_failure, assert_untouched

resource = pytest.importorskip("resource")

ROOM = 100_000
WIDE = "emit(this._id, this.note.repeat(4))"
FIRST = "function (key, values) { return values[0]; }"
WRITES = {
    "insert": {"insert": "orders", "documents": [{"text": "x" * 1000}] * 500},
    "update": {
        "update": "orders",
        "updates": [{"q": {}, "u": {"$set": {"a": "x" * 200}}, "multi": True}],
    },
    "index": {"createIndexes": "orders", "indexes": [{"key": {"note": 1}, "name": "note"}]},
    "replace": TOTALS | {"map": WIDE, "reduce": FIRST, "out": "totals"},
    "merge": TOTALS | {"map": WIDE, "reduce": FIRST, "out": {"merge": "totals"}},
    "$out": {"aggregate": "orders", "pipeline": [{"$out": "totals"}], "cursor": {}},
}


def cramped(*arguments, room=ROOM):
    limits = room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    return scene.run(
        *arguments,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limits),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # Python would keep a cut .pyc file.
    )


@contextmanager
def few_pages(path, monkeypatch):
    """SQLite then answers just as it does when the system says that the disk is full."""
    with monkeypatch.context() as patch:
        patch.setitem(
            pragmas.PRAGMAS, "max_page_count", path.stat().st_size // pragmas.PAGE_BYTES + 4
        )
        yield


@pytest.mark.parametrize("kind", WRITES)
def test_a_write_fails_whole_and_the_workspace_goes_on(shop, monkeypatch, kind):
    with few_pages(shop, monkeypatch), mapfold.open(shop) as db:
        with pytest.raises(mapfold.Error, match="is full"):
            db.command(WRITES[kind])
        assert db.command(TOTALS)["counts"]["input"] == scene.COUNT
    assert_untouched(shop)


def test_no_room_even_to_open_it(shop):
    outcome = cramped(*CLI, "export", shop, "orders", room=1000)
    assert_plain_failure(outcome, "disk is full")
    assert_untouched(shop)


def test_an_import(shop, tmp_path):
    source = tmp_path / "more.jsonl"
    source.write_text("\n".join(map(json.dumps, scene.orders())))
    outcome = cramped(*CLI, "import", shop, source, "--collection", "totals", "--drop")
    assert_plain_failure(outcome, "disk is full")
    assert_untouched(shop)


@pytest.mark.parametrize("fault", ["is full", "line 20001"])
def test_a_failed_import_gives_its_space_back(shop, tmp_path, monkeypatch, fault):
    def used():
        return sum(path.stat().st_size for path in shop.parent.iterdir())

    source = tmp_path / "more.jsonl"
    source.write_text((json.dumps({"text": "x" * 300}) + "\n") * 20_000 + "{oops\n")
    before, usage = used(), shutil.disk_usage(shop)
    if fault == "is full":
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=2**23 - used()))
    with mapfold.open(shop) as db:
        with pytest.raises(mapfold.Error, match=fault):
            import_file(db, source, "more")
        assert used() < before + 50_000
        db.command({"insert": "small", "documents": [{}]})
        db.command({"drop": "small"})
    assert_untouched(shop)


def test_a_job_with_output(shop, tmp_path):
    job = scene.job_file(tmp_path, WIDE, "'totals'")
    assert_plain_failure(cramped(*CLI, "run", shop, job), "disk is full")
    assert_untouched(shop)


def test_rows_that_spill(shop, tmp_path):
    job = scene.job_file(tmp_path, "emit(this._id, this.note.repeat(70))")
    assert_plain_failure(cramped(*CLI, "run", shop, job), "cannot write a temporary file")
    assert_untouched(shop)


@pytest.mark.parametrize("name", ["old.jsonl", "old.csv", "old.xlsx", "old.bson.gz"])
def test_an_export_leaves_the_old_file(shop, name):
    target = shop.with_name(name)
    target.write_text("old")
    assert_plain_failure(cramped(*CLI, "export", shop, "orders", "-o", target), "cannot write")
    assert target.read_text() == "old"
    target.unlink()
    assert_untouched(shop)


@pytest.mark.parametrize("name", ["backup", "compact"])
def test_upkeep(shop, name):
    command = {name: str(shop.with_name("copy.mapfold")) if name == "backup" else 1}
    outcome = cramped(*CLI, "shell", shop, "--eval", f"printjson(db.runCommand({command}))")
    assert "disk is full" in outcome.stdout + outcome.stderr
    assert "Traceback" not in outcome.stderr
    assert_untouched(shop)
