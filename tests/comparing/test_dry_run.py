"""A dry run gives the rows of a real run, and leaves the database as it was."""

import secrets
import tempfile

import pytest

import mapfold
from mapfold.core.comparing.dry_run import dry_run
from mapfold.core.errors import Error
from mapfold.core.jobs.running import JobRun
from mapfold.core.jobs.script import Script
from mapfold.core.remote.database import RemoteDatabase
from mapfold.core.shell.session import Shell
from mapfold.core.watch import Watch

DATA = """
for (var i = 0, all = []; i < 250; i++) all.push({_id: i, k: "k" + i % 3, n: i});
db.orders.insertMany(all);
db.orders.createIndex({n: 1}, {unique: true});
db.totals.insertMany([{_id: "z", value: 7}, {_id: "k1", value: 1000}]);
db.createView("some", "totals", [{$unionWith: {coll: "orders", pipeline: [{$limit: 3}]}}]);
db.createView("size", "some", [{$count: "n"}]);
db.createCollection("ruled", {validator: {value: {$lt: 10300}}});
db.runCommand({insert: "ruled", documents: [{_id: "old"}], bypassDocumentValidation: true});
"""
PRELUDE = """
function map() { emit(this.k, this.n); }
function again() { emit(this._id, this.value); }
function sum(key, values) { return Array.sum(values); }
"""
INLINE = "db.orders.mapReduce(map, sum, {out: {inline: 1}});"
TOTALS = "db.totals.mapReduce(again, sum, {out: {inline: 1}});"


def seeing(expression):
    """A job whose rows are what the script saw."""
    options = f"{{limit: 1, scope: {{seen: {expression}}}, out: {{inline: 1}}}}"
    return f"db.orders.mapReduce(function () {{ emit(1, seen); }}, sum, {options});"


SCRIPTS = {
    "inline": INLINE,
    "replace": 'db.orders.mapReduce(map, sum, {out: "totals"});',
    "merge": 'db.orders.mapReduce(map, sum, {out: {merge: "totals"}});',
    "reduce": """db.orders.mapReduce(map, sum,
        {out: {reduce: "totals"}, finalize: function (k, v) { return v * 2; }});""",
    "own input": 'db.totals.mapReduce(again, sum, {query: {_id: "z"}, out: "totals"});',
    "replaced twice": """db.orders.mapReduce(map, sum, {out: {merge: "totals"}});
        db.orders.mapReduce(map, sum, {query: {k: "k0"}, out: "totals"});""",
    "chain": """var first = db.orders.mapReduce(map, sum, {out: {merge: "totals"}});
        db[first.result].mapReduce(again, sum, {out: {reduce: "grand"}});""",
    "another database": """var other = db.getSiblingDB(db.getName() + "_b");
        db.orders.mapReduce(map, sum, {out: {replace: "t", db: other.getName()}});
        other.t.mapReduce(again, sum, {out: "u"});""",
    "set-up": """db.orders.remove({k: "k2"}); db.orders.insert({k: "new", n: 5});
        db.orders.find().forEach(function (d) { d.k += d.n % 2; db.orders.save(d); });"""
    + INLINE,
    "old index": "db.orders.createIndex({n: 1}, {unique: true});" + INLINE,
    "dropped index": 'db.orders.dropIndexes(); db.orders.insert({k: "new", n: 5});' + INLINE,
    "drop": 'db.totals.drop(); db.orders.mapReduce(map, sum, {out: {reduce: "totals"}});',
    "drop database": 'db.dropDatabase(); db.orders.insert({k: "a", n: 1});'
    + seeing("db.getCollectionNames()"),
    "rename": 'db.totals.renameCollection("old");'
    + seeing("[db.getCollectionNames().sort(), db.old.count(), db.totals.count()]"),
    "stored function": """db.system.js.save({_id: "twice", value: function (n) { return 2 * n; }});
        db.orders.mapReduce(function () { emit(this.k, twice(this.n)); }, sum, {out: "t"});""",
    "$out": 'db.orders.aggregate([{$group: {_id: "$k", value: {$max: "$n"}}}, {$out: "totals"}]);'
    + TOTALS,
    "$merge": 'db.orders.aggregate([{$group: {_id: "$k", value: {$sum: 1}}}, {$merge: "totals"}]);'
    + TOTALS,
    "join": 'db.totals.insert({_id: "y"});'
    + seeing(
        'db.orders.aggregate([{$facet: {a: [{$unionWith: "totals"}, {$count: "n"}]}}]).next()'
    ),
    "failed writes": """try { db.orders.renameCollection("totals"); } catch (error) {}
        try { db.orders.aggregate([{$set: {_id: 1}}, {$out: "totals"}]); } catch (error) {}"""
    + TOTALS,
    "view after a write": 'db.totals.remove({_id: "z"}); db.size.aggregate([{$set: {_id: 1}}]);',
    "new view": 'db.createView("new", "some", []);' + seeing("db.new.countDocuments({})"),
    "changed view": 'db.runCommand({collMod: "some", viewOn: "orders", pipeline: []});'
    + seeing("db.size.findOne()"),
    "validator": "db.ruled.insert({value: 1}); db.ruled.insert({});" + seeing("db.ruled.count()"),
    "bypassed validator": """db.orders.mapReduce(map, sum,
        {out: {merge: "ruled"}, bypassDocumentValidation: true});""",
    "failed command": "db.totals.drop();" + seeing('db.runCommand({listIndexes: "totals"}).code'),
}


