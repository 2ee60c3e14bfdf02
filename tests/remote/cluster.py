"""Start a two-shard cluster on loopback, and show what jobs do on it.

python -m tests.remote.cluster [FLIGHTS.json.gz] [--keep]
"""

import argparse
import gzip
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pymongo

import mapfold
from mapfold.core.insight.check.checking import check_job
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch
from tests import servers

FLIGHTS = Path(__file__).parents[3] / "shared" / "data" / "flights.json.gz"
SHARDS = ("shard1", "shard2")
SMALL_CACHE = ("--wiredTigerCacheSizeGB", "0.25")

MEAN_DELAY = Job(
    "flights",
    map="function () { emit(this.origin, {total: this.delay, count: 1}); }",
    reduce="""(origin, parts) => ({
      total: Array.sum(parts.map((part) => part.total)),
      count: Array.sum(parts.map((part) => part.count)),
    })""",
    finalize="(origin, sums) => sums.total / sums.count",
)
FAULTY = Job(
    "flights",
    map="function () { emit(this.origin, 1); }",
    reduce="function (origin, ones) { return ones.length; }",
)
SLOW = replace(FAULTY, map="function () { sleep(100); emit(this.origin, 1); }")


def wait_for(condition, seconds):
    end = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < end:
        time.sleep(0.05)
    return found


@contextmanager
def replica_set(name, role):
    """Yields its address, as mongos wants it, and a client of its one member."""
    with (
        servers.mongod(role, "--replSet", name, "--oplogSize", "64", *SMALL_CACHE) as uri,
        pymongo.MongoClient(uri, directConnection=True) as client,
    ):
        host = uri.removeprefix("mongodb://").rstrip("/")
        client.admin.command(
            "replSetInitiate", {"_id": name, "members": [{"_id": 0, "host": host}]}
        )
        if not wait_for(lambda: client.admin.command("hello")["isWritablePrimary"], 60):
            raise RuntimeError(f"{name} elected no primary")
        yield f"{name}/{host}", client


@contextmanager
def cluster(names=SHARDS):
    """Yields the URI of mongos, and a client of each shard by its name."""
    with ExitStack() as stack:
        config, _ = stack.enter_context(replica_set("config", "--configsvr"))
        shards = {name: stack.enter_context(replica_set(name, "--shardsvr")) for name in names}
        port = servers.free_port()
        place = ["--port", str(port), "--bind_ip", "127.0.0.1", "--nounixsocket"]
        command = ["mongos", "--configdb", config, *place]
        router = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        stack.callback(router.kill)
        uri = f"mongodb://127.0.0.1:{port}/"
        with pymongo.MongoClient(uri, serverSelectionTimeoutMS=60_000) as client:
            for address, _ in shards.values():
                client.admin.command("addShard", address)
        yield uri, {name: client for name, (_, client) in shards.items()}


def spread(uri, shards, flights):
    with pymongo.MongoClient(uri) as client:
        client.admin.command("shardCollection", "test.flights", key={"_id": "hashed"})
        client.test.flights.insert_many(flights)
    counts = {name: shard.test.flights.count_documents({}) for name, shard in shards.items()}
    print(f"{len(flights):,} flights:", ", ".join(f"{n:,} on {name}" for name, n in counts.items()))
    return all(counts.values()) and sum(counts.values()) == len(flights)


def three_ways(job, server, workspace):
    """Print the first rows, and return all of them, from each place."""
    runs = {
        "cluster": server.command(job.command())["results"],
        "here": server.command(job.command() | {"runOn": "client"})["results"],
        "workspace": workspace.command(job.command())["results"],
    }
    values = [{row["_id"]: row["value"] for row in rows} for rows in runs.values()]
    print("  origin" + "".join(f"{place:>11}" for place in runs))
    for key in list(values[-1])[:4]:
        print(f"  {key:<6}" + "".join(f"{each.get(key, float('nan')):>11.6g}" for each in values))
    return runs.values()


def show_agreement(server, workspace):
    print("\nMean delay by origin")
    there, here, local = three_ways(MEAN_DELAY, server, workspace)
    agree = bool(local) and there == here == local
    print(f"All {len(local)} rows are the same." if agree else "The rows differ.")
    return agree


def show_fault(server, workspace):
    print(f"\nFlights by origin, with the reducer {FAULTY.reduce}")
    findings = check_job(server, FAULTY, Watch()).findings
    for finding in findings:
        print(f"check finds {finding.kind}: {finding.summary}")
    there, here, local = three_ways(FAULTY, server, workspace)
    wrong = sum(row not in there for row in local)
    print(f"{wrong} of {len(local)} rows are different on the cluster.")
    return bool(findings) and wrong > 0 and here == local


def operations(shards):
    """How many operations and idle cursors each shard has on the flights."""
    pipeline = [{"$currentOp": {"idleCursors": True}}, {"$match": {"ns": "test.flights"}}]
    return {name: len(list(shard.admin.aggregate(pipeline))) for name, shard in shards.items()}


def show_stop(server, shards):
    print("\nStop")
    watch = Watch()
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(server.command, SLOW.command(), watch)
        try:
            began = wait_for(lambda: all(operations(shards).values()), 20)
            print("  operations while a slow job runs:", operations(shards))
        finally:
            watch.cancel()
        error = run.exception()
    wait_for(lambda: not any(operations(shards).values()), 1)
    left = operations(shards)
    print("  a second after Stop, or sooner:  ", left)
    return began and getattr(error, "code", None) == 11601 and not any(left.values())


def demonstrate(uri, shards, flights):
    """Return what did not hold."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mapfold.open(Path(folder) / "flights.mapfold") as workspace,
        mapfold.open(uri) as server,
    ):
        workspace.command({"insert": "flights", "documents": flights})
        claims = {
            "both shards hold flights": spread(uri, shards, flights),
            "the rows agree": show_agreement(server, workspace),
            "the faulty reducer is flagged, and differs": show_fault(server, workspace),
            "Stop leaves no operation": show_stop(server, shards),
        }
    return [claim for claim, holds in claims.items() if not holds]


def main():
    parser = argparse.ArgumentParser("python -m tests.remote.cluster")
    parser.add_argument("flights", nargs="?", type=Path, default=FLIGHTS, help="flights.json.gz")
    parser.add_argument("--keep", action="store_true", help="stay up until Ctrl+C")
    arguments = parser.parse_args()
    if not (shutil.which("mongod") and shutil.which("mongos")):
        parser.error("mongod and mongos must be on the PATH")
    if not arguments.flights.is_file():
        parser.error(f"there is no file {arguments.flights}")
    records = json.loads(gzip.decompress(arguments.flights.read_bytes()))
    flights = [{"_id": number, **record} for number, record in enumerate(records)]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = 130
    try:
        with cluster() as (uri, shards):
            failed = demonstrate(uri, shards, flights)
            for claim in failed:
                print(f"It is not true that {claim}.", file=sys.stderr)
            status = 1 if failed else 0
            if arguments.keep:
                print(f"\nThe cluster is at {uri} until Ctrl+C.", flush=True)
                threading.Event().wait()
    except KeyboardInterrupt:
        print("\nThe cluster is stopped and removed.")
    return status


if __name__ == "__main__":
    sys.exit(main())
