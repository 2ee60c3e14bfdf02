"""The CPU time of filters, sorts and summaries, beside a real mongod unless `--alone` is given.

python -m tests.benchmarks.reads [--docs 200000] [--runs 5] [--alone]
"""

import argparse
import functools
import itertools
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pymongo

import mapfold
from tests import servers
from tests.benchmarks.bench import clicks
from tests.benchmarks.database import rows


def pipeline(*stages):
    return {"aggregate": "clicks", "pipeline": list(stages), "cursor": {}}


def grouped(key, value, *before):
    return pipeline(*before, {"$group": {"_id": key, "value": value}}, {"$sort": {"_id": 1}})


COUNT = {"$sum": 1}
COMMANDS = {
    "counting matches": {"count": "clicks", "query": {"price": {"$lt": 20}, "geo.country": "US"}},
    "searching text": {"count": "clicks", "query": {"title": {"$regex": "abc", "$options": "i"}}},
    "one user's documents": {"find": "clicks", "filter": {"user": "u7"}},
    "the first page by date": {"find": "clicks", "sort": {"at": -1}, "limit": 200},
    "the first page by text": {"find": "clicks", "sort": {"title": 1}, "limit": 200},
    "distinct tags": {"distinct": "clicks", "key": "tags"},
    "a mean by country": grouped("$geo.country", {"$avg": "$price"}),
    "a count by month": grouped({"$month": "$at"}, COUNT),
    "a sum by user": grouped("$user", {"$sum": "$ms"}),
    "a count by tag": grouped("$tags", COUNT, {"$unwind": "$tags"}),
    "a count by word": grouped(
        "$word", COUNT, {"$set": {"word": {"$split": ["$title", " "]}}}, {"$unwind": "$word"}
    ),
    "a count by initial": grouped({"$substrCP": ["$title", 0, 1]}, COUNT),
}


@functools.cache
def children():
    return psutil.Process().children()


def cpu_seconds():
    """Those of this process and of mongod."""
    return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in children())


def seconds(command, document):
    start = cpu_seconds()
    if "count" in document or "distinct" in document:
        command(document)
    else:
        rows(command, document)
    return cpu_seconds() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        sides = [stack.enter_context(mapfold.open(Path(folder, "reads.mapfold"))).command]
        if not arguments.alone:
            client = pymongo.MongoClient(stack.enter_context(servers.mongod()))
            sides.append(stack.enter_context(client).reads.command)
        documents = clicks(users=arguments.docs // 4)

        def insert(count):
            some = list(itertools.islice(documents, count))
            for command in sides:
                command({"insert": "clicks", "documents": some})

        for start in range(0, arguments.docs, 10_000):
            insert(min(10_000, arguments.docs - start))
        print(f"{'':24}{'first':>9}{'mapfold':>9}{'MongoDB' * (len(sides) - 1):>9}")
        for name, document in COMMANDS.items():
            first, rounds = seconds(sides[0], document), []
            for _ in range(arguments.runs):
                insert(1)  # So that no answer can be reused.
                rounds.append([seconds(command, document) for command in sides])
            times = [first, *map(statistics.median, zip(*rounds, strict=True))]
            print(f"{name:24}" + "".join(f"{each * 1000:7.0f}ms" for each in times), flush=True)


if __name__ == "__main__":
    main()
