"""Indexes, plans and advice, on a server and where it applies in a workspace."""

import random
from datetime import datetime, timedelta

import pymongo
import pytest
from bson import Regex

import mapfold
from mapfold.core.insight.explain.report import explain
from mapfold.core.insight.explain.stages import stages_in
from mapfold.core.insight.indexes.form import IndexForm
from mapfold.core.insight.indexes.listing import list_indexes
from mapfold.core.insight.indexes.wording import fields_text, properties_text
from mapfold.core.insight.schema.description import describe
from mapfold.core.watch import Watch

NEAR = {"at": {"$near": {"$geometry": {"type": "Point", "coordinates": [0, 0]}}}}


def fill(database, count=100):
    documents = [
        {"_id": n, "a": n % 10, "b": n % 7, "c": n, "s": f"word{n % 5} x", "at": [n % 90, 0]}
        | {"tags": [n % 11, 20], "parts": [{"k": n % 13}], "o": {"x": n}}
        for n in range(count)
    ]
    database.command({"insert": "c", "documents": documents})


def create(database, *indexes, name="c"):
    database.command({"createIndexes": name, "indexes": list(indexes)})


def index(*keys, **options):
    return IndexForm(keys, **options).specification()


def report(database, query, sort=None, name="c", *, is_measured=True):
    find = {"find": name, "filter": query, "sort": sort or {}}
    return explain(database, find, Watch(), is_measured=is_measured)


def test_every_kind_of_index_is_made_and_put_in_words(remote):
    fill(remote)
    kinds = {
        ("t", "documents expire after 2 days"): index(("t", 1), expiry_seconds=172800),
        ("a", "hidden, only where {b: 1}"): index(("a", 1), partial="b: 1", is_hidden=True),
        ("a, s (text, weight 5), b (descending)", "language english"): index(
            ("a", 1), ("s", "text"), ("b", -1), options="weights: {s: 5}"
        ),
        ("at (2dsphere)", ""): index(("at", "2dsphere")),
        ("at (2d)", "bits: 20"): index(("at", "2d"), options="bits: 20"),
        ("c (hashed)", "sparse"): index(("c", "hashed"), is_sparse=True),
        ("$** (wildcard)", ""): index(("", "wildcard")),
        ("o.$** (wildcard)", ""): index(("o", "wildcard")),
        ("s", "collation fr (ignores case)"): index(("s", 1), locale="fr", strength=2),
    }
    create(remote, *kinds.values())
    remote.command({"find": "c", "filter": NEAR})
    listing = list_indexes(remote, "c", Watch())
    assert [(fields_text(each), properties_text(each)) for each in listing.indexes[1:]] == [*kinds]
    used = {name for name, usage in listing.usage.items() if usage.operations}
    assert (used, listing.missing) == ({"at_2dsphere"}, {})


@pytest.mark.parametrize(
    ("form", "words"),
    [
        (IndexForm((("a", 1), ("b", 1)), expiry_seconds=5), "one field"),
        (IndexForm((("a", "hashed"),), expiry_seconds=5), "one field"),
        (IndexForm((("a", 1), ("a", -1))), "once"),
        (IndexForm((("a", 1),), partial="a: {"), "The condition"),
        (IndexForm((("a", 1),), options="key: {b: 1}"), "sets key already"),
    ],
)
def test_an_impossible_index_is_refused(form, words):
    with pytest.raises(mapfold.Error, match=words):
        form.specification()


@pytest.mark.parametrize(
    ("actions", "missing"),
    [(["find"], ["indexes", "sizes", "usage"]), (["find", "listIndexes"], ["sizes", "usage"])],
)
def test_a_user_with_few_rights_sees_what_they_may(secured, remote, direct, actions, missing):
    fill(remote)
    privilege = {"resource": {"db": direct.name, "collection": "c"}, "actions": actions}
    direct.command("createRole", "narrow", privileges=[privilege], roles=[])
    direct.command("createUser", "ann", pwd="secret", roles=["narrow"])
    [(host, port)] = pymongo.uri_parser.parse_uri(secured)["nodelist"]
    with mapfold.open(f"mongodb://ann:secret@{host}:{port}/{direct.name}") as narrow:
        listing = list_indexes(narrow, "c", Watch())
        assert (list(listing.missing), len(listing.indexes)) == (missing, len(actions) - 1)
        assert report(narrow, {"a": 1}).cost.startswith("Examined 100 documents to return 10,")


@pytest.mark.parametrize("engine", ["trySbeRestricted", "trySbeEngine"])
def test_a_servers_plans_are_told_truly(remote, engine):
    fill(remote)
    create(remote, *(index(key) for key in [("at", "2dsphere"), ("s", "text"), ("a", 1)]))
    create(remote, index(("o", "wildcard")))
    remote.command({"create": "v", "viewOn": "c", "pipeline": [{"$match": {"b": 1}}]})
    cases = [
        ("c", NEAR, {}, "Uses the geospatial index on at, nearest first", 100),
        ("c", {"$text": {"$search": "word1"}}, {}, "Uses the text index “s_text”", 20),
        ("c", {"_id": 3}, {}, "Uses the index on _id", 1),
        ("c", {"o.x": 3}, {}, "Uses the index on o.x", 1),
        ("c", {"a": 3}, {"b": 1}, "Uses the index on a, then sorts in memory", 10),
        (
            *("c", {"c": 3}, {"a": 1}),
            *("Checks every document, along the index on a, already in order", 1),
        ),
        ("v", {}, {}, "A view of c: checks every document, without an index", 15),
        ("v", {"a": 1}, {}, "A view of c: uses the index on a", 2),
        ("none", {"a": 1}, {}, "Has nothing to read", 0),
    ]
    setting = {"setParameter": 1, "$db": "admin"}
    before = remote.command(setting | {"internalQueryFrameworkControl": engine})["was"]
    try:
        for name, query, sort, words, returned in cases:
            assert str(report(remote, query, sort, name, is_measured=False).plan) == words
            plan = report(remote, query, sort, name).plan
            assert (str(plan), plan.root.figures["returned"]) == (words, returned)
            find = {"find": name, "filter": query, "sort": sort}
            totals = remote.command({"explain": find})["executionStats"]
            assert plan.examined("documents") == totals["totalDocsExamined"]
    finally:
        remote.command(setting | {"internalQueryFrameworkControl": before})


