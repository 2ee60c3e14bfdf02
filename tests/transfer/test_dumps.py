"""Dumps, out and in, against MongoDB's own tools."""

import os
import random
import shutil
import subprocess
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import PureWindowsPath

import bson
import pymongo
import pytest
from bson.raw_bson import RawBSONDocument

import mapfold
from mapfold import Error, Watch
from mapfold.cli import main
from mapfold.core.remote.database import RemoteDatabase
from mapfold.core.transfer.dump_names import collection_of, file_stems, recorded_name
from mapfold.core.transfer.dumping import dump_databases
from mapfold.core.transfer.importing import import_file, import_paths
from mapfold.core.transfer.inventory import take_inventory
from mapfold.core.transfer.readers.buckets import measurements_in
from tests import servers
from tests.store.formats.make import EVERY_TYPE

RULES = {
    "validator": {
        "$jsonSchema": {"required": ["total"], "properties": {"total": {"minimum": 0.5}}},
        "code": {"$regex": "^a", "$type": "string"},
    },
    "validationLevel": "moderate",
}
LARGE = [{"$match": {"total": {"$gt": bson.Int64(5)}}}, {"$sort": {"total": -1}}]
ODD_NAMES = [
    *("Items", "items", "a/b\\c", "con", "NUL.x", "50% + 1", 'what?*:"<>|', "end.", "oplog"),
    *("x.metadata.json", "é" * 60, "é" * 60 + "+%41", "system.js"),
]
START = datetime(2024, 1, 31)


@pytest.fixture(scope="module")
def uri():
    """A server of this module's own, since a dump takes all that one holds."""
    if not all(map(shutil.which, ("mongod", "mongodump", "mongorestore"))):
        pytest.skip("MongoDB's server and tools are not on the PATH")
    with servers.mongod() as address:
        yield address


@pytest.fixture
def client(uri):
    with pymongo.MongoClient(uri) as opened:
        yield opened
        clear(opened)


def own_databases(client):
    return sorted(set(client.list_database_names()) - {"admin", "config", "local"})


def clear(client):
    for name in own_databases(client):
        client.drop_database(name)


def tool(*arguments):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def command(*arguments):
    assert main(list(map(str, arguments))) == 0


def contents(client):
    """Each collection's kind, options, indexes and documents, the last as bytes."""
    found = {}
    for database in own_databases(client):
        raw = client.get_database(database, bson.CodecOptions(RawBSONDocument))
        for entry in client[database].list_collections():
            name, kind = entry["name"], entry["type"]
            indexes = {} if kind == "view" else client[database][name].index_information()
            rows = [] if name == "system.views" else [row.raw for row in raw[name].find()]
            found[database, name] = kind, entry["options"], indexes, sorted(rows)
    return found


def fill(client):
    orders = client.shop.create_collection("orders", **RULES)
    orders.insert_many([{"_id": n, "code": f"a{n}", "total": n} for n in range(1, 300)])
    orders.insert_one({"_id": "older than the rules"}, bypass_document_validation=True)
    orders.create_index([("code", 1), ("total", -1)], unique=True)
    client.shop.create_collection("large", viewOn="orders", pipeline=LARGE)
    client.shop.create_collection("first", viewOn="large", pipeline=[{"$limit": 1}])
    client.shop.create_collection("empty")
    client.blog.posts.insert_one(dict(EVERY_TYPE))
    client.blog.posts.create_index("title", sparse=True, name="by title")


def test_two_databases_come_back_through_a_workspace(client, uri, tmp_path, capsys):
    fill(client)
    before = contents(client)
    tool("mongodump", uri, f"--archive={tmp_path / 'all.archive'}")
    clear(client)
    command("import", tmp_path / "w.mapfold", tmp_path / "all.archive")
    command("dump", tmp_path / "w.mapfold", "-o", tmp_path / "out")
    tool("mongorestore", uri, "--bypassDocumentValidation", tmp_path / "out")
    assert contents(client) == before
    said = capsys.readouterr().err
    assert "imported the view shop.large" in said
    assert "dumped 301 documents in 3 collections and 2 views of 2 databases" in said


