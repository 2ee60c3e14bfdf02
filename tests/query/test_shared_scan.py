"""Statements that share a scan change what they would change one by one."""

import random

import pytest
from bson import Int64

from mapfold.core.query import shared_scan

VALUES = [1, 1.0, Int64(2), 3, 4, "1", "x", float("nan")]


def field(chance):
    value, other = chance.choices(VALUES, k=2)
    shapes = [value, value, [other, value], [[value]], [], None, {"b": value}, {"b": [value]}]
    return chance.choice([*shapes, [{"b": other}, {"b": value}]])


def statement(chance, name, serial):
    value = chance.choice([*VALUES, 5, 6, 7])
    change = {"$push": {"seen": serial}, "$setOnInsert": {"_id": f"new{serial}"}}
    if chance.random() < 0.04:
        changes = [{"$set": {"a": value}}, {"$rename": {"c": "a"}}, {"a": 3}, {"$inc": {"_id": 1}}]
        return {"q": {name: value}, "u": chance.choice(changes)}
    flags = {"upsert": chance.random() < 0.5, "multi": chance.random() < 0.1}
    return {"q": {name: value}, "u": change, **flags}


@pytest.mark.parametrize("seed", range(12))
def test_one_command_does_what_its_statements_do_alone(db, monkeypatch, seed):
    monkeypatch.setattr(shared_scan, "BLOCK_SIZE", 4)
    chance = random.Random(seed)
    documents = [{"_id": n, "a": field(chance), "c": chance.choice(VALUES)} for n in range(30)]
    statements = [statement(chance, chance.choice(["a", "a.b"]), n) for n in range(50)]
    for name in ("together", "alone"):
        db.command({"insert": name, "documents": documents})
        db.command({"delete": name, "deletes": [{"q": {"_id": {"$in": [0, 29]}}, "limit": 0}]})
    reply = db.command({"update": "together", "updates": statements, "ordered": False})
    replies = [db.command({"update": "alone", "updates": [each]}) for each in statements]
    assert reply["n"] == sum(each["n"] for each in replies)
    together, alone = (db.command({"find": name})["cursor"] for name in ("together", "alone"))
    assert repr(together["firstBatch"]) == repr(alone["firstBatch"])


def test_the_collection_is_read_once(db, monkeypatch):
    read, original = [], shared_scan.read_numbered

    def noting(collection, numbers, fields):
        read.extend(numbers)
        return original(collection, numbers, fields)

    monkeypatch.setattr(shared_scan, "read_numbered", noting)
    db.command({"insert": "c", "documents": [{"a": n} for n in range(50)]})
    statements = [{"q": {"a": n}, "u": {"$set": {"b": 1}}} for n in range(0, 100, 5)]
    assert db.command({"update": "c", "updates": statements})["nModified"] == 10
    assert read == list(range(1, 51))
