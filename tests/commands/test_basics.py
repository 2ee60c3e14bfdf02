import pytest

import mapfold


def ids(db, **options):
    return [each["_id"] for each in db.rows(db.command({"find": "c", **options}))]


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {}


@pytest.fixture
def many(db):
    db.command({"insert": "c", "documents": [{"_id": n, "rest": n % 7} for n in range(5000)]})
    return db


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, range(5000)),
        ({"skip": 2040, "limit": 2100}, range(2040, 4140)),
        ({"filter": {"rest": 3}, "skip": 290, "limit": 5}, range(2033, 2068, 7)),
        ({"sort": {"$natural": -1}, "limit": 3000}, range(4999, 1999, -1)),
        ({"sort": {"rest": -1}, "skip": 1, "limit": 2}, [13, 20]),
        ({"sort": {"rest": 1, "_id": -1}}, sorted(range(5000), key=lambda n: (n % 7, -n))),
    ],
)
def test_a_cursor_streams_across_blocks(many, options, expected):
    assert ids(many, **options) == list(expected)
    assert ids(many, **options) == list(expected), "and again from the cached columns"


def test_an_open_cursor_holds_up_no_writer_and_can_be_killed(many):
    cursor = many.command({"find": "c", "batchSize": 2})["cursor"]
    many.command({"insert": "c", "documents": [{}]})
    assert many.command({"killCursors": "c", "cursors": [cursor["id"]]})["cursorsKilled"]
    with pytest.raises(mapfold.Error) as failure:
        many.command({"getMore": cursor["id"], "collection": "c"})
    assert failure.value.code == 43


@pytest.mark.parametrize(
    ("ordered", "stored", "errors"),
    [(True, [1], [(1, 11000)]), (False, [1, 2], [(1, 11000), (2, 53), (4, 11000)])],
)
def test_a_batch_reports_each_refused_document(db, ordered, stored, errors):
    documents = [{"_id": each} for each in (1, 1.0, [1], 2, 2)]
    reply = db.command({"insert": "c", "documents": documents, "ordered": ordered})
    assert [(each["index"], each["code"]) for each in reply["writeErrors"]] == errors
    assert (reply["n"], ids(db)) == (len(stored), stored)


@pytest.mark.parametrize(
    ("document", "code"), [({"text": "x" * 2**24}, 10334), (nested(101), 15), ({"a": {1}}, 2)]
)
def test_a_document_past_the_limits_is_refused(db, document, code):
    reply = db.command({"insert": "c", "documents": [nested(100), document]})
    assert (reply["n"], reply["writeErrors"][0]["code"]) == (1, code)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ({"find": "c", "collation": {"locale": "fr"}}, "does not support collations"),
        ({"find": "c", "filter": {"a": {"$near": [0, 0]}}}, "does not support $near"),
        ({"find": "c", "filter": {"$text": {"$search": "a"}}}, "does not support $text"),
        ({"create": "c", "capped": True}, "does not support capped"),
        ({"count": "c", "startTransaction": True}, "does not support transactions"),
        ({"find": "c", "filtre": {}}, "no option named filtre"),
        ({"find": "c", "filter": "a"}, "filter must be a document"),
        ({"find": "a$b"}, "cannot name a collection"),
        ({}, "no such command"),
    ],
)
def test_what_is_not_understood_is_refused_by_name(db, command, words):
    with pytest.raises(mapfold.Error) as failure:
        db.command(command)
    assert words in str(failure.value)


def test_names_that_look_like_sql_are_only_names(db):
    name = "x'; DROP TABLE collection; --"
    db.command({"insert": name, "documents": [{name: 1, 'a"b': 2}], "$db": "other"})
    assert db.use("other").command({"count": name, "query": {name: 1, 'a"b': 2}})["n"] == 1
    assert db.command({"count": name})["n"] == 0


def test_a_hint_gives_the_order_of_its_index(db):
    db.command(
        {"insert": "c", "documents": [{"_id": 1, "v": "b"}, {"_id": 2, "v": "a"}, {"_id": 3}]}
    )
    db.command({"createIndexes": "c", "indexes": [{"key": {"v": 1}, "sparse": True}]})
    assert ids(db, hint="v_1") == [2, 1]
    plan = db.command({"aggregate": "c", "pipeline": [{"$match": {"v": "a"}}], "explain": True})
    assert plan["queryPlanner"]["winningPlan"]["inputStage"]["indexName"] == "v_1"