def fill_with_more(client):
    fill(client)
    client.blog.create_collection("log", capped=True, size=4096).insert_one({"a": 1})
    words = client.blog.create_collection("words", collation={"locale": "en", "strength": 2})
    words.create_index("plain", collation={"locale": "simple"})
    words.create_index([("body", "text")], collation={"locale": "simple"})
    words.create_index("at", expireAfterSeconds=60)


def test_a_servers_dump_is_restored_to_the_byte(client, uri, tmp_path):
    fill_with_more(client)
    deprecated = b"\x13\0\0\0\x10_id\0\1\0\0\0\x06old\0\0"
    client.blog.posts.insert_one(RawBSONDocument(deprecated))
    series = client.blog.create_collection("visits", timeseries={"timeField": "at"})
    series.insert_many([{"at": START, "n": n} for n in range(3)])
    before = contents(client)
    with RemoteDatabase(uri, read_only=True) as db:
        assert dump_databases(db, tmp_path / "out").documents == 306
    clear(client)
    tool("mongorestore", uri, "--bypassDocumentValidation", tmp_path / "out")
    assert contents(client) == before


def test_a_server_takes_a_dump_with_all_its_options(client, uri, tmp_path):
    fill_with_more(client)
    before = contents(client)
    tool("mongodump", uri, "--gzip", "-o", tmp_path / "dump")
    clear(client)
    for options in ([], ["--drop"]):
        command("import", uri, tmp_path / "dump", *options)
        assert contents(client) == before


def test_the_report_lists_what_a_workspace_cannot_hold(client, uri, db, tmp_path):
    fill_with_more(client)
    client.blog.create_collection("near", viewOn="posts", pipeline=[], collation={"locale": "fr"})
    tool("mongodump", uri, "-o", tmp_path / "dump")
    notes = "\n".join(import_file(db, tmp_path / "dump").notes)
    for lost in ("options: capped, size", "options: collation", "index body_text", "index at_1"):
        assert lost in notes
    assert "left out the view blog.near" in notes
    assert "validator" not in notes


def test_an_error_on_a_server_names_the_databases_that_landed(client, uri, tmp_path):
    fill(client)
    tool("mongodump", uri, "-o", tmp_path / "dump")
    client.drop_database("blog")
    with mapfold.open(uri) as db, pytest.raises(Error, match="all that was for blog had landed"):
        import_file(db, tmp_path / "dump")
    assert client.blog.posts.count_documents({}) == 1


def test_a_dump_of_one_database_keeps_its_name_unless_another_is_chosen(client, uri, tmp_path):
    client.shop.orders.insert_one({})
    tool("mongodump", uri, "--db=shop", f"--archive={(archive := tmp_path / 'a.gz')}", "--gzip")
    command("import", tmp_path / "w.mapfold", archive)
    command("import", tmp_path / "w.mapfold", archive, "--db", "test")
    with mapfold.open(tmp_path / "w.mapfold") as db:
        assert [db.use(name).count("orders", None) for name in ("shop", "test")] == [1, 1]
    command("import", f"{uri.rstrip('/')}/test", archive)
    assert client.test.orders.count_documents({}) == 1


def test_a_user_who_may_only_read_and_write_keeps_the_rules(db, secured, tmp_path):
    db.command({"create": "a", "validator": {"n": 1}, "$db": "narrow"})
    db.command({"insert": "a", "documents": [{"n": 1}], "$db": "narrow"})
    db.command({"create": "v", "viewOn": "a", "pipeline": [], "$db": "narrow"})
    dump_databases(db, tmp_path / "in")
    with pymongo.MongoClient(secured) as root:
        root.narrow.command("createUser", "clerk", pwd="secret", roles=["readWrite"])
        with mapfold.open(
            f"mongodb://clerk:secret@{root.address[0]}:{root.address[1]}/narrow"
        ) as server:
            assert import_file(server, tmp_path / "in").notes == ()
            report = dump_databases(server, tmp_path / "out")
        assert root.narrow.a.options() == {"validator": {"n": 1}}
        root.narrow.command("dropUser", "clerk")
        root.drop_database("narrow")
    assert report.summary == "1 document in 1 collection and 1 view of narrow"


