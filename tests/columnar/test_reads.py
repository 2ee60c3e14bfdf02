import math
import random
import sqlite3
import subprocess
import sys
import weakref
from collections import Counter
from contextlib import closing
from unittest import mock

import numpy as np
import pytest

import mapfold
from mapfold.core.columnar import frame, ranks, sums, values
from mapfold.core.columnar.policy import SWITCH
from mapfold.core.columnar.sorting import sorted_runs
from mapfold.core.query import scan
from mapfold.core.query.pipeline.join_table import JoinTable
from mapfold.core.query.pipeline.vectorized import grouping, joining
from mapfold.core.store.columns import segments
from mapfold.core.store.columns.building import of_values
from mapfold.core.store.columns.cache import SEGMENT_SIZE
from mapfold.core.values.order import inverted, sort_key
from mapfold.core.watch import Watch
from tests.columnar import commands, run
from tests.differential import data

TOTAL = {
    "aggregate": "c",
    "pipeline": [{"$group": {"_id": None, "n": {"$sum": "$n"}}}],
    "cursor": {},
}


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.setenv(SWITCH, "always")
    with mapfold.open(tmp_path / "w.mapfold") as db:
        db.command({"insert": "c", "documents": [{"_id": n, "n": n} for n in range(10)]})
        yield db


