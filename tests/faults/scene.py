"""A workspace to do harm to, and the ways to tell what it has left."""

import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mapfold
from mapfold.core.store.checksums import add_functions

ROOT = Path(__file__).parents[2]
COUNT = 2500  # One block of them can be cached.
SUM = "function (key, values) { return Array.sum(values); }"
TOTALS = {"mapReduce": "orders", "map": "emit(this.region, 1)", "reduce": SUM, "out": {"inline": 1}}
CLI = [sys.executable, "-m", "mapfold"]


def orders():
    chance = random.Random(1)
    return [
        {"_id": n, "region": f"r{n % 5}", "tags": [n % 3, 7], "note": chance.randbytes(60).hex()}
        for n in range(COUNT)
    ]


def make(path):
    with mapfold.open(path) as db:
        db.command({"insert": "orders", "documents": orders()})
        db.command({"insert": "totals", "documents": [{"_id": "old"}]})
        db.command({"createIndexes": "orders", "indexes": [{"key": {"tags": 1}, "name": "tags"}]})
        db.command({"count": "orders", "query": {"region": "r1"}})
    assert sql(path, "SELECT count(*) FROM column_cache") != [(0,)]


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        add_functions(connection)
        return connection.execute(statement).fetchall()


def names_in(folder):
    return [path.name for path in Path(folder).iterdir()]


def zero_a_page(path, table="documents_1"):
    """The last leaf of the table, which its root page points to."""
    [(root,)] = sql(path, f"SELECT rootpage FROM sqlite_schema WHERE name = '{table}'")
    [(size,)] = sql(path, "PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((root - 1) * size + 8)
        file.seek((int.from_bytes(file.read(4)) - 1) * size)
        file.write(bytes(size))


def job_file(folder, map, out="{inline: 1}"):
    path = folder / "job.js"
    path.write_text(f"db.orders.mapReduce(function () {{ {map} }}, {SUM}, {{out: {out}}})")
    return path


def run(*arguments, **options):
    arguments = list(map(str, arguments))
    return subprocess.run(arguments, capture_output=True, text=True, cwd=ROOT, **options)


def assert_plain_failure(outcome, words):
    assert "Traceback" not in outcome.stderr, outcome.stderr
    assert outcome.returncode == 1
    assert words in outcome.stderr


def assert_untouched(path):
    """All that `make` saved is there, and nothing else, in the workspace or beside it."""
    with mapfold.open(path) as db:
        assert list(db.rows(db.command({"find": "orders"}))) == orders()
        assert list(db.rows(db.command({"find": "totals"}))) == [{"_id": "old"}]
        report = db.command({"validate": 1})
        assert (report["errors"], report["nIndexes"]) == ([], 3)
    assert sql(path, "SELECT name FROM collection ORDER BY name") == [("orders",), ("totals",)]
    assert names_in(path.parent) == [path.name]
    assert names_in(os.environ["TMPDIR"]) == []
