import pytest

from mapfold import Error


@pytest.fixture
def run(db, shell_on):
    db.command({"insert": "c", "documents": [{"_id": 1}]})
    return shell_on(db)


def test_the_last_error_is_that_of_the_last_write(run):
    assert "duplicate key" in run("db.c.insert({_id: 1}); db.getLastError()")[-1]
    assert run("db.runCommand({getlasterror: 1, w: 1}).code") == ["11000"]
    report = "; var e = db.getLastErrorObj(); print(e.err, e.n, e.updatedExisting, e.upserted)"
    assert run("db.c.update({_id: 2}, {a: 1}, true)" + report)[-1] == "null 1 false 2"
    assert run("db.c.update({_id: 2}, {a: 2})" + report)[-1] == "null 1 true undefined"
    assert run("db.c.remove({})" + report)[-1] == "null 2 undefined undefined"


def test_read_preferences_and_flags(run):
    assert run("db.getMongo().setSlaveOk(); rs.slaveOk(); db.c.getSlaveOk()") == ["true"]
    text = "db.c.find().readPref('secondary').addOption(DBQuery.Option.noTimeout).itcount()"
    assert run(text) == ["1"]


def test_references_fetch_and_are_saved_without_their_methods(run, db):
    assert run("new DBRef('c', 1).fetch()._id") == ["1"]
    run("use other\ndb.r.insert({to: [DBRef('c', 1, 'test')]}); db.r.save(db.r.findOne())")
    assert run("db.r.findOne().to[0].fetch()._id") == ["1"]
    assert run("Object.keys(db.r.findOne().to[0]).join()") == ["$ref,$id,$db"]


def test_a_seed_repeats_its_numbers(run):
    draw = "Random.setRandomSeed(%d); Array.from({length: 200}, () => Random.randInt(10)).join()"
    first = run(draw % 1)
    assert first[0] == "setting random seed: 1"
    assert set(first[1].split(",")) == set("0123456789")
    assert run(draw % 1)[1] == first[1] != run(draw % 2)[1]


def test_sizes(run):
    run("db.c.createIndex({a: 1})")
    assert run("db.c.totalSize() - db.c.storageSize()") == run("db.c.totalIndexSize()") != ["0"]
    assert '"ns" : "test.c"' in run("db.printCollectionStats()")[0]


def test_refusals_name_the_method_and_the_alternative(run):
    for text, message in {
        "db.serverStatus()": "db.serverStatus.*db.stats",
        "db.currentOp()": "db.currentOp.*Control",
        "db.a.b.copyTo('d')": "collection.copyTo.*merge",
        "db.c.find().snapshot()": "cursor.snapshot.*sort",
        "db.c.find().addOption(DBQuery.Option.tailable).next()": "tailable",
        "db.system.indexes.find()": "system.indexes.*getIndexes",
        "db.getMongo().watch()": "connection.watch",
        "rs.status()": "rs.status",
    }.items():
        with pytest.raises(Error, match=f"does not support {message}"):
            run(text)
    assert run("db.c.aggregate([{$merge: 'copyTo'}]); db.copyTo.count()") == ["1"]


def test_capped_collections_are_refused(run):
    for options in ("capped: true, size: 1", "capped: true, size: 1, max: 5", "size: 1"):
        with pytest.raises(Error, match="mapfold does not support capped collections"):
            run(f"db.createCollection('x', {{{options}}})")


@pytest.mark.parametrize(
    "text",
    [
        "db.c.remove({zz: undefined})",
        "db.c.deleteMany({$or: [{zz: {$in: [undefined]}}]})",
        "db.c.updateMany({zz: {$eq: undefined}}, {$set: {a: 1}})",
        "db.c.findAndModify({query: {zz: undefined}, remove: true})",
        "db.c.aggregate([{$match: {zz: undefined}}])",
        "db.c.find({zz: undefined}).count()",
    ],
)
def test_undefined_in_a_query_matches_nothing(run, db, text):
    with pytest.raises(Error, match="cannot compare zz to undefined"):
        run(text)
    assert list(db.rows(db.command({"find": "c"}))) == [{"_id": 1}]


def test_the_version_is_that_of_the_answers(run):
    assert run("db.version()") == ["8.0.0"]
