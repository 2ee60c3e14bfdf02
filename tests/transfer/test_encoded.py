"""However a file is cut up and encoded, it gives what reading it a document at a time gives."""

import csv
import io
import random

import bson
import pytest

from mapfold import Error, Watch
from mapfold.core.transfer import source as sources
from mapfold.core.transfer.encoded import EncodedRecords
from mapfold.core.transfer.json_values import JsonValues
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers import bson as bson_reader
from mapfold.core.transfer.readers import csv_layout, json_runs
from mapfold.core.transfer.readers.formats import batches_in, records_in
from mapfold.core.transfer.readers.json_direct import encode_lines
from mapfold.core.transfer.readers.json_scanner import Scanner
from mapfold.core.transfer.source import ImportSource

OID = "65a1b2c3d4e5f60718290001"
PLAIN = ["1", "-7", "2.50", "3.0", "-0.0", "true", "null", '"é\\n\\""', '"\\u00e9"', "[]", "{}"]
PLAIN += [f'{{"$oid": "{OID}"}}', '{"$date": "2024-01-31T10:00:00Z"}', '{"$numberLong": "5"}']
ODD = [
    *("-0", "1e2", "1e-400", "1E400", "2147483648", "-2147483649", "9" * 20, "NaN"),
    *("0.12345678901234567891", '"$5"', '"\\ud83d"', '"\\u0022"', '"},{\\"a\\""', "Long('1')"),
    *(f'{{"$oid": "{OID.upper()}"}}', '{"$oid": "x"}', f'{{"$oid": "{OID}", "b": 1}}'),
    *('{"$date": 5}', '{"$date": "2024-01-31T10:00:00.0001Z"}', '{"$date": "x"}'),
    *('{"$numberDouble": "NaN"}', '{"$long": "1"}', '{"b": 1, "b" : 2}', '{"7" : 1}'),
    *('{"\\u0037": 1}', '{"\\u0024date": "2024-01-31"}', '{"\\u0000": 1}', "[" * 100 + "]" * 100),
    *('{"$date": "1969-12-31T23:59:59.999Z"}', '{"$date": "2024-02-30T10:00:00Z"}'),
]


def outcome(read, source):
    try:
        batches = read(source)
        rows = [
            row for each in batches for row in zip(each.lines, each.keys, each.bodies, strict=True)
        ]
    except Error as error:
        return error.message
    return rows, source.notes


def check(path):
    def one_by_one(source):
        return [EncodedRecords.of(source, records_in(source))]

    def in_pieces(source):
        return batches_in(source, may_encode=True)

    plain, cut = (
        outcome(read, ImportSource(path, ImportOptions(), Watch()))
        for read in (one_by_one, in_pieces)
    )
    assert cut == plain
    return cut


@pytest.mark.parametrize("form", ['{"a": %s}', '{"a":[0,\t%s], "_id": 1}', '{"_id":%s}', "%s"])
def test_json_is_encoded_directly_only_where_that_is_the_same(tmp_path, form):
    direct = set()
    for value in PLAIN + ODD:
        source, notes = ImportSource(tmp_path, ImportOptions(), Watch()), []
        if (encoded := encode_lines(form % value, 1, JsonValues(notes.append))) and not notes:
            direct.add(value)
            scanned = EncodedRecords.of(
                source, [Scanner(source, io.StringIO(form % value)).document()]
            )
            assert (encoded.keys, encoded.bodies) == (scanned.keys, scanned.bodies), value
            assert source.notes == ()
    assert direct >= ({"{}"} if form == "%s" else set(PLAIN) - {"[]"})


@pytest.mark.parametrize("seed", range(30))
def test_json_in_pieces(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(json_runs, "PIECE_CHARACTERS", 500)
    monkeypatch.setattr("mapfold.core.transfer.readers.json_scanner._CHUNK", 400)
    rng = random.Random(seed)
    start, gap, end = rng.choice([("", "\n", "\n"), ("[", ",", "]"), ("[\n  ", ",\n  ", "\n]")])
    documents = [f'{{"a": {rng.choice(PLAIN)}, "b": [{{"a": 1}},{{"a": 2}}]}}' for _ in range(300)]
    documents[rng.randrange(300)] = f'{{"a": {rng.choice(ODD)}}}'
    documents[rng.randrange(300)] += rng.choice(["", "", ' // },{"a": 1}\n', "}"])
    (path := tmp_path / "rows.json").write_text(start + gap.join(documents) + end, "utf-8")
    check(path)


@pytest.mark.parametrize("seed", range(20))
def test_a_table_in_blocks(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    kinds = [["1", "2.5", "NA"], ["3000000000"], ["x", "a\r\nb", '"', "$x"], ["[1]", '{"7":{}}']]
    kinds += [["2024-01-31"], ["true", "false"], [f"ObjectId({OID})"]]
    names = rng.sample(["_id", "a.0", "a.1", "7", "$b", "c.d", "e"], 3)
    columns = [[*rng.choice(kinds), ""] for _ in names]
    with (path := tmp_path / "rows.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator=rng.choice(["\r\n", "\n"]), quoting=csv.QUOTE_ALL)
        writer.writerows([names, *(map(rng.choice, columns) for _ in range(150))])
    whole = check(path)
    for size in ("_FIRST_BLOCK_CHARACTERS", "_BLOCK_CHARACTERS"):
        monkeypatch.setattr(csv_layout, size, rng.randrange(1, 90))
    assert check(path) == whole


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.bson"])
def test_workers_keep_the_order_and_find_a_fault(load, stored, monkeypatch, name):
    monkeypatch.setattr(sources, "WORKERS_FROM_BYTES", 0)
    monkeypatch.setattr(json_runs, "PIECE_CHARACTERS", 2000)
    monkeypatch.setattr("mapfold.core.transfer.readers.json_scanner._CHUNK", 400)
    monkeypatch.setattr(bson_reader, "PIECE_BYTES", 20_000)

    def content(documents):
        lines = "\n".join(str(each).replace("'", '"') for each in documents)
        return lines if name == "rows.jsonl" else b"".join(map(bson.encode, documents))

    documents = [{"n": n} for n in range(1000)]
    load(content(documents), name)
    documents[700:702] = [{"_id": 1}] * 2
    with pytest.raises(Error, match=r"(line 702|byte 8414): the _id 1 belongs to an earlier"):
        load(content(documents), name)
    assert stored() == [{"n": n} for n in range(1000)]
    assert len({row["_id"].binary[4:9] for row in stored(ids=True)}) == 1


def test_workers_convert_a_table_as_one_process_does(load, stored, monkeypatch):
    header = "n.int64(),price,share,at,text,\n"
    rows = "".join(
        f"{n},${n}.25,0.1{n:020}1,2024-01-31 10:00:00.{n:06},é\\{n},\n" for n in range(900)
    )
    alone = load(header + rows), stored()
    monkeypatch.setattr(sources, "WORKERS_FROM_BYTES", 0)
    monkeypatch.setattr(csv_layout, "_BLOCK_CHARACTERS", 5000)
    assert (load(header + rows), stored()) == alone
    assert any("whole milliseconds" in note for note in alone[0].notes)
    with pytest.raises(Error, match="line 3: an _id cannot be of type array"):
        load("_id\n{}\n[]\n", format="csv")
    assert stored() == alone[1]
