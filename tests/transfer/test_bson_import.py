"""BSON files and mongodump's folders."""

import gzip
import json
import random

import bson
import pytest
from bson import json_util

from mapfold import Error
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.importing import import_file, import_paths

ONE = bson.encode({"_id": 1, "a": "x"})
INDEXES = [
    {"v": 2, "key": {"_id": 1}, "name": "_id_"},
    {"v": 2, "key": {"a": -1}, "name": "by_a", "unique": True},
    {"v": 2, "key": {"at": 1}, "name": "expiry", "expireAfterSeconds": 5},
    {"v": 2, "key": {"place": "2dsphere"}, "name": "near"},
]


def document(elements):
    return (len(elements) + 5).to_bytes(4, "little") + elements + b"\0"


@pytest.fixture(params=["", ".gz"])
def dump(tmp_path, request):
    metadata = {"indexes": INDEXES, "options": {"capped": True}}
    canonical = json_util.dumps(metadata, json_options=json_util.CANONICAL_JSON_OPTIONS)
    files = {
        "admin/system.version.bson": ONE,
        "shop/a%2Fb.bson": b"",
        "shop/orders.bson": ONE,
        "shop/orders.metadata.json": canonical.encode(),
        "shop/recent.metadata.json": b'{"options": {"viewOn": "orders"}}',
    }
    for name, content in files.items():
        path = tmp_path / "dump" / (name + request.param)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content) if request.param else content)
    return tmp_path / "dump"


def names(db, command):
    return [entry["name"] for entry in db.rows(db.command(command))]


@pytest.mark.parametrize("folder", ["", "shop"])
def test_a_dump_arrives_with_its_indexes(db, dump, folder):
    report = import_file(db, dump / folder)
    db = db.use("test" if folder else "shop")
    assert (report.count, db.count("orders", None)) == (1, 1)
    assert {"a/b", "orders", "recent"} <= set(names(db, {"listCollections": 1}))
    assert names(db, {"listIndexes": "orders"}) == ["_id_", "by_a"]
    for omission in ("index expiry", "index near", "options: capped"):
        assert any(omission in note for note in report.notes)


def test_an_empty_collection_is_restored_if_its_metadata_is_there(db, stored, dump):
    db.command({"insert": "a/b", "documents": [{}]})
    with pytest.raises(Error, match="a/b was not replaced"):
        import_paths(db, [dump / "shop"], drop=True)
    (dump / "shop" / "a%2Fb.metadata.json").write_text('{"indexes": []}')
    import_paths(db, [dump / "shop"], drop=True)
    assert (stored("a/b"), stored("orders")) == ([], [{"a": "x"}])


def test_one_broken_file_keeps_the_whole_dump_out(db, dump):
    (dump / "shop" / "zones.bson").write_bytes(ONE + ONE[:-1])
    with pytest.raises(Error, match=rf"zones\.bson, byte {len(ONE)}: the file ends"):
        import_paths(db, [dump])
    assert names(db.use("shop"), {"listCollections": 1}) == []


def test_neither_collections_nor_databases_are_merged(db, dump):
    with pytest.raises(Error, match="holds 3 collections"):
        import_file(db, dump, "one")
    (dump / "blog").mkdir()
    (dump / "blog" / "orders.bson").write_bytes(ONE)
    assert import_file(db, dump).collection.startswith("blog.orders, shop.a/b, shop.orders")
    assert [db.use(name).count("orders", None) for name in ("blog", "shop", "test")] == [1, 1, 0]


def test_several_databases_land_together_or_not_at_all(db, dump):
    (dump / "zoo").mkdir()
    (dump / "zoo" / "pets.bson").write_bytes(ONE)
    db.use("zoo").command({"insert": "pets", "documents": [{"_id": 1}]})
    with pytest.raises(Error, match="is already in pets"):
        import_file(db, dump)
    assert names(db.use("shop"), {"listCollections": 1}) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\1", "the file ends"),
        (b'{"a": 1}', "is this BSON"),
        (b"\xff\xff\xff\xff\0", "claims -1 bytes"),
        (ONE[:-1] + b"\1", "damaged"),
        (document(b"\x42a\0"), "damaged"),
        (document(b"\x08a\0\2"), "damaged"),
        (document(b"\x02a\0\2\0\0\0\xe9\0"), "damaged"),
        (document(b"\x02a\0\xff\0\0\0x\0"), "damaged"),
        (document(b"\x0aa\0\x0aa\0"), "gives the field a twice"),
        (bson.encode({"_id": 1}), "the _id 1 belongs to an earlier"),
    ],
)
def test_broken_bson_is_refused_with_its_offset(load, content, message):
    with pytest.raises(Error, match=f"byte {len(ONE)}: .*{message}"):
        load(ONE + content, "rows.bson")


def test_a_changed_byte_gives_a_document_or_an_error_with_its_place(load):
    sound = bson.encode({"a": [1.5, {"b": bson.Regex("x", "i")}], "c": bson.Code("f", {"d": b"1"})})
    rng, refusals = random.Random(4), []
    for at in range(len(sound)):
        try:
            load(sound[:at] + bytes([rng.choice([*range(20), 255])]) + sound[at + 1 :], "rows.bson")
        except Error as error:
            refusals.append(error.message)
    assert refusals
    assert all(message.startswith("rows.bson, byte 0: ") for message in refusals)


@pytest.mark.parametrize("suffix", ["bson", "json", "jsonl"])
def test_the_corpus_survives_import_and_export(db, load, stored, shared, tmp_path, suffix):
    given, expected = [], []
    for path in sorted((shared / "formats" / "bson-corpus").glob("*.json")):
        for case in json.loads(path.read_bytes())["valid"]:
            for form in case.keys() & {"canonical_bson", "degenerate_bson"}:
                given.append(document(b"\3case\0" + bytes.fromhex(case[form])))
                expected.append(case)
    notes = " ".join(load(b"".join(given), "c.bson").notes)
    assert all(f"{name} became" in notes for name in ("$symbol", "$undefined", "$dbPointer"))
    export_file(stored(), tmp_path / f"again.{suffix}")
    import_file(db, tmp_path / f"again.{suffix}")
    for row, case in zip(stored("again"), expected, strict=True):
        data = bytes.fromhex(case.get("converted_bson", case["canonical_bson"]))
        if case.get("lossy"):  # The value is kept, but not a NaN's payload or an invalid zero's.
            assert str(row["case"]) == str(bson.decode(data)), case["description"]
        else:
            assert bson.encode(row["case"]) == data, case["description"]
