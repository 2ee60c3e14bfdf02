"""What Compass, mongosh and a driver's `bulk_write` ask of the server."""

import os
import random

import pymongo
import pytest
from pymongo import DeleteMany, DeleteOne, InsertOne, ReplaceOne, UpdateMany, UpdateOne
from pymongo.errors import ClientBulkWriteException, OperationFailure


def test_the_server_describes_itself_only_after_a_login(server, client):
    admin = client.admin
    assert admin.command("hostInfo")["system"]["numCores"] == os.cpu_count()
    assert admin.command("serverStatus")["pid"] == os.getpid()
    reply = admin.command("getParameter", featureCompatibilityVersion=1)
    assert reply["featureCompatibilityVersion"] == {"version": "8.0"}
    assert admin.command("connectionStatus", showPrivileges=True)["authInfo"]["authenticatedUsers"]
    assert admin.atlascli.count_documents({"managedClusterType": "atlasCliLocalDevCluster"}) == 0
    with pytest.raises(OperationFailure, match="no parameter named quiet"):
        admin.command("getParameter", quiet=1)
    with pymongo.MongoClient("127.0.0.1", server.port) as stranger:
        for name in ("hostInfo", "serverStatus", "getParameter", "bulkWrite"):
            with pytest.raises(OperationFailure, match="requires authentication"):
                stranger.admin.command(name)


def test_a_collections_statistics_come_as_stages(client):
    orders = client.shop.orders
    orders.insert_many([{"n": n} for n in range(50)])
    orders.create_index("n", unique=True)
    [row] = orders.aggregate([{"$collStats": {"storageStats": {"scale": 2}}}])
    expected = client.shop.command("collStats", "orders", scale=2)
    assert row["storageStats"] | {"ns": row["ns"], "ok": 1} == expected
    assert row["storageStats"]["count"] == 50
    listed = list(orders.aggregate([{"$indexStats": {}}]))
    assert [each["spec"] for each in listed] == list(orders.list_indexes())


def some_writes(seed):
    chance = random.Random(seed)
    for _ in range(25):
        place = {"namespace": chance.choice(["bulk.a", "bulk.a", "bulk.a", "bulk.b"])}
        one, some = {"_id": chance.randrange(30)}, {"_id": {"$gt": chance.randrange(15, 30)}}
        add = {"$inc": {"n": chance.choice([0, 1, 1, 1, 1, 1, 1, "x"])}}
        yield chance.choice(
            [
                *[InsertOne(one | {"n": 1}, **place)] * 4,
                UpdateOne(one, add, upsert=True, **place),
                UpdateMany(some, add, **place),
                ReplaceOne(one, {"n": chance.random()}, upsert=True, **place),
                DeleteOne(one, **place),
                DeleteMany(some, **place),
            ]
        )


def outcome(client, seed, **options):
    client.drop_database("bulk")
    try:
        result, errors = client.bulk_write(list(some_writes(seed)), **options), []
    except ClientBulkWriteException as error:
        if error.error:
            raise
        result, errors = error.partial_result, error.write_errors
    seen = {"errors": [(each["idx"], each["code"]) for each in errors]}
    seen["rows"] = [list(client.bulk[name].find().sort("_id")) for name in "ab"]
    for name in ("inserted", "upserted", "matched", "modified", "deleted") if result else ():
        seen[name] = getattr(result, f"{name}_count")
    if result and result.has_verbose_results:
        seen["inserts"] = list(result.insert_results)
        seen["updates"] = {at: each.raw_result for at, each in result.update_results.items()}
        seen["deletes"] = {at: each.raw_result for at, each in result.delete_results.items()}
    return seen


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("verbose", [True, False])
def test_bulk_write_answers_as_mongodb_does(secured, client, ordered, verbose):
    options = {"ordered": ordered, "verbose_results": verbose}
    with pymongo.MongoClient(secured) as real:
        for seed in range(4):
            assert outcome(client, seed, **options) == outcome(real, seed, **options)
        real.drop_database("bulk")


@pytest.mark.parametrize(
    "entry", [{}, {"find": 0}, {"insert": 1, "document": {}}, {"insert": 0}, {"delete": "a"}]
)
def test_a_malformed_bulk_write_writes_nothing(client, entry):
    ops = [{"insert": 0, "document": {}}, entry]
    with pytest.raises(OperationFailure, match="bulkWrite"):
        client.admin.command("bulkWrite", ops=ops, nsInfo=[{"ns": "bulk.a"}])
    assert not client.bulk.a.find_one()
