"""Time and peak memory of importing and exporting JSON, beside mongoimport.

python -m tests.benchmarks.transfer [--megabytes 1000] [--runs 1]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import orjson
import pymongo

from mapfold.core.values.extended import to_extended
from tests import servers
from tests.benchmarks.bench import clicks

MOST_MEGABYTES = 300
LEAST_RATE = 1
FORMS = {"jsonl": (b"", b"\n", b"\n", []), "json": (b"[", b",", b"]", ["--jsonArray"])}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def write(path, megabytes, opening, between, closing):
    with path.open("wb") as file:
        for count, document in enumerate(clicks(100_000), 1):
            file.write((between if count > 1 else opening) + orjson.dumps(to_extended(document)))
            if file.tell() >= megabytes * 1e6:
                break
        file.write(closing)
    return count


def cost(*command):
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE) as process:
        said = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - start, usage.ru_maxrss * unit / 1e6)


def measure(path, count, uri, flags):
    """The costs of mapfold's import, mongoimport's, and mapfold's export."""
    with tempfile.TemporaryDirectory() as folder, pymongo.MongoClient(uri) as client:
        workspace, copy = Path(folder, "bench.mapfold"), Path(folder, path.name)
        ours = cost("mapfold", "import", workspace, path)
        theirs = cost("mongoimport", "--uri", f"{uri}bench", "--drop", "--file", path, *flags)
        assert client.bench.clicks.estimated_document_count() == count
        export = cost("mapfold", "export", workspace, "clicks", "-o", copy)
        with copy.open("rb") as lines:
            assert sum(b'"_id"' in line for line in lines) == count
    return ours, theirs, export


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=1)
    arguments = parser.parse_args()
    is_met = True
    with tempfile.TemporaryDirectory() as folder, servers.mongod() as uri:
        for suffix, (*marks, flags) in FORMS.items():
            path = Path(folder, f"clicks.{suffix}")
            count = write(path, arguments.megabytes, *marks)
            rounds = [measure(path, count, uri, flags) for _ in range(arguments.runs)]
            path.unlink()
            ours, theirs, export = (
                Cost(statistics.median(c.seconds for c in side), max(c.megabytes for c in side))
                for side in zip(*rounds, strict=True)
            )
            rate = theirs.seconds / ours.seconds
            print(f"{path.name}: {arguments.megabytes:,} MB, {count:,} documents")
            print(f"  import      {ours.seconds:7.1f} s {ours.megabytes:5.0f} MB")
            print(f"  export      {export.seconds:7.1f} s {export.megabytes:5.0f} MB")
            print(f"  mongoimport {theirs.seconds:7.1f} s; {rate:.2f} of its rate", flush=True)
            is_met &= rate >= LEAST_RATE and max(ours.megabytes, export.megabytes) < MOST_MEGABYTES
    sys.exit(0 if is_met else "a target was missed")


if __name__ == "__main__":
    main()