@pytest.mark.parametrize("seed", range(6))
def test_columns_answer_as_documents_do(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(grouping, "_MERGE_AT", 0)
        monkeypatch.setattr(scan, "_SORTS_IN_TWO_STEPS", 0)
        monkeypatch.setattr(scan, "_FIRST_PAGES", 2)
    assert list(run.differences(seed, tally := Counter())) == []
    assert tally["by columns"] > tally["commands"] / 2


@pytest.mark.parametrize("seed", range(40))
def test_a_sort_in_runs_is_stable_and_in_bson_order(seed):
    chance = random.Random(seed)
    url = lambda _: "https://example.org/" + commands.text(chance)  # noqa: E731
    makers = [data.scalar, data.value, commands.text, commands.number, commands.date, url]
    keys = [
        ([make(chance) for _ in range(300)], chance.random() < 0.5)
        for make in chance.choices(makers, k=2)
    ]

    def key(row):
        return [
            inverted(sort_key(each[row])) if down else sort_key(each[row]) for each, down in keys
        ]

    runs = sorted_runs([(of_values(each), down) for each, down in keys], np.arange(300), 2)
    assert np.concatenate(list(runs)).tolist() == sorted(range(300), key=key)


def test_sums_are_rounded_once():
    chance = random.Random(1)
    numbers = [chance.uniform(-1, 1) * 10.0 ** chance.randint(-30, 30) for _ in range(3000)]
    numbers += [-each for each in numbers if abs(each) > 1e-5]
    groups = np.array([hash(abs(each)) % 5 for each in numbers])
    totals = sums.rounded(sums.exact_terms(groups, 5, np.array(numbers)))
    assert totals.tolist() == [math.fsum(np.array(numbers)[groups == n]) for n in range(5)]


def test_values_too_large_for_columns_are_read_from_the_documents(db, monkeypatch):
    monkeypatch.setattr(segments, "_MOST_BYTES", 10)
    assert db.command(TOTAL)["cursor"]["firstBatch"] == [{"_id": None, "n": 45}]
    assert db.command({"count": "c", "query": {"n": {"$gt": 6}}})["n"] == 3


def test_a_stop_is_not_taken_for_a_reason_to_read_the_documents(db, monkeypatch):
    watch, load = Watch(), segments.cache.load
    monkeypatch.setattr(segments.cache, "load", lambda *place: watch.cancel() or load(*place))
    with pytest.raises(mapfold.Error, match="stopped"):
        db.command(TOTAL, watch)


def test_a_cursor_leaves_out_what_stopped_matching(db):
    db.command({"insert": "c", "documents": [{"_id": n, "n": n} for n in range(10, 400)]})
    find = {"find": "c", "filter": {"n": {"$gte": 0}}, "sort": {"n": -1}, "batchSize": 2}
    cursor = db.command(find)["cursor"]
    db.command({"update": "c", "updates": [{"q": {"_id": 0}, "u": {"n": -1}}]})
    rest = db.command({"getMore": cursor["id"], "collection": "c"})["cursor"]["nextBatch"]
    assert [each["_id"] for each in rest] == list(range(397, 0, -1))


def test_a_small_workspace_does_not_import_numpy(tmp_path, monkeypatch):
    monkeypatch.delenv(SWITCH, raising=False)
    script = f"""if True:
        import sys, mapfold
        with mapfold.open(sys.argv[1]) as db:
            db.command({{"insert": "c", "documents": [{{"n": 1}}]}})
            db.command({TOTAL})
            db.command({{"find": "c", "filter": {{"n": 1}}, "sort": {{"n": 1}}}})
        assert "numpy" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script, tmp_path / "w.mapfold"], check=True)


def test_each_document_gets_its_own_random_number(db):
    pipeline = [{"$group": {"_id": {"$multiply": [{"$rand": {}}, {"$min": ["$n", 1]}]}}}]
    assert len(db.command(TOTAL | {"pipeline": pipeline})["cursor"]["firstBatch"]) == 10


def test_ties_stay_in_order_across_equal_keys_of_different_types(db):
    documents = [
        {"_id": 10, "k": 1, "n": 9},
        {"_id": 11, "k": 1.0, "n": 0},
        {"_id": 12, "k": 1, "n": 0},
    ]
    db.command({"insert": "c", "documents": documents})
    group = {"_id": "$k", "best": {"$top": {"sortBy": {"n": 1}, "output": "$_id"}}}
    rows = db.command(TOTAL | {"pipeline": [{"$group": group}]})["cursor"]["firstBatch"]
    assert repr(rows[1]) == "{'_id': 1, 'best': 11}"


def test_a_statement_sees_what_earlier_ones_of_its_command_wrote(db):
    assert db.command({"count": "c", "query": {"n": 50}})["n"] == 0
    upsert = {"q": {"n": {"$in": [50]}}, "u": {"$inc": {"hits": 1}}, "upsert": True}
    moves = [{"q": {"n": {"$gt": 8, "$lt": 10}}, "u": {"$set": {"n": 50}}, "multi": True}] * 2
    counting = upsert | {"multi": True}
    reply = db.command({"update": "c", "updates": [upsert, upsert, counting, *moves, counting]})
    assert (reply["n"], len(reply["upserted"])) == (6, 1)
    found = db.command({"find": "c", "filter": {"n": 50}})["cursor"]["firstBatch"]
    assert [each["hits"] for each in found] == [1, 4]


def test_an_undone_write_leaves_the_columns_right(db):
    total = db.command(TOTAL)["cursor"]["firstBatch"]
    db.command({"delete": "c", "deletes": [{"q": {"n": 9}, "limit": 1}], "$undo": "token"})
    assert db.command({"distinct": "c", "key": "_id"})["values"] == list(range(9))
    db.command({"undo": "token"})
    assert db.command(TOTAL)["cursor"]["firstBatch"] == total
    assert db.command({"distinct": "c", "key": "_id"})["values"] == list(range(10))


def test_a_fault_in_a_field_that_nothing_reads_is_still_reported(db):
    db.command({"insert": "c", "documents": [{"_id": 10, "n": "text", "items": []}]})
    pipeline = [{"$set": {"items.n": {"$abs": "$n"}}}, {"$count": "n"}]
    answers = [run.answer(db, TOTAL | {"pipeline": pipeline}, each) for each in ("always", "never")]
    assert answers[0] == answers[1]
    assert answers[0].startswith("error 28765")


def test_a_sort_with_a_limit_lets_go_of_each_segment(tmp_path, monkeypatch):
    monkeypatch.setenv(SWITCH, "always")
    read, held, most_held = frame.read_segment, weakref.WeakSet(), []

    def reading(*arguments, **options):
        most_held.append(len(held))
        segment = read(*arguments, **options)
        held.add(segment.columns["text",].entries)
        return segment

    monkeypatch.setattr(frame, "read_segment", reading)
    with mapfold.open(path := tmp_path / "w.mapfold") as db:
        for part in range(6):
            documents = [{"n": n * 6 + part, "text": f"{part}-{n}"} for n in range(20)]
            db.command({"insert": "c", "documents": documents})
            with closing(sqlite3.connect(path)) as file, file:
                file.execute("UPDATE collection SET last_number = ?", ((part + 1) * SEGMENT_SIZE,))
        group = {"_id": None, "texts": {"$push": "$text"}}
        pipeline = [{"$sort": {"n": -1}}, {"$limit": 2}, {"$group": group}]
        [row] = db.command(TOTAL | {"pipeline": pipeline})["cursor"]["firstBatch"]
    assert row["texts"] == ["5-19", "4-19"]
    assert len(most_held) >= 6
    assert max(most_held) <= 1


@pytest.mark.parametrize("room", [10, 10_000])
def test_a_join_with_too_much_to_hold_reads_the_documents(db, monkeypatch, room):
    monkeypatch.setattr(joining, "_MOST_FOREIGN_BYTES", room)
    lookup = {"from": "c", "localField": "n", "foreignField": "_id", "as": "other"}
    group = {"_id": None, "n": {"$sum": "$other.n"}}
    pipeline = [{"$lookup": lookup}, {"$unwind": "$other"}, {"$group": group}]
    with mock.patch.object(JoinTable, "find", autospec=True, side_effect=JoinTable.find) as find:
        rows = db.command(TOTAL | {"pipeline": pipeline})["cursor"]["firstBatch"]
    assert rows == [{"_id": None, "n": 45}]
    assert find.called == (room == 10)


@pytest.mark.parametrize(
    "command",
    [
        {"count": "odd", "query": {"": {"$exists": True}}},
        {"find": "odd", "filter": {"": 5}},
        {"find": "odd", "sort": {"o": -1}},
        {"distinct": "odd", "key": "o"},
        TOTAL | {"aggregate": "odd", "pipeline": [{"$sort": {"o": 1}}, {"$group": {"_id": "$o"}}]},
        {"count": "odd", "query": {"$expr": {"$in": ["$_id", [*range(0, 90, 3)]]}}},
        {"count": "odd", "query": {"$expr": {"$gt": [{"$sum": "$list"}, 9]}}},
    ],
    ids=str,
)
def test_what_columns_cannot_hold_is_answered_from_the_documents(db, monkeypatch, command):
    monkeypatch.setattr(ranks, "_MOST_DECODED", 8)
    monkeypatch.setattr(values, "_MOST_ITEMS", 40)
    documents = [{"_id": n, "o": {"a": n * 7 % 30}, "list": [n, 1]} for n in range(30)]
    db.command({"insert": "odd", "documents": [*documents, {"_id": 30, "": 5}]})
    answer = run.answer(db, command, "always")
    assert answer == run.answer(db, command, "never")
    assert not answer.startswith("error")
