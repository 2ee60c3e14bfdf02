import secrets
from contextlib import ExitStack
from datetime import datetime

import pymongo
import pytest
from bson import Code

import mapfold
from mapfold import Error
from mapfold.core.database import Database
from mapfold.core.remote.database import RemoteDatabase
from mapfold.core.transfer.copying import copy_collection
from mapfold.core.watch import Watch
from tests.store.formats.make import EVERY_TYPE, INDEXES
from tests.strategies import as_bson


@pytest.fixture
def place(request, tmp_path):
    """Opens an empty database in a workspace or on a server."""
    with ExitStack() as stack:

        def opened(kind):
            is_remote = kind == "server"
            where = request.getfixturevalue("secured") if is_remote else tmp_path / "w.mapfold"
            db = stack.enter_context(mapfold.open(where)).use(f"copy_{secrets.token_hex(4)}")
            stack.callback(db.command, {"dropDatabase": 1})
            return db

        yield opened


@pytest.fixture(params=["server workspace", "workspace server", "workspace workspace"])
def ends(request, place):
    return [place(kind) for kind in request.param.split()]


def fill(db, name, documents, *indexes):
    db.command({"insert": name, "documents": list(documents)})
    if indexes:
        db.command({"createIndexes": name, "indexes": list(indexes)})


def numbered(count):
    return [{"_id": n, "odd": n % 2} for n in range(count)]


def read(db, command, name=1):
    return list(db.rows(db.command({command: name})))


def names(db, command="listCollections", name=1):
    return sorted(each["name"] for each in read(db, command, name))


def test_types_and_indexes_arrive(ends):
    source, target = ends
    fill(source, "a", [EVERY_TYPE], *INDEXES)
    report = copy_collection(source, "a", target, "b")
    assert (report.count, report.notes) == (1, ())
    assert as_bson(read(target, "find", "b")) == as_bson([EVERY_TYPE])
    assert read(target, "listIndexes", "b") == read(source, "listIndexes", "a")
    copy_collection(source, "a", target, "c", indexes=False)
    assert (names(target), names(target, "listIndexes", "c")) == (["b", "c"], ["_id_"])


def test_a_query_and_a_sample_of_it(ends):
    source, target = ends
    fill(source, "a", numbered(200))
    fill(source, "system.js", [{"_id": "tax", "value": Code("function () {}")}])
    odd = numbered(200)[1::2]
    for sample in (0, 500):
        copy_collection(source, "a", target, "b", query={"odd": 1}, sample=sample, drop=True)
        assert sorted(read(target, "find", "b"), key=lambda each: each["_id"]) == odd
    report = copy_collection(source, "a", target, "b", query={"odd": 1}, sample=30, drop=True)
    drawn = read(target, "find", "b")
    assert report.count == len(drawn) == 30
    assert all(each in odd for each in drawn)
    assert drawn != odd[:30]
    assert "system.js (tax)" in report.notes[0]
    target.command({"drop": "b"})
    assert copy_collection(source, "a", target, "b", query={"odd": 2}, drop=True).count == 0
    assert (names(target), read(target, "find", "b")) == (["b"], [])


def test_adding_settles_repeated_ids_and_leaves_indexes_alone(ends):
    source, target = ends
    fill(source, "a", numbered(2), {"key": {"odd": 1}, "name": "once", "unique": True})
    fill(target, "b", held := [{"_id": 1}, {"_id": 7}])
    with pytest.raises(Error, match="duplicate key"):
        copy_collection(source, "a", target, "b", sample=2)
    assert read(target, "find", "b") == held
    report = copy_collection(source, "a", target, "b", on_duplicate="skip")
    assert report.notes == (
        "b keeps its own indexes, without once",
        "skipped 1 document with a repeated _id",
    )
    assert read(target, "find", "b") == [*held, {"_id": 0, "odd": 0}]
    assert copy_collection(source, "a", target, "b", on_duplicate="replace").count == 2
    assert read(target, "find", "b")[0] == {"_id": 1, "odd": 1}


def test_stopping_or_a_missing_source_leaves_the_target_as_it_was(ends):
    source, target = ends
    fill(source, "a", numbered(2500))
    fill(target, "b", held := [{"_id": "old"}])
    seen = []
    watch = Watch(lambda *step: (seen.append(step), step[1] and watch.cancel()))
    with pytest.raises(Error, match="stopped"):
        copy_collection(source, "a", target, "b", drop=True, watch=watch)
    assert seen == [("copying", 0, 2500), ("copying", 2000, 2500)]
    with pytest.raises(Error, match="there is no collection typo"):
        copy_collection(source, "typo", target, "b", drop=True)
    assert (names(target), read(target, "find", "b")) == (["b"], held)


