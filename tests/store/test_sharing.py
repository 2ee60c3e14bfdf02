"""Two processes on one workspace."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

import mapfold
from mapfold.core.store import file

# It stops in the middle of a write, with one document changed, until it reads a line.
HOLDER = """
import sys, mapfold
from mapfold.core.watch import Watch

class Pause(Watch):
    def check(self):
        if db.file.is_writing and db.file.execute("SELECT total_changes()").fetchone()[0]:
            print("holding", flush=True)
            sys.stdin.readline()

add = {"q": {}, "u": {"$inc": {"n": 1}}}
with mapfold.open(sys.argv[1]) as db:
    db.command({"update": "c", "updates": [add, {**add, "q": {"_id": "none"}}]}, Pause())
"""
COUNTER = """
import sys, mapfold
with mapfold.open(sys.argv[1]) as db:
    for _ in range(40):
        reply = db.command({"findAndModify": "c", "update": {"$inc": {"n": 1}}})
        print(reply["value"]["n"])
"""
ADD_TEN = {"update": "c", "updates": [{"q": {}, "u": {"$inc": {"n": 10}}}]}


@pytest.fixture(autouse=True)
def counter(db):
    db.command({"insert": "c", "documents": [{"_id": 1, "n": 0}]})


def count(db):
    return db.command({"find": "c"})["cursor"]["firstBatch"][0]["n"]


def start(script, db):
    arguments = [sys.executable, "-c", script, db.file.path]
    return subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@contextmanager
def another_writer(db):
    with start(HOLDER, db) as child:
        assert child.stdout.readline() == "holding\n"
        yield child
        child.stdin.close()
        assert child.wait() == 0


def test_readers_go_on_beside_a_writer_and_see_only_finished_writes(db):
    job = {"mapReduce": "c", "map": "emit(1, this.n)", "reduce": "function (k, v) { return v[0]; }"}
    with another_writer(db), mapfold.open(db.file.path) as newcomer:
        assert count(db) == count(newcomer) == 0
        assert db.command(job | {"out": {"inline": 1}})["results"] == [{"_id": 1, "value": 0}]
    assert count(db) == 1


def test_a_writer_waits_its_turn(db):
    waiting = threading.Thread(target=db.command, args=[ADD_TEN])
    with another_writer(db):
        waiting.start()
        waiting.join(0.2)
        assert waiting.is_alive()
    waiting.join()
    assert count(db) == 11


def test_a_writer_that_gives_up_says_who_is_in_the_way(db, monkeypatch):
    monkeypatch.setattr(file, "WRITER_PATIENCE_SECONDS", 0.1)
    with another_writer(db) as child, pytest.raises(mapfold.Error) as caught:
        db.command(ADD_TEN)
    assert caught.value.code == 24
    assert (
        "another program" if os.name == "nt" else f"(process {child.pid})"
    ) in caught.value.message
    assert count(db) == 1


def test_a_time_limit_ends_the_wait(db):
    with another_writer(db), pytest.raises(mapfold.Error) as caught:
        db.command(ADD_TEN | {"maxTimeMS": 50})
    assert (caught.value.code, count(db)) == (50, 1)


def test_two_processes_never_take_the_same_number(db):
    children = [start(COUNTER, db), start(COUNTER, db)]
    taken = [int(line) for child in children for line in child.communicate()[0].split()]
    assert sorted(taken) == list(range(80))


def test_a_run_keeps_the_log_though_the_program_has_read_the_file_itself(db):
    db.command({"insert": "c", "documents": [{"n": 1}] * 2100})
    db.file.path.read_bytes()
    job = {"map": "emit(1, this.n)", "reduce": "(k, v) => Array.sum(v)", "out": "totals"}
    db.command({"mapReduce": "c", **job})
    code = "import sys, mapfold; print(mapfold.open(sys.argv[1]).command({'count': 'totals'})['n'])"
    assert subprocess.check_output([sys.executable, "-c", code, db.file.path]).strip() == b"1"
