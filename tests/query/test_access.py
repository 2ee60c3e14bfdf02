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


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("sort", [{}, {"v": 1}])
@pytest.mark.parametrize(("query", "last"), [({"v": {"$lt": 2000}}, 999), ({}, 1000)])
def test_a_resumed_cursor_repeats_nothing_and_returns_only_matches(
    db, is_indexed, sort, query, last
):
    db.command({"insert": "c", "documents": [{"_id": n, "v": n} for n in range(1000)]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"v" if is_indexed else "w": 1}}]})
    reply = db.command({"find": "c", "filter": query, "sort": sort, "batchSize": 1})
    moves = [{"q": {"_id": 0}, "u": {"v": 1500}}, {"q": {"_id": 999}, "u": {"v": 3000}}]
    db.command({"update": "c", "updates": moves})
    assert [each["_id"] for each in db.rows(reply)] == list(range(last))


def test_a_join_through_an_index_finds_the_same_documents(varied):
    db, _ = varied

    def joined(name):
        join = {"from": name, "localField": "c", "foreignField": "a", "as": "found"}
        stages = [{"$limit": 60}, {"$lookup": join}, {"$project": {"found._id": 1}}]
        return list(db.rows(db.command({"aggregate": "bare", "pipeline": stages, "cursor": {}})))

    assert joined("indexed") == joined("bare")


def test_a_deeply_nested_filter_is_answered(varied):
    query = {"n": 1}
    for _ in range(30):
        query = {"$or": [{"n": "absent"}, {"m": {"$gte": 0}, **query}]}
    counts = [
        varied[0].command({"count": "bare", "query": each})["n"] for each in (query, {"n": 1})
    ]
    assert counts[0] == counts[1] > 0


def test_a_batch_of_large_documents_ends_early(db):
    db.command({"insert": "c", "documents": [{"text": "x" * 2**20}] * 40})
    reply = db.command({"find": "c"})
    assert len(reply["cursor"]["firstBatch"]) < 30
    assert len(list(db.rows(reply))) == 40
