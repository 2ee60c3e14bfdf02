"""Each format's import and export, beside MongoDB's tool for it, in seconds and in CPU seconds.

python -m tests.benchmarks.formats [--documents 200000] [--runs 3]

MongoDB's CPU time is its tool's and its server's. That needs Linux.
"""

import argparse
import csv
import os
import resource
import statistics
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import bson
import pymongo
from bson import json_util
from xlsxwriter import Workbook

from tests import servers
from tests.benchmarks.bench import clicks

COLUMNS = ["user", "section", "ms", "price", "title", "agent"]
JOURNALLED = ["--drop", "--writeConcern", "{w: 1, j: true}"]
TOOLS = {
    "csv": (
        ["mongoimport", "--type", "csv", "--headerline", *JOURNALLED, "--file", "in.csv"],
        ["mongoexport", "--type", "csv", "--fields", ",".join(["_id", *COLUMNS]), "-o", "out"],
    ),
    "jsonl": (["mongoimport", *JOURNALLED, "--file", "in.jsonl"], ["mongoexport", "-o", "out"]),
    "bson": (["mongorestore", *JOURNALLED, "in.bson"], ["mongodump", "-o", "dump"]),
    "xlsx": (None, None),
}


def write_files(documents):
    rows = [COLUMNS, *([each[name] for name in COLUMNS] for each in documents)]
    with Path("in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    Path("in.jsonl").write_text("\n".join(map(json_util.dumps, documents)), "utf-8")
    Path("in.bson").write_bytes(b"".join(map(bson.encode, documents)))
    with Workbook("in.xlsx") as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            sheet.write_row(line, 0, row)


def cost(command, runs, server=None):
    def clocks():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        ticks = Path(f"/proc/{server}/stat").read_text().split()[13:15] if server else []
        served = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        return time.perf_counter(), children.ru_utime + children.ru_stime + served

    spent = []
    for _ in range(runs):
        before = clocks()
        subprocess.run(command, check=True, capture_output=True)
        spent.append([end - start for start, end in zip(before, clocks(), strict=True)])
    return "{:7.2f} s ({:5.2f})".format(*map(statistics.median, zip(*spent, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--documents", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, servers.mongod() as uri:
        os.chdir(folder)
        write_files(list(islice(clicks(arguments.documents // 4), arguments.documents)))
        with pymongo.MongoClient(uri) as client:
            server = client.admin.command("serverStatus")["pid"]
        print(f"{'':12}{'mapfold (CPU)':>17}{'MongoDB (CPU)':>17}")
        for suffix, tools in TOOLS.items():
            ours = {
                "import": [f"in.{suffix}", "-c", "f", "--drop"],
                "export": ["f", "-o", f"out.{suffix}"],
            }
            for (verb, words), tool in zip(ours.items(), tools, strict=True):
                line = cost(["mapfold", verb, "bench.mapfold", *words], arguments.runs)
                if tool:
                    command = [*tool, "--uri", uri, "-d", "bench", "-c", "f"]
                    line += cost(command, arguments.runs, server)
                print(f"{verb} {suffix:5}{line}", flush=True)


if __name__ == "__main__":
    main()