@pytest.mark.parametrize("kind", ["workspace", "server"])
def test_a_copy_within_one_database(place, kind):
    db = place(kind)
    fill(db, "a", numbered(4500))
    assert copy_collection(db, "a", db, "b").count == 4500
    assert read(db, "find", "b") == numbered(4500)


def test_a_stopped_copy_leaves_nothing_that_other_clients_see(place, secured):
    source, target = place("workspace"), place("server")
    fill(source, "a", numbered(3))
    watch = Watch(lambda stage, done, total: done and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        copy_collection(source, "a", target, "b", watch=watch)
    with (
        RemoteDatabase(secured, read_only=True) as guarded,
        pytest.raises(Error, match="read-only"),
    ):
        copy_collection(source, "a", guarded.use(target.default_database), "b")
    with pymongo.MongoClient(secured) as client:
        assert client[target.default_database].list_collection_names() == []


def test_what_a_workspace_cannot_hold_is_named(place):
    source, target = place("server"), place("workspace")
    source.command({"create": "a", "capped": True, "size": 4096})
    fill(source, "a", [{"_id": 1, "t": datetime(2020, 1, 1)}], {"key": {"w": "text"}, "name": "w"})
    options, index = copy_collection(source, "a", target, "b").notes
    assert options == "left out the collection's options: capped, size"
    assert index.startswith("left out the index w: a workspace does not support ")
    source.command({"create": "view", "viewOn": "a", "pipeline": [{"$unset": "t"}]})
    [note] = copy_collection(source, "view", target, "c").notes
    assert note.endswith(f"instead of the view, since {target.default_database} lacks a")
    assert read(target, "find", "c") == [{"_id": 1}]


def test_a_validator_and_a_view_travel(ends):
    source, target = ends
    fill(source, "a", numbered(4))
    source.command({"collMod": "a", "validator": {"odd": 1}})
    source.command({"create": "v", "viewOn": "a", "pipeline": [{"$match": {"odd": 0}}]})
    for name in "av":
        assert copy_collection(source, name, target, name).notes == ()
        assert target.listing(name, Watch())["options"] == source.listing(name, Watch())["options"]
    assert read(target, "find", "v") == numbered(4)[::2]
    assert copy_collection(source, "v", target, "part", query={"_id": 0}).count == 1


def test_an_index_that_expires_documents_is_pointed_out(place):
    db = place("server")
    fill(db, "a", numbered(1), {"key": {"t": 1}, "name": "ttl", "expireAfterSeconds": 60})
    [note] = copy_collection(db, "a", db, "b").notes
    assert note == "the index ttl makes the server delete expired documents"


class Repeating(Database):
    """Draws the first document of a sample twice, as a server may."""

    def __init__(self, db):
        self.db = db

    def command(self, command, watch=None):
        reply = self.db.command(command, watch)
        if "aggregate" in command:
            drawn = reply["cursor"]["firstBatch"]
            drawn[-1] = drawn[0]
        return reply

    def close(self):
        self.db.close()


def test_a_document_drawn_twice_lands_once(db):
    fill(db, "a", numbered(20))
    report = copy_collection(Repeating(db), "a", db, "b", sample=5)
    assert (report.count, report.notes) == (4, ("the sample is 1 short: it drew documents twice",))


def test_large_documents_travel_a_few_at_a_time(db):
    fill(db, "a", [{"text": "x" * 1_100_000} for _ in range(4)])
    seen = []
    copy_collection(db, "a", db, "b", watch=Watch(lambda *step: seen.append(step)))
    assert [done for stage, done, _ in seen if stage == "copying"] == [0, 2, 4]


@pytest.mark.parametrize(
    ("name", "options"),
    [("", {}), ("b$", {}), ("b", {"sample": -1}), ("b", {"on_duplicate": "merge"})],
)
def test_bad_arguments_are_refused_before_anything_is_read(db, name, options):
    fill(db, "a", numbered(1))
    with pytest.raises(Error):
        copy_collection(db, "a", db, name, watch=Watch(lambda *_: pytest.fail("read")), **options)


def test_a_query_without_matches_replaces_nothing(ends):
    source, target = ends
    fill(source, "a", numbered(3))
    fill(target, "c", numbered(2))
    with pytest.raises(Error, match="no documents were found, so c was not replaced"):
        copy_collection(source, "a", target, "c", query={"od": 1}, drop=True)
    assert read(target, "find", "c") == numbered(2)
