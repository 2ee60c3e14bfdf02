"""One test body over a workspace and a server."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime, timedelta, timezone

import pytest
from bson import Binary, DatetimeMS, DBRef, Int64, Regex
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mapfold
from mapfold.core.shell.session import Shell
from mapfold.core.transfer.importing import import_file, import_paths
from mapfold.core.transfer.options import ImportOptions
from tests import strategies


def found(db, name="c", **options):
    return list(db.rows(db.command({"find": name, **options})))


def names(db):
    return sorted(each["name"] for each in db.rows(db.command({"listCollections": 1})))


def failure(action, *arguments, **named):
    with pytest.raises(mapfold.Error) as raised:
        action(*arguments, **named)
    return raised.value


def faults(reply):
    return [(each["index"], each["code"]) for each in reply["writeErrors"]]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(values=st.lists(strategies.values, max_size=8))
def test_values_come_back_as_they_went(either, values):
    either.command({"delete": "c", "deletes": [{"q": {}, "limit": 0}]})
    assert either.command({"insert": "c", "documents": [{"v": values}]}) == {"n": 1, "ok": 1.0}
    assert strategies.as_bson(found(either)[0]["v"]) == strategies.as_bson(values)


def test_each_type_has_one_python_form(either):
    identifier = uuid.uuid4()
    forms = [
        (datetime(2024, 1, 1, 2, tzinfo=timezone(timedelta(hours=2))), datetime(2024, 1, 1)),
        (DatetimeMS(0), datetime(1970, 1, 1)),
        (DatetimeMS(2**60), DatetimeMS(2**60)),
        (2**40, Int64(2**40)),
        (Int64(1), Int64(1)),
        (identifier, Binary.from_uuid(identifier)),
        (Binary(b"a"), b"a"),
        (re.compile("a", re.I), Regex("a", "iu")),
        (DBRef("c", DBRef("d", 1), x=2), {"$ref": "c", "$id": {"$ref": "d", "$id": 1}, "x": 2}),
        ((1, 2), [1, 2]),
    ]
    either.command({"insert": "c", "documents": [{"v": [sent for sent, _ in forms]}]})
    [row] = found(either, filter={"v": identifier})
    assert [(type(got), got) for got in row["v"]] == [(type(want), want) for _, want in forms]


def test_writes_and_their_errors(either):
    documents = [{"_id": 1}, {"_id": 1}, {"_id": 2, "d": date.today()}, {"_id": 3}, {"n": 2**70}]
    insert = {"insert": "c", "documents": documents, "$undo": "token"}
    first = either.command(insert)
    assert (first["n"], faults(first)) == (1, [(1, 11000)])
    second = either.command(insert | {"ordered": False})
    assert (second["n"], faults(second)) == (1, [(0, 11000), (1, 11000), (2, 2), (4, 15)])
    updates = [{"q": {"_id": n}, "u": {"$set": {"a": n}}, "upsert": True} for n in (1, 2)]
    reply = either.command({"update": "c", "updates": updates})
    assert reply == {"n": 2, "nModified": 1, "upserted": [{"index": 1, "_id": 2}], "ok": 1.0}
    assert either.command({"delete": "c", "deletes": [{"q": {"_id": 3}, "limit": 1}]})["n"] == 1
    source, target = (f"{either.default_database}.{name}" for name in "cd")
    either.command({"renameCollection": source, "to": target})
    assert found(either, "d") == [{"_id": 1, "a": 1}, {"_id": 2, "a": 2}]
    assert either.command({"drop": "c"}) == {"ok": 1.0}


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ({}, 59),
        ({"nonsense": 1}, 59),
        ({"$db": "a", "ping": 1}, 59),
        ("ping", 14),
        ({"find": "c", "$db": 1}, 14),
        ({"find": "c", "$db": "a.b"}, 73),
        ({"find": "c", "filter": {"a": {"$nonsense": 1}}}, 2),
        ({"find": "c", "filter": {"a": object()}}, 2),
        ({"find": "c", "autocommit": False}, 115),
        ({"insert": "c", "documents": []}, 16),
        ({"insert": "c", "documents": [1]}, 14),
        ({"getMore": Int64(5), "collection": "c"}, 43),
        ({"listIndexes": "absent"}, 26),
    ],
)
def test_failures_have_mongodbs_codes(either, command, code):
    assert failure(either.command, command).code == code


def test_an_insert_may_be_larger_than_a_message(either):
    text = "x" * 2**20
    documents = [{"_id": n, "text": text} for n in (*range(49), 0)] + [{"text": text * 17}]
    reply = either.command({"insert": "c", "documents": documents, "ordered": False})
    assert (reply["n"], faults(reply)) == (49, [(49, 11000), (50, 10334)])
    either.command({"drop": "c"})


def test_cursors_pass_between_threads_and_can_be_killed(either):
    either.command({"insert": "c", "documents": [{"_id": n} for n in range(50)]})
    replies = [either.command({"find": "c", "batchSize": n}) for n in range(9)]
    killed = replies.pop()["cursor"]["id"]
    with ThreadPoolExecutor(4) as pool:
        for rows in pool.map(lambda reply: list(either.rows(reply)), replies):
            assert rows == [{"_id": n} for n in range(50)]
    assert either.command({"killCursors": "c", "cursors": [killed]})["cursorsKilled"] == [killed]
    assert failure(either.command, {"getMore": killed, "collection": "c"}).code == 43


def test_a_closed_database_says_so(either):
    either.close()
    assert failure(either.command, {"ping": 1}).code == 38


@pytest.fixture
def load(either, tmp_path):
    def load(text, policy="fail", **options):
        path = tmp_path / "c.jsonl"
        path.write_text(text)
        return import_file(either, path, options=ImportOptions(on_duplicate=policy), **options)

    assert load('{"_id": 1, "a": 1}\n{"_id": null, "a": 2}').count == 2
    return load


@pytest.mark.parametrize(
    ("options", "count", "rows"),
    [
        ({"policy": "skip"}, 1, {1: 1, None: 2, 3: 3}),
        ({"policy": "replace"}, 2, {1: 1, None: 4, 3: 5}),
        ({"policy": "skip", "drop": True}, 2, {None: 4, 3: 3}),
    ],
)
def test_an_import_lands_in_a_collection(either, load, options, count, rows):
    text = '{"_id": 3, "a": 3}\n{"_id": null, "a": 4}\n{"_id": 3, "a": 5}'
    assert load(text, **options).count == count
    assert {row["_id"]: row["a"] for row in found(either)} == rows
    assert names(either) == ["c"]


def test_a_refused_import_changes_nothing(either, load, tmp_path):
    either.command({"createIndexes": "c", "indexes": [{"key": {"a": 1}, "name": "a", "unique": 1}]})
    before = found(either)
    many = "".join(f'{{"_id": {n}, "a": {n}}}\n' for n in range(10, 2110))
    assert "line 2101: the _id 1 is already in c" in failure(load, many + '{"_id": 1}').message
    assert failure(load, many + '{"_id": 3, "a": 1}').code == 11000
    (tmp_path / "b.jsonl").write_text("{}")
    assert failure(import_paths, either, [tmp_path / "b.jsonl", tmp_path / "c.jsonl"]).code == 11000
    assert (found(either), names(either)) == (before, ["c"])


def test_the_shell(either):
    lines = []
    with closing(Shell(either)) as shell:
        shell.run(
            """
            for (var n = 0; n < 2; n++) db.c.insert({_id: 1});
            print(db.getLastErrorObj().code, /^\\d+\\./.test(db.version()));
            void db.c.insertMany(Array.from({length: 150}, (_, n) => ({k: n % 2})));
            db.c.find().itcount()
            var job = db.c.mapReduce(function () { emit(this.k, 1) }, (k, v) => Array.sum(v),
                {out: "d", query: {k: 1}});
            job.find()
            show collections
            show dbs
            """,
            mapfold.Watch(log=lines.append),
        )
    start = lines.index("11000 true")
    assert lines[start + 1 : start + 5] == ["151", '{ "_id" : 1, "value" : 75 }', "c", "d"]
    assert either.default_database in [line.split()[0] for line in lines[start + 5 :]]
