"""What an update makes of one document. The answers are MongoDB 8.0's."""

from datetime import UTC, datetime, timedelta

import pytest
from bson import Decimal128, Int64, Regex, Timestamp
from hypothesis import given

from mapfold import Error
from mapfold.core.query.filters import All
from mapfold.core.query.updates.edit import UpdateTarget
from mapfold.core.query.updates.update import parse_update
from mapfold.core.values.stored import canonical, encode
from tests import strategies

CHANGES = [
    ({}, {"$set": {"b": 1, "10": 1, "a.x": 1, "9": 1}}, {"9": 1, "10": 1, "a": {"x": 1}, "b": 1}),
    ({"a": [0]}, {"$set": {"a.2.b": 1}}, {"a": [0, None, {"b": 1}]}),
    ({"a": [0, 1], "b": 1}, {"$unset": {"a.0": 1, "b.c": 1, "d.e": 1}}, {"a": [None, 1], "b": 1}),
    ({"a": 2**31 - 1}, {"$inc": {"a": 1}}, {"a": Int64(2**31)}),
    ({}, {"$mul": {"a": Int64(5), "b": -1.5}}, {"a": Int64(0), "b": -0.0}),
    ({"a": Decimal128("2.5")}, {"$mul": {"a": Decimal128("1.0")}}, {"a": Decimal128("2.5")}),
    ({"a": 1, "b": 1}, {"$min": {"a": 1.0}, "$max": {"b": ""}}, {"a": 1, "b": ""}),
    ({"a": 6}, {"$bit": {"a": {"and": 3, "or": Int64(8)}}}, {"a": Int64(10)}),
    ({"a": {"b": 1}, "c": 2, "d": 3}, {"$rename": {"a.b": "c"}}, {"a": {}, "c": 1, "d": 3}),
    ({"a": [3, 1]}, {"$push": {"a": {"$each": [2], "$slice": -2, "$sort": 1}}}, {"a": [2, 3]}),
    ({"a": [3, 1]}, {"$push": {"a": {"$each": [2], "$position": -1}}}, {"a": [3, 2, 1]}),
    ({"a": [1]}, {"$addToSet": {"a": {"$each": [1.0, 2, 2.0]}}}, {"a": [1, 2]}),
    ({"a": [1, 2]}, {"$pop": {"a": -1, "b": 1}}, {"a": [2]}),
    ({"a": [1, [5], 5, "x"]}, {"$pull": {"a": {"$gt": 2}}}, {"a": [1, "x"]}),
    ({"a": [{"b": 1, "c": 1}, 1]}, {"$pull": {"a": {"b": 1}}}, {"a": [1]}),
    ({"a": [1, [1], 1.0]}, {"$pullAll": {"a": [1]}}, {"a": [[1]]}),
    ({"a": [[1], [2, 3]]}, {"$inc": {"a.$[].$[]": 1}}, {"a": [[2], [3, 4]]}),
    ({"a": 1}, {"b": 2}, {"b": 2}),
    ({"a": 1}, [{"$replaceWith": {"b": "$a"}}], {"b": 1}),
]
REFUSALS = [
    ({"$set": {"n.x": 1}}, 28),
    ({"$pop": {"a.x": 1}}, 28),
    ({"$set": {"a": 1}, "$unset": {"a.b": 1}}, 40),
    ({"$set": {"a.$[]": 1, "a.0": 1}}, 40),
    ({"$rename": {"n": "m"}, "$inc": {"n": 1}}, 40),
    ({"$set": {"a..b": 1}}, 56),
    ({"$set": {"_id": 1.0}}, 66),
    ({"$unset": {"_id": 1}}, 66),
    ({"_id": [1]}, 53),
    ({"$set": {"$x": 1}}, 52),
    ({"n": 1, "$set": {"n": 2}}, 52),
    ({"$sett": {"n": 1}}, 9),
    ({"$inc": {"a": 1}}, 14),
    ({"$inc": {"n": Int64(2**63 - 1)}}, 2),
    ({"$push": {"n": 1}}, 2),
    ({"$pull": {"a": {"$not": {"$gt": 1}}}}, 2),
    ({"$set": {"_id": 2, "n.x": 1}}, 66),
    ({"$rename": {"a.0": "b"}}, 2),
    ({"$set": {"a.$": 1}}, 2),
    ({"$set": {"a.$[x]": 1}}, 2),
    ({"$set": {"a.99999999999": 1}}, 34),
    ({"$set": {f"a.{step * 10**6}": 1 for step in range(1, 1000)}}, 10334),
    ({"$set": {".".join("x" * 5000): 1}}, 15),
]


