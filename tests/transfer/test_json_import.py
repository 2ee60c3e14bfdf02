import json
from datetime import datetime

import pytest
from bson import DatetimeMS, Decimal128, Int64

from mapfold import Error

ONE, TWO = '{"a": 1, "name": "Zoë"}', '{"a": 2.5}'


@pytest.mark.parametrize("name", ["rows.json", "rows.JSONL", "rows.txt"])
@pytest.mark.parametrize(
    "content",
    [
        f"[{ONE}, {TWO}]",
        f"[\n{ONE},\n{TWO},\n]\n".encode("utf-8-sig"),
        f"[{ONE}]\n[{TWO}]",
        f"{ONE}\r\n\r\n{TWO}\r\n".encode("utf-16"),
        f"{ONE}{TWO}",
        f"{ONE},\r{TWO},\r".encode("cp1252"),
    ],
)
def test_documents_read_the_same_however_they_were_saved(load, stored, content, name):
    load(content, name)
    assert stored() == [{"a": 1, "name": "Zoë"}, {"a": 2.5}]


@pytest.mark.parametrize(
    ("text", "value", "note"),
    [
        ("3.0", 3.0, None),
        ("9223372036854775807", Int64(2**63 - 1), None),
        ("9223372036854775808", Decimal128("9223372036854775808"), "became decimals"),
        ("1e400", Decimal128("1e400"), "became decimals"),
        ("1e-400", Decimal128("1e-400"), "became decimals"),
        ("-Infinity", float("-inf"), None),
        ('{"$date": "+010000-01-01T00:00:00Z"}', DatetimeMS(253402300800000), None),
        ('{"$date": "2024-01-01T00:00:00.0015Z"}', datetime(2024, 1, 1, 0, 0, 0, 1000), "cut"),
        ('{"$undefined": true}', None, "$undefined became null"),
        ('{"$regex": "a"}', {"$regex": "a"}, None),
    ],
)
def test_a_value_is_kept_or_its_change_is_reported(load, stored, text, value, note):
    notes = load(f'{{"x": {text}}}', "rows.json").notes
    found = stored()[0]["x"]
    assert (type(found), found) == (type(value), value)
    assert note in notes[0] if note else notes == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[{ONE},\n{TWO}", "line 2: the file ends before the array from line 1"),
        (f'{ONE}\n{{"a": [1,', "line 2: the file ends in the middle"),
        (f'{ONE}\n{{"a": 1\n{TWO}', r"line 3: a comma .* \(in the document from line 2\)"),
        (f"[{ONE},\n5]", "line 2: a document, .* is expected"),
        ('{"a": 1, "a": 2}', "line 1: this document gives the field a twice"),
        ('\n{"a": {"$oid": "xyz"}}', r"line 2: .* not a valid \$oid"),
        ('{"a": {"$numberInt": "3000000000"}}', r"not a valid \$numberInt"),
        ('{"a": {"$numberLong": "1", "unit": "kg"}}', r"not a valid \$numberLong"),
        ('{"$numberInt": "1"}', "a single value"),
        ('{"a": ' + "1" * 5000 + "}", "no type of number can hold"),
        ("{“a”: 1}", "straight double quotes"),
        ('{"a": {"$minKey": 0}}', r"not a valid \$minKey"),
        ('{"a": {"$timestamp": {"t": 1.5, "i": 1}}}', r"not a valid \$timestamp"),
        ('{"a": {"$code": "", "scope": {}}}', r"not a valid \$code"),
        ('{"a": {"$date": "+300000000-01-01T00:00:00Z"}}', r"not a valid \$date"),
        (f'{ONE}\n{{"_id": [1]}}', "line 2: "),
        ('{"a":' * 150 + "1" + "}" * 150, "100 levels"),
        ('{"a":' * 50_000, "100 levels"),
    ],
    ids=lambda value: value[:40],
)
def test_broken_json_is_refused(load, text, message):
    with pytest.raises(Error, match=message):
        load(text, "rows.json")


def test_every_kind_of_token_may_straddle_a_chunk(load, stored):
    tail = {"n": -1.5e-7, "e": "😀\n", "t": [True, None], "i": float("-inf")}
    ending = json.dumps(tail)[1:]
    for shift in range(len(ending) + 2):
        padding = "x" * (2**18 - len('{"p": "", ') - shift)
        load(f'{{"p": "{padding}", {ending}\n{TWO}', "rows.json")
        assert stored() == [{"p": padding, **tail}, {"a": 2.5}]


def test_lines_are_counted_across_chunks(load):
    with pytest.raises(Error, match="line 3001: oops is not a value"):
        load(f'{{"text": "{"x" * 200}"}}\n' * 3000 + '{"a": oops}\n' + TWO, "rows.jsonl")


@pytest.mark.parametrize("line", ['2024-01-01 12:00 INFO -> saved {"a":2}', 'a: 5 > 3, {"a":2}'])
def test_a_broken_line_is_not_taken_for_a_prompt(load, line):
    with pytest.raises(Error, match="line 2"):
        load(f'{{"a":1}}\n{line}\n{{"a":3}}', "rows.jsonl")


def test_digits_that_a_double_would_lose_are_kept(load, stored):
    load('{"a": 12345678901234567.89, "b": 0.10000000000000001}', "rows.json")
    assert [str(value) for value in stored()[0].values()] == ["12345678901234567.89", "0.1"]


def test_an_option_for_tables_is_refused_by_name(load):
    with pytest.raises(Error, match="--header-row is for tables"):
        load('{"a": "1"}', "rows.json", header_row=1)
