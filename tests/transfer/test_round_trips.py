"""What mapfold writes comes back the same, through mapfold and through MongoDB's own tools."""

import re
import shutil
import subprocess
from datetime import datetime

import pymongo
import pytest
from bson import Binary, Code, Decimal128, Int64, MaxKey, MinKey, ObjectId, Regex, Timestamp
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mapfold import Error
from mapfold.core.transfer.exporting import export_file
from mapfold.core.transfer.importing import import_file
from mapfold.core.values.types import date_at
from tests import strategies
from tests.strategies import ANY_DATE, as_bson

LOOKALIKES = [
    ({"a": [{"$oid": "a" * 24}]}, "$oid"),
    ({"a": {"$numberLong": "5"}}, "$numberLong"),
    ({"a": {"$regex": "x", "$options": ""}}, "$regex"),
    ({"a": Code("f", {"b": {"$date": 0}})}, "$date"),
]
EVERY_TYPE = {
    "numbers": [3, Int64(3), Int64(2**63 - 1), 3.0, -0.0, 0.1 + 0.2, 1e21, Decimal128("1.10")],
    "far": [float("inf"), float("nan"), 1e16, -(2**31)],
    "dates": [datetime(2024, 1, 31, 12, 0, 0, 5000), datetime(1900, 1, 1), date_at(2**60)],
    "text": 'Zoë "😀"\n',
    "others": [None, True, ObjectId("a" * 24), b"ab", Binary(b"c", 128), Regex("^a", "i")],
    "rare": [Timestamp(1, 2), MinKey(), MaxKey(), Code("f"), Code("f", {"x": 1}), {}, []],
}


def has_date_field(value):
    if type(value) is dict:
        return "$date" in value or has_date_field(list(value.values()))
    return type(value) is list and any(map(has_date_field, value))


@pytest.mark.parametrize("name", ["out.json", "out.jsonl.gz", "out.bson"])
@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(documents=st.lists(strategies.documents, min_size=1, max_size=4))
def test_documents_come_back_as_the_same_bson(db, stored, tmp_path, name, documents):
    if name != "out.bson" and has_date_field(documents):
        with pytest.raises(Error, match=r"a field called \$date"):
            export_file(documents, tmp_path / name)
        return
    assert export_file(iter(documents), tmp_path / name).count == len(documents)
    import_file(db, tmp_path / name, "rows", drop=True)
    assert as_bson(stored()) == as_bson(documents)


@pytest.mark.parametrize(("document", "field"), LOOKALIKES)
def test_a_field_like_a_wrapper_needs_bson(db, stored, tmp_path, document, field):
    with pytest.raises(Error, match=f"document 2 has a field called {re.escape(field)}.*bson"):
        export_file([{}, document], tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()
    export_file([document], tmp_path / "out.bson")
    import_file(db, tmp_path / "out.bson", "rows")
    assert as_bson(stored()) == as_bson([document])


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("out.json", ["mongoimport", "--jsonArray"]),
        ("out.jsonl", ["mongoimport"]),
        ("out.bson", ["mongorestore"]),
        ("out.bson.gz", ["mongorestore", "--gzip"]),
    ],
)
def test_mongodb_reads_an_export(mongod, tmp_path, name, command):
    if not shutil.which(command[0]):
        pytest.skip(f"there is no {command[0]} on the PATH")
    documents = [{"_id": n, **EVERY_TYPE} for n in range(3)]
    export_file(documents, tmp_path / name)
    target = ["--uri", mongod, "--db", "exported", "--collection", "rows", "--drop"]
    subprocess.run([*command, *target, tmp_path / name], check=True, capture_output=True)
    with pymongo.MongoClient(mongod) as client:
        rows = client.exported.get_collection("rows", ANY_DATE).find().sort("_id")
        assert as_bson(list(rows)) == as_bson(documents)
