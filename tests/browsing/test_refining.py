import math
from datetime import datetime

import pytest
from bson import Decimal128

import mapfold
from mapfold.core.browsing.conditions import ColumnCondition
from mapfold.core.browsing.refining import RowGrouping, refined, size_of
from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import ColumnSort, Query
from mapfold.core.insight.builders.comparisons import OPERATORS
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch

DAY = datetime(2025, 1, 2, 3)
VALUES = [3, 7.5, "3", "Ab", "$x", "", None, math.nan, [1, "ab", None], [], DAY, True, {"a": 1}]
ODD = [("Order No.",), ("$price",), ("in", "a.b")]
DOCUMENTS = [
    *(
        {"_id": n, "plain": value, "Order No.": value, "$price": value, "in": {"a.b": value}}
        for n, value in enumerate(VALUES)
    ),
    {"_id": 99, "in": 5},
]
OPERANDS = {
    "value": [3, "Ab", "$x", DAY, None],
    "values": [[3, "ab"], [None]],
    "text": ["a", "b"],
    "none": [None],
}


@pytest.fixture(params=["workspace", "server"])
def stored(request, db):
    def fill(database):
        database.command({"insert": "odd_names", "documents": DOCUMENTS})
        return Query(database, Namespace("test", "odd_names"))

    if request.param == "workspace":
        yield fill(db)
    else:
        with mapfold.open(request.getfixturevalue("mongod")) as server:
            yield fill(server.use("test"))
            server.use("test").command({"drop": "odd_names"})


def ids(source, order=None):
    return [row["_id"] for row in source.documents(order, Watch())]


def test_any_name_filters_as_a_plain_one_does(stored):
    for name, operator in OPERATORS.items():
        for operand in OPERANDS[operator.operand]:
            expected = ids(refined(stored, [ColumnCondition(("plain",), name, operand)]))
            for column in (("plain",), *ODD):
                step = ColumnCondition(column, name, operand)
                assert ids(refined(stored, [step])) == expected, step
                assert ids(refined(Rows(DOCUMENTS), [step])) == expected, step


@pytest.mark.parametrize("descending", [False, True])
def test_any_name_sorts_as_a_plain_one_does(stored, descending):
    # Those that tie with null may come in any order.
    source = Query(stored.database, stored.namespace, {"_id": {"$nin": [6, 8]}}, {}, {"plain": 1})
    plain, *odd = (
        repr(list(source.documents(ColumnSort(column, descending), Watch())))
        for column in (("plain",), *ODD)
    )
    assert odd == [plain] * len(ODD)


def test_groups_count_and_sum_every_row():
    rows = [{"k": ["a", 1, 1.0, None][n % 4], "value": {"n": n}} for n in range(1000)]
    rows += [{"value": {"n": Decimal128("0.5")}}, {"k": "a", "value": {"n": "7"}}]
    groups = refined(Rows(rows), [grouping := RowGrouping(("k",), (("value", "n"),))])
    found = list(groups.documents(None, Watch()))
    assert found == [
        {"_id": {"k": None}, "count": 251, "sum": {"n": Decimal128("125250.5")}},
        {"_id": {"k": 1}, "count": 500, "sum": {"n": 249750}},
        {"_id": {"k": "a"}, "count": 251, "sum": {"n": 124500}},
    ]
    for group in found:
        members = refined(Rows(rows), [grouping.condition_for(group)])
        assert size_of(members, Watch()) == group["count"]
