"""An idle worker does not hold on to the memory of long work."""

import pytest

import mapfold
from mapfold.core.mapreduce.columnar.making import ColumnMaker
from mapfold.core.workers import pool


@pytest.mark.parametrize(("most_bytes", "is_kept"), [(2**40, True), (2**20, False)])
def test_a_process_that_has_grown_is_replaced(monkeypatch, most_bytes, is_kept):
    monkeypatch.setattr(pool, "_LONG_SECONDS", -1)
    monkeypatch.setattr(pool, "_MOST_IDLE_BYTES", most_bytes)
    with pool.Worker(mapfold.Watch(), ColumnMaker) as first:
        first.receive()
    assert first._process.is_alive == is_kept
    with pool.Worker(mapfold.Watch(), ColumnMaker) as second:
        second.receive()
    assert (second._process is first._process) == is_kept
