"""Small files that unpack to gigabytes."""

import gzip
import io
import zipfile

import bson
import pytest

from mapfold import Error, Watch
from mapfold.core.transfer.options import ImportOptions
from mapfold.core.transfer.readers.csv import csv_grid
from mapfold.core.transfer.source import ImportSource
from mapfold.core.transfer.tables.table import Table
from tests.limits import doors
from tests.transfer.workbooks import workbook

EXPANDS = "over 200 times its size"
ENDLESS = {
    "text": ("json", b'{"a": "', b"x", "16 MB"),
    "brackets": ("json", b'{"a": ', b"[", "100 levels"),
    "space": ("json", b"{}", b" \n", EXPANDS),
    "space in a document": ("json", b'{"a": ', b" ", "16 MB"),
    "comments": ("json", b"{}", b"//\n", EXPANDS),
    "documents": ("json", b"", b"{}\n", EXPANDS),
    "bson": ("bson", b"", bson.encode({}), EXPANDS),
    "empty rows": ("csv", b"a,b\n", b"\n", EXPANDS),
    "rows": ("csv", b"a,b\n", b"1,2\n", EXPANDS),
    "header": ("csv", b"", b"a,", "16 MB"),
    "header of many lines": ("csv", b"", b'"a\n",', EXPANDS),
    "long rows": ("csv", b"a,b\n", b"1," + b"x" * 2**20 + b"\n", EXPANDS),
    "workbook": ("xlsx", b"PK\x03\x04", b"\0", EXPANDS),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_a_gzip_without_end(through, tmp_path, kind):
    suffix, start, filler, words = ENDLESS[kind]
    path = tmp_path / f"endless.{suffix}.gz"
    path.write_bytes(
        gzip.compress(start) + gzip.compress(filler * (2**20 // len(filler) + 1)) * 4000
    )
    with pytest.raises(Error, match=words):
        through(doors.file, path)


@pytest.mark.parametrize(
    ("part", "claimed"), [("xl/sharedStrings.xml", None), ("xl/worksheets/sheet1.xml", 100)]
)
def test_a_workbook_without_end(through, tmp_path, part, claimed):
    path = tmp_path / "endless.xlsx"
    with (
        zipfile.ZipFile(io.BytesIO(workbook([["a", "b"], [1, 2]]))) as sound,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as padded,
    ):
        for name in sound.namelist():
            padded.writestr(name, sound.read(name) + b" " * (101 * 2**20 if name == part else 0))
        if claimed:
            padded.getinfo(part).file_size = claimed
    with pytest.raises(Error, match=EXPANDS):
        through(doors.file, path)


def test_a_workbook_that_repeats_one_long_text(through, tmp_path):
    path = tmp_path / "repeats.xlsx"
    path.write_bytes(workbook([["a", "b"], *[["x" * 32_000] * 2] * 2000]))
    with pytest.raises(Error, match=EXPANDS):
        through(doors.file, path)


def test_an_ordinary_gzip_passes_the_look_ahead(through, tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(b"a,b\n" + (b"1," + b"x" * 40_000 + b"\n") * 50))
    assert through(doors.file, path) == 50


def test_too_many_columns(through, tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text("a," * 5000 + "a\n1\n")
    assert through(doors.file, path) == 1
    path.write_text("a," * 100_000 + "a\n1\n")
    with pytest.raises(Error, match="line 1: a table may have 100,000 columns"):
        through(doors.file, path)


def test_stop_is_heard_among_blank_rows(tmp_path):
    path = tmp_path / "blank.csv"
    path.write_text("a,b\n" + "\n" * 100_000 + '"never closed')
    source = ImportSource(path, ImportOptions(), Watch().within(-1))
    with pytest.raises(Error, match="maxTimeMS"):
        list(Table(source, csv_grid(source)).records())
