"""Writes this format version's file: `python -m tests.store.formats.make`.

Once a version is released its file never changes, and what is below may only grow.
"""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from bson import (
    Binary,
    Code,
    DatetimeMS,
    Decimal128,
    Int64,
    MaxKey,
    MinKey,
    ObjectId,
    Regex,
    Timestamp,
)

from mapfold.core.connections import Connection
from mapfold.core.javascript.source import code_digest
from mapfold.core.jobs.history import CollectionState, Run, StepOutput
from mapfold.core.jobs.library import SavedJob
from mapfold.core.store.format_1 import job_id
from mapfold.core.store.migrations import FORMAT_VERSION
from mapfold.core.workspace import Workspace

FOLDER = Path(__file__).parent

EVERY_TYPE = {
    "_id": ObjectId("0123456789abcdef01234567"),
    "plain": [None, True, "é\0\U0001f600", 3, {"nested": []}],
    "doubles": [3.0, -0.0, 0.1, float("nan"), float("inf"), float("-inf")],
    "exact": [Int64(3), Int64(2**63 - 1), Decimal128("3.10")],
    "dates": [datetime(2020, 2, 29, 1, 2, 3, 4000), DatetimeMS(-(2**62))],
    "binary": [b"\0\xff", Binary(b"0123456789abcdef", 4), Binary(b"x", 128)],
    "regex": Regex("^a/b", "im"),
    "timestamp": Timestamp(5, 6),
    "code": [Code("f()"), Code("g(x)", {"x": Int64(1)})],
    "bounds": [MinKey(), MaxKey()],
    "names": {"10": 1, "2": 2, "$date": 3, "a.b": 4, "": 5},
    "reference": {"$ref": "orders", "$id": 1},
}
INDEXES = [
    {"name": "unique", "key": {"number": 1}, "unique": True},
    {"name": "compound", "key": {"region": 1, "total": -1}},
    {"name": "multikey", "key": {"items.sku": 1}},
    {"name": "sparse", "key": {"coupon": 1}, "sparse": True},
    {"name": "partial", "key": {"total": 1}, "partialFilterExpression": {"total": {"$gt": 15}}},
]
ORDERS = [
    {"_id": 1, "number": "A", "region": "N", "total": 10, "items": [{"sku": 1}, {"sku": 2}]},
    {"_id": 2, "number": "B", "region": "S", "total": 20.5, "coupon": "X"},
    {"_id": 3, "number": "C", "region": "N", "total": Int64(30), "placed": datetime(2020, 1, 1)},
]
COLLECTIONS = {
    ("shop", "orders"): ORDERS,
    ("test", "types"): [EVERY_TYPE],
    # An _id of each type, to pin the bytes of the keys.
    ("test", "keys"): [
        {"_id": key}
        for key in (
            *(MinKey(), None, -1.5, 2, Int64(2**60), Decimal128("1E+400"), "é", {"a": [1]}, b"x"),
            *(EVERY_TYPE["_id"], True, datetime(1960, 1, 1), Timestamp(5, 6), Code("f"), MaxKey()),
        )
    ],
    ("archive", "empty é"): [],
}
FUNCTIONS = (
    "function () { emit(this.region, this.total * rate); }",
    "function (key, values) { return Array.sum(values); }",
    "function (key, value) { return value + 1; }",
)
TOTALS = f"""var map = {FUNCTIONS[0]};

var reduce = {FUNCTIONS[1]};

var finalize = {FUNCTIONS[2]};

db.getSiblingDB("shop").orders.mapReduce(map, reduce, {{
  finalize: finalize,
  query: {{total: {{$gt: 0}}}},
  sort: {{_id: 1}},
  scope: {{rate: 2}},
  limit: 10,
  out: {{merge: "totals", db: "archive"}},
  maxTimeMS: 60000
}});
"""
HALF_TYPED = """var map = function (
;

var reduce = function () {

};

db.getCollection("").mapReduce(map, reduce, {out: {inline: 1}});
"""
INPUTS = ["show dbs", "db.types.find({\n  é: 1\n})"]
CONNECTION = Connection("Shop", "mongodb://ann@db.invalid/?tls=true", "#3366cc", is_writable=True)
STARTED = datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)
COUNTS = {"input": 3, "emit": 3, "reduce": 2, "output": 2}
RUNS = [
    Run("", "a", HALF_TYPED, {}, STARTED, milliseconds=0.5, error="map, line 1: unexpected end"),
    Run("Totals", job_id("Totals"), TOTALS, {}, STARTED, milliseconds=12.5, counts=COUNTS),
]
OUTPUT = StepOutput(
    *("archive.totals", "shop.orders", "{total: {$gt: 0}}", code_digest(*FUNCTIONS)),
    author=job_id("Totals"),
    after=CollectionState(9, 1),
)
ON_SHOP = TOTALS.replace("  maxTimeMS", '  runOn: "client",\n  maxTimeMS')
JOBS = [
    SavedJob("Totals", TOTALS, id=job_id("Totals")),
    SavedJob("Totals on Shop", ON_SHOP, "Shop", id=job_id("Totals on Shop")),
]
# Since format 2.
FILED_JOB = SavedJob("Words", "var N = 1;\r\n", database="shop", folder="Nightly/é", id="b")
OPTIONS = {
    "checked": {"validator": {"$jsonSchema": {"required": ["é"]}}, "validationLevel": "moderate"},
    "northern": {"viewOn": "orders", "pipeline": [{"$match": {"region": "N"}}]},
}


def make(path):
    with Workspace(path) as workspace:
        for (database, name), documents in COLLECTIONS.items():
            db = workspace.database.use(database)
            db.command({"insert": name, "documents": documents} if documents else {"create": name})
        shop = workspace.database.use("shop")
        shop.command({"createIndexes": "orders", "indexes": INDEXES})
        shop.command({"count": "orders", "query": {"items": {"$size": 2}}})
        for name, options in OPTIONS.items():
            shop.command({"create": name, **options})
        for job in (*JOBS, FILED_JOB):
            workspace.jobs.save(job)
        for run in RUNS:
            workspace.history.record(run, [] if run.error else [OUTPUT])
        for text in INPUTS:
            workspace.record_input(text)
        workspace.save_connection(CONNECTION)
    with closing(sqlite3.connect(path)) as file:
        file.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM")


if __name__ == "__main__":
    if (path := FOLDER / f"{FORMAT_VERSION}.mapfold").exists():
        raise SystemExit(f"{path} exists; delete it first, unless that version was released")
    make(path)
