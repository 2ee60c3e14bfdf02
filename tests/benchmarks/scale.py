"""Time the benchmark's jobs on ten times the documents, with the memory of all processes together.

python -m tests.benchmarks.scale [--docs 200000] [--runs 3] [--workspaces SMALL LARGE]
"""

import argparse
import json
import statistics
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

import mapfold
from tests.benchmarks.data import fill

MOST_MEGABYTES = 1000
MOST_GROWTH = 12
JOBS = {
    **json.loads(Path(__file__).with_name("realistic.json").read_text("utf-8")),
    **json.loads(Path(__file__).with_name("legacy.json").read_text("utf-8")),
    **json.loads(Path(__file__).with_name("jobs.json").read_text("utf-8")),
    "distinct-keys": {
        "map": "function () { emit(this._id, this.price); }",
        "reduce": "function (key, values) { return Array.sum(values); }",
    },
    "growing-lists": {
        "map": "function () { emit(this.section, {users: [this.user]}); }",
        "reduce": "(key, values) => ({users: values.flatMap((value) => value.users)})",
    },
}


def megabytes():
    total, me = 0, psutil.Process()
    for process in (me, *me.children()):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def timed(db, job):
    """Seconds until the last row has come through the cursor, and the peak of memory."""
    sizes, done = [megabytes()], threading.Event()

    def watch():
        while not done.wait(0.1):
            sizes.append(megabytes())

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    try:
        reply = db.command({"mapReduce": "clicks", **job, "out": {"inline": 1}, "cursor": {}})
        assert sum(1 for _ in db.rows(reply)) == reply["counts"]["output"]
    finally:
        done.set()
    return time.perf_counter() - start, max(sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--workspaces", type=Path, nargs=2, help="keep the documents here")
    parser.add_argument("--job", action="append", choices=JOBS)
    arguments = parser.parse_args()
    is_met = True
    with tempfile.TemporaryDirectory() as scratch:
        paths = arguments.workspaces or [Path(scratch, name) for name in ("small", "large")]
        with mapfold.open(paths[0]) as small, mapfold.open(paths[1]) as large:
            fill(small, arguments.docs)
            fill(large, 10 * arguments.docs)
            print(f"{'job':16}{'small':>8}{'large':>8}{'growth':>8}{'memory':>10}")
            for name in arguments.job or JOBS:
                rounds = [
                    (timed(small, JOBS[name])[0], *timed(large, JOBS[name]))
                    for _ in range(arguments.runs + 1)
                ]
                few, many, _ = map(statistics.median, zip(*rounds[1:], strict=True))
                peak = max(size for *_, size in rounds)
                print(
                    f"{name:16}{few:7.2f}s{many:7.2f}s{many / few:7.1f}x{peak:7.0f} MB", flush=True
                )
                is_met &= many / few <= MOST_GROWTH and peak < MOST_MEGABYTES
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