def test_a_view_replaces_only_a_view_and_only_with_drop(db, tmp_path):
    db.command({"create": "a"})
    for name in "vw":
        db.command({"create": name, "viewOn": "a", "pipeline": []})
    dump_databases(db, tmp_path / "out")
    db.command({"collMod": "v", "viewOn": "b", "pipeline": []})
    db.command({"drop": "w"})
    db.command({"insert": "w", "documents": [{}]})
    assert len(import_file(db, tmp_path / "out").notes) == 2
    assert db.listing("v", Watch())["options"]["viewOn"] == "b"
    [note] = import_file(db, tmp_path / "out", drop=True).notes
    assert note == "left out the view test.w: a collection has that name"
    assert (db.listing("v", Watch())["options"]["viewOn"], db.count("w", None)) == ("a", 1)


def test_a_dumps_options_cannot_name_another_place(db, tmp_path):
    (folder := tmp_path / "in").mkdir()
    stray = '"$db": "other", "create": "x", "hidden": false'
    (folder / "a.bson").write_bytes(bson.encode({}))
    (folder / "a.metadata.json").write_text(f'{{"options": {{{stray}}}}}')
    (folder / "v.metadata.json").write_text(f'{{"options": {{"viewOn": "a", {stray}}}}}')
    import_file(db, folder)
    assert db.count("v", None) == 1
    assert [each["name"] for each in db.command({"listDatabases": 1})["databases"]] == ["test"]


def test_odd_names_come_back(client, uri, db, tmp_path):
    for name in ODD_NAMES:
        db.use("odd").command({"insert": name, "documents": [{"_id": name}]})
    dump_databases(db, tmp_path / "out")
    tool("mongorestore", uri, tmp_path / "out")
    names = client.odd.list_collection_names()
    held = {n: client.odd.command("find", n)["cursor"]["firstBatch"][0]["_id"] for n in names}
    assert held == {name: name for name in ODD_NAMES}
    tool("mongodump", uri, f"--archive={tmp_path / 'odd.archive'}")
    for path in ("out", "odd.archive"):
        reports = import_paths(db.use("again"), [tmp_path / path], drop=True)
        assert sorted(report.collection for report in reports) == sorted(ODD_NAMES)


def test_file_names_suit_windows():
    rng = random.Random(7)
    drawn = ("".join(rng.choices("aA%41+ .é/", k=rng.choice((1, 2, 3, 200)))) for _ in range(2000))
    stems = file_stems({*ODD_NAMES, *drawn})
    assert len({stem.lower() for stem in stems.values()}) == len(stems)
    for name, stem in stems.items():
        file = f"{stem}.metadata.json"
        assert PureWindowsPath(file).name == file
        assert len(file) <= 255
        assert not set(file) & set('<>:"|?* ')
        assert file.partition(".")[0].lower() not in ("con", "nul")
        assert collection_of(stem, recorded_name(name, stem)) == name


