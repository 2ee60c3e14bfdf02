import threading
from contextlib import closing

import pytest

from mapfold import Error
from mapfold.core.mapreduce.job import Job
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch

JOB = "db.c.mapReduce(function () { %s }, function (k, v) { return Array.sum(v) }, %s)"


@pytest.fixture
def shell(db):
    documents = [{"_id": 1, "qty": 2, "cost": 3.0, "size": {"wide": 1}}]
    db.command({"insert": "c", "documents": documents})
    with closing(Shell(db)) as opened:
        yield opened


def run(shell, text):
    lines = []
    shell.run(text, Watch(log=lines.append))
    return lines


def stop(shell, text):
    """Cancel shortly after the input's first print."""
    watch = Watch(log=lambda line: threading.Timer(0.1, watch.cancel).start())
    with pytest.raises(Error) as caught:
        shell.run(text, watch)
    assert caught.value.code == 11601
    return str(caught.value)


def test_declarations_last_and_can_be_redone(shell):
    assert run(shell, "'use strict'; let a = 1; const {b} = {b: 2}; class C { n = 3 }") == []
    assert run(shell, "a + b + new C().n") == ["6"]
    assert run(shell, "let a\ntypeof a") == ["undefined"]


def test_pasted_lines_are_one_program(shell):
    text = "f()\ndb.c.find({}, {_id: 1})\n  .limit(1)\nif (!f) 1\nelse 2\nfunction f() { return 7 }"
    assert run(shell, text) == ["7", '{ "_id" : 1 }', "2"]


def test_a_transcript_runs_without_its_output(shell):
    text = '> use other\nswitched to db other\n> var f = () => (\n... 5)\n> f()\n{ "old" : 1'
    assert run(shell, text) == ["switched to db other", "5"]
    assert shell.database_name == "other"


def test_use_inside_a_literal_stays_text(shell):
    assert run(shell, "/*\nuse a\n*/ `\nuse b\n`") == ["\nuse b\n"]
    assert shell.database_name == "test"


def test_numbers_keep_their_types(shell, db):
    run(shell, "var d = db.c.findOne(); d.qty++; d.added = 1; db.c.save(d)")
    [found] = db.rows(db.command({"find": "c"}))
    assert repr(found) == repr({"_id": 1, "qty": 3, "cost": 3.0, "size": {"wide": 1}, "added": 1})


def test_output_has_no_limit(shell):
    assert len(run(shell, "for (var i = 0; i < 10100; i++) print(i)")) == 10100


def test_cursors_read_past_their_first_batch(shell):
    run(shell, "db.n.insertMany(Array.from({length: 2500}, (_, i) => ({_id: i})))")
    assert run(shell, "db.n.find().itcount()") == ["2500"]
    assert run(shell, "[...db.n.aggregate([])].length") == ["2500"]


def test_a_function_prints_as_it_was_typed(shell):
    source = "function (a) { var b; if (a) throw 'no'; return b }"
    assert run(shell, f"f = {source}") == [source]


def test_group(shell):
    text = "db.c.group({key: {qty: 1}, initial: {n: 0}, reduce: function (d, o) { o.n++ }})"
    assert run(shell, text) == ['[ { "qty" : 2, "n" : 1 } ]']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\n\nvar x = missing", "line 3: .*missing"),
        ("function f() {\n  return null.a\n}\nf()", "line 2: "),
        ("1\nvar = 2", "line 2: syntax error"),
        ("> 1\n1\n> nope", "line 3: "),
        ("\ndb.c.find({$bad: 1})", r"line 2: .*\$bad"),
        ("\ndb.c.insertOne({_id: 1})", "line 2: .*duplicate key"),
        ("db.c.fnid()", "db.c.fnid is not a method"),
        ("db.c.remove()", "needs a query"),
        ("db.c.deleteMany()", "must be a document"),
        ("db.c.updateOne({}, {a: 1})", "needs operators"),
        ("db.c.find().collation({locale: 'fr'})", "collations"),
        ("load('x.js')", "there is no file x.js"),
        ("function f() { f() }\nf()", "stack"),
    ],
)
def test_an_error_names_its_line_and_loses_nothing(shell, text, message):
    run(shell, "var kept = 1")
    with pytest.raises(Error, match=message):
        run(shell, text)
    assert run(shell, "kept + db.c.count()") == ["2"]


@pytest.mark.parametrize("busy", [JOB % ("while (true);", "'o'"), "while (true) db.c.count()"])
def test_stopping_a_database_call_keeps_the_variables(shell, busy):
    assert stop(shell, f"var kept = 1; print(0); {busy}") == "stopped"
    assert run(shell, "kept") == ["1"]


@pytest.mark.parametrize("body", [";", "try { db.c.count() } catch (e) {}"])
def test_stopping_javascript_restarts(shell, body):
    run(shell, "use other")
    assert "restarted" in stop(shell, f"var lost = 1; print(0); while (true) {body}")
    assert run(shell, "typeof lost\ndb") == ["undefined", "other"]


def test_the_last_map_reduce_is_a_job(shell):
    assert shell.last_job is None
    call = JOB % ("emit(1, this.qty)", "{query: {qty: 2}, out: {merge: 'o', db: 'other'}}")
    assert run(shell, call + ".find()") == ['{ "_id" : 1, "value" : 2 }']
    job = Job.of_command(shell.last_job)
    assert (job.collection, job.map) == ("c", "function () { emit(1, this.qty) }")
    assert (job.document("query"), job.out()) == ({"qty": 2}, {"merge": "o", "db": "other"})


@pytest.mark.parametrize("text", ["", "use a", "f(')')", "x = /[(]/", "f())", "'open", "1 // {"])
def test_complete(shell, text):
    assert shell.is_complete(text)


@pytest.mark.parametrize("text", ["f({", "`a", "/* a", "1 +", "db.c.", "if (a)", "> f(\n... 1,"])
def test_incomplete(shell, text):
    assert not shell.is_complete(text)


@pytest.mark.parametrize(
    ("text", "completed"),
    [
        ("db.ord", "db.orders"),
        ("db.getSib", "db.getSiblingDB"),
        ("db.c.mapR", "db.c.mapReduce"),
        ("db.c.find().sort({a: 1}).pre", "db.c.find().sort({a: 1}).pretty"),
        ("db.getCollection('or", "db.getCollection('orders"),
        ("db.getCollection('c').findOneAndD", "db.getCollection('c').findOneAndDelete"),
        ("db.c.find({q", "db.c.find({qty"),
        ("db.c.find().sort({q", "db.c.find().sort({qty"),
        ("db.c.find({'size.w", "db.c.find({'size.wide"),
        (
            "db.c.mapReduce(function () { emit(this.co",
            "db.c.mapReduce(function () { emit(this.cost",
        ),
        ("print(myV", "print(myValue"),
        ("myValue.in", "myValue.inner"),
        ("use te", "use test"),
    ],
)
def test_completions(shell, text, completed):
    run(shell, "let myValue = {inner: 1}; db.createCollection('orders')")
    start, names = shell.completions(text, Watch())
    assert [text[:start] + name for name in names] == [completed]
