"""Columns hold what the documents hold, however they are read."""

import random
from itertools import chain

import pytest
from bson import DatetimeMS, Int64

import mapfold
from mapfold.core.namespace import Namespace
from mapfold.core.store import batches, catalog
from mapfold.core.store.batches import SqlCondition, read_block, read_numbered, read_together
from mapfold.core.store.collection import BLOCK_SIZE
from mapfold.core.values.stored import encode

NAMES = ["a", "é😀", "7", "$x", "a b", "f0", "/", "\u2028", "\x7f"]
VALUES = [
    *(None, 1, 1.0, -0.0, 1e300, float("nan"), Int64(2), DatetimeMS(3), "", '"},{\\', "é\0\n😀"),
    *([], {}, {"a": {"a": [1, {"7": 2}]}}, [[None], "]"]),
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    chance = random.Random(1)
    documents = [
        {"_id": n, **{name: chance.choice(VALUES) for name in chance.sample(NAMES, n % 6)}}
        for n in range(4 * BLOCK_SIZE + 5)
    ]
    documents[9]["long"] = documents[900]["a"] = "x" * 300_000
    with mapfold.open(tmp_path_factory.mktemp("batches") / "a.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        gap = {"_id": {"$gte": BLOCK_SIZE - 9, "$lt": 2 * BLOCK_SIZE + 9}}
        db.command({"delete": "c", "deletes": [{"q": gap, "limit": 0}]})
        yield db


def rows(found, fields):
    return [
        (number, encode({name: document[name] for name in fields if name in document}))
        for batch in found
        for number, document in zip(batch.numbers, batch.documents(), strict=True)
    ]


@pytest.mark.parametrize("room", [20_000, 8 * 2**20])
@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_reading_gives_the_fields_of_the_documents(db, monkeypatch, room, seed):
    monkeypatch.setattr(batches, "_BATCH_CHARACTERS", room)
    fields = frozenset(random.Random(seed).sample(NAMES, seed * 3))
    with db.file.reading():
        collection = catalog.require(db.file, Namespace("test", "c"))
        span = range(collection.last_number + 1)
        expected = rows(read_numbered(collection, [*span], None), fields)
        assert len(expected) == collection.count
        assert rows(read_numbered(collection, [*span], fields), fields) == expected
    for _ in ("before the cache has them", "after"):
        with db.file.reading():
            assert rows(read_together(collection, span, fields), fields) == expected
            blocks = (
                read_block(collection, at, fields, SqlCondition()) for at in collection.blocks
            )
            assert rows(chain.from_iterable(blocks), fields) == expected
