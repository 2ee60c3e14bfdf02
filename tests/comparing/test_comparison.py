"""Two results compared by key."""

import math
import tracemalloc
from itertools import combinations

import pytest
from bson import Decimal128, Int64
from hypothesis import given
from hypothesis import strategies as st

from mapfold.core.browsing.rows import Rows
from mapfold.core.browsing.sources import Query
from mapfold.core.comparing.changes import KINDS, ChangeCounts
from mapfold.core.comparing.comparison import FilteredChanges, compare, snapshot
from mapfold.core.comparing.grid import ChangeGrid
from mapfold.core.errors import Error
from mapfold.core.namespace import Namespace
from mapfold.core.watch import Watch


def rows(values):
    return Rows({"_id": key, "value": value} for key, value in values.items())


def compared(before, after):
    return compare(rows(before), rows(after), Watch())


class Generated:
    def __init__(self, size, value):
        self.size, self.value = size, value

    def documents(self, order, watch):
        yield from ({"_id": key, "value": self.value(key)} for key in range(self.size))


@pytest.mark.parametrize(
    ("before", "after", "fields"),
    [
        (3, 3.0, []),
        (Int64(3), Decimal128("3.00"), []),
        (0.1 + 0.2, 0.3, []),
        ([math.nan], [float("nan")], []),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
        (1e15, 1e15 + 1, ["value"]),
        ("3", 3, ["value"]),
        ({"a": [1]}, {"a": [True]}, ["value.a.0"]),
        ({"a": None}, {}, ["value.a"]),
        ([1], [1, 2], ["value"]),
        ({"a": 1, "b": 2, "c": 3}, {"a": 0, "b": 2, "d": 3}, ["value.a", "value.c", "value.d"]),
    ],
)
def test_which_values_differ(before, after, fields):
    changes = compared({1: before}, {1.0: after})
    assert [each.field for change in changes for each in change.differences()] == fields


RESULTS = st.dictionaries(st.none() | st.integers(0, 9) | st.text("ab", max_size=2), st.booleans())


@given(RESULTS, RESULTS)
def test_rows_in_any_order_compare_as_dictionaries_do(before, after):
    common = before.keys() & after.keys()
    wanted = {key: "changed" for key in common if before[key] != after[key]}
    wanted |= dict.fromkeys(after.keys() - common, "added")
    wanted |= dict.fromkeys(before.keys() - common, "removed")
    comparison = compared(before, after)
    assert {change.row["_id"]: change.kind for change in comparison} == wanted
    assert comparison.counts.differing == len(wanted)
    assert comparison.counts.unchanged == len(before | after) - len(wanted)


def test_rows_without_a_key_pair_in_order():
    comparison = compare(Rows([{"n": 1}, {"n": 2}]), Rows([{"n": 1}, {"n": 3}, {}]), Watch())
    assert comparison.counts == ChangeCounts(changed=1, added=1, unchanged=1)
    assert comparison.counts.wording == "1 changed, 1 added"


def test_a_filter_finds_each_change_by_position():
    before = {key: key % 2 for key in range(1500) if key % 700}
    comparison = compared(before, dict.fromkeys(range(1200), 0))
    for kinds in [*combinations(KINDS, 1), KINDS]:
        filtered = FilteredChanges(comparison, kinds)
        wanted = [change for change in comparison if change.kind in kinds]
        assert [filtered[position] for position in range(len(filtered))] == wanted


def test_a_snapshot_outlasts_its_collection(db):
    db.command({"insert": "out", "documents": [{"_id": key, "value": 1} for key in range(500)]})
    output = Query(db, Namespace("test", "out"))
    baseline = snapshot(output, Watch())
    db.command({"delete": "out", "deletes": [{"q": {"_id": {"$gt": 496}}, "limit": 0}]})
    assert compare(baseline, output, Watch()).counts == ChangeCounts(removed=3, unchanged=497)


def test_it_reports_progress_and_stops():
    watch = Watch(lambda stage, done, total: done and watch.cancel())
    endless = Generated(10**12, lambda key: 0)
    with pytest.raises(Error, match="stopped"):
        compare(endless, endless, watch)


def test_differences_are_not_held():
    sides = [Generated(4000, lambda key, sign=sign: f"{key}{sign * 10_000}") for sign in "ab"]
    tracemalloc.start()
    comparison = compare(*sides, Watch())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert comparison.counts.changed == 4000
    assert held < 2**20


def names(grid):
    return [column.name for column in grid.columns]


def test_the_fields_that_changed_most_come_first():
    before = {key: {"a": 0, "b": 0, "c": 0} for key in range(3)}
    after = {key: {"a": 0, "b": key == 1 or 0, "c": 1} for key in range(3)}
    grid = ChangeGrid.of(compared(before, after), Watch())
    pairs = ["value.c before", "value.c after", "value.b before", "value.b after"]
    assert names(grid) == ["_id", *pairs, "value.a"]
    assert not grid.hides_differences


def test_an_object_that_is_keyed_by_data_is_one_pair_of_columns():
    before, after = ({key: {f"word{key}": count} for key in range(50)} for count in (1, 2))
    grid = ChangeGrid.of(compared(before, after), Watch())
    assert names(grid) == ["_id", "value before", "value after"]
    assert grid.hides_differences
