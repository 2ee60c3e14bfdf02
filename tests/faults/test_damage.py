import os
import random
import re

import pytest

import mapfold
from mapfold.cli import main
from mapfold.core.store import entries
from mapfold.core.values.order import sort_key
from mapfold.core.workspace import Workspace
from tests.faults import scene
from tests.faults.scene import TOTALS, assert_untouched, names_in, sql


def body(text):
    return lambda path: sql(path, f"UPDATE documents_1 SET body = {text} WHERE number = 2400")


def miswritten(text):
    """A body that is wrong, though its checksum is right."""
    both = f"body = {text}, checksum = crc32(CAST({text} AS BLOB))"
    return f"UPDATE documents_1 SET {both} WHERE number = 2400"


def cache(text):
    return lambda path: sql(path, f"UPDATE column_cache SET text = {text} WHERE field = 'region'")


HARMS = {
    "page": scene.zero_a_page,
    "body": body("substr(body, 1, 30)"),
    "bytes": body("substr(body, 1, 30) || CAST(x'ff' AS TEXT)"),
    "bit": body("replace(body, 'r4', 'r5')"),
    "kind": body("CAST(body AS BLOB)"),
}
FLIPS = 12
CUT_CACHE = cache("substr(text, 1, 30)")
READS = {
    "find": {"find": "orders", "filter": {"region": "r4"}, "batchSize": 5000},
    "pipeline": {"aggregate": "orders", "pipeline": [{"$sortByCount": "$region"}], "cursor": {}},
    "job": TOTALS,
    "whole job": TOTALS | {"map": "emit(Object.keys(this).length, 1)"},
}


def read_all(db, command):
    reply = db.command(command)
    return list(db.rows(reply)) if "cursor" in reply else reply["results"]


@pytest.mark.parametrize(
    ("harm", "read"),
    [
        *((harm, read) for harm in HARMS for read in ("find", "pipeline")),
        *((harm, read) for harm in ("page", "bit") for read in ("job", "whole job")),
        ("body", "job"),
        ("body", "whole job"),
    ],
)
def test_reading_says_that_the_file_is_damaged(shop, harm, read):
    HARMS[harm](shop)
    with mapfold.open(shop) as db:
        with pytest.raises(mapfold.Error, match="is damaged"):
            read_all(db, READS[read])
        assert db.command({"count": "totals"})["n"] == 1


@pytest.mark.parametrize(
    ("harm", "finding"),
    [
        (scene.zero_a_page, "Pages of the file are damaged"),
        (lambda path: scene.zero_a_page(path, "entries_1"), "Pages of the file are damaged"),
        (
            HARMS["body"],
            "1 of 2,500 documents cannot be read, starting with the document with _id 2399",
        ),
        (HARMS["bytes"], "cannot be read"),
        (miswritten("'[1]'"), "starting with the document after _id 2398"),
        (miswritten("""'{"_id":{"$oid":"z"}}'"""), "cannot be read"),
        (
            miswritten("replace(body, ':2399', ':9999')"),
            "cannot be found by _id, starting with 9999",
        ),
        (miswritten("replace(body, ',7]', ',8]')"), "index tags of test.orders does not match"),
        ("DELETE FROM entries_1 WHERE number = 5", "Drop the index"),
        ("UPDATE entries_1 SET checksum = 0 WHERE number = 5", "Drop the index"),
        ("UPDATE collection SET documents = 3 WHERE id = 1", "with 3 documents but holds 2,500"),
        ("UPDATE collection SET last_number = 3 WHERE id = 1", "documents that queries miss"),
        ("DROP TABLE documents_1", "cannot be read to its end"),
        (CUT_CACHE, "Compact the workspace"),
        (cache("replace(text, 'r1', 'r2')"), "Compact the workspace"),
    ],
)
def test_validate_finds_it(shop, harm, finding):
    sql(shop, harm) if isinstance(harm, str) else harm(shop)
    with mapfold.open(shop) as db:
        for subject in (1, "orders"):
            report = db.command({"validate": subject})
            assert not report["valid"]
            assert finding in " ".join(report["errors"])
        assert db.command({"validate": "totals"})["valid"]


@pytest.mark.parametrize(
    "command",
    [
        {"find": "orders", "filter": {"_id": 2399}},
        {"find": "orders", "filter": {"tags": 2}, "batchSize": 5000},
        {"count": "orders", "query": {"region": "r4"}},
        {"findAndModify": "orders", "query": {"_id": 2399}, "update": {"$set": {"a": 1}}},
        {"createIndexes": "orders", "indexes": [{"key": {"region": 1}, "name": "region"}]},
    ],
)
def test_a_damaged_document_is_named_however_it_is_reached(shop, command):
    HARMS["bit"](shop)
    with mapfold.open(shop) as db, pytest.raises(mapfold.Error, match=r"_id 2399 in test\.orders"):
        db.command(command)


