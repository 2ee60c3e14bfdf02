"""Time the document database beside a real mongod, through pymongo.

python -m tests.benchmarks.database [--docs 200000] [--runs 7]
"""

import argparse
import functools
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import pymongo

import mapfold
from tests import servers
from tests.benchmarks.bench import clicks


def rows(command, document):
    cursor = command(document)["cursor"]
    found = list(cursor["firstBatch"])
    while cursor["id"]:
        cursor = command({"getMore": cursor["id"], "collection": "clicks"})["cursor"]
        found += cursor["nextBatch"]
    return found


def tasks(documents):
    def insert(command):
        for start in range(0, len(documents), 10_000):
            command({"insert": "clicks", "documents": documents[start : start + 10_000]})

    def find(query):
        return lambda command: len(rows(command, {"find": "clicks", "filter": query}))

    def look_up(field):
        queries = [find({field: each[field]}) for each in documents[:: len(documents) // 1000]]
        return lambda command: sum(query(command) for query in queries)

    def index(command):
        indexes = [{"key": {name: 1}, "name": name} for name in ("ms", "user")]
        command({"createIndexes": "clicks", "indexes": indexes})

    group = {"$group": {"_id": "$geo.country", "n": {"$sum": 1}, "ms": {"$avg": "$ms"}}}
    pipeline = {"aggregate": "clicks", "pipeline": [group], "cursor": {}}
    return [
        ("bulk insert", insert, False),
        ("1,000 lookups by _id", look_up("_id"), True),
        ("unindexed filter", find({"price": {"$gt": 99}, "geo.country": "DE"}), True),
        ("$group", lambda command: len(rows(command, pipeline)), True),
        ("building two indexes", index, False),
        ("indexed range", find({"ms": {"$gte": 1000, "$lt": 1016}}), True),
        ("1,000 lookups by index", look_up("user"), True),
    ]


def timed(task, command):
    start = time.perf_counter()
    answer = task(command)
    return (time.perf_counter() - start) * 1000, answer


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    documents = list(itertools.islice(clicks(arguments.docs // 4), arguments.docs))
    with (
        tempfile.TemporaryDirectory() as folder,
        mapfold.open(Path(folder, "bench.mapfold")) as workspace,
        servers.mongod() as uri,
        pymongo.MongoClient(uri) as client,
        client.start_session() as session,
    ):
        sides = (workspace.command, functools.partial(client.bench.command, session=session))
        print(f"{'milliseconds':24}{'mapfold':>9}{'mongod':>9}{'time':>7}{'first run':>11}")
        for name, task, repeats in tasks(documents):
            rounds = [
                [timed(task, side) for side in sides]
                for _ in range(arguments.runs if repeats else 1)
            ]
            assert all(ours[1] == theirs[1] for ours, theirs in rounds), name
            ours, theirs = (
                statistics.median(each[0] for each in side) for side in zip(*rounds, strict=True)
            )
            print(f"{name:24}{ours:9.1f}{theirs:9.1f}{ours / theirs:6.2f}x{rounds[0][0][0]:11.1f}")


if __name__ == "__main__":
    main()
