"""A script runs to its end, or fails."""

from contextlib import closing

import pytest

from mapfold import Error
from mapfold.core.shell.session import Shell
from tests.shell.test_session import run


@pytest.fixture
def shell(db):
    with closing(Shell(db)) as opened:
        yield opened


@pytest.mark.parametrize(
    "text",
    [
        "async function go() { await db.c.insertOne({}); print(await db.c.count()) }; void go()",
        "void (async () => { for (const n of [1]) print(await n) })()",
        "void ({async go() { await null; print(this.n) }, n: 1}).go()",
        "void Promise.all([1]).then(([n]) => print(n))",
        "void new Promise(done => setTimeout(done, 5, 1)).then(print)",
        "void (async () => { try { await Promise.reject(1) } catch (n) { print(n) } })()",
        "void (async () => { throw 1 })().catch(print)",
        "clearTimeout(setTimeout(() => print(2))); void setTimeout(() => print(1))",
    ],
)
def test_what_a_script_puts_off_is_run(shell, text):
    assert run(shell, text) == ["1"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("(async () => { await 1; throw new Error('late') })()", "late"),
        ("Promise.resolve().then(() => missing)", "missing"),
        ("setTimeout(() => { throw new Error('timed') })", "timed"),
        ("(async () => { await new Promise(() => {}) })()", "never happens"),
    ],
)
def test_a_failure_that_nothing_handles_fails_the_script(shell, text, reason):
    with pytest.raises(Error, match=reason):
        run(shell, text)
    assert run(shell, "1") == ["1"]


@pytest.mark.parametrize(
    "call",
    [
        "db.c.createIndex({name: 'text'})",
        "db.c.ensureIndex({name: 1}, {unique: true, collation: {locale: 'en', strength: 2}})",
        "db.createCollection('v', {capped: true, size: 4096})",
        "db.runCommand({collMod: 'c', cappedSize: 4096})",
        "db.c.remove({$text: {$search: 'a'}})",
    ],
)
def test_a_refusal_by_mapfold_is_thrown(shell, db, call):
    with pytest.raises(Error, match="support"):
        run(shell, f"db.c.insert({{}}); {call}; db.c.insert({{}})")
    assert db.command({"count": "c"})["n"] == 1


def test_a_failed_write_is_returned_and_a_failed_index_is_thrown(shell):
    text = "db.c.insert([{_id: 1}, {_id: 2}, {_id: 2}]).getWriteErrors()[0].code"
    assert run(shell, text) == ["11000"]
    with pytest.raises(Error, match="duplicate key"):
        run(shell, "db.c.createIndex({n: 1}, {unique: true})")


def test_a_double_that_is_copied_out_of_its_document_is_a_plain_number(shell, db):
    db.command({"insert": "c", "documents": [{"x": 1.0, "inner": {"x": 1.0}}]})
    run(shell, "doc = db.c.findOne(); db.d.insert({_id: 0, x: doc.x, inner: doc.inner})")
    assert repr(list(db.rows(db.command({"find": "d"})))) == repr(
        [{"_id": 0, "x": 1, "inner": {"x": 1.0}}]
    )


def test_whole_numbers_are_int32_unless_double_is_asked_for(shell, db):
    db.command({"insert": "c", "documents": [{"_id": 1, "n": 1, "x": 1.0, "list": [1, 2.0]}]})
    run(shell, "db.c.update({}, {$inc: {n: 1}, $set: {d: Double(2), big: 2 ** 31, half: 0.5}})")
    run(shell, "db.c.save(db.c.findOne())")
    [found] = db.rows(db.command({"find": "c"}))
    expected = {"n": 2, "x": 1.0, "list": [1, 2.0], "big": 2.0**31, "d": 2.0, "half": 0.5}
    assert {name: repr(found[name]) for name in expected} == {
        name: repr(value) for name, value in expected.items()
    }
