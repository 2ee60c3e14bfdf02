"""A document may take 16 MB and 100 levels, whichever way it comes."""

import struct

import bson
import pytest

from mapfold import Error
from tests.limits import doors
from tests.transfer.workbooks import workbook

HUGE = 2**24 + 1
FIRST = {"reduce": "function (k, v) { return v[0]; }"}
TOO_DEEP = "100 levels|nested too deeply"


def nested_text(levels, name='"a"'):
    return f"{{{name}: " * (levels - 1) + "{}" + "}" * (levels - 1)


def nested_bson(levels):
    starts = (struct.pack("<i", 5 + 8 * below) + b"\x03a\0" for below in range(levels - 1, 0, -1))
    return b"".join(starts) + bson.encode({}) + bytes(levels - 1)


def bson_insert(document):
    def wrapped(elements):
        return struct.pack("<i", len(elements) + 5) + elements + b"\0"

    return wrapped(b"\x02insert\0\x02\0\0\0c\0\x04documents\0" + wrapped(b"\x030\0" + document))


def nesting(levels):
    return f"var d = {{}}; for (var i = 1; i < {levels}; i++) d = {{a: d}};"


@pytest.fixture
def imported(through, tmp_path):
    def run(name, content):
        (tmp_path / name).write_bytes(content if type(content) is bytes else content.encode())
        return through(doors.file, tmp_path / name)

    return run


NESTED = {
    "library": lambda n, through, _: through(doors.nested_insert, n),
    "json": lambda n, _, imported: imported("a.json", nested_text(n)),
    "shell text": lambda n, _, imported: imported("a.json", nested_text(n, "a")),
    "bson": lambda n, _, imported: imported("a.bson", nested_bson(n)),
    "shell": lambda n, through, _: through(doors.shell, nesting(n) + "db.c.insertOne(d)"),
    "wire": lambda n, through, _: through(doors.wire, bson_insert(nested_bson(n))),
    "emit": lambda n, through, _: through(doors.job, nesting(n - 1) + "emit(1, d)", FIRST),
}


@pytest.mark.parametrize("door", NESTED)
def test_a_hundred_levels_and_no_more(door, through, imported):
    assert NESTED[door](100, through, imported)
    for levels in (101, 100_000):
        with pytest.raises(Error, match=TOO_DEEP):
            NESTED[door](levels, through, imported)


@pytest.mark.parametrize(
    ("before", "after", "levels"),
    [("{$and: [", "]}", 101), ("[", "]", 100_000), ("Code('', {a: ", "})", 199)],
)
def test_a_deep_query(through, before, after, levels):
    with pytest.raises(Error, match=TOO_DEEP):
        through(doors.query, "a: " + before * levels + "{}" + after * levels)


def test_a_deep_query_in_a_script(through):
    with pytest.raises(Error, match=TOO_DEEP):
        through(doors.script, nesting(100_000) + "db.c.mapReduce('', '', {query: d})")


def test_a_header_of_many_dots_is_one_name(imported):
    assert imported("a.csv", "b," + ".".join("a" * 100_000) + "\n1,2\n") == 1


LARGE = {
    "library": lambda x, through, _: through(
        doors.command, {"insert": "c", "documents": [{"a": x}]}
    ),
    "wire": lambda x, through, _: through(doors.wire, {"insert": "c", "documents": [{"a": x}]}),
    "json": lambda x, _, imported: imported("a.json", f'{{"a": "{x}"}}'),
    "csv": lambda x, _, imported: imported("a.csv", f"a,b\n1,{x}\n"),
    "bson": lambda x, _, imported: imported("a.bson", bson.encode({"a": x})),
    "xlsx": lambda x, _, imported: imported(
        "a.xlsx", workbook([[f"c{n}" for n in range(600)], [x[:30_000]] * 600])
    ),
    "shell": lambda x, through, _: through(
        doors.shell, f"db.c.insertOne({{a: 'x'.repeat({len(x)})}})"
    ),
    "emit": lambda x, through, _: through(
        doors.job, f"emit(1, 'x'.repeat({len(x)}))", FIRST | {"out": "rows"}
    ),
    "query": lambda x, through, _: through(doors.query, f"a: '{x}'"),
}


@pytest.mark.parametrize("door", LARGE)
def test_sixteen_megabytes_and_no_more(door, through, imported):
    with pytest.raises(Error, match="16 MB") as refusal:
        LARGE[door]("x" * HUGE, through, imported)
    assert refusal.value.code == (9 if door == "bson" else 10334)  # Such a file may be no BSON.
