"""Combinations that generated commands seldom reach get the same answers on columns as on rows."""

import random

import pytest

import mapfold
from tests.columnar.commands import WIDE
from tests.columnar.run import answer


def nested(chance, depth=3):
    roll = chance.random()
    if not depth or roll < 0.2:
        return chance.choice([1, 2, None])
    if roll < 0.6:
        return [nested(chance, depth - 1) for _ in range(chance.randrange(4))]
    return {name: nested(chance, depth - 1) for name in chance.sample("01kk", 2)}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    chance = random.Random(0)
    documents = [{"_id": n, "w": chance.choice(WIDE), "a": nested(chance)} for n in range(400)]
    with mapfold.open(tmp_path_factory.mktemp("rare") / "rare.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        yield db


def check(db, *stages):
    command = {"aggregate": "c", "pipeline": [*stages], "cursor": {}}
    expected = answer(db, command, "never")
    assert not expected.startswith("error")
    assert answer(db, command, "always") == expected, stages


def test_numbers_that_share_a_double_are_told_apart(db):
    for direction in (1, -1):
        check(db, {"$sort": {"w": direction}})
        check(db, {"$sort": {"w": direction}}, {"$limit": 40})
    check(db, {"$group": {"_id": "$w", "ids": {"$push": "$_id"}}})
    for number in WIDE:
        for operator in ("$eq", "$lt"):
            check(db, {"$match": {"w": {operator: number}}}, {"$count": "n"})


@pytest.mark.parametrize("path", ["a.0", "a.1", "a.0.k", "a.k.1", "a.1.k.k", "a.k.0.k"])
def test_a_step_may_be_a_position_or_a_name(db, path):
    for condition in (1, [], {"$exists": True}, {"$size": 1}, {"$type": "object"}, {"$ne": 2}):
        check(db, {"$match": {path: condition}}, {"$project": {"_id": 1}})


@pytest.mark.parametrize("part", ["$$x", "$$x.k", "$$x.0.k"])
def test_filter_sees_elements_of_any_shape(db, part):
    for condition in (part, {"$gt": [part, "$w"]}, {"$in": [part, [[], [1], [[1]]]]}):
        kept = {"$filter": {"input": "$a", "as": "x", "cond": condition}}
        check(db, {"$match": {"a": {"$type": "array"}}}, {"$group": {"_id": kept}})


def test_a_late_page_starts_after_the_skipped_documents(db):
    for order, expected in (({}, [390, 391]), ({"_id": -1}, [9, 8]), ({"$natural": -1}, [9, 8])):
        page = db.rows(db.command({"find": "c", "sort": order, "skip": 390, "limit": 2}))
        assert [(each["_id"], len(each)) for each in page] == [(n, 3) for n in expected]
