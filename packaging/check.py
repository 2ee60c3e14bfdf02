"""Use a bundle as a person would, and fail if any part of it does not work.

Usage: python packaging/check.py dist/mapfold
"""

from __future__ import annotations

import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

JOB = """
db.zips.mapReduce(
    function () { emit(this.state, this.pop); },
    function (state, pops) { return Array.sum(pops); },
    { out: { inline: 1 } }
);
"""
PATIENCE_SECONDS = 120
WINDOW_SECONDS = 5
ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
    "QT_QPA_PLATFORM": "offscreen",
}


class Bundle:
    def __init__(self, folder: Path, scratch: Path) -> None:
        suffix = ".exe" if os.name == "nt" else ""
        self.console = folder / f"mapfold{suffix}"
        self.window = folder / f"mapfold-window{suffix}"
        self.scratch = scratch
        for executable in (self.console, self.window):
            require(executable.is_file(), f"there is no {executable}")

    def run(self, *arguments: str) -> str:
        result = subprocess.run(
            [self.console, *arguments],
            cwd=self.scratch,
            env=ENVIRONMENT,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        require(not result.returncode, f"mapfold {' '.join(arguments)} said\n{result.stderr}")
        return result.stdout


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        sys.exit(f"The bundle is broken: {otherwise}")


def version(bundle: Bundle) -> None:
    require(bundle.run("--version").startswith("mapfold "), "it does not know its version")


def job(bundle: Bundle) -> None:
    chance = random.Random(1)
    totals: Counter[str] = Counter()
    with gzip.open(bundle.scratch / "zips.json.gz", "wt") as file:
        for number in range(30_000):
            state, population = f"S{chance.randrange(51):02}", chance.randrange(100_000)
            totals[state] += population
            print(json.dumps({"_id": f"{number:05}", "state": state, "pop": population}), file=file)
    (bundle.scratch / "job.js").write_text(JOB)
    bundle.run("import", "check.mapfold", "zips.json.gz")
    rows = [json.loads(line) for line in bundle.run("run", "check.mapfold", "job.js").splitlines()]
    expected = [{"_id": state, "value": total} for state, total in sorted(totals.items())]
    require(rows == expected, f"the job gave {rows[:3]}, not {expected[:3]}")


def table(bundle: Bundle) -> None:
    (bundle.scratch / "menu.csv").write_text("_id;dish;price\n1;Crème brûlée;5,5\n", "cp1252")
    bundle.run("import", "check.mapfold", "menu.csv")
    lines = bundle.run("export", "check.mapfold", "menu", "--format", "csv").splitlines()
    require(lines == ["_id,dish,price", "1,Crème brûlée,5.5"], f"a table came back as {lines}")


def window(bundle: Bundle) -> None:
    """The window has no way to report success, so it must open a workspace and stay up."""
    workspace, log = bundle.scratch / "window.mapfold", bundle.scratch / "window.log"
    with log.open("wb") as errors:
        process = subprocess.Popen([bundle.window, workspace], env=ENVIRONMENT, stderr=errors)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not workspace.exists() and process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(WINDOW_SECONDS)
        running = process.poll() is None
    finally:
        process.kill()
        process.wait()
    said = log.read_text("utf-8", "replace")
    require(running and workspace.exists() and "Traceback" not in said, f"the window said\n{said}")


def check(folder: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        bundle = Bundle(folder.resolve(), Path(scratch))
        for step in (version, table, job, window):
            step(bundle)
            print(f"ok: {step.__name__}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    check(Path(sys.argv[1]))
