import math
import random
from datetime import datetime

import pytest
from bson import Decimal128, Int64

import mapfold
from mapfold.core.editing.differences import same
from mapfold.core.editing.preview import preview_update, update_all
from mapfold.core.editing.revision import Revision, merged, with_value
from mapfold.core.editing.target import EditedCollection
from mapfold.core.javascript.literal import parse_document
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch
from mapfold.gui.tabs.collection.editing.document import document_text

NAMES = ["a", "b.c", "$d", "", "0", "10", "$date", "__proto__", "<b>x</b>"]
VALUES = [0.0, -0.0, 0, Int64(0), Decimal128("0.0"), math.nan, None, "", "$a", "x\u2029", True]


@pytest.fixture
def target(tmp_path):
    with mapfold.open(tmp_path / "work.mapfold") as database:
        yield EditedCollection(database, Namespace("test", "things"), Watch())


def made_up(chance, depth):
    if not depth or chance.random() < 0.4:
        return chance.choice([*VALUES, datetime(2025, 1, 2)])
    if chance.random() < 0.3:
        return [made_up(chance, depth - 1) for _ in range(chance.randint(1, 3))]
    return {name: made_up(chance, depth - 1) for name in chance.sample(NAMES, 3)}


def test_an_edit_changes_one_value_whatever_the_names_and_types(target):
    chance = random.Random(5)
    for number in range(60):
        before = {"_id": number} | {name: made_up(chance, 3) for name in chance.sample(NAMES, 4)}
        target.command("insert", documents=[before])
        after = parse_document(document_text(before))
        assert same(after, before)
        holder, step = after, chance.choice(list(after)[1:])
        path = [step]
        while type(holder[step]) in (dict, list):
            holder = holder[step]
            step = chance.choice(list(holder) if type(holder) is dict else range(len(holder)))
            path.append(str(step))
        holder[step] = "new"
        Revision(before, with_value(before, tuple(path), "new")).save(target)
        assert same(target.stored(before), after)


def test_a_change_of_type_alone_is_noticed(target):
    target.command("insert", documents=[{"_id": 1, "a": 1.0, "b": 1}])
    revision = Revision({"_id": 1, "a": 1, "b": 1}, {"_id": 1, "a": 1, "b": 2})
    with pytest.raises(mapfold.Error, match=r"a is now 1\.0"):
        revision.save(target)
    assert same(revision.save(target, anyway=True), {"_id": 1, "a": 1.0, "b": 2})


def test_hidden_fields_stay(target):
    target.command("insert", documents=[{"_id": 1, "a": [{"x": 1, "y": 2}], "b": 3}])
    shown = {"_id": 1, "a": [{"y": 2}]}
    Revision(shown, with_value(shown, ("a", "0", "y"), 9), {"a.y": 1}).save(target)
    assert same(target.stored(shown), {"_id": 1, "a": [{"x": 1, "y": 9}], "b": 3})


def test_a_place_in_an_array_that_has_shifted_is_refused():
    with pytest.raises(mapfold.Error, match="overwrite"):
        merged({"a": [1, 2]}, {"a": [1, 3]}, {"a": [0, 1, 2]})


@pytest.mark.parametrize("projection", [{}, {"a.n": 1}])
def test_an_array_that_was_reordered_is_refused(target, projection):
    current = {"_id": 1, "a": [{"n": 2}, {"n": 1}]}
    target.command("insert", documents=[current])
    seen = {"_id": 1, "a": [{"n": 1}, {"n": 2}]}
    with pytest.raises(mapfold.Error, match="overwrite"):
        Revision(seen, with_value(seen, ("a", "0", "n"), 9), projection).save(target, anyway=True)
    assert target.stored(seen) == current


@pytest.mark.parametrize(
    ("query", "changed"),
    [
        ("{}", [1, 2, 3]),
        ('{"a.n": 1}', [1]),
        ("{a: {n: 2}}", [2]),
        ("{a: {$size: 3}}", [1, 2, 3]),
        ("{a: {$elemMatch: {n: {$gt: 1, $lt: 3}}}}", [2]),
        ("{a: {$all: [{$elemMatch: {n: 1}}, {$elemMatch: {n: 2}}]}}", [1, 2]),
        ('{"a.n": {$all: [1, 3]}}', [1, 3]),
        ('{"a.n": 1, $and: [{"a.n": 3}]}', [1, 3]),
        ('{_id: 1, $or: [{"a.n": 1}, {"a.n": 3}]}', [1, 3]),
    ],
)
def test_only_the_matching_elements_change(target, query, changed):
    target.command("insert", documents=[{"_id": 1, "a": [{"n": n} for n in (1, 2, 3)]}])
    update_all(target, parse_document(query), {"$set": {"a.$[match].hit": True}})
    assert [each["n"] for each in target.stored({"_id": 1})["a"] if "hit" in each] == changed


def test_matching_elements_are_found_in_nested_arrays(target):
    inner = [{"n": 1}, {"n": 2}]
    target.command("insert", documents=[{"_id": 1, "a": [{"k": k, "b": inner} for k in "xy"]}])
    query = {"a": {"$elemMatch": {"k": "y", "b.n": 2}}}
    update_all(target, query, {"$inc": {"a.$[match].b.$[match].n": 5}})
    assert [each["b"] for each in target.stored({"_id": 1})["a"]] == [inner, [{"n": 1}, {"n": 7}]]


@pytest.mark.parametrize("query", ['{"a.0.n": 1}', '{$or: [{"a.n": 1}, {b: 1}]}', '{$expr: "$a"}'])
def test_a_query_that_leaves_the_elements_unclear_is_refused(target, query):
    with pytest.raises(mapfold.Error, match="unclear"):
        update_all(target, parse_document(query), {"$set": {"a.$[match].n": 0}})


@pytest.mark.parametrize("name", ["Order No.", "No.of items"])
def test_a_name_with_a_dot_is_renamed(target, name):
    target.command("insert", documents=[{"_id": 1, name: 7, "n": 0}, {"_id": 2}])
    update = {"$rename": {name: "n"}}
    assert preview_update(target, {}, update).overwritten == {"n": 1}
    assert update_all(target, {}, update) == 1
    assert target.find({}, 2) == [{"_id": 1, "n": 7}, {"_id": 2}]
