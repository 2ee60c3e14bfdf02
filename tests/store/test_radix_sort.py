"""The radix sort gives index entries the order that comparing their keys does."""

from operator import itemgetter

from hypothesis import given
from hypothesis import strategies as st

from mapfold.core.store import entries
from mapfold.core.store.radix_sort import sorted_steps
from mapfold.core.values.order import inverted, sort_key
from mapfold.core.values.stored import canonical
from tests import strategies


@given(st.lists(strategies.values, min_size=1, max_size=8), st.booleans())
def test_entries_come_by_key_and_then_as_given(values, descends):
    keys = [inverted(key) if descends else key for key in map(sort_key, canonical(values * 2))]
    numbers = range(len(keys), 0, -1)
    steps = sorted_steps(keys, numbers, max(map(len, keys)), 3)
    found = [entry for step in steps for entry in zip(*step, strict=True)]
    assert found == sorted(zip(keys, numbers, strict=True), key=itemgetter(0))


def test_an_index_that_was_sorted_so_is_valid(db, monkeypatch):
    monkeypatch.setattr(entries, "_MANY_ENTRIES", 1)
    db.command({"insert": "c", "documents": [{"_id": n, "a": f"k{n % 13}"} for n in range(99)]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"a": -1}}]})
    assert db.command({"validate": "c"})["valid"]
    assert db.command({"count": "c", "query": {"a": "k1"}, "hint": {"a": -1}})["n"] == 8
