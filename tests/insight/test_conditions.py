import random
from datetime import datetime

import pytest

from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.insight.builders.conditions import (
    ConditionGroup,
    FieldCondition,
    Verbatim,
    clause_for,
    to_filter,
)
from mapfold.core.insight.builders.recognition import from_filter
from mapfold.core.javascript.literal import parse_document
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.types import MISSING

ARRAYS = {"g", "tags", "g.h"}


def found(db, filter):
    return [row["_id"] for row in db.rows(db.command({"find": "c", "filter": filter}))]


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([("a", "$gt", 1), ("a", "$lt", 5)], "{a: {$gt: 1, $lt: 5}}"),
        ([("a", "contains", "1.5 (x)")], r"{a: /1\.5 \(x\)/i}"),
        ([("g.a", "$eq", 1), ("g.b", "$gt", 2)], "{g: {$elemMatch: {a: 1, b: {$gt: 2}}}}"),
        ([("g.a", "$gt", 1), ("g.a", "$lt", 5)], "{g: {$elemMatch: {a: {$gt: 1, $lt: 5}}}}"),
        ([("tags", "$gt", 1), ("tags", "$lt", 5)], "{tags: {$elemMatch: {$gt: 1, $lt: 5}}}"),
        ([("tags", "$eq", 1), ("tags", "$eq", 2)], "{tags: 1, $and: [{tags: 2}]}"),
        ([("g.a", "$ne", 1), ("g.b", "$ne", 2)], '{"g.a": {$ne: 1}, "g.b": {$ne: 2}}'),
        ([("g.0.a", "$eq", 1), ("g.0.b", "$eq", 2)], '{"g.0.a": 1, "g.0.b": 2}'),
        (
            [("g.h.a", "$eq", 1), ("g.h.b", "$eq", 2)],
            "{g: {$elemMatch: {h: {$elemMatch: {a: 1, b: 2}}}}}",
        ),
        (
            [("g.at", "day", datetime(2025, 1, 31))],
            '{g: {$elemMatch: {at: {$gte: ISODate("2025-01-31T00:00:00Z"), '
            '$lt: ISODate("2025-02-01T00:00:00Z")}}}}',
        ),
    ],
)
def test_rows_and_text_say_the_same(rows, text):
    group = ConditionGroup(tuple(FieldCondition(*each) for each in rows))
    assert shell_text(to_filter(group, ARRAYS)) == text
    assert from_filter(parse_document(text), ARRAYS) == group


def test_what_no_row_can_say_is_kept():
    filter = {"a": {"$mod": [2, 0]}}
    assert from_filter(filter).items == (Verbatim(filter),)


def test_any_filter_keeps_its_meaning_through_the_rows(db):
    chance = random.Random(5)

    def number():
        return chance.randrange(4)

    def element():
        return {name: number() for name in "ab" if number()}

    def check():
        operators = chance.sample(["$gt", "$lte", "$ne", "$eq", "$exists"], chance.randint(1, 2))
        tests = [number(), {"$in": [number(), number()]}, {name: number() for name in operators}]
        return chance.choice([*tests, tests[2]])

    def clause(depth):
        kind = chance.randrange(8 if depth else 6)
        if kind < 4:
            return chance.choice(["a", "g.a", "g.b", "tags"]), check()
        if kind == 4:
            names = chance.sample("ab", chance.randint(1, 2))
            return "g", {"$elemMatch": {name: check() for name in names}}
        if kind == 5:
            return "tags", {"$elemMatch": {"$gt": number(), "$lte": number()}}
        parts = [filter(depth - 1) for _ in range(chance.randint(1, 3))]
        return chance.choice(["$and", "$or", "$nor"]), parts

    def filter(depth):
        return dict(clause(depth) for _ in range(chance.randint(1, 3)))

    documents = [
        {
            "_id": n,
            **element(),
            "g": [element() for _ in range(number())],
            "tags": [number() for _ in range(number())],
        }
        for n in range(60)
    ]
    db.command({"insert": "c", "documents": documents})
    for _ in range(500):
        typed = filter(2)
        assert found(db, to_filter(from_filter(typed, ARRAYS), ARRAYS)) == found(db, typed), typed


@pytest.mark.parametrize(
    ("path", "value", "ids"),
    [
        (("a",), None, [1]),
        (("a",), MISSING, [2, 3]),
        (("x.y",), 1, [2]),
        (("x.y",), MISSING, [1, 3]),
        (("l", "1", "p.q"), 2, [3]),
    ],
)
def test_filtering_by_a_value_finds_only_that_value(db, path, value, ids):
    documents = [
        {"_id": 1, "a": None},
        {"_id": 2, "x.y": 1},
        {"_id": 3, "x": {"y": 1}, "l": [0, {"p.q": 2}]},
    ]
    db.command({"insert": "c", "documents": documents})
    assert found(db, clause_for(path, value)) == ids


@pytest.mark.parametrize("column", [("Order No.",), ("a", "$ paid"), ("St.", "b")])
def test_a_row_on_a_field_with_no_path_is_read_back_from_its_text(column):
    day = datetime(2025, 1, 31)
    values = {"value": [1.5, "a", day], "values": [[1, "a"]], "text": ["a b"], "none": [None]}
    for name, operator in OPERATORS.items():
        for value in [day] if name == "day" else values[operator.operand]:
            row = FieldCondition(".".join(column), name, value, column)
            group = ConditionGroup((row, FieldCondition("n", "$eq", 1), row))
            text = shell_text(to_filter(group))
            read = from_filter(parse_document(text))
            assert read.items.count(row) == 2, text


def test_another_expression_on_such_a_field_is_kept_as_it_is():
    other = {"$expr": {"$gt": [{"$getField": {"field": {"$literal": "a."}, "input": "$b"}}, 1]}}
    assert from_filter(other).items == (Verbatim(other),)