@pytest.mark.parametrize(("field", "unique"), [("_id", True), ("n", True), ("n", False)])
def test_a_flipped_bit_in_an_index_gives_no_wrong_answer(tmp_path, monkeypatch, field, unique):
    monkeypatch.setattr(entries, "_PAGE", 16)
    path, chance = tmp_path / "a.mapfold", random.Random(field)
    values = [f"{'k' * 40}{n if unique else n // 20:03}" for n in range(200)]
    name, cure = ("_id_", "Export the") if field == "_id" else ("by_n", "Drop the index")
    with mapfold.open(path) as db:
        db.command({"insert": "c", "documents": [{field: each} for each in values]})
        index = {"key": {"n": 1}, "name": "by_n", "unique": unique, "sparse": True}
        db.command({"createIndexes": "c", "indexes": [index]})
    sound, refusals = path.read_bytes(), 0
    for value in chance.choices(values, k=FLIPS):
        key = sort_key(value)
        starts = [found.start() for found in re.finditer(re.escape(key), sound)]
        starts = [at for at in starts if sound[at + len(key) :][:7] != b'{"_id":']
        damaged = bytearray(sound)
        damaged[chance.choice(starts) + len(key) + chance.randrange(-5, 1)] ^= (
            1 << chance.randrange(7)
        )
        path.write_bytes(damaged)
        other = chance.choice(values)
        low, high = sorted([value, other])
        with mapfold.open(path) as db:
            for wanted, expected in [
                (value, [value] * values.count(value)),
                (other, [other] * values.count(other)),
                ({"$gte": low, "$lte": high}, [each for each in values if low <= each <= high]),
                ({"$gte": ""}, values),
            ]:
                for way in (0, 1, -1):
                    find = {
                        "find": "c",
                        "filter": {field: wanted},
                        "sort": {field: way} if way else {},
                    }
                    found = outcome(db, find, field)
                    if isinstance(found, str):
                        assert f"index {name} of test.c has a wrong entry. {cure}" in found
                        refusals += 1
                    else:
                        assert found == expected[:: way or 1]
    assert refusals > FLIPS


def outcome(db, find, field):
    try:
        return [row[field] for row in read_all(db, find)]
    except mapfold.Error as error:
        return error.message


def test_a_damaged_index_never_reaches_a_backup(shop):
    sql(shop, "UPDATE entries_1 SET number = 9999 WHERE number = 5")
    with mapfold.open(shop) as db, pytest.raises(mapfold.Error, match="index tags"):
        db.command({"backup": str(shop.with_name("copy.mapfold"))})


@pytest.mark.parametrize("harm", ["bit", "bytes"])
def test_repair_sets_it_aside_and_it_can_be_put_back(shop, harm):
    HARMS[harm](shop)
    with mapfold.open(shop) as db:
        report = db.command({"validate": "orders", "repair": True})
        assert (report["errors"], report["numRemovedCorruptRecords"]) == ([], 1)
        [found] = read_all(db, {"find": "lost_and_found"})
        assert (found["collection"], found["text"][:12]) == ("orders", '{"_id":2399,')
        db.command({"insert": "orders", "documents": [scene.orders()[2399]]})
        assert read_all(db, {"find": "orders", "sort": {"_id": 1}}) == scene.orders()
        assert db.command({"validate": 1})["valid"]


def test_it_can_be_deleted_by_its_id(shop):
    HARMS["bit"](shop)
    with mapfold.open(shop) as db:
        reply = db.command({"delete": "orders", "deletes": [{"q": {"_id": 2399}, "limit": 1}]})
        assert (reply["n"], read_all(db, {"find": "orders"})[2399]["_id"]) == (1, 2400)
        assert db.command({"validate": 1})["valid"]


def test_a_damaged_document_never_replaces_a_backup(shop):
    (copy := shop.with_name("copy.mapfold")).write_text("old")
    HARMS["bit"](shop)
    with mapfold.open(shop) as db, pytest.raises(mapfold.Error, match="_id 2399"):
        db.command({"backup": str(copy), "overwrite": True})
    assert copy.read_text() == "old"


@pytest.mark.parametrize("read", ["pipeline", "job"])
@pytest.mark.parametrize("text", ["replace(text, 'r1', 'r2')", "text || CAST(x'ff' AS TEXT)"])
def test_a_damaged_cache_is_rebuilt(shop, read, text):
    cache(text)(shop)
    with mapfold.open(shop) as db:
        rows = read_all(db, READS[read])
        counts = [row.get("count") or row["value"] for row in rows]
        assert counts == [500] * 5
    assert_untouched(shop)


def test_the_cures_work(shop):
    CUT_CACHE(shop)
    sql(shop, "DELETE FROM entries_1 WHERE number = 5")
    with mapfold.open(shop) as db:
        db.command({"compact": 1})
        db.command({"dropIndexes": "orders", "index": "tags"})
        db.command({"createIndexes": "orders", "indexes": [{"key": {"tags": 1}, "name": "tags"}]})
    assert_untouched(shop)


def test_a_garbled_saved_job(shop):
    sql(shop, "INSERT INTO job VALUES ('totals', '{\"ma')")
    with Workspace(shop) as workspace:
        with pytest.raises(mapfold.Error, match="is damaged"):
            workspace.jobs.all()
        assert "saved jobs, 1 cannot" in workspace.database.command({"validate": 1})["errors"][0]


@pytest.mark.parametrize("size", [50, 4096, 300_000])
def test_a_file_cut_short_is_refused_and_left_as_it_is(shop, size, capsys):
    os.truncate(shop, size)
    before = shop.read_bytes()
    assert main(["export", str(shop), "orders"]) == 1
    assert "use a backup" in capsys.readouterr().err
    assert (shop.read_bytes(), names_in(shop.parent)) == (before, [shop.name])


def test_broken_pages_never_replace_a_backup_or_an_export(shop, capsys):
    copy, export = shop.with_name("copy.mapfold"), shop.with_name("orders.csv")
    scene.zero_a_page(shop)
    for path in (copy, export):
        path.write_text("old")
    with mapfold.open(shop) as db:
        for command in ({"backup": str(copy), "overwrite": True}, {"compact": 1}):
            with pytest.raises(mapfold.Error, match=r"shop\.mapfold is damaged"):
                db.command(command)
    assert main(["export", str(shop), "orders", "-o", str(export)]) == 1
    assert "is damaged" in capsys.readouterr().err
    assert (copy.read_text(), export.read_text(), len(names_in(shop.parent))) == ("old", "old", 3)