@pytest.fixture(params=["workspace", "server"])
def databases(request, tmp_path, monkeypatch):
    """The same data, to write and for a dry run. On a server the second is read-only."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    if request.param == "workspace":
        database = request.getfixturevalue("db")
        shell(database, DATA)
        yield database, database
    else:
        uri = f"{request.getfixturevalue('secured')}test_{secrets.token_hex(6)}?authSource=admin"
        with mapfold.open(uri) as database, RemoteDatabase(uri, read_only=True) as reader:
            shell(database, DATA)
            yield database, reader
    assert not list((tmp_path / "temporary").glob("mapfold-dry-run-*"))


def shell(database, text):
    session = Shell(database)
    session.run_script(text, Watch())
    session.close()


def contents(database):
    def read(command):
        return list(database.rows(database.command(command)))

    names = [
        each["name"] for each in read({"listCollections": 1, "filter": {"type": "collection"}})
    ]
    own = set(names) - {"system.views"}
    held = {name: (read({"find": name}), read({"listIndexes": name})) for name in own}
    return held, read({"listCollections": 1, "filter": {"type": "view"}})


def dry_run_rows(database, text):
    with dry_run(database, Script(PRELUDE + text), Watch()) as run:
        return list(run.rows.documents(None, Watch()))


@pytest.mark.parametrize("name", SCRIPTS)
def test_it_gives_the_rows_of_a_run(databases, name):
    database, source = databases
    before = contents(database)
    rows = dry_run_rows(source, SCRIPTS[name])
    assert contents(database) == before

    run, results = JobRun(Script(PRELUDE + SCRIPTS[name]), "", "", None), []
    run.on_result = results.append
    run.execute(database, Watch(), whole=False)
    real = list(results[-1].outcome.rows.documents(None, Watch()))
    assert real
    assert rows == sorted(real, key=lambda row: row["_id"])


def test_a_temporary_output_can_feed_the_next_step(db):
    shell(db, DATA)
    text = """var first = db.orders.mapReduce(map, sum, {});
        var second = db[first.result].mapReduce(again, sum, {});
        db[second.result].mapReduce(again, sum, {query: {_id: "k0"}});"""
    assert dry_run_rows(db, text) == [{"_id": "k0", "value": sum(range(0, 250, 3))}]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('db.runCommand({compact: "orders"})', "the command compact"),
        ('db.runCommand({createUser: "x"})', "the command createUser"),
        ("db.log.insert({}); db.stats()", "dbStats after a write"),
    ],
)
def test_a_refusal_cannot_be_caught(databases, text, named):
    with pytest.raises(Error, match=f"cannot dry-run {named}"):
        dry_run_rows(databases[1], f"try {{ {text} }} catch (error) {{}}\n{INLINE}")


@pytest.mark.parametrize("databases", ["server"], indirect=True)
@pytest.mark.parametrize(
    ("command", "text", "named"),
    [
        ({"create": "log", "capped": True, "size": 4096}, "db.log.insert({})", "options capped"),
        (
            {"create": "v", "viewOn": "totals", "collation": {"locale": "en"}},
            "db.totals.remove({}); db.v.count()",
            "options collation",
        ),
        ({"ping": 1}, 'db.orders.createIndex({k: "text"})', "createIndexes"),
        ({"ping": 1}, 'db.orders.remove({k: "K0"}, {collation: {locale: "en"}})', "collation"),
    ],
)
def test_what_only_a_server_has_is_refused_on_a_copy(databases, command, text, named):
    databases[0].command(command)
    with pytest.raises(Error, match=f"cannot dry-run .*{named}"):
        dry_run_rows(databases[1], f"try {{ {text} }} catch (error) {{}}\n{INLINE}")


def test_rows_that_break_a_validator_fail_as_in_a_run(databases):
    with pytest.raises(Error, match="value must be less than 10300"):
        dry_run_rows(databases[1], 'db.orders.mapReduce(map, sum, {out: "ruled"});')