def measurement(rng, n):
    values = {
        "steady": 5,
        "count": n * 3 - rng.randrange(50),
        "long": bson.Int64(rng.randrange(-9, 9) << rng.choice((0, 20, 59))),
        "price": round(rng.uniform(-50, 50), rng.choice((0, 1, 2, 4, 8))),
        "real": rng.choice((1 + rng.random(), -0.0, float("inf"))),
        "text": rng.choice(("", "on", "off", f"né{n}", "\0a", "long" * 9)),
        "decimal": bson.Decimal128(f"{n}.{rng.randrange(9)}"),
        "flag": rng.random() < 0.5,
        "bytes": rng.choice((bytes([n % 256, 1]), bytes(15) + bytes([n % 7]))),
        "stamp": bson.Timestamp(n + 1, rng.randrange(3)),
        "nested": {"a": n, "b": {"c": [n, f"t{n % 5}"]} if n % 7 else {}},
        "alike": {"x": n / 2, "y": {"z": START}} if n % 3 else {"x": 1.0},
        "list": [n, {"a": n}, *[1.5] * (n // 400)],
        "mixed": rng.choice((None, 1, "a", bson.MinKey(), bson.Regex("a"), {}, [], {"a": 1})),
    }
    kept = {name: value for name, value in values.items() if name == "steady" or rng.random() < 0.9}
    at = START + timedelta(seconds=n, milliseconds=rng.choice((0, 0, 0, 7)))
    return {"at": at, "tag": {"of": n % 2}, **kept, **({"rare": n} if n % 700 == 600 else {})}


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_time_series_arrives_as_its_measurements(client, uri, db, tmp_path, is_archive):
    rng, options = random.Random(is_archive), {"timeField": "at", "metaField": "tag"}
    client.lab.create_collection("none", timeseries=options)
    series = client.lab.create_collection("readings", timeseries=options)
    rows = [measurement(rng, n) for n in range(2000)]
    series.insert_many([{n: v for n, v in row.items() if n != "mixed"} for row in rows])
    series.insert_many([measurement(rng, n) for n in range(40, 0, -1)])
    tool("mongodump", uri, f"--{'archive' if is_archive else 'out'}={tmp_path / 'dump'}")
    report = import_file(db, tmp_path / "dump")
    assert report.collection == "lab.none, lab.readings"
    assert any("became ordinary documents" in note for note in report.notes)
    arrived = db.use("lab").fetch({"find": "readings"}, None)
    assert sorted(map(bson.encode, arrived)) == sorted(map(bson.encode, series.find()))


def test_a_damaged_bucket_is_an_error(client, db, tmp_path):
    series = client.lab.create_collection("s", timeseries={"timeField": "at"})
    series.insert_many([{"at": START, "v": {"n": n / 2, "t": f"t{n}"}} for n in range(20)])
    sound = bson.encode(client.lab["system.buckets.s"].find_one())
    (tmp_path / "s.metadata.json").write_text('{"options": {"timeseries": {"timeField": "at"}}}')
    rng, refusals = random.Random(2), []
    for at in range(sound.index(b"\3data\0"), len(sound), 2):
        damaged = sound[:at] + rng.randbytes(1) + sound[at + 1 :]
        (file := tmp_path / "system.buckets.s.bson").write_bytes(damaged)
        try:
            import_file(db, file, drop=True)
        except Error as error:
            refusals.append(error.message)
    assert any("bucket of measurements is damaged" in message for message in refusals)


@pytest.mark.parametrize(
    ("words", "meta"), [(10_000, "a"), (5, "a" * 20_000)], ids=["many", "wide"]
)
def test_a_bucket_that_unpacks_to_too_much_is_refused(db, tmp_path, words, meta):
    times = b"\x09\0" + bytes(8) + (b"\x80\xff" + bytes(7)) * words + b"\0"
    bucket = {"meta": meta, "data": {"at": bson.Binary(times, 7)}}
    options = '{"options": {"timeseries": {"timeField": "at", "metaField": "m"}}}'
    (tmp_path / "s.metadata.json").write_text(options)
    (file := tmp_path / "system.buckets.s.bson").write_bytes(bson.encode(bucket))
    with pytest.raises(Error, match="bucket of measurements is damaged"):
        import_file(db, file)


def test_a_bucket_that_is_not_compressed():
    data = {"v": {"1": "b"}, "at": {"0": START, "1": START}}
    rows = measurements_in(bson.encode({"data": data}), {"timeField": "at"})
    assert list(map(bson.decode, rows)) == [{"at": START}, {"at": START, "v": "b"}]


def files(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.fixture
def two(db):
    for name in ("blog", "shop"):
        db.use(name).command({"insert": "a", "documents": [{"_id": name}]})
    return db


def test_a_dump_replaces_only_the_earlier_one_of_its_database(two, tmp_path):
    dump_databases(two, out := tmp_path / "new" / "out")
    blog = files(out / "blog")
    two.use("shop").command({"insert": "a", "documents": [{}]})
    assert dump_databases(two, out, "shop").summary == "2 documents in 1 collection of shop"
    assert sorted(each.name for each in out.iterdir()) == ["blog", "shop"]
    assert len(bson.decode_all(files(out / "shop")["a.bson"])) == 2
    assert files(out / "blog") == blog


def test_a_dump_does_not_delete_the_only_copy_of_a_collection(two, tmp_path):
    dump_databases(two, out := tmp_path / "out")
    before = files(out)
    two.command({"renameCollection": "shop.a", "to": "shop.b"})
    with pytest.raises(Error, match="holds a, which the new dump would lack"):
        dump_databases(two, out)
    assert files(out) == before


def test_a_dump_of_two_databases_does_not_pass_over_the_chosen_one(two, tmp_path):
    dump_databases(two, tmp_path / "out")
    two.use("shop").command({"insert": "a", "documents": [{}]})
    with pytest.raises(Error, match="holds 2 databases"):
        import_file(two.use("trial"), tmp_path / "out", drop=True)
    assert two.use("shop").count("a", None) == 2


def test_a_view_that_differs_only_in_its_order_is_restored(db, tmp_path):
    db.command({"create": "v", "viewOn": "a", "pipeline": [{"$sort": {"x": 1, "y": 1}}]})
    dump_databases(db, tmp_path / "out")
    db.command({"collMod": "v", "viewOn": "a", "pipeline": [{"$sort": {"y": 1, "x": 1}}]})
    import_file(db, tmp_path / "out", drop=True)
    assert list(db.listing("v", Watch())["options"]["pipeline"][0]["$sort"]) == ["x", "y"]


@pytest.mark.parametrize("is_first", [True, False])
def test_a_stopped_dump_changes_nothing(two, tmp_path, is_first):
    (home := tmp_path / "home").mkdir()
    if not is_first:
        dump_databases(two, home / "out")
    before = files(home)
    two.use("blog").command({"insert": "a", "documents": [{}, {}]})
    watch = Watch(lambda stage, done, total: total == 1 and watch.cancel())
    with pytest.raises(Error, match="stopped"):
        dump_databases(two, home / "out", watch=watch)
    assert files(home) == before


@pytest.mark.parametrize(
    ("file", "database", "message"),
    [
        ("out/shop/notes.txt", None, "holds more than a dump"),
        ("out/shop/exported.bson", None, "holds more than a dump"),
        ("out", None, "it is not a folder"),
        ("other", "shpo", "no collection to dump in shpo"),
    ],
)
def test_a_refused_dump_changes_nothing(two, tmp_path, file, database, message):
    (path := tmp_path / "home" / file).parent.mkdir(parents=True)
    path.write_text("mine")
    before = files(tmp_path / "home")
    with pytest.raises(Error, match=message):
        dump_databases(two, tmp_path / "home" / "out", database)
    assert files(tmp_path / "home") == before


def test_a_folder_of_dumps_points_to_them(tmp_path):
    for name, advice in (("dump-a", "the dump inside it: "), ("dump-b", "2 dumps .* newest is ")):
        (folder := tmp_path / name / "shop").mkdir(parents=True)
        (folder / "orders.bson").touch()
        with pytest.raises(Error, match=f"{advice}.*{name}$"):
            take_inventory(tmp_path, ExitStack(), Watch())
        os.utime(folder.parent, (0, 0))
