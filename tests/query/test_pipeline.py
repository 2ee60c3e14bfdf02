"""What the differential test does not reach: laws, cursors, large inputs and writing."""

import random

import pytest

import mapfold
from tests.conformance import check
from tests.differential import data
from tests.differential.kinds import pipelines


def fill(db, name, documents):
    db.command({"insert": name, "documents": list(documents)})


def aggregate(db, *stages, on="c", **options):
    command = {"aggregate": on, "pipeline": list(stages), "cursor": {"batchSize": 2}, **options}
    return check.answer(db.command, command)


def rows(db, *stages, **options):
    return aggregate(db, *stages, **options)["docs"]


@pytest.mark.parametrize("seed", range(5))
def test_scanning_columns_equals_streaming_whole_documents(db, seed):
    chance = random.Random(seed)
    documents = data.documents(chance, 12)
    fill(db, "c", documents)
    for _ in range(40):
        stages = [pipelines.step(chance) for _ in range(chance.randrange(4))]
        stages += chance.choice([[], pipelines.grouping(chance)])
        plain = aggregate(db, {"$documents": {"$literal": documents}}, *stages, on=1)
        assert repr(aggregate(db, *stages)) == repr(plain), stages


def test_large_groups_keep_all_that_matters(db):
    fill(db, "c", ({"_id": n, "k": n % 2, "v": n % 7} for n in range(5000)))
    summary = {
        "sum": {"$sum": "$_id"},
        "first": {"$firstN": {"input": "$_id", "n": 2}},
        "last": {"$last": "$_id"},
        "set": {"$addToSet": "$v"},
        "most": {"$maxN": {"input": "$_id", "n": 2}},
        "bottom": {"$bottom": {"sortBy": {"v": -1, "_id": 1}, "output": "$_id"}},
    }
    assert rows(db, {"$group": {"_id": "$k", **summary}})[0] == {
        "_id": 0,
        "sum": sum(range(0, 5000, 2)),
        "first": [0, 2],
        "last": 4998,
        "set": [0, 2, 4, 6, 1, 3, 5],
        "most": [4998, 4996],
        "bottom": 4998,
    }


def test_an_accumulator_in_javascript(db):
    fill(db, "c", [{"v": "a"}, {"v": "b"}])
    joined = {
        "init": "function (start) { return start; }",
        "initArgs": [">"],
        "accumulate": "function (state, v) { return state + v; }",
        "accumulateArgs": ["$v"],
        "merge": "function (a, b) { return a + b; }",
        "finalize": "function (state) { return state + '.'; }",
        "lang": "js",
    }
    assert rows(db, {"$group": {"_id": 0, "s": {"$accumulator": joined}}}) == [
        {"_id": 0, "s": ">ab."}
    ]


def test_a_lookups_variable_hides_the_commands_only_inside_it(db):
    fill(db, "c", ({"_id": n} for n in range(4)))
    inner = [{"$match": {"$expr": {"$eq": ["$$v", "$_id"]}}}]
    lookup = {"from": "c", "let": {"v": {"$add": ["$_id", "$$v"]}}, "pipeline": inner, "as": "j"}
    found = rows(db, {"$lookup": lookup}, {"$project": {"j": "$j._id", "v": "$$v"}}, let={"v": 2})
    assert [(each["j"], each["v"]) for each in found] == [([2], 2), ([3], 2), ([], 2), ([], 2)]


def test_a_lookup_in_literal_documents(db):
    fill(db, "c", [{"_id": 1}])
    source = [{"$documents": [{"k": 1}, {"k": 2}]}]
    lookup = {"localField": "_id", "foreignField": "k", "pipeline": source, "as": "j"}
    assert rows(db, {"$lookup": lookup}) == [{"_id": 1, "j": [{"k": 1}]}]


def test_a_sample_has_no_repeats(db):
    fill(db, "c", ({"_id": n} for n in range(50)))
    assert len({each["_id"] for each in rows(db, {"$sample": {"size": 20}})}) == 20
    assert rows(db, {"$collStats": {"count": {}}})[0]["count"] == 50


@pytest.mark.parametrize("stage", [{"$out": "o"}, {"$merge": {"into": "o", "whenMatched": "fail"}}])
def test_a_late_failure_writes_nothing(db, stage):
    fill(db, "c", ({"_id": n} for n in range(1201)))
    fill(db, "o", [{"_id": "old"}])
    assert aggregate(db, {"$set": {"_id": {"$mod": ["$_id", 1200]}}}, stage)["error"] == 11000
    assert rows(db, on="o") == [{"_id": "old"}]


def test_merging_on_a_unique_field_adds_up_repeats(db):
    fill(db, "c", ({"k": n % 2, "n": 1} for n in range(1100)))
    index = {"key": {"k": 1}, "name": "k", "unique": True}
    db.command({"createIndexes": "o", "indexes": [index]})
    adding = [{"$set": {"n": {"$add": ["$n", "$$new.n"]}}}]
    rows(db, {"$unset": "_id"}, {"$merge": {"into": "o", "on": "k", "whenMatched": adding}})
    assert rows(db, {"$unset": "_id"}, on="o") == [{"k": 0, "n": 550}, {"k": 1, "n": 550}]


def test_the_group_command(db):
    fill(db, "c", ({"_id": n, "a": {"b": n % 2}} for n in range(5000)))
    counting = {"ns": "c", "initial": {"seen": []}, "$reduce": "(d, t) => t.seen.push(d._id)"}
    by_key = {"key": {"a.b": 1, "z": 1}, "finalize": "function (t) { t.seen = t.seen.length; }"}
    assert db.command({"group": counting | by_key}) == {
        "retval": [{"a.b": 0, "z": None, "seen": 2500}, {"a.b": 1, "z": None, "seen": 2500}],
        "count": 5000,
        "keys": 2,
        "ok": 1,
    }
    by_function = {"$keyf": "d => ({low: d._id < 2})", "cond": {"_id": {"$lt": 3}}}
    assert db.command({"group": counting | by_function})["retval"] == [
        {"low": True, "seen": [0, 1]},
        {"low": False, "seen": [2]},
    ]
    assert db.command({"group": counting | {"ns": "absent"}})["retval"] == []
    with pytest.raises(mapfold.Error, match=r"\$reduce, line 2"):
        db.command({"group": counting | {"$reduce": "function (d, t) {\n t.no.such++; }"}})
