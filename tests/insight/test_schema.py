import random
from datetime import datetime, timedelta

import pytest
from bson import Decimal128, Int64

from mapfold.core.insight.explain.report import explain
from mapfold.core.insight.schema.description import SAMPLE_SIZE, describe
from mapfold.core.watch import Watch


def fields_of(db, documents, query=None):
    db.command({"insert": "c", "documents": documents})
    return {field.path: field for field in describe(db, "c", Watch(), query).fields}


def sample(db, size, *before):
    pipeline = [*before, {"$sample": {"size": size}}]
    reply = db.command({"aggregate": "c", "pipeline": pipeline, "cursor": {}})
    return [document["_id"] for document in db.rows(reply)]


def test_fields_are_found_through_arrays(db):
    first = {"a": [{"n": 1}, {"n": 1}, {"n": "x"}], "t": ["p", "q"], "x.y": 1}
    fields = fields_of(db, [first, {"t": None, "a": [{"m": 2.0}]}])
    assert list(fields) == ["_id", "a", "a.n", "a.m", "t"]
    n, t = fields["a.n"], fields["t"]
    assert (n.types, n.presence, n.frequent) == ({"int": 2, "string": 1}, 0.5, (1, "x"))
    assert (n.arrays, t.is_in_array, t.element_types) == (("a",), False, {"string": 2})
    assert describe(db, "c", Watch()).unreachable == ("x.y",)


VALUES = {
    "integers": lambda r: r.randint(-40, 900),
    "tenths": lambda r: r.randint(1, 29) / 10,
    "tiny": lambda r: r.random() * 1e-300,
    "close": lambda r: 1 + r.randint(0, 40) * 2**-52,
    "longs": lambda r: Int64(2**62 + r.randint(0, 99)),
    "decimals": lambda r: Decimal128(f"{r.randint(1, 29) / 10}"),
    "seconds": lambda r: datetime(2025, 1, 1) + timedelta(seconds=r.randint(0, 999)),
    "years": lambda r: datetime(1900, 1, 1) + timedelta(days=r.randint(0, 40_000)),
    "mixed": lambda r: r.choice([None, "", "a", True, float("nan"), 1, 1.0, r.random()]),
}


@pytest.mark.parametrize("kind", VALUES)
def test_every_bar_finds_the_documents_that_it_counts(db, kind):
    r, value = random.Random(kind), VALUES[kind]
    documents = [
        {
            "plain": value(r),
            "list": [value(r), value(r)],
            "deep": [{"b": {"c": value(r)}}, {"b": {"c": value(r)}}],
            "either": r.choice([value(r), [value(r), value(r)]]),
        }
        for _ in range(60)
    ]
    fields = fields_of(db, documents)
    for path in ("plain", "list", "deep.b.c", "either"):
        assert fields[path].histogram
        for bar in fields[path].histogram:
            assert db.command({"count": "c", "query": {bar.path: bar.condition}})["n"] == bar.count


def test_a_large_collection_is_sampled_throughout(db):
    fields = fields_of(db, [{"_id": n, "late": n >= 2000} for n in range(4000)])
    counts = [bar.count for bar in fields["late"].histogram]
    assert sum(counts) == SAMPLE_SIZE
    assert min(counts) > 380
    assert describe(db, "c", Watch(), {"_id": {"$lt": 7}}).sampled == 7


def test_a_leading_sample_is_fair_across_gaps(db):
    db.command({"insert": "c", "documents": [{"_id": n} for n in range(4000)]})
    db.command({"delete": "c", "deletes": [{"q": {"_id": {"$lt": 1000}}, "limit": 0}]})
    draws = [sample(db, 50) for _ in range(20)]
    assert {len(set(draw)) for draw in draws} == {50}
    assert 380 < sum(n >= 2500 for draw in draws for n in draw) < 620
    assert sorted(sample(db, 9999)) == list(range(1000, 4000))
    assert sorted(sample(db, 5, {"$match": {"_id": {"$gt": 3997}}})) == [3998, 3999]
    assert sorted(sample(db, 5, {"$sort": {"_id": -1}}, {"$limit": 2})) == [3998, 3999]


@pytest.mark.parametrize(
    ("query", "sort", "words"),
    [
        ({}, {}, "Reads in stored order"),
        ({"b": 1}, {}, "Checks every document, without an index"),
        ({}, {"b": 1}, "Reads every document, then sorts in memory"),
        ({"a": 1}, {"b": 1}, "Uses the index on a, then sorts in memory"),
        ({}, {"a": -1}, "Uses the index on a, already in order"),
        ({"$or": [{"a": 1}, {"_id": 2}]}, {}, "Uses the indexes on a and on _id"),
    ],
)
def test_a_plan_is_put_in_words(db, query, sort, words):
    db.command({"createIndexes": "c", "indexes": [{"key": {"a": 1}}]})
    assert str(explain(db, {"find": "c", "filter": query, "sort": sort}, Watch()).plan) == words
