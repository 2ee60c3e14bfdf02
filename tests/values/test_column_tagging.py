"""Documents that are encoded together get the texts, keys and refusals that each gets alone."""

import copy
import random
from datetime import UTC, date, datetime

import pytest
from bson import SON, Int64, ObjectId
from hypothesis import given
from hypothesis import strategies as st

from mapfold.core.query.encoding import encoded, encoded_together
from mapfold.core.values.column_tagging import FEW
from mapfold.core.values.types import MAX_DEPTH
from tests import strategies

EDGES = [
    *(None, True, "", 2**31 - 1, 2**31, -(2**31), -(2**31) - 1, Int64(1)),
    *(1.0, -0.0, 1e308, float("inf"), float("-inf"), float("nan"), ObjectId()),
    *(datetime(1969, 12, 31, 23, 59, 59, 999500), datetime.min, datetime(2020, 1, 1, tzinfo=UTC)),
    *([], (1, 2**40), {}, {"$date": 1}, {"7": 1}, SON(b=2**40)),
]


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


def endless():
    items = []
    items += [items] * 1000
    return items


@given(st.lists(strategies.values, min_size=1, max_size=4))
def test_any_values_are_encoded_alike(values):
    documents = [
        {"a": value, "_id": n, "b": {"c": [value, n]}} for n, value in enumerate(values * FEW)
    ]
    assert encoded_together(documents) == list(map(encoded, documents))


def test_mixed_and_missing_fields_are_encoded_alike_and_left_unchanged():
    chance = random.Random(1)
    for _ in range(200):
        few = chance.sample(EDGES, chance.randint(1, 3))
        values = chance.choice([few, [*few, few, {"x": few[0]}]])
        documents = [
            {"_id": chance.choice([n, n / 2, {"k": n}])}
            | {name: chance.choice(values) for name in chance.sample("abc", chance.randint(0, 3))}
            for n in range(4 * FEW)
        ]
        before = copy.deepcopy(documents)
        assert encoded_together(documents) == list(map(encoded, before))
        assert repr(documents) == repr(before)


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"a": 2**63},
        lambda: {"a": date(2020, 1, 1)},
        lambda: {"a": "\ud800"},
        lambda: {"a\0": 1},
        lambda: {1: 1},
        lambda: {"_id": [1]},
        lambda: {"a": endless()},
        lambda: nested(MAX_DEPTH + 1),
    ],
)
def test_refusals_keep_their_places_in_a_large_insert(db, make):
    assert encoded_together([make()] * FEW) is None
    documents = [make() if n in (300, 600) else {"n": n} for n in range(900)]
    for ordered, count, places in [(True, 300, [300]), (False, 898, [300, 600])]:
        reply = db.command({"insert": f"c{count}", "documents": documents, "ordered": ordered})
        assert (reply["n"], [each["index"] for each in reply["writeErrors"]]) == (count, places)


def test_the_limits_are_those_of_one_document():
    deepest = [{"_id": 1, **nested(MAX_DEPTH)}] * FEW
    assert encoded_together(deepest) == list(map(encoded, deepest))
    assert encoded_together([{"a": "x" * 2**24}] + [{"a": ""}] * FEW) is None
