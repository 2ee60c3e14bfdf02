"""How long the debugger takes to search the input, to record a call and to take a step.

python -m tests.benchmarks.debugger [--documents 200000] [--workspace FILE]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import mapfold
from mapfold.core.insight.debugger.breakpoints import Breakpoint
from mapfold.core.insight.debugger.cursor import Cursor
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.profile import profile
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.insight.debugger.search import search
from mapfold.core.javascript.source import SourcePlace
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch
from mapfold.core.workers.pool import warm_up
from tests.benchmarks.data import fill

MAP = """function () {
  var value = {views: 1, ms: this.ms, tags: 0};
  for (var i = 0; i < this.tags.length; i++) value.tags += this.tags[i].length;
  emit(this.geo.city, value);
}"""
REDUCE = """function (key, values) {
  var total = {views: 0, ms: 0, tags: 0};
  values.forEach(function (value) {
    for (var name in total) total[name] += value[name];
  });
  return total;
}"""
MAPS = {
    "three fields": MAP,
    "whole documents": MAP.replace("this.ms", "Object.keys(this).length"),
    "a job that keeps state": MAP.replace("views: 1", "views: ++seen"),
}
MOVES = (Cursor.into, Cursor.into, Cursor.into, Cursor.over, Cursor.back, Cursor.back_into)
WATCH = Watch()


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def report(name, seconds):
    times = [each * 1000 for each in seconds]
    print(f"{name}: median {statistics.median(times):.1f} ms, worst {max(times):.0f} ms")


def report_steps(name, recording):
    def step(cursor):
        moved = chance.choice(MOVES)(cursor)
        recording.variables(moved.moment, WATCH)
        return moved

    chance, cursor, times = random.Random(1), Cursor(recording).to(len(recording) // 2), []
    for _ in range(300):
        cursor, seconds = timed(step, cursor)
        times.append(seconds)
    report(f"a step, with its variables, in {name} of {len(recording):,} steps", times)
    watches = [timed(recording.evaluate, cursor.moment, ["1 + 1"], WATCH)[1] for _ in range(10)]
    report("a watch there", watches)


def opened(job, call, stop):
    return Recording(job, call, WATCH, [stop]).stops([stop], WATCH)


def measure(db, count):
    fill(db, count)
    warm_up()
    [last] = db.fetch({"find": "clicks", "skip": count - 1, "limit": 1}, WATCH)
    stop = Breakpoint(SourcePlace(4, "map"), f"this._id.str == '{last['_id']}'")
    jobs = [
        Debuggee(db, Job("clicks", each, REDUCE, scope="{seen: 0}"), WATCH)
        for each in MAPS.values()
    ]
    for name, job in zip(MAPS, jobs, strict=True):
        findings, searching = timed(search, job, [stop], WATCH)
        [hit] = findings.hits
        _, opening = timed(opened, job, hit.call, stop)
        print(f"{findings.summary}, {name}: found in {searching:.2f} s, open in {opening:.2f} s")
    for turns in (50, 5000):
        looping = Job(
            "clicks",
            MAP.replace("this.tags.length", str(turns)).replace("this.tags[i]", "this.title"),
            REDUCE,
        )
        report_steps("a map", Recording(Debuggee(db, looping, WATCH), hit.call, WATCH))
    recording, seconds = timed(Recording, jobs[0], StageCall("reduce", last["geo"]["city"]), WATCH)
    print(f"from a row into its reduce: {seconds:.2f} s")
    report_steps("a reduce", recording)
    found, seconds = timed(profile, jobs[0], WATCH)
    print(f"line counts over {found.documents:,} documents: {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--workspace", type=Path, help="one to fill, or to use again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.workspace or Path(folder) / "bench.mapfold"
        with mapfold.open(path) as database:
            measure(database, arguments.documents)
