import random

import pytest

from mapfold.core.browsing.cells import columns_of
from mapfold.core.browsing.pages import Pages
from mapfold.core.browsing.sources import PAGE_SIZE
from mapfold.core.field_order import merged_order
from mapfold.core.watch import Watch


@pytest.mark.parametrize(
    ("orders", "merged"),
    [
        ("ac abc", "abc"),
        ("ac ab bc", "abc"),
        ("acd ae abc", "abcde"),
        ("abc cba d", "abcd"),
        ("", ""),
    ],
)
def test_orders_are_merged(orders, merged):
    assert "".join(merged_order(orders.split())) == merged


def test_rows_with_gaps_keep_their_order_and_no_name_is_lost():
    chance = random.Random(1)
    for _ in range(200):
        rows = [chance.sample(range(9), chance.randrange(9)) for _ in range(5)]
        assert sorted(merged_order(rows)) == sorted(set().union(*rows))
        merged = merged_order(map(sorted, rows))
        assert all([name for name in merged if name in row] == sorted(row) for row in rows)


def test_a_column_that_starts_empty_keeps_its_place():
    documents = [{"a": {"y": 1}, "c": 1}] * PAGE_SIZE + [{"a": {"x": 1, "y": 1}, "b": 1, "c": 1}]
    pages = Pages(iter(documents), {})
    pages.read_to(len(documents), Watch())
    assert list(pages.columns) == columns_of(documents) == [("a", "x"), ("a", "y"), ("b",), ("c",)]
