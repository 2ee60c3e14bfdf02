import random
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold
from mapfold.core.namespace import Namespace
from mapfold.core.store import catalog
from mapfold.core.store.columns.building import of_values
from mapfold.core.store.columns.column import Kind
from mapfold.core.store.columns.segments import read_segment, segments
from mapfold.core.store.columns.serialization import from_bytes, to_bytes
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.values.stored import canonical, encode
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from tests import strategies


@pytest.fixture
def path(tmp_path):
    return tmp_path / "w.mapfold"


def read(path, *paths):
    with WorkspaceFile(path) as file, file.reading():
        collection = catalog.find(file, Namespace("test", "c"))
        return [read_segment(collection, index, paths, Watch()) for index in segments(collection)]


def values(path, name):
    return [each for part in read(path, (name,)) for each in part.columns[name,].values()]


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(strategies.values | st.just(MISSING), max_size=8))
def test_a_column_gives_back_every_value(found):
    found = canonical(found * 3)
    assert encode(from_bytes(to_bytes(of_values(found))).values()) == encode(found)


def test_columns_follow_single_writes_without_being_made_again(path):
    rng = random.Random(1)
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": [{"_id": n, "a": n} for n in range(3000)]})
        values(path, "a")
        stored = sql(path, "SELECT data FROM typed_column WHERE path != ''")
        for step in range(90):
            wanted, value = {"_id": rng.randrange(3000)}, rng.choice(["x", None, [1, "y"], 2.5])
            commands = [
                {"insert": "c", "documents": [{"a": value}]},
                {"update": "c", "updates": [{"q": wanted, "u": {"a": value}}]},
                {"delete": "c", "deletes": [{"q": wanted, "limit": 1}]},
            ]
            db.command(commands[step % 3])
            found = db.command({"find": "c", "batchSize": 9999})["cursor"]["firstBatch"]
            assert values(path, "a") == [each["a"] for each in found]
            if step == 20:
                assert sql(path, "SELECT data FROM typed_column WHERE path != ''") == stored != []


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM typed_column WHERE path = ''",
        "UPDATE typed_column SET data = CAST('[6]' AS BLOB) WHERE path = ''",
        "UPDATE typed_column SET data = substr(data, 1, 40) WHERE path != ''",
        "UPDATE typed_column SET data = NULL IS NULL",
    ],
)
def test_a_damaged_cache_is_not_believed(path, damage):
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": [{"_id": n, "a": n} for n in range(5)]})
        values(path, "a")
        db.command({"update": "c", "updates": [{"q": {"_id": 1}, "u": {"a": "new"}}]})
        sql(path, damage)
        assert values(path, "a") == values(path, "a") == [0, "new", 2, 3, 4]


def test_a_path_through_an_array_has_an_item_for_each_element(path):
    documents = [{"a": {"b": 1.5}}, {"a": [{"b": "x"}, 3]}, {"a": {"b": None}}, {}]
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": documents})
    [segment] = read(path, ("a", "b"))
    column = segment.columns["a", "b"]
    assert column.kinds.tolist() == [Kind.DOUBLE, Kind.THROUGH, Kind.NULL, Kind.MISSING]
    assert column.entries.items_of(column.codes).values() == ["x", MISSING]


@pytest.mark.parametrize(("count", "size", "is_kept"), [(10_000, 1, 1), (9, 2**20, 1), (99, 99, 0)])
def test_only_a_large_collection_gets_columns(path, monkeypatch, count, size, is_kept):
    monkeypatch.delenv("MAPFOLD_COLUMNS", raising=False)
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": [{"n": n, "s": "x" * size} for n in range(count)]})
    with mapfold.open(path) as db:  # Or the insert's checkpoint may still keep the file busy.
        assert db.command({"count": "c", "query": {"n": {"$lt": 5}}})["n"] == 5
    assert sql(path, "SELECT count(*) > 0 FROM typed_column") == [(is_kept,)]


@pytest.mark.parametrize("lists", [([], [None]), ([None], [])])
def test_a_value_is_not_found_in_another_row_s_array(path, monkeypatch, lists):
    """Ranks have gaps, so one can be as large as the count of values."""
    monkeypatch.setenv("MAPFOLD_COLUMNS", "always")
    with mapfold.open(path) as db:
        documents = [{"n": 1 if each else 2, "list": each} for each in lists]
        db.command({"insert": "c", "documents": documents})
        assert db.command({"count": "c", "query": {"$expr": {"$in": ["$n", "$list"]}}})["n"] == 0
