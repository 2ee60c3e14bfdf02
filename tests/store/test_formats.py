import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from mapfold.core.store import pool
from mapfold.core.store.migrations import FORMAT_VERSION
from mapfold.core.workspace import Workspace
from tests.jobs.scripts import job_in
from tests.store.formats import make
from tests.strategies import as_bson


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def version(request):
    return request.param


@pytest.fixture
def saved(version, tmp_path):
    with Workspace(shutil.copy(make.FOLDER / f"{version}.mapfold", tmp_path)) as workspace:
        yield workspace


def read(db, command):
    return list(db.rows(db.command(command)))


def test_every_document_is_found_by_scan_and_by_id(saved, version):
    listed = {
        (database["name"], collection["name"])
        for database in saved.database.command({"listDatabases": 1})["databases"]
        for collection in read(saved.database, {"listCollections": 1, "$db": database["name"]})
    }
    assert listed == {*make.COLLECTIONS, *(("shop", name) for name in make.OPTIONS if version > 1)}
    for (database, name), documents in make.COLLECTIONS.items():
        db = saved.database.use(database)
        assert as_bson(read(db, {"find": name})) == as_bson(documents)
        for document in documents:
            found = read(db, {"find": name, "filter": {"_id": document["_id"]}})
            assert as_bson(found) == as_bson([document])


def test_views_and_validators_are_kept_or_can_be_added(saved, version):
    shop = saved.database.use("shop")
    for name, options in make.OPTIONS.items():
        if version == 1:
            shop.command({"create": name, **options})
        assert shop.listing(name, None)["options"] == options
    assert [each["_id"] for each in read(shop, {"find": "northern"})] == [1, 3]
    assert shop.command({"insert": "checked", "documents": [{}]})["writeErrors"][0]["code"] == 121


def test_indexes_still_find_and_refuse(saved):
    shop = saved.database.use("shop")
    assert read(shop, {"listIndexes": "orders"})[1:] == [{"v": 2} | i for i in make.INDEXES]
    for index, query, ids in [
        ("unique", {"number": "B"}, [2]),
        ("compound", {"region": "N"}, [3, 1]),
        ("multikey", {"items.sku": {"$gte": 1}}, [1]),
        ("sparse", {"coupon": "X"}, [2]),
        ("partial", {"total": {"$gt": 15}}, [2, 3]),
    ]:
        found = read(shop, {"find": "orders", "filter": query, "hint": index})
        assert [each["_id"] for each in found] == ids
    reply = shop.command({"insert": "orders", "documents": [{"number": "D"}, {"number": "A"}]})
    assert (reply["n"], reply["writeErrors"][0]["code"]) == (1, 11000)


@pytest.mark.parametrize("is_writable", [True, False])
def test_jobs_history_and_connections_are_whole(request, monkeypatch, version, is_writable):
    monkeypatch.setattr(pool.os, "access", lambda *unused: is_writable)
    saved = request.getfixturevalue("saved")
    assert list(saved.jobs.all().values()) == make.JOBS + [make.FILED_JOB] * (version > 1)
    assert len(saved.jobs.versions("b")) == (version > 1)
    assert saved.history.latest() == make.RUNS[::-1]
    assert saved.history.latest(make.JOBS[0].id) == make.RUNS[1:]
    assert saved.history.outputs_into("archive.totals") == [make.OUTPUT] * is_writable
    assert saved.inputs() == make.INPUTS
    assert saved.connections() == {"Shop": make.CONNECTION}
    job = replace(job_in(saved.jobs.named("Totals").text), out_mode="inline")
    rows = [{"_id": "N", "value": 81}, {"_id": "S", "value": 42}]
    assert read(saved.database, job.command()) == rows


def layout(path):
    with closing(sqlite3.connect(path)) as file:
        marks = file.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchall()
        return marks, dict(file.execute("SELECT name, sql FROM sqlite_master"))


def test_the_tables_change_only_with_the_format_version(tmp_path):
    make.make(tmp_path / "new.mapfold")
    kept = shutil.copy(make.FOLDER / f"{FORMAT_VERSION}.mapfold", tmp_path)
    assert layout(tmp_path / "new.mapfold") == layout(kept)
