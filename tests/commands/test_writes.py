"""Batches of statements: their replies, and what a failure leaves behind."""

import pytest

from mapfold import Error
from mapfold.core.query.encoding import EncodedBatch, EncodedDocument
from mapfold.core.watch import Watch
from tests.conformance import check

ADD = {"q": {}, "u": {"$inc": {"n": 1}}, "multi": True}


def fill(db, values):
    check.populate(db.command, {"c": [{"_id": at, "n": n} for at, n in enumerate(values)]})


def values(db):
    return [each["n"] for each in check.answer(db.command, {"find": "c"})["docs"]]


def update(db, *statements, **options):
    return check.answer(db.command, {"update": "c", "updates": statements, **options})


@pytest.mark.parametrize(("ordered", "after"), [(True, [1, "x"]), (False, [2, "x"])])
def test_only_an_unordered_batch_goes_on_after_a_failure(db, ordered, after):
    fill(db, [0, "x"])
    first, second = ({**ADD, "q": {"_id": each}} for each in (0, 1))
    reply = update(db, first, second, first, ordered=ordered)
    assert reply == {
        "n": after[0],
        "nModified": after[0],
        "writeErrors": [{"index": 1, "code": 14}],
    }
    assert values(db) == after


def test_a_statement_that_fails_late_changes_nothing_and_names_the_document(db):
    fill(db, [0] * 2000 + ["x"])
    [error] = db.command({"update": "c", "updates": [ADD]})["writeErrors"]
    assert "_id 2000" in error["errmsg"]
    assert values(db) == [0] * 2000 + ["x"]


def test_an_update_through_an_index_meets_each_document_once(db):
    fill(db, range(2500))
    db.command({"createIndexes": "c", "indexes": [{"key": {"n": 1}, "name": "n"}]})
    assert update(db, {**ADD, "q": {"n": {"$gte": 0}}, "hint": "n"})["nModified"] == 2500
    assert values(db) == list(range(1, 2501))
    delete = {"delete": "c", "deletes": [{"q": {"n": {"$gt": 1}}, "limit": 0}]}
    assert (db.command(delete)["n"], values(db)) == (2499, [1])


def test_a_unique_index_holds_after_each_document(db):
    fill(db, [1, 2])
    db.command({"createIndexes": "c", "indexes": [{"key": {"n": 1}, "name": "n", "unique": True}]})
    assert update(db, ADD)["writeErrors"] == [{"index": 0, "code": 11000}]
    assert values(db) == [1, 2]


@pytest.mark.parametrize(
    ("change", "counted"),
    [({"$set": {"n": [None]}}, 0), ({"$unset": {"n.0": 1}}, 1), ([{"$unset": "_id"}], 1)],
)
def test_a_write_that_changes_nothing_is_counted_as_mongodb_counts_it(db, change, counted):
    fill(db, [[None]])
    assert update(db, {"q": {}, "u": change}) == {"n": 1, "nModified": counted}


def test_stop_undoes_the_statements_before_it(db):
    fill(db, [0])
    slow = {"q": {"$where": "print('here'); sleep(60000); return true"}, "u": {"n": 9}}
    watch = Watch(log=lambda text: watch.cancel())
    with pytest.raises(Error) as caught:
        db.command({"update": "c", "updates": [ADD, slow], "ordered": False}, watch)
    assert (caught.value.code, values(db)) == (11601, [0])


def test_a_time_limit_undoes_the_statements_before_it(db):
    fill(db, [0, 1])
    deletes = [{"q": {"_id": 0}, "limit": 1}, {"q": {"$where": "for (;;);"}, "limit": 0}]
    with pytest.raises(Error) as caught:
        db.command({"delete": "c", "deletes": deletes, "maxTimeMS": 200})
    assert (caught.value.code, values(db)) == (50, [0, 1])


def test_only_an_upsert_that_succeeds_creates_its_collection(db):
    update(db, ADD, {"q": {"_id": [1]}, "u": {"n": 1}, "upsert": True})
    assert db.command({"listCollections": 1})["cursor"]["firstBatch"] == []
    reply = update(db, ADD, {**ADD, "q": {"_id": None}, "upsert": True})
    assert reply == {"n": 1, "nModified": 0, "upserted": [{"index": 1, "_id": None}]}


def test_a_pipeline_sees_the_variables_of_the_command_and_of_its_statement(db):
    fill(db, [0])
    pipeline = [{"$set": {"n": {"$add": ["$n", "$$a", "$$b"]}}}]
    statement = {"q": {}, "u": pipeline}
    update(db, statement | {"c": {"b": 100}}, statement, let={"a": 1, "b": 10})
    assert values(db) == [112]


@pytest.mark.parametrize(
    ("options", "summary", "value"),
    [
        ({"update": {"n": 9}, "sort": {"n": -1}}, {"n": 1, "updatedExisting": True}, {"n": 7}),
        ({"update": {"n": 9}, "new": True}, {"n": 1, "updatedExisting": True}, {"n": 9}),
        ({"update": {"n": 9}, "query": {"_id": 8}}, {"n": 0, "updatedExisting": False}, None),
        (
            {"update": {"n": 9}, "query": {"_id": 8}, "upsert": True},
            {"n": 1, "updatedExisting": False, "upserted": 8},
            None,
        ),
        ({"remove": True}, {"n": 1}, {"n": 5}),
        ({"remove": True, "query": {"_id": 8}}, {"n": 0}, None),
    ],
)
def test_find_and_modify_says_what_it_did(db, options, summary, value):
    fill(db, [5, 7])
    reply = db.command({"findAndModify": "c", "fields": {"_id": 0}, **options})
    assert reply == {"lastErrorObject": summary, "value": value, "ok": 1.0}


def test_a_projection_that_fails_undoes_the_change(db):
    fill(db, [0])
    with pytest.raises(Error, match="zero"):
        db.command({"findAndModify": "c", "remove": True, "fields": {"x": {"$divide": [1, "$n"]}}})
    assert values(db) == [0]


def test_a_collation_is_refused_by_name(db):
    reply = update(db, {**ADD, "collation": {"locale": "fr"}})
    assert (reply["error"], "collations" in reply["message"]) == (115, True)


@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("repeat", [1, 63, 64, 100, 128, 149])
def test_an_encoded_batch_is_inserted_as_its_documents_are(db, ordered, repeat):
    documents = [{"_id": 0 if number == repeat else number} for number in range(150)]
    encoded = EncodedBatch(map(EncodedDocument.of, documents))
    reply = db.command({"insert": "c", "documents": encoded, "ordered": ordered})
    kept = documents[:repeat] + ([] if ordered else documents[repeat + 1 :])
    assert [error["index"] for error in reply["writeErrors"]] == [repeat]
    assert reply["n"] == db.command({"count": "c"})["n"] == len(kept)
    assert check.answer(db.command, {"find": "c"})["docs"] == kept
    assert db.command({"validate": "c"})["valid"]


@pytest.mark.parametrize(
    ("same", "modified"), [({"_id": 0, "n": 5}, 0), ({"n": 5}, 1), ({"n": 5, "_id": 0}, 1)]
)
def test_an_equal_replacement_counts_as_a_change_unless_it_starts_with_its_id(db, same, modified):
    fill(db, [5])
    reply = db.command({"update": "c", "updates": [{"q": {"_id": 0}, "u": same}]})
    assert reply["nModified"] == modified