def test_a_time_series_is_read_by_buckets(remote):
    remote.command({"create": "t", "timeseries": {"timeField": "at", "metaField": "m"}})
    start = datetime(2025, 1, 1)
    rows = [{"at": start + timedelta(minutes=n), "m": n % 2, "v": n} for n in range(20)]
    remote.command({"insert": "t", "documents": rows})
    scan = report(remote, {"v": {"$gt": 15}}, {"v": 1}, "t")
    words = "Checks every bucket of measurements, without an index, then sorts in memory"
    assert (str(scan.plan), scan.advice.indexes) == (words, ())
    assert scan.cost.startswith("Examined 2 buckets to return 4,")
    assert str(report(remote, {"m": 1}, name="t").plan) == "Uses the index “m_1_at_1”"
    listing = list_indexes(remote, "t", Watch())
    assert ([*map(fields_text, listing.indexes)], listing.missing) == (["m, at"], {})


@pytest.mark.parametrize(
    ("query", "sort", "keys"),
    [
        ({"c": {"$gt": 5}, "a": 1}, {"b": -1}, [[("a", 1), ("b", -1), ("c", 1)]]),
        ({"a": {"$in": [1, 2]}}, {"b": 1}, [[("b", 1), ("a", 1)]]),
        ({"$or": [{"a": 1}, {"c": 2}]}, {}, [[("a", 1)], [("c", 1)]]),
        ({"tags": 1, "parts": {"$elemMatch": {"k": 1}}}, {}, [[("tags", 1)]]),
        ({"parts": {"$elemMatch": {"k": 1}}}, {}, [[("parts.k", 1)]]),
        ({"s": Regex("^word1")}, {}, [[("s", 1)]]),
        ({"s": Regex("^word1", "i")}, {}, []),
        ({"a": {"$ne": 1}}, {}, []),
        ({"c": {"$gte": 0}}, {}, []),
        ({}, {"tags": 1}, []),
    ],
)
def test_an_index_is_advised_in_equality_sort_range_order(either, query, sort, keys):
    fill(either)
    advice = report(either, query, sort).advice
    assert [list(each["key"].items()) for each in advice.indexes] == keys


def test_an_advised_index_is_used_and_not_advised_again(either):
    fill(either)
    chance = random.Random(5)
    for _ in range(8):
        equal, ranged, order = chance.sample("abc", 3)
        query, sort = {ranged: {"$lt": 5}, equal: 2}, {order: chance.choice([1, -1])}
        create(either, *report(either, query, sort).advice.indexes)
        after = report(either, query, sort)
        assert (after.plan.is_slow, after.advice.indexes) == (False, ())
        either.command({"dropIndexes": "c", "index": "*"})


def test_a_hidden_index_is_named_and_a_partial_one_is_not_in_the_way(remote):
    fill(remote)
    create(remote, index(("a", 1), is_hidden=True), index(("c", 1), partial="b: 1"))
    advice = report(remote, {"a": 1}).advice
    assert (advice.indexes, advice.hidden) == ((), ("a_1",))
    create(remote, *report(remote, {"c": 1}).advice.indexes)
    assert str(report(remote, {"c": 1}).plan) == "Uses the index on c"


def test_the_schema_of_a_near_query_is_that_of_the_nearest(remote):
    fill(remote, 1100)
    create(remote, index(("at", "2dsphere")))
    schema = describe(remote, "c", Watch(), NEAR)
    assert (schema.sampled, schema.is_random) == (1000, False)


def test_a_views_plan_has_its_stages_and_no_advice(either):
    fill(either)
    groups = [{"$group": {"_id": "$a", "n": {"$sum": "$c"}}}]
    either.command({"create": "v", "viewOn": "c", "pipeline": groups})
    found = report(either, {"n": {"$gt": 520}}, {"n": 1}, "v")
    words = "A view of c: checks every document, without an index, then sorts in memory"
    assert (str(found.plan), found.advice.indexes) == (words, ())
    assert found.cost.startswith("Examined 100 documents to return 2,")


def test_a_pipeline_on_a_view_is_explained_to_its_last_stage(either):
    fill(either)
    either.command({"create": "v", "viewOn": "c", "pipeline": [{"$group": {"_id": "$a"}}]})
    pipeline = {"aggregate": "v", "pipeline": [{"$limit": 2}], "cursor": {}}
    reply = either.command({"explain": pipeline, "verbosity": "executionStats"})
    assert stages_in(reply).figures["returned"] == 2
