"""Ranges with a limit, and `$or`s of many branches: the same documents, for little reading."""

import random

import pytest

from mapfold.core.query import operators

KEYS = [{"key": {"n": 1}}, {"key": {"r": -1}}, {"key": {"tags": 1}}]


def ids(db, query, **options):
    find = {"find": "c", "filter": query, "projection": {"_id": 1}, **options}
    return [each["_id"] for each in db.rows(db.command(find))]


def scanned(db, query, **options):
    return ids(db, query, hint={"$natural": 1}, **options)


def fill(db, count):
    chance = random.Random(5)
    documents = [
        {"_id": at * 2, "n": at // 2, "r": chance.randrange(100), "tags": [at, at + 1]}
        for at in range(count)
    ]
    db.command({"insert": "c", "documents": documents[: count // 2]})
    db.command({"createIndexes": "c", "indexes": KEYS})
    db.command({"insert": "c", "documents": documents[count // 2 :]})


@pytest.mark.parametrize("seed", range(6))
def test_a_limited_range_keeps_natural_order_whatever_was_written(db, seed):
    fill(db, 600)
    chance = random.Random(seed)
    for step in range(8):
        near, far = chance.randrange(1200), 2000 + step
        change = chance.choice(
            [
                {"insert": "c", "documents": [{"_id": far, "n": far}]},
                {"insert": "c", "documents": [{"_id": near, "n": near // 4}]},
                {"update": "c", "updates": [{"q": {"_id": near}, "u": {"$set": {"n": far}}}]},
                {"delete": "c", "deletes": [{"q": {"_id": {"$lt": near // 4}}, "limit": 0}]},
            ]
        )
        db.command(change | {"$undo": str(step)})
        if chance.random() < 0.3:
            db.command({"undo": str(step)})
        for name, most in [("_id", 1200), ("n", 300), ("r", 100), ("tags", 600)]:
            for limit in (1, 40, 700):
                query = {name: {chance.choice(["$gte", "$lt"]): chance.randrange(most)}}
                assert ids(db, query, limit=limit) == scanned(db, query, limit=limit), query


@pytest.mark.parametrize("query", [{"_id": {"$gt": 900}}, {"n": {"$gt": 200}}, {"r": {"$gt": 9}}])
def test_the_first_of_a_wide_range_takes_few_steps(db, query):
    def steps(**options):
        with db.file.reading():
            db.file.connection.set_progress_handler(lambda: taken.append(1), 10)
        taken.clear()
        ids(db, query, **options)
        return len(taken)

    taken = []
    fill(db, 3000)
    assert steps(limit=1) * 30 < steps()


@pytest.mark.parametrize("projection", [{}, {"_id": 1}])
def test_many_branches_find_what_a_scan_does(db, projection):
    fill(db, 300)
    chance = random.Random(1)
    for _ in range(10):
        branches = [
            {chance.choice(["_id", "n", "tags"]): at, "r": {"$lt": chance.randrange(100)}}
            for at in chance.choices(range(150), k=40)
        ]
        query = {"$or": [*branches, {"_id": {"$in": [7, 8, 400]}}], "r": {"$ne": 3}}
        assert ids(db, query, projection=projection) == scanned(db, query) != []


def test_a_document_is_tested_only_by_the_branches_that_found_it(db, monkeypatch):
    fill(db, 300)
    tested = []
    monkeypatch.setitem(operators.OPERATORS, "$mod", lambda _: lambda n: tested.append(n) or True)
    branches = [{"r": {"$mod": [1, 0]}, "_id": at * 2} for at in range(200)]
    assert len(ids(db, {"$or": branches})) == len(tested) == 200
