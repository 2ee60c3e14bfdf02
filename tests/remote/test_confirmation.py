"""Writes that a replica set has not confirmed, and secondaries that lack them."""

from contextlib import closing

import pytest

import mapfold
from mapfold.core.editing.target import EditedCollection
from mapfold.core.namespace import Namespace
from mapfold.core.shell.session import Shell
from mapfold.core.transfer.duplicating import duplicate_collection
from mapfold.core.transfer.importing import import_file
from tests import servers

JOB = {
    "mapReduce": "orders",
    "map": "function () { emit(1, factor); }",
    "reduce": "function (key, values) { return Array.sum(values); }",
    "scope": {"factor": 1},
}


@pytest.mark.parametrize(
    ("command", "drop"),
    [("create", True), ("insert", True), ("renameCollection", True), ("insert", False)],
)
def test_an_import_fails(secured, remote, direct, tmp_path, command, drop):
    direct.c.insert_one({"n": 0})
    (tmp_path / "c.json").write_text('{"n": 1}')
    with (
        servers.unconfirmed(secured, command),
        pytest.raises(mapfold.Error, match="not confirmed") as raised,
    ):
        import_file(remote, tmp_path / "c.json", "c", drop=drop)
    has_landed = command == "renameCollection"
    assert ("landedIn" in raised.value.details) == has_landed
    assert [row["n"] for row in direct.c.find()] == [int(has_landed)]
    assert direct.list_collection_names() == ["c"]


def _delete(db):
    EditedCollection(db, Namespace(db.default_database, "orders"), mapfold.Watch()).delete({})


def _insert_in_a_shell(db):
    with closing(Shell(db)) as shell:
        shell.run("db.orders.insertOne({})", mapfold.Watch())


WRITES = {
    "delete": _delete,
    "insert": _insert_in_a_shell,
    "aggregate": lambda db: duplicate_collection(db, "orders", "twin", mapfold.Watch()),
    "update": lambda db: db.command(JOB | {"out": {"reduce": "totals"}, "runOn": "client"}),
}


@pytest.mark.parametrize("command", WRITES)
def test_other_writes_fail(secured, remote, direct, command):
    direct.orders.insert_one({})
    direct.totals.insert_one({"_id": 1, "value": 1})
    with servers.unconfirmed(secured, command), pytest.raises(mapfold.Error, match="timed out"):
        WRITES[command](remote)


SHELL_WRITES = [
    ("insert", "db.c.insert({})"),
    ("insert", "db.c.insert([{}])"),
    ("update", "db.c.save({_id: 1})"),
    ("delete", "db.c.remove({})"),
    ("createIndexes", "db.c.createIndex({a: 1})"),
    ("dropIndexes", "db.c.dropIndex({a: 1})"),
    ("renameCollection", "db.c.renameCollection('d')"),
    ("create", "db.createCollection('c')"),
    ("dropDatabase", "db.dropDatabase()"),
]


def test_the_shells_old_methods_throw(secured, remote):
    with closing(Shell(remote)) as shell:
        for command, call in SHELL_WRITES:
            with (
                servers.unconfirmed(secured, command),
                pytest.raises(mapfold.Error, match="not confirmed"),
            ):
                shell.run(f"void {call}", mapfold.Watch())


@pytest.mark.parametrize("place", ["server", "client", "pipeline"])
def test_out_is_read_from_the_primary(pair, place):
    primary, secondary = pair
    uri = (
        f"{primary}{place}?replicaSet=pair&readPreference=secondary&serverSelectionTimeoutMS=30000"
    )
    command = JOB | {"out": "totals", "runOn": place, "scope": {"factor": 10}}
    if place == "pipeline":
        stages = [{"$set": {"value": 10}}, {"$out": "totals"}]
        command = {"aggregate": "orders", "pipeline": stages, "cursor": {}}
    with mapfold.open(f"{uri}&w=1") as db:
        for name in ("orders", "totals"):
            db.command({"insert": name, "documents": [{"value": 1}], "writeConcern": {"w": 2}})
        with servers.fail_point(secondary, "stopReplProducer"):
            db.command(command)
            assert [row["value"] for row in db.rows(db.command({"find": "totals"}))] == [10]
