"""Kill a process while it writes, and see what the workspace holds.

MAPFOLD_KILLS=100 pytest tests/store/test_durability.py
"""

import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import mapfold
from tests.conformance import check

KILLS = int(os.environ.get("MAPFOLD_KILLS", "8"))
SIZE = 1500
ALL = range(SIZE)

CHILD = """
import itertools, sys, mapfold
from tests.store.test_durability import WORK
with mapfold.open(sys.argv[1]) as db:
    for step in itertools.count(1):
        assert "writeErrors" not in db.command(WORK[sys.argv[2]][0](step))
        print(step, flush=True)
"""


def job(mode, value):
    return {
        "mapReduce": "source",
        "map": f"function () {{ emit(this._id, {value}); }}",
        "reduce": "function (key, values) { return Array.sum(values); }",
        "out": {mode: "target"},
    }


def rows(identifiers, value):
    return [{"_id": each, "value": value} for each in identifiers]


def insert(step):
    return {"insert": "target", "documents": rows(range(step * SIZE, (step + 1) * SIZE), step)}


def build_index(step):
    index = {"key": {"value": 1, f"f{step}": 1}, "name": f"index {step}"}
    if step % 2:
        return {"createIndexes": "target", "indexes": [index]}
    return {"dropIndexes": "target", "index": f"index {step - 1}"}


def everywhere(steps):
    return rows(ALL, steps), []


# Each kind of work: its command for a step; the documents and extra indexes after so many steps.
WORK = {
    "insert": (
        insert,
        lambda steps: ([row for each in range(steps + 1) for row in insert(each)["documents"]], []),
    ),
    "update": (
        lambda step: {
            "update": "target",
            "updates": [
                {"q": {"_id": {"$mod": [2, half]}}, "u": {"$inc": {"value": 1}}, "multi": True}
                for half in (0, 1)
            ],
        },
        everywhere,
    ),
    "index": (build_index, lambda steps: (rows(ALL, 0), [f"index {steps}"] * (steps % 2))),
    "replace": (lambda step: job("replace", step), everywhere),
    "merge": (lambda step: job("merge", step), everywhere),
    "reduce": (lambda step: job("reduce", 1), everywhere),
}


def acknowledged_before_kill(path, kind, chance):
    arguments = [sys.executable, "-c", CHILD, path, kind]
    root = Path(__file__).parents[2]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, cwd=root) as child:
        try:
            assert child.stdout.readline() == "1\n"
            time.sleep(chance.uniform(0, 0.25))
            assert child.poll() is None
        finally:
            child.kill()
        return 1 + child.stdout.read().count("\n")


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_killed_process_loses_no_write_and_leaves_none_half_done(tmp_path, seed):
    path, kind = tmp_path / "killed.mapfold", list(WORK)[seed % len(WORK)]
    with mapfold.open(path) as db:
        check.populate(db.command, dict.fromkeys(["source", "target"], rows(ALL, 0)))
        db.command({"createIndexes": "target", "indexes": [{"key": {"value": 1}, "name": "value"}]})

    steps = acknowledged_before_kill(path, kind, random.Random(seed))

    with mapfold.open(path) as db:
        find = {"find": "target", "sort": {"_id": 1}}
        documents = check.answer(db.command, find)["docs"]
        indexes = check.answer(db.command, {"listIndexes": "target"})["docs"]
        names = [index["name"] for index in indexes]
        # The step under way may have landed just before it could be acknowledged.
        is_whole = (documents, names[2:]) in map(WORK[kind][1], (steps, steps + 1))
        assert is_whole, f"{kind}, after step {steps}"
        assert db.command({"count": "target"})["n"] == len(documents)
        for name in names[1:]:
            for value in range(steps + 2):
                count = {"count": "target", "query": {"value": value}, "hint": name}
                assert db.command(count)["n"] == sum(each["value"] == value for each in documents)
    with closing(sqlite3.connect(path)) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert sorted(file.execute("SELECT name FROM collection")) == [("source",), ("target",)]
