"""A collection's options and indexes, when it is replaced, added to or duplicated."""

import json
import shutil
from datetime import datetime

import pymongo
import pytest
from bson import Code

import mapfold
from mapfold import Error, Watch
from mapfold.core.transfer.copying import copy_collection
from mapfold.core.transfer.duplicating import duplicate_collection
from mapfold.core.transfer.importing import import_file
from tests.remote.cluster import cluster

STRICT = {"validator": {"n": {"$gte": 0}}, "collation": {"locale": "en", "strength": 2}}
CAPPED = {"capped": True, "size": 4096, "max": 3}
SERIES = {"timeseries": {"timeField": "at"}}
VIEW = {"viewOn": "other", "pipeline": []}
OLD = {"_id": 0, "n": 0, "at": datetime(2024, 1, 31)}


@pytest.fixture(params=["import", "copy"])
def load(request, db, remote, tmp_path):
    """Put a document for each number in the server's collection `c`."""

    def run(*numbers, drop=True):
        documents = [{"_id": key, "n": n} for key, n in enumerate(numbers, 1)]
        if request.param == "copy":
            db.command({"insert": "c", "documents": documents})
            return copy_collection(db, "c", remote, "c", drop=drop)
        (tmp_path / "c.json").write_text(json.dumps(documents))
        return import_file(remote, tmp_path / "c.json", "c", drop=drop)

    return run


def define(direct, options):
    collection = direct.create_collection("c", **options)
    if options != VIEW:
        collection.insert_one(OLD)
    if options == STRICT:
        collection.create_index("n", unique=True)
        collection.create_index("code", collation={"locale": "simple"})
    return collection


def definition(collection):
    indexes = {} if "viewOn" in collection.options() else collection.index_information()
    return collection.options(), indexes


@pytest.mark.parametrize("options", [STRICT, CAPPED])
def test_a_replaced_collection_keeps_its_definition(direct, load, options):
    before = definition(define(direct, options))
    load(1, 2)
    assert definition(direct.c) == before
    assert [row["n"] for row in direct.c.find()] == [1, 2]


@pytest.mark.parametrize(
    ("options", "numbers", "drop", "cause"),
    [
        (STRICT, [1, -1], True, "the validator of c refuses"),
        (STRICT, [1, 1], True, "c keeps its indexes, which these documents do not fit"),
        (CAPPED, [1, 2, 3, 4], True, "c is capped"),
        (CAPPED, [1, 2, 3], False, "c is capped"),
        (SERIES, [1], True, "c is a time series"),
    ],
)
def test_what_does_not_fit_changes_nothing(direct, load, options, numbers, drop, cause):
    before = definition(define(direct, options)), direct.list_collection_names()
    with pytest.raises(Error, match=cause):
        load(*numbers, drop=drop)
    assert (definition(direct.c), direct.list_collection_names()) == before
    assert list(direct.c.find()) == [OLD]


def test_a_capped_collection_takes_what_it_has_room_for(direct, load):
    define(direct, CAPPED)
    load(1, 2, drop=False)
    assert [row["n"] for row in direct.c.find()] == [0, 1, 2]


@pytest.mark.parametrize("options", [STRICT, CAPPED, SERIES, VIEW])
def test_a_duplicate_has_the_same_definition(remote, direct, options):
    direct.other.insert_one(OLD)
    define(direct, options)
    if options == STRICT:
        direct.c.insert_one({"_id": 1, "n": -1}, bypass_document_validation=True)
    duplicate_collection(remote, "c", "twin", Watch())
    assert definition(direct.twin) == definition(direct.c)
    assert list(direct.twin.find()) == list(direct.c.find()) != []


@pytest.mark.skipif(not shutil.which("mongos"), reason="there is no mongos on the PATH")
def test_a_sharded_collection_is_not_replaced(tmp_path):
    (file := tmp_path / "c.json").write_text('{"n": 1}')
    with (
        cluster(["shard"]) as (uri, _),
        pymongo.MongoClient(uri) as client,
        mapfold.open(uri) as db,
    ):
        client.admin.command("shardCollection", "test.c", key={"n": 1})
        for _ in range(2):
            import_file(db, file, "c")
            import_file(db, file, "plain", drop=True)
        with pytest.raises(Error, match="c is sharded"):
            import_file(db, file, "c", drop=True)
        assert [client.test[name].count_documents({}) for name in ("c", "plain")] == [2, 1]


def test_stored_functions_are_created_and_replaced(db, remote, direct):
    def stored(*names):
        return [{"_id": name, "value": Code(f"function () {{ return {names} }}")} for name in names]

    for documents in (stored("a", "b"), stored("b", "c")):
        db.command({"delete": "system.js", "deletes": [{"q": {}, "limit": 0}]})
        db.command({"insert": "system.js", "documents": documents})
        assert copy_collection(db, "system.js", remote, "system.js", drop=True).count == 2
        assert list(direct["system.js"].find().sort("_id")) == documents
        assert direct.list_collection_names() == ["system.js"]
