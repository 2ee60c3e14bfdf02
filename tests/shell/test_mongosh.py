import json
from datetime import datetime

import pytest
from bson import Binary, Decimal128, Int64, MinKey, ObjectId, Regex, Timestamp, json_util

from mapfold import Error


@pytest.fixture
def run(db, shell_on):
    db.command({"insert": "c", "documents": [{"_id": n, "odd": n % 2} for n in range(3)]})
    return shell_on(db)


def test_await_at_a_prompt_keeps_its_variables(run):
    assert run("await db.c.countDocuments() // All of them.") == ["3"]
    assert run("const {odd, ...rest} = await db.c.findOne({_id: 1}), two = 2; let none") == []
    assert run("print(odd, rest._id, two, none)") == ["1 1 2 undefined"]
    run("for (var i = 0, sum = 0; i < 3; i++) sum += await i; function f() { return sum }")
    run("for await (var last of db.c.find()) { let inner = 1 }")
    assert run("print(i, f(), last._id, typeof inner)") == ["3 3 2 undefined"]
    assert run("await new Promise(done => setTimeout(done, 1, 'late'))\n'next'") == ["late", "next"]
    assert run("await db.getSiblingDB('other').c") == ["other.c"]
    assert len(run("await db.c.find()")) == 3


def test_await_in_a_script_fails_on_its_own_line(run):
    script = "const n = await db.c.count()\nclass A {}\nprint(n, typeof A)\nawait 1\n"
    assert run(script, script=True) == ["3 function"]
    for last, reason in {
        "await db.c.insertOne({_id: 1})": "duplicate key",
        "missing()": "missing is not defined",
    }.items():
        with pytest.raises(Error, match=f"line 5: .*{reason}"):
            run(f"{script}{last}\nprint('not reached')", script=True)
    with pytest.raises(Error, match="never happens"):
        run("await new Promise(() => {})")
    assert run("await 1; exit(3); print('not reached')") == []
    assert run.shell.exit_status == 3


def test_ejson_keeps_every_type(run, db):
    document = {
        "_id": ObjectId(),
        "numbers": [1, 2.0, 2.5, Int64(7), Int64(2**60 + 1), Decimal128("1.10")],
        "others": [datetime(2020, 1, 2), Binary(b"ab", 5), Regex("a", "i"), Timestamp(1, 2)],
        "nested": {"low": MinKey(), "none": None, "whole": 3.0},
    }
    db.command({"insert": "typed", "documents": [document]})
    canonical = json.loads(json_util.dumps(document, json_options=json_util.CANONICAL_JSON_OPTIONS))
    [text] = run("text = EJSON.stringify(db.typed.findOne(), {relaxed: false})")
    assert json.loads(text) == canonical
    assert run("bsonBinaryEqual(EJSON.parse(text), db.typed.findOne())") == ["true"]
    [relaxed] = run("EJSON.stringify(db.typed.findOne().numbers.slice(0, 5), null, 2)")
    assert relaxed.startswith("[\n  1,")
    assert json.loads(relaxed) == [1, 2, 2.5, 7, {"$numberLong": str(2**60 + 1)}]
    with pytest.raises(Error, match=r"not a valid \$oid"):
        run("EJSON.deserialize({$oid: 'x'})")


def test_console_table(run):
    assert run("console.table([{a: 1, b: 'x'}, {b: [2]}, 7])")[0].split("\n") == [
        "┌─────────┬───┬───────┬────────┐",
        "│ (index) │ a │ b     │ Values │",
        "├─────────┼───┼───────┼────────┤",
        '│ 0       │ 1 │ "x"   │        │',
        "│ 1       │   │ [ 2 ] │        │",
        "│ 2       │   │       │ 7      │",
        "└─────────┴───┴───────┴────────┘",
    ]
    assert run("console.table(db.c.find(), ['odd'])")[0].split("\n")[4] == "│ 1       │ 1   │"
    assert run("db.c.find().toTable()") == run("console.table(db.c.find())")


def test_a_table_has_the_printed_documents_and_leaves_the_rest(run):
    tables = []
    run.shell.screen.show_table = tables.append
    with pytest.raises(Error, match="no result"):
        run("1; toTable()")
    run("void db.many.insertMany(Array.from({length: 2500}, (_, _id) => ({_id})))")
    run("db.many.find()\nit\ntoTable()")
    assert tables.pop() == [{"_id": n} for n in range(2500)]
    assert run("it")[0] == '{ "_id" : 40 }'
    run("db.c.distinct('odd')\ntoTable()")
    assert tables.pop() == [{"value": 0}, {"value": 1}]
    [note] = run("toTable(Array(5).fill({text: 'x'.repeat(5e6)}))")
    assert len(tables.pop()) == 3
    assert "only the first 3 rows" in note


