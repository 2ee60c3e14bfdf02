"""Records inside a JSON file's outer structure, and the options that change their fields."""

import json
from datetime import datetime

import pytest

from mapfold import Error

ROWS = [{"a": 1}, {"a": 2}]
FEATURES = [{"type": "Feature", "id": n, "note": "x" * 1000} for n in range(400)]


@pytest.mark.parametrize(
    ("text", "path", "documents"),
    [
        ('{"n": 2, "x": ["]", {}], "d": {"i": [{"a": 1}, {"a": 2}], "z": null}}', "d.i", ROWS),
        ('{"d": [{"a": 1}]}\n{"d": [{"a": 2}]}', "d", ROWS),
        ('[{"d.e": [{"a": 1}]}, {"d.e": [{"a": 2}]}]', "d.e", ROWS),
        ("{ok: Long('1'), d: [{a: 1}, {a: 2}], at: ISODate('2024-01-01')}", "d", ROWS),
        ('{"d": [["a"], [1], [2]]}', "d", ROWS),
        ('{"x": {"_id": 7}, "y": 5}', ".", [{"_id": 7, "key": "x"}, {"_id": "y", "value": 5}]),
        (json.dumps({"features": FEATURES, "type": "FeatureCollection"}), None, FEATURES),
    ],
    ids=range(7),
)
def test_records_are_found_by_their_path(load, stored, text, path, documents):
    load(text, "rows.json", records=path)
    assert stored(ids="_id" in documents[0]) == documents


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"page": 1, "items": []}', "--records names d, but the file has page, items"),
        ('{"d": 5}', "neither an array nor an object"),
        ('{"d": [{"a": 1}], "next": "ht', "cut short"),
        ('{"d": [{"a": 1}]', "cut short"),
        ('{"d": [["a"], [1, 2]]}', "2 cells and the header has 1"),
    ],
)
def test_records_that_cannot_be_read_are_refused(load, text, message):
    with pytest.raises(Error, match=message):
        load(text, "rows.json", records="d")


def test_a_stored_feature_collection_stays_whole(load, stored):
    document = {"_id": 1, "type": "FeatureCollection", "features": FEATURES[:2]}
    assert load(json.dumps(document), "rows.json").notes == ()
    assert stored(ids=True) == [document]


def test_only_half_a_character_is_replaced(load, stored):
    load(r'{"a": "\ud83d\ude00 \\ud83d \ude00"} {a: "\ud83d"}', "rows.json")
    assert stored() == [{"a": "😀 \\ud83d \ufffd"}, {"a": "\ufffd"}]


def test_fields_are_converted_renamed_and_left_out(load, stored):
    text = '{"at": ["2024-01-31", 1706659200], "l": [{"p": " $1.50", "x": 1}], "zip": 501}'
    types = {"at": "date", "l.p": "number", "zip": "text", "typo": "text"}
    report = load(text, "rows.json", records="", types=types, rename={"l.p": "q"}, omit=("l.x",))
    assert stored() == [{"at": [datetime(2024, 1, 31)] * 2, "l": [{"q": 1.5}], "zip": "501"}]
    assert report.notes == ("no document has the field typo",)
    with pytest.raises(Error, match=r"line 1: .* in the field at is no boolean"):
        load(text, "rows.json", types={"at": "boolean"})
    with pytest.raises(Error, match="two fields would be called zip"):
        load(text, "rows.json", rename={"at": "zip"})