def modified(db, document, update, **options):
    db.command({"insert": "c", "documents": [{"_id": 1, **document}]})
    return db.command({"findAndModify": "c", "update": update, "new": True, **options})["value"]


@pytest.mark.parametrize(("before", "update", "after"), CHANGES)
def test_a_change_keeps_types_and_field_order(db, before, update, after):
    assert encode(modified(db, before, update)) == encode({"_id": 1, **after})


@pytest.mark.parametrize(("update", "code"), REFUSALS)
def test_a_refusal_has_its_code_and_changes_nothing(db, update, code):
    with pytest.raises(Error) as caught:
        modified(db, {"a": [1], "n": 1}, update)
    assert caught.value.code == code
    assert db.command({"find": "c"})["cursor"]["firstBatch"] == [{"_id": 1, "a": [1], "n": 1}]


def test_a_large_value_is_not_copied_to_every_element_before_it_is_refused(db):
    with pytest.raises(Error, match="16 MB"):
        modified(db, {"a": [0] * 100_000}, {"$set": {"a.$[]": "x" * 10**6}})


def test_the_positional_operator_joins_edits_of_the_same_element(db):
    update = {"$set": {"a.$.x": 1, "a.1.w": 2}}
    document = modified(db, {"a": [{"k": 1}, {"k": 2}]}, update, query={"a.k": 2})
    assert encode(document["a"]) == encode([{"k": 1}, {"k": 2, "w": 2, "x": 1}])


def test_array_filters_see_an_element_as_it_was(db):
    update = {"$inc": {"a.$[low].n": 5}, "$set": {"a.$[high].seen": True}}
    filters = [{"low.n": {"$lt": 3}}, {"high.n": {"$gt": 3}}]
    document = modified(db, {"a": [{"n": 1}, {"n": 4}]}, update, arrayFilters=filters)
    assert document["a"] == [{"n": 6}, {"n": 4, "seen": True}]


def test_current_date(db):
    document = modified(db, {}, {"$currentDate": {"d": True, "t": {"$type": "timestamp"}}})
    assert type(document["t"]) is Timestamp
    assert abs(document["d"].replace(tzinfo=UTC) - datetime.now(UTC)) < timedelta(minutes=1)


def test_an_upsert_takes_what_the_query_fixes(db):
    query = {"a.b": 1, "$and": [{"c": {"$in": [2]}}], "d": {"$gt": 1}, "e": Regex("x"), "_id": 7}
    document = modified(db, {}, {"$setOnInsert": {"a.z": 3}}, query=query, upsert=True)
    assert encode(document) == encode({"_id": 7, "a": {"b": 1, "z": 3}, "c": 2})


@given(strategies.values)
def test_each_pair_of_opposites_restores_the_document(value):
    value = canonical(value)
    for there, back in [
        ({"$set": {"b": value}}, {"$unset": {"b": 1}}),
        ({"$push": {"a": {"$each": [value]}}}, {"$pop": {"a": 1}}),
        ({"$rename": {"a": "b"}}, {"$rename": {"b": "a"}}),
    ]:
        texts, document = [], {"a": [value]}
        for spec in (there, back):
            document = parse_update(spec, [], context=None).apply(UpdateTarget(document, All()))
            texts.append(encode(document))
        assert texts[0] != texts[1] == encode({"a": [value]})