def test_lines_that_mongosh_users_type(run):
    for text, printed in {
        "db.c.find().map(d => d._id).toArray()": "[ 0, 1, 2 ]",
        "db.c.find({_id: 9}).tryNext()": "null",
        "console.log('%s has %d%%', 'c', 3, 'left')": "c has 3% left",
        "ObjectId.createFromTime(1).toHexString()": "00000001" + "0" * 16,
        "Long.fromString('9007199254740993')": 'NumberLong("9007199254740993")',
        "new Timestamp({t: 1, i: 2})": "Timestamp(1, 2)",
        "Timestamp(1, 2) instanceof Timestamp": "true",
        "db.c.countDocuments({odd: BSONRegExp('^a', 'i')})": "0",
        "bsonsize({})": "5",
        "db.c.find().sort('_id', -1).project({odd: 0}).next()": '{ "_id" : 2 }',
        "printjson(db.c.find({odd: 1}))": '[ { "_id" : 1, "odd" : 1 } ]',
        "EJSON.stringify(db.c.find({odd: 1}))": '[{"_id":1,"odd":1}]',
        "db.d.updateOne({}, {$set: {a: 1}}, {upsert: true}).upsertedCount": "1",
        "db.d.bulkWrite([{replaceOne: {filter: {}, replacement: {}}}]).modifiedCount": "1",
        "db.stats({scale: 1024}).scaleFactor": "1024",
        "new Set([1, 2])": "new Set([ 1, 2 ])",
        "db.getCollectionInfos({}, true)[0].name": "c",
        "typeof require + typeof config": "undefinedundefined",
    }.items():
        assert run(text) == [printed], text
    with pytest.raises(Error, match=r"require is not defined; .*load"):
        run("require('fs')")
    with pytest.raises(Error, match="line 2: sorted is not a function"):
        run("1\ndb.c.find().sorted({odd: 1})")


def test_explaining_writes_nothing(run):
    for call in [
        "explain().mapReduce(function () { emit(1, 1) }, (k, v) => 1, {out: 'made'})",
        "explain('executionStats').count({odd: 1})",
        "explain().distinct('odd')",
        "explain().update({odd: 1}, {$set: {odd: 5}}, {multi: true})",
        "explain().remove({odd: 1})",
        "explain().findAndModify({query: {odd: 1}, remove: true})",
        "aggregate([{$match: {odd: 1}}]).explain()",
    ]:
        assert "COLLSCAN" in run(f"db.c.{call}")[0], call
    assert run("print(db.c.count({odd: 1}), db.getCollectionNames())") == ['1 [ "c" ]']


def test_assertions(run):
    duplicate = "db.c.insert({_id: 1})"
    for name, (holds, fails) in {
        "eq": ("{a: 1}, {a: 1}", "1, 2"),
        "isnull": ("undefined", "0"),
        "docEq": ("{a: 1, b: 2}, {b: 2, a: 1}", "{a: 1}, {a: '1'}"),
        "sameMembers": ("[1, {a: 2}], [{a: 2}, 1]", "[1, 1, 2], [1, 2, 2]"),
        "contains": ("{a: 1}, [{a: 1}]", "1, [2]"),
        "includes": ("'abc', 'b'", "'abc', 'd'"),
        "hasFields": ("{a: null}, ['a']", "{a: 1}, ['a', 'b']"),
        "between": ("1, 1, 2", "1, 3, 2"),
        "close": ("1, 1.00001", "1, 1.001"),
        "throws": ("n => { throw n }, [0]", "() => 1, []"),
        "throwsWithCode": ("() => db.c.insertOne({_id: 1}), 11000", "() => missing, 11000, []"),
        "doesNotThrow": ("() => 1", "() => missing, []"),
        "commandWorked": ("db.runCommand('ping')", duplicate),
        "commandFailed": (duplicate, "db.runCommand('ping')"),
        "writeErrorWithCode": (f"{duplicate}, [2, 11000]", f"{duplicate}, 2"),
    }.items():
        run(f"assert.{name}({holds})")
        with pytest.raises(Error, match=": my words"):
            run(f"assert.{name}({fails}, () => 'my words')")
    run("n = 0; assert.soon(() => ++n > 2, '', 9000, 1)")
    with pytest.raises(Error, match="gave up"):
        run("assert.soon(() => false, '', 1, 1)")
