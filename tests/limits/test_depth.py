"""Whatever nests too deeply is refused with an `Error`, whichever way it comes."""

import io
import json

import pytest
from bson import Code, DBRef

from mapfold import Error
from mapfold.core.transfer.exporting import FORMATS, export_stream
from tests.limits import doors

FAR = 100_000
PATH = ".".join("a" * FAR)
DEEP_VALUE = f"var d = {{}}; for (var i = 0; i < {FAR}; i++) d = {{a: d}};"


def nest(wrap, levels=FAR, value=1):
    for _ in range(levels):
        value = wrap(value)
    return value


def deep(levels=FAR, value=1):
    return nest(lambda inner: {"a": inner}, levels, value)


def cycle():
    document = {}
    document["a"] = document
    return document


def find(**options):
    return {"find": "c", **options}


def aggregate(*stages):
    return {"aggregate": "c", "pipeline": list(stages), "cursor": {}}


def update(change, query=None):
    return {"update": "c", "updates": [{"q": query or {}, "u": change, "upsert": True}]}


def insert(value):
    return {"insert": "c", "documents": [{"a": value}]}


def job(**options):
    return {"mapReduce": "c", "map": "emit(1, 1)", "reduce": "return 1", "out": "o", **options}


# Each stage is shallow, and together they wrap a value thousands of times.
WRAPPING = [{"$replaceWith": deep(90, "$$ROOT")}] * 150

COMMANDS = {
    "filter": lambda: find(filter=nest(lambda inner: {"$and": [inner]}, value={})),
    "$not": lambda: find(filter={"a": nest(lambda inner: {"$not": inner}, value={"$eq": 1})}),
    "expression": lambda: find(filter={"$expr": nest(lambda inner: {"$abs": inner})}),
    "projection": lambda: find(projection=deep()),
    "pipeline": lambda: aggregate(nest(lambda inner: {"$unionWith": {"pipeline": [inner]}})),
    "update": lambda: update({"$set": deep()}),
    "document": lambda: insert(deep()),
    "array": lambda: insert(nest(lambda inner: [inner])),
    "cycle": lambda: insert(cycle()),
    "DBRef": lambda: insert(nest(lambda inner: DBRef("c", inner), 5000)),
    "code's scope": lambda: insert(nest(lambda inner: Code("", {"a": inner}), 5000)),
    "job's scope": lambda: job(scope=deep()),
    "explain": lambda: nest(lambda inner: {"explain": inner}, value=find()),
    "path in a filter": lambda: find(filter={PATH: 1}),
    "path in a sort": lambda: find(sort={PATH: 1}),
    "path in a projection": lambda: find(projection={PATH: 1}),
    "path in an expression": lambda: aggregate({"$group": {"_id": f"${PATH}"}}),
    "path in $set": lambda: aggregate({"$set": {PATH: 1}}),
    "path in $unwind": lambda: aggregate({"$unwind": f"${PATH}"}),
    "path in $lookup": lambda: aggregate({"$lookup": {"from": "c", "pipeline": [], "as": PATH}}),
    "path in an update": lambda: update({"$set": {PATH: 1}}),
    "path in $rename": lambda: update({"$rename": {"text": PATH}}),
    "path in an upsert": lambda: update({"$set": {"b": 1}}, {PATH: 1}),
    "path in an index": lambda: {
        "createIndexes": "c",
        "indexes": [{"key": {PATH: 1}, "name": "deep"}],
    },
    "path in distinct": lambda: {"distinct": "c", "key": PATH},
    "path in a job": lambda: job(query={PATH: 1}),
    "stages, returned": lambda: aggregate(*WRAPPING),
    "stages, grouped": lambda: aggregate(*WRAPPING, {"$group": {"_id": "$a"}}),
    "stages, written": lambda: aggregate(*WRAPPING, {"$out": "o"}),
    "stages, in an update": lambda: update(WRAPPING),
    "$function": lambda: aggregate(
        {
            "$set": {
                "a": {
                    "$function": {
                        "body": f"function () {{ {DEEP_VALUE} return d; }}",
                        "args": [],
                        "lang": "js",
                    }
                }
            }
        }
    ),
}


def library(db, name):
    """Built here, since pickle cannot carry it."""
    doors.command(db, COMMANDS[name]())


def export(db, name):
    export_stream([deep()], io.BytesIO(), name)


def imported(db, name, text):
    path = db.file.path.with_name(name)
    path.write_text(text)
    doors.file(db, path)


CASES = {
    **{name: (library, name) for name in COMMANDS},
    **{f"export as {name}": (export, name) for name in FORMATS},
    "JSON arrays": (imported, "a.json", '{"a":' + "[" * FAR + "]" * FAR + "}"),
    "JSON code": (
        imported,
        "a.json",
        '{"a":' + '{"$code":"","$scope":{"a":' * 300 + "1" + "}}" * 300 + "}",
    ),
    "shell text's calls": (
        imported,
        "a.json",
        "{a: " + "DBRef('c', " * 5000 + "1" + ")" * 5000 + "}",
    ),
    "typed query": (doors.query, "a: " + "(" * FAR + "1" + ")" * FAR),
    "shell's filter": (doors.shell, DEEP_VALUE + "db.c.find(d)"),
    "shell's stages": (doors.shell, f"db.c.aggregate({json.dumps(WRAPPING)})"),
    "shell's syntax": (doors.shell, "(" * 2 * FAR + "1" + ")" * 2 * FAR),
    "script's scope": (doors.script, DEEP_VALUE + "db.c.mapReduce('', '', {scope: d})"),
    "emitted key": (doors.job, DEEP_VALUE + "emit(d, 1)"),
    "wire's path": (doors.wire, find(filter={PATH: 1})),
    "wire's stages": (doors.wire, aggregate(*WRAPPING)),
}


@pytest.mark.parametrize("case", CASES)
def test_what_is_too_deep_is_refused(case, through):
    with pytest.raises(Error, match=r"100 levels|too deeply|200 parts|call stack"):
        through(*CASES[case])
