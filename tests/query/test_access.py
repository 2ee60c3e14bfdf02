"""Indexed, pushed-down, column-wise and plain evaluation agree."""

import random

import pytest

import mapfold
from mapfold.core.query.context import Context
from mapfold.core.query.language import parse_filter
from mapfold.core.query.sorting import Sort
from tests.differential import data
from tests.differential.kinds import queries

INDEXES = [
    {"key": {"a": 1}},
    {"key": {"b.a": -1}, "sparse": True},
    {"key": {"c.a": 1, "c.b": -1}},
    {"key": {"b": -1}, "partialFilterExpression": {"b": {"$gt": 0}}},
    {"key": {"n": 1, "m": -1}},
    {"key": {"m": -1, "c": 1}},
]


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """The same documents without indexes, with them, and in memory; after some were changed."""
    chance = random.Random(3)
    documents = [
        each | {"n": data.scalar(chance), "m": chance.randrange(3)}
        for each in data.documents(chance, 2300)
    ]
    with mapfold.open(tmp_path_factory.mktemp("access") / "a.mapfold") as db:
        db.command({"createIndexes": "indexed", "indexes": INDEXES[:3]})
        # The index refuses the few that have arrays at both c.a and c.b.
        db.command({"insert": "indexed", "documents": documents, "ordered": False})
        db.command({"insert": "bare", "documents": list(db.rows(db.command({"find": "indexed"})))})
        db.command({"createIndexes": "indexed", "indexes": INDEXES[3:]})
        for name in ("bare", "indexed"):
            db.command({"count": name, "query": {"$nor": [{"a": 1, "b": 1, "c": 1, "n": 1}]}})
            change = {"q": {"a": 2}, "u": {"$set": {"b": [1, {"a": 3}], "n": 4}}, "multi": True}
            db.command({"update": name, "updates": [change]})
            db.command({"delete": name, "deletes": [{"q": {"c": 3}, "limit": 0}]})
        yield db, list(db.rows(db.command({"find": "bare"})))


def generated_query(chance):
    extra = {name: queries.condition(chance, 1) for name in "nm" if chance.random() < 0.3}
    fixed = {"n": chance.choice(data.NUMBERS)} if chance.random() < 0.15 else {}
    return (queries.query(chance) if chance.random() < 0.7 else {}) | extra | fixed


@pytest.mark.parametrize("seed", range(12))
def test_every_way_of_reading_finds_the_same_documents(varied, seed):
    db, documents = varied
    chance, context = random.Random(seed), Context(db.file, "test", mapfold.Watch())
    for _ in range(20):
        query = generated_query(chance)
        sort = chance.choice([{}, {}, {"n": 1, "m": -1}, {"n": -1, "m": 1}, {"_id": -1}, {"a": 1}])
        try:
            matching = filter(parse_filter(query, context).matches, documents)
        except mapfold.Error:
            continue
        expected = [each["_id"] for each in sorted(matching, key=Sort.parse(sort).key)]
        for name in ("bare", "indexed"):
            find = {"find": name, "filter": query, "sort": sort, "projection": {"_id": 1}}
            assert [each["_id"] for each in db.rows(db.command(find))] == expected, find


@pytest.mark.parametrize("field", ["_id", "a", "b.a"])
def test_a_lookup_finds_what_a_scan_does(varied, field):
    db, _ = varied
    for value in [*data.NUMBERS, *data.TEXTS, *data.DATES, *data.RARE]:
        scanned = db.command({"find": "bare", "filter": {field: value}, "hint": {"$natural": 1}})
        looked_up = db.command({"find": "indexed", "filter": {field: value}})
        assert repr(list(db.rows(looked_up))) == repr(list(db.rows(scanned)))


def plan_of(db, command):
    stage, names = db.command({"explain": command})["queryPlanner"]["winningPlan"], []
    while stage:
        names.append(stage.get("indexName", stage["stage"]))
        stage = stage.get("inputStage")
    return " ".join(names)


@pytest.mark.parametrize(
    ("query", "sort", "plan"),
    [
        ({"_id": 3}, {}, "FETCH _id_"),
        ({"a": {"$gt": 2}}, {}, "FETCH a_1"),
        ({"a": {"$regex": "^ab"}}, {}, "FETCH a_1"),
        ({"a": {"$elemMatch": {"$gt": 2}}}, {}, "FETCH a_1"),
        ({"a": {"$gt": 0}, "_id": {"$lt": 2}}, {}, "FETCH _id_"),
        ({"a": 1}, {"a": 1}, "SORT FETCH a_1"),
        ({"b.a": 1}, {}, "FETCH b.a_-1"),
        ({"b.a": None}, {}, "COLLSCAN"),
        ({"b": {"$gte": 3}}, {}, "FETCH b_-1"),
        ({"b": {"$gte": -3}}, {}, "COLLSCAN"),
        ({"n": 1}, {"m": 1}, "FETCH n_1_m_-1"),
        ({}, {"n": -1}, "FETCH n_1_m_-1"),
        ({}, {"n": 1, "m": 1}, "SORT COLLSCAN"),
        ({"$or": [{"a": 1}, {"n": 2}]}, {}, "FETCH OR"),
        ({"$or": [{"a": 1}, {"x": 2}]}, {}, "COLLSCAN"),
    ],
)
def test_explain_says_which_index_is_used(varied, query, sort, plan):
    db, _ = varied
    assert plan_of(db, {"find": "indexed", "filter": query, "sort": sort}) == plan
    job = {"mapReduce": "indexed", "map": "emit(1, 1)", "reduce": "1", "query": query, "sort": sort}
    assert plan_of(db, job) == plan


def test_an_index_spares_reading_the_other_documents(varied):
    db, _ = varied
    figures = db.command({"explain": {"find": "indexed", "filter": {"n": 7}}})["executionStats"]
    assert 0 < figures["nReturned"] == figures["totalDocsExamined"] < 200


def test_a_cursor_does_not_return_what_has_stopped_matching(db):
    db.command({"insert": "c", "documents": [{"_id": n, "v": 1} for n in range(300)]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"v": 1}}]})
    reply = db.command({"find": "c", "filter": {"v": 1}, "batchSize": 1})
    db.command({"update": "c", "updates": [{"q": {"_id": 299}, "u": {"v": 2}}]})
    assert [each["_id"] for each in db.rows(reply)] == list(range(299))
