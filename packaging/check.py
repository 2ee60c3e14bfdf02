"""Use a bundle as a person would, and fail if any part of it does not work.

Usage: python packaging/check.py ARCHIVE-OR-FOLDER
"""

from __future__ import annotations

import gzip
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from archives import unpack_zip
from gpl import gpl_parts

JOB = """
db.zips.mapReduce(
    function () { emit(this.state, this.pop); },
    function (state, pops) { return Array.sum(pops); },
    { out: { inline: 1 } }
);
"""
PIPELINE = """
db.zips.aggregate([{ $group: { _id: "$state", value: { $sum: "$pop" } } }, { $sort: { _id: 1 } }]);
"""
PATIENCE_SECONDS = 120
MOST_BYTES = 300 * 10**6


class Bundle:
    def __init__(self, folder: Path, scratch: Path) -> None:
        suffix = ".exe" if os.name == "nt" else ""
        self.folder = folder
        self.console = folder / f"mapfold{suffix}"
        self.window = folder / f"mapfold-window{suffix}"
        self.scratch = scratch
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
            "PATH": str(scratch),  # So there is no Python on it, nor any other program.
        }
        if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
            self.environment["QT_QPA_PLATFORM"] = "offscreen"
        for executable in (self.console, self.window):
            require(executable.is_file(), f"there is no {executable.name}")

    def run(self, *arguments: str, program: Path | None = None) -> str:
        return self.outputs(*arguments, program=program)[0]

    def rows(self, script: str, workspace: str = "check.mapfold") -> list[object]:
        return [json.loads(line) for line in self.run("run", workspace, script).splitlines()]

    def outputs(self, *arguments: str, program: Path | None = None) -> tuple[str, str]:
        result = subprocess.run(
            [program or self.console, *arguments],
            cwd=self.scratch,
            env=self.environment,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_SECONDS,
        )
        has_failed = result.returncode or "Traceback" in result.stderr
        require(not has_failed, f"mapfold {arguments[0]} said\n{result.stdout}{result.stderr}")
        return result.stdout, result.stderr


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        sys.exit(f"The bundle is broken: {otherwise}")


def size(bundle: Bundle) -> None:
    total = sum(path.lstat().st_size for path in bundle.folder.rglob("*"))
    print(f"{total / 1e6:.1f} MB unpacked")
    require(total < MOST_BYTES, f"it is over {MOST_BYTES / 1e6:.0f} MB")


def licences(bundle: Bundle) -> None:
    path = bundle.folder / "THIRD-PARTY.txt"
    text = path.read_text("utf-8") if path.exists() else ""
    for words in ("GNU LESSER GENERAL PUBLIC LICENSE", "PYTHON SOFTWARE FOUNDATION", "pymongo"):
        require(words in text, f"{path.name} lacks {words}")
    parts = gpl_parts(bundle.folder)
    require(not parts, f"it holds {', '.join(parts)}, under the GPL")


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
    rows = bundle.rows("job.js")
    expected = [{"_id": state, "value": total} for state, total in sorted(totals.items())]
    require(rows == expected, f"the job gave {rows[:3]}, not {expected[:3]}")


def packed_export(bundle: Bundle) -> None:
    """Of what `job` has imported."""
    bundle.run("export", "check.mapfold", "zips", "-o", "out.jsonl.gz")
    with gzip.open(bundle.scratch / "out.jsonl.gz") as file:
        require(len(file.readlines()) == 30_000, "a gzipped export lost rows")


def columns(bundle: Bundle) -> None:
    """`job` has checked these rows. Here the run must say that it was on columns."""
    _, statistics = bundle.outputs("run", "check.mapfold", "job.js")
    require("typed columns" in statistics, f"the job did not run on columns:\n{statistics}")


def pipeline(bundle: Bundle) -> None:
    """It has a workspace of its own, so any typed columns there are of its making."""
    (bundle.scratch / "pipeline.js").write_text(PIPELINE)
    bundle.run("import", "pipeline.mapfold", "zips.json.gz")
    rows = bundle.rows("pipeline.js", "pipeline.mapfold")
    with closing(sqlite3.connect(bundle.scratch / "pipeline.mapfold")) as workspace:
        [(made,)] = workspace.execute("SELECT count(*) FROM typed_column")
    require(made > 0, "the pipeline made no typed columns")
    require(rows == bundle.rows("job.js"), f"the pipeline gave {rows[:3]}")


def shell(bundle: Bundle) -> None:
    (bundle.scratch / "count.js").write_text("print(db.zips.count());")
    said = bundle.run("shell", "check.mapfold", "count.js")
    require(said.split() == ["30000"], f"the shell printed {said}")


def table(bundle: Bundle) -> None:
    (bundle.scratch / "menu.csv").write_text("_id;dish;price\n1;Crème brûlée;5,5\n", "cp1252")
    bundle.run("import", "check.mapfold", "menu.csv")
    lines = bundle.run("export", "check.mapfold", "menu", "--format", "csv").splitlines()
    require(lines == ["_id,dish,price", "1,Crème brûlée,5.5"], f"a table came back as {lines}")


def workbook(bundle: Bundle) -> None:
    bundle.run("export", "check.mapfold", "menu", "-o", "copy.xlsx")
    bundle.run("import", "check.mapfold", "copy.xlsx")
    before, after = (bundle.run("export", "check.mapfold", name) for name in ("menu", "copy"))
    require(after == before, f"a workbook came back as {after}")


def insight(bundle: Bundle) -> None:
    report = json.loads(bundle.run("check", "check.mapfold", "job.js", "--json", "--seconds", "5"))
    require(report["triedReduce"], f"check reported {report}")
    pipeline = json.loads(bundle.run("translate", "check.mapfold", "job.js"))
    require(any("$group" in stage for stage in pipeline), f"translate gave {pipeline}")


def server(bundle: Bundle) -> None:
    """One copy of the bundle serves, and another logs in to it and runs the job there."""
    command = [bundle.console, "serve", "check.mapfold"]
    with subprocess.Popen(
        command, cwd=bundle.scratch, env=bundle.environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            uri = process.stdout.readline().strip()
            require(uri.startswith("mongodb://"), "serve printed no URI")
            rows = bundle.run("run", uri, "job.js")
        finally:
            process.terminate()
    require(rows == bundle.run("run", "check.mapfold", "job.js"), f"the server gave {rows[:200]}")


def window(bundle: Bundle) -> None:
    said = bundle.run("--self-check", program=bundle.window)
    print(said, end="")
    require("ok: window, about" in said, "the window closed before its last step")


def check(source: Path) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        place = Path(scratch, "unpacked é")
        if source.is_dir():
            shutil.copytree(source, place / "mapfold", symlinks=True)
        elif source.suffix == ".zip":
            unpack_zip(source, place)
        else:
            shutil.unpack_archive(source, place)
        bundle = Bundle(place / "mapfold", Path(scratch))
        on_a_job = (job, packed_export, columns, pipeline, shell, insight, server)
        for step in (size, licences, version, table, workbook, *on_a_job, window):
            step(bundle)
            print(f"ok: {step.__name__}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    check(Path(sys.argv[1]))
