"""Files that hold other files, and files that hold no documents."""

import bz2
import io
import lzma
import random
import tarfile
import tempfile
import zipfile

import bson
import pytest

from mapfold import Error
from mapfold.core.transfer.importing import import_file
from mapfold.core.transfer.readers.dump_archive import ARCHIVE_SIGNATURE

TABLE = b"a,b\n1,x\n"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as pack:
        for name, content in files.items():
            pack.writestr(name, content)
    return data.getvalue()


def tarred(files, compression="xz"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as pack:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            pack.addfile(entry, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_each_data_file_gets_a_collection_and_none_is_left_behind(db, tmp_path, monkeypatch, pack):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = {"../a.csv": TABLE, "x/a.json": b"{}", "README.txt": b"Hi", "__MACOSX/._a.csv": b"\1"}
    (path := tmp_path / "pack").write_bytes(pack(files))
    report = import_file(db, path)
    assert (report.collection, report.count) == ("a, a_2", 2)
    assert report.notes == ("left out README.txt",)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    "content",
    [zipped({"a.csv": TABLE}), tarred({"a.csv": TABLE}), bz2.compress(TABLE), lzma.compress(TABLE)],
    ids=["zip", "tar", "bzip2", "xz"],
)
def test_a_pack_that_is_cut_short_is_refused(load, content):
    assert load(content).count == 1
    with pytest.raises(Error, match="damaged"):
        load(content[:-20])


def test_an_archive_that_is_cut_anywhere_is_refused(load, shared):
    content = (shared / "inputs" / "dump_archive.archive").read_bytes()
    for end in range(4, len(content), 4):
        with pytest.raises(Error, match="damaged"):
            load(content[:end])


def test_a_pack_without_end_is_refused(load):
    with pytest.raises(Error, match="over 200 times its size"):
        load(zipped({"a.csv": bytes(102 << 20)}))


def test_hidden_files_count_towards_the_limit(load):
    files = {".padding": bytes(102 << 20), "a.csv": TABLE}
    with pytest.raises(Error, match="over 200 times its size"):
        load(tarred(files, "gz"))


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("other", ["./a.csv", "../a.csv"])
def test_files_that_unpack_to_one_path_are_not_joined(load, pack, other):
    with pytest.raises(Error, match="over another file"):
        load(pack({"a.csv": TABLE, other: TABLE}))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("<!DOCTYPE html>\n<p>Sign in", "HTML"),
        ('<?xml version="1.0"?>\n<a/>', "XML"),
        ("<rows>\n <row>1</row>\n</rows>", "XML"),
        ("---\n- a: 1\n", "YAML"),
        ("# settings\nname: x\nports:\n  - 1\n", "YAML"),
        ("- a: 1\n  b: 2\n- a: 3\n", "YAML"),
        ("-- dump\n/*!40101 SET x */;\nDROP TABLE IF EXISTS `t`;\n", "SQL"),
        ("INSERT INTO t VALUES (1, 'a');\n", "SQL"),
        ("SET statement_timeout = 0;\nSET a = 1;\n", "SQL"),
        (random.Random(1).randbytes(3000), "a binary file"),
    ],
    ids=range(10),
)
def test_what_is_no_table_is_named(load, content, kind):
    with pytest.raises(Error, match=f"this is {kind}"):
        load(content)


@pytest.mark.parametrize(
    "text",
    ["<id>,<b>\n1,<i>x</i>\n", "Report: sales\nDate: today\n\na,b\n1,x\n", "set,use\n1,x\n"],
)
def test_a_table_is_not_taken_for_markup(load, text):
    assert load(text).count == 1


def test_an_archive_interleaves_its_databases_and_has_no_data_for_a_view(db, tmp_path):
    def block(*documents):
        return b"".join(map(bson.encode, documents)) + b"\xff" * 4

    a, b, view = ({"db": d, "collection": c} for d, c in (("x", "a"), ("y", "b"), ("y", "v")))
    kinds = ((a, "collection"), (b, "collection"), (view, "view"))
    blocks = [
        block(
            {"version": "0.1"}, *(each | {"type": kind, "metadata": "{}"} for each, kind in kinds)
        ),
        *(block(each, {"n": 1}) for each in (a, b, a)),
        block(view),
        *(block(each | {"EOF": True}) for each in (a, b, view)),
    ]
    (path := tmp_path / "all").write_bytes(ARCHIVE_SIGNATURE + b"".join(blocks))
    report = import_file(db, path)
    assert (report.collection, db.use("x").count("a", None)) == ("x.a, y.b", 2)
    assert report.notes == ("left out v, which is no ordinary collection",)
