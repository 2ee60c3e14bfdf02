"""Try old clients and MongoDB's tools against a server started for the purpose.

`python -m tests.wire.clients` finds php, mongo, mongodump and mongorestore on the PATH, and
installs pymongo 3 into a temporary folder. Its status is 1 if any is missing or fails.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from bson import Decimal128, Int64

import mapfold
from mapfold.core.wire.server import WireServer

HERE = Path(__file__).parent
TOTALS = [{"_id": "north", "value": 5}, {"_id": "south", "value": 4}]


class Failure(Exception):
    pass


def run(program, *arguments, **variables):
    if not shutil.which(program):
        raise Failure(f"there is no {program} on the PATH")
    done = subprocess.run(
        [program, *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    if done.returncode:
        raise Failure(done.stdout + done.stderr)
    return done.stdout


def expect(got, wanted):
    if got != wanted:
        raise Failure(f"got {got}, not {wanted}")


def expect_totals(output):
    expect(json.loads(output.splitlines()[-1]), TOTALS)


def old_pymongo(uri, db, folder):
    installer = ("uv", "pip") if shutil.which("uv") else (sys.executable, "-m", "pip")
    run(*installer, "install", "--target", folder, "pymongo>=3.12,<4")
    expect_totals(run(sys.executable, HERE / "totals.py", uri, PYTHONPATH=str(folder)))


def php(uri, db, folder):
    expect_totals(run("php", HERE / "totals.php", uri))


def mongo_shell(uri, db, folder):
    expect_totals(run("mongo", "--quiet", "--norc", uri, HERE / "totals.js"))


def dump_and_restore(uri, db, folder):
    rows = [
        {"_id": n, "long": Int64(n), "price": Decimal128("1.10"), "at": datetime(2020, 1, 1)}
        for n in range(3000)
    ]
    original, copy = db.use("original"), db.use("copy")
    original.command({"insert": "rows", "documents": rows})
    index = {"key": {"long": -1}, "name": "by_long", "unique": True}
    original.command({"createIndexes": "rows", "indexes": [index]})
    original.command({"create": "empty"})
    run("mongodump", "--uri", uri, "--out", folder)
    renaming = ("--nsInclude=original.*", "--nsFrom=original.*", "--nsTo=copy.*")
    for options in ((), ("--drop",)):
        run("mongorestore", "--uri", uri, *renaming, *options, folder)
        for command in ({"find": "rows"}, {"listIndexes": "rows"}, {"listCollections": 1}):
            got, wanted = (
                sorted(map(repr, each.rows(each.command(command)))) for each in (copy, original)
            )
            expect(got, wanted)


CLIENTS = {
    "pymongo 3": old_pymongo,
    "PHP": php,
    "mongo shell": mongo_shell,
    "mongodump and mongorestore": dump_and_restore,
}


def main():
    status = 0
    for name, attempt in CLIENTS.items():
        with (
            tempfile.TemporaryDirectory() as folder,
            mapfold.open(Path(folder, "clients.mapfold")) as db,
            WireServer(db) as server,
        ):
            try:
                attempt(server.uri, db, Path(folder, "files"))
                print(f"ok   {name}")
            except Failure as failure:
                print(f"FAIL {name}: {failure}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
