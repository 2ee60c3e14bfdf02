"""Users who have rights to one collection, Atlas's refusals, and what a copy must not change."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from bson import Timestamp, encode
from bson.raw_bson import RawBSONDocument

import mapfold
from mapfold.core.browsing.listing import list_collections
from mapfold.core.remote import writes
from mapfold.core.servers.operations import current_activity, kill_operation
from mapfold.core.transfer.copying import copy_collection
from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.watch import Watch
from tests import servers
from tests.remote.test_remains import JOB
from tests.remote.test_server import ENDLESS, eventually

EMPTY = Timestamp(0, 0)


@pytest.fixture
def clerk(secured, direct):
    """Gives the database as a user who has some actions on each collection that is named."""
    with ExitStack() as stack:

        def log_in(read_only=False, **actions):
            privileges = [
                {"resource": {"db": direct.name, "collection": name}, "actions": listed.split()}
                for name, listed in actions.items()
            ]
            direct.command("createRole", "clerk", privileges=privileges, roles=[])
            direct.command("createUser", "bo", pwd="pw", roles=["clerk"])
            uri = f"mongodb://bo:pw@{secured.rpartition('@')[2]}{direct.name}"
            return stack.enter_context(mapfold.open(uri, read_only=read_only))

        yield log_in


def test_a_reader_of_one_collection_copies_it(db, direct, clerk):
    direct.orders.insert_many([{"key": n} for n in range(3)])
    report = copy_collection(clerk(orders="find"), "orders", db, "orders")
    assert report.count == db.count("orders", None) == 3
    assert "may not list the indexes" in " ".join(report.notes)


@pytest.mark.parametrize("exists", [True, False])
def test_a_writer_of_one_collection_fills_it(db, direct, clerk, exists):
    rows = [{"_id": n, "at": EMPTY} for n in range(4500)]
    db.command({"insert": "orders", "documents": rows})
    if exists:
        direct.orders.insert_one({"_id": "old"})
    server = clerk(orders="find insert update")
    assert copy_collection(db, "orders", server, "orders").count == 4500
    with pytest.raises(mapfold.Error, match="duplicate key"):
        copy_collection(db, "orders", server, "orders")
    copy_collection(db, "orders", server, "orders", on_duplicate="replace")
    with pytest.raises(mapfold.Error) as raised:
        copy_collection(db, "orders", server, "orders", drop=True)
    assert raised.value.code == 13
    assert list(direct.orders.find()) == [{"_id": "old"}] * exists + rows
    assert direct.list_collection_names() == ["orders"]


def test_a_refusal_says_what_was_asked_and_what_to_do(clerk):
    with pytest.raises(mapfold.Error, match=r'^this user .* listIndexes "orders" in [^{]*; ask '):
        clerk(orders="find").command({"listIndexes": "orders"})


def test_rows_that_cannot_be_staged_leave_out_alone(direct, clerk):
    direct.orders.insert_one({"key": "a"})
    direct.totals.insert_one({"_id": "old"})
    server = clerk(**{"": "find listCollections", "totals": "insert remove"})
    with pytest.raises(mapfold.Error, match="not authorized"):
        server.command(JOB | {"out": "totals", "runOn": "client"})
    assert list(direct.totals.find()) == [{"_id": "old"}]


def test_atlas_refuses_with_its_own_code(secured, db, remote, direct):
    direct.orders.insert_one({"key": "a"})
    stored = f"{direct.name}.system.js"
    with servers.fail_point(secured, failCommands=["find"], namespace=stored, errorCode=8000):
        reply = remote.command(JOB | {"out": {"inline": 1}, "runOn": "client"})
        assert reply["results"] == [{"_id": "a", "value": 1}]
        assert copy_collection(remote, "orders", db, "orders").count == 1
    with servers.fail_point(secured, failCommands=["create"], errorCode=8000):
        db.command({"insert": "more", "documents": [{}]})
        assert copy_collection(db, "more", remote, "orders").count == 1
    with servers.fail_point(secured, failCommands=["listDatabases"], errorCode=8000):
        assert len(list_collections(remote, "Atlas", direct.name, Watch())) == 1


def test_a_user_sees_and_kills_their_own_operations(direct, clerk):
    direct.c.insert_one({})
    server = clerk(c="find")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(server.command, ENDLESS)
        eventually(lambda: current_activity(server, Watch()).operations)
        activity = current_activity(server, Watch())
        [operation] = activity.operations
        assert (operation.user, activity.is_everyones) == ("bo", False)
        assert kill_operation(server, operation, Watch())
    assert run.exception().code == 11601
    assert not kill_operation(server, operation, Watch())


def test_a_read_only_connection_kills_nothing(clerk):
    with pytest.raises(mapfold.Error, match="read-only"):
        clerk(read_only=True, c="find").command({"killOp": 1, "op": 1, "$db": "admin"})


def test_a_copy_keeps_an_empty_timestamp_and_an_insert_does_not(remote, direct):
    row = {"_id": 1, "at": EMPTY}
    direct.command("insert", "orders", documents=[row], bypassEmptyTsReplacement=True)
    for policy in ("fail", "replace"):
        copy_collection(remote, "orders", remote, "copy", on_duplicate=policy)
        assert direct.copy.find_one() == row
    remote.command({"insert": "plain", "documents": [row]})
    assert direct.plain.find_one()["at"] != EMPTY


def test_an_older_server_takes_an_empty_timestamp_as_it_can(secured, remote, direct):
    fault = {"failCommands": ["insert"], "errorCode": 40415}
    direct.client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=fault)
    remote.command({"insert": "orders", "documents": [{"at": EMPTY}], writes.VERBATIM: True})
    assert direct.orders.find_one()["at"] != EMPTY


def test_bad_text_outside_a_cursor_is_explained(remote, direct):
    direct.orders.insert_one(RawBSONDocument(encode({"a": "abc"}).replace(b"abc", b"a\xffc")))
    with pytest.raises(mapfold.Error, match="unicode_decode_error_handler=replace"):
        remote.command({"distinct": "orders", "key": "a"})


def test_a_writer_of_one_collection_imports_into_it(direct, clerk, tmp_path):
    direct.orders.insert_one({"_id": 0})
    (file := tmp_path / "orders.json").write_text('{"_id": 1} {"_id": 2, "n": 1} {"_id": 2}')
    options = ImportOptions(on_duplicate="replace")
    import_file(clerk(orders="find insert update"), file, options=options)
    assert list(direct.orders.find()) == [{"_id": n} for n in range(3)]
