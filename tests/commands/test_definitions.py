"""Views and validators where mapfold has more than MongoDB. `tests/conformance` has the rest."""

import json

import pytest

import mapfold
from mapfold.core.errors import Error
from mapfold.core.transfer.duplicating import duplicate_collection
from mapfold.core.watch import Watch

RULE = {"n": {"$gte": 0}}


def rows(db, name):
    return list(db.fetch({"find": name}, None))


def options(db, name):
    return db.listing(name, None).get("options")


def code_of(db, command):
    with pytest.raises(mapfold.Error) as caught:
        db.command(command)
    return caught.value.code


@pytest.fixture
def db(db):
    db.command({"create": "c", "validator": RULE})
    db.command({"insert": "c", "documents": [{"_id": 1, "n": 1}, {"_id": 2, "n": 5}]})
    db.command({"create": "v", "viewOn": "c", "pipeline": [{"$project": {"_id": 0}}]})
    return db


@pytest.mark.parametrize(
    "change",
    [
        {"create": "w", "viewOn": "v"},
        {"collMod": "v", "viewOn": "c", "pipeline": [{"$limit": 1}]},
        {"collMod": "c", "validator": {}},
        {"drop": "v"},
        {"drop": "c"},
        {"dropDatabase": 1},
        {"aggregate": "c", "pipeline": [{"$limit": 1}, {"$out": "c"}], "cursor": {}},
    ],
    ids=str,
)
def test_undo_and_redo_restore_definitions(db, change):
    def state():
        return [(options(db, name), rows(db, name)) for name in "cvw"]

    before = state()
    db.command(change | {"$undo": "a"})
    after = state()
    assert after != before
    for expected in (before, after, before):
        db.command({"undo": "a"})
        assert state() == expected


def test_undo_keeps_options_that_were_changed_since(db):
    db.command({"collMod": "c", "validator": {"a": 1}, "$undo": "a"})
    db.command({"collMod": "c", "validator": {"b": 1}})
    assert code_of(db, {"undo": "a"}) == 112
    assert options(db, "c")["validator"] == {"b": 1}


def test_undo_brings_back_a_document_that_is_older_than_the_validator(db):
    db.command({"collMod": "c", "validator": {"n": 5}})
    db.command({"delete": "c", "deletes": [{"q": {}, "limit": 0}], "$undo": "a"})
    db.command({"undo": "a"})
    assert rows(db, "v") == [{"n": 1}, {"n": 5}]


@pytest.mark.parametrize("pipeline", [None, [{"$unionWith": "v"}]])
def test_undo_cannot_close_a_cycle(db, pipeline):
    db.command({"create": "w", "viewOn": "c" if pipeline else "v", "pipeline": pipeline})
    db.command({"drop": "w", "$undo": "a"})
    db.command({"collMod": "v", "viewOn": "w"})
    assert code_of(db, {"undo": "a"}) == 5
    assert rows(db, "v") == []


def test_an_update_of_many_that_fails_changes_none(db):
    update = {"q": {}, "u": [{"$set": {"n": {"$subtract": [3, "$n"]}}}], "multi": True}
    [failure] = db.command({"update": "c", "updates": [update]})["writeErrors"]
    assert failure["errInfo"]["failingDocumentId"] == 2
    assert "n must be at least 0, but is -2" in failure["errmsg"]
    assert rows(db, "v") == [{"n": 1}, {"n": 5}]


@pytest.mark.parametrize("policy", ["fail", "skip", "replace"])
def test_publishing_into_a_collection_heeds_its_validator(db, policy):
    db.command({"create": "new", "hidden": True})
    db.command({"insert": "new", "documents": [{"_id": 3, "n": 3}, {"_id": 4, "n": -1}]})
    publish = {"publish": {"new": "c"}, "onDuplicate": policy}
    assert code_of(db, publish) == 121
    assert code_of(db, publish | {"publish": {"new": "v"}, "drop": True}) == 166
    assert len(rows(db, "c")) == 2
    db.command(publish | {"bypassDocumentValidation": True})
    assert len(rows(db, "c")) == 4


def test_a_document_on_which_the_validator_fails_is_invalid(db):
    db.command({"collMod": "c", "validator": {"$expr": {"$divide": [1, "$n"]}}})
    [failure] = db.command({"insert": "c", "documents": [{"n": 0}]})["writeErrors"]
    assert failure["errInfo"]["details"]["reason"] == "failed to evaluate aggregation expression"


def test_a_job_reads_a_view_if_it_runs_on_the_client(db):
    job = {
        "mapReduce": "v",
        "map": "function () { emit(this._id, this.n); }",
        "reduce": "function (key, values) { return values.join(); }",
        "sort": {"n": -1},
        "out": "totals",
    }
    assert code_of(db, job) == 166
    db.command(job | {"runOn": "client"})
    assert rows(db, "totals") == [{"_id": None, "value": "5,1"}]


def test_statistics_count_views_apart(db):
    reply = db.command({"dbStats": 1})
    assert [reply[name] for name in ("collections", "views", "indexes")] == [1, 1, 1]


def test_a_view_gives_stored_text(db):
    [batch] = db.fetch({"find": "v", "$stored": True}, None)
    assert (batch["count"], json.loads(batch["text"])) == (2, [{"n": 1}, {"n": 5}])


@pytest.mark.parametrize("name", ["c", "v"])
def test_a_duplicate_has_the_same_definition(db, name):
    duplicate_collection(db, name, "copy", Watch())
    assert (options(db, "copy"), rows(db, "copy")) == (options(db, name), rows(db, name))


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ({"create": "x", "capped": True, "size": 4096}, "capped"),
        ({"create": "x", "timeseries": {"timeField": "t"}}, "time series"),
        ({"create": "x", "viewOn": "c", "collation": {"locale": "en"}}, "collations"),
        ({"collMod": "c", "cappedSize": 4096}, "capped"),
    ],
)
def test_other_kinds_of_collection_are_refused_by_name(db, command, named):
    with pytest.raises(mapfold.Error, match=named):
        db.command(command)


def test_views_that_multiply_their_reads_are_refused(db):
    def define(verb, level, joins):
        below = f"v{level - 1}"
        db.command(
            {verb: f"v{level}", "viewOn": below, "pipeline": [{"$unionWith": below}] * joins}
        )

    define("create", 1, 0)
    define("create", 2, 40)
    with pytest.raises(Error, match="v3 would read collections over 1,000 times"):
        define("create", 3, 40)
    with pytest.raises(Error, match="v2 would read collections over 1,000 times"):
        define("collMod", 1, 40)
