"""Text copied from mongo, mongosh or Robo 3T."""

from datetime import datetime

import pytest
from bson import Binary, Code, DatetimeMS, Decimal128, Int64, Regex, Timestamp

from mapfold import Error

SESSIONS = [
    '> db.a.find()\n{ "a" : 1 }\n{ "a" : 2 }\n> ',
    'rs0:PRIMARY> db.a.find({\n... a: {$gt: 0}})\n{ "a" : 1 }\nType "it" for more\n> it\n{a: 2}',
    "test> use b\nswitched to db b\nAtlas x-0 [primary] b> db.a.find()\n[ { a: 1 }, { a: 2 } ]\nb>",
    "[direct: mongos] test> db.a.find()\r\n[\r\n  { a: 1 },\r\n  { 'a': 2, }\r\n]",
    '/* 1 */\n{"a": 1 /* } */}\n\n// {\n{\n"a": 2 // it\'s {\n}',
    "```js\n{a: 1}\n{a: 2}\n```\n",
]


@pytest.mark.parametrize("name", ["rows.json", "rows.txt"])
@pytest.mark.parametrize("text", SESSIONS)
def test_what_a_shell_prints_around_documents_is_passed_over(load, stored, text, name):
    notes = load(text, name).notes
    assert stored() == [{"a": 1}, {"a": 2}]
    assert not any("more documents" in note for note in notes)


def test_a_listing_that_stops_early_is_reported(load):
    notes = load('{a: 1}\nType "it" for more\n', "rows.txt").notes
    assert notes == ("line 2: the shell had more documents than it printed",)


@pytest.mark.parametrize(
    ("text", "value", "note"),
    [
        ("Long('9007199254740993')", Int64(2**53 + 1), None),
        ("NumberLong(-1234567890123456789)", Int64(-1234567890123456789), None),
        ("12345678901234567890123", Decimal128("12345678901234567890123"), "became decimals"),
        ("-1e400", Decimal128("-1e400"), "became decimals"),
        ("ISODate('+275760-09-13T00:00:00.000Z')", DatetimeMS(8_640_000_000_000_000), None),
        ('ISODate("0000-01-01T00:00:00Z")', DatetimeMS(-62_167_219_200_000), None),
        ("Date(-9223372036854775808)", DatetimeMS(-(2**63)), None),
        ("ISODate('2024-01-01T00:00:00.0015Z')", datetime(2024, 1, 1, 0, 0, 0, 1000), "cut"),
        ("'}\\n' +\n  \"it's\" + `\"'`", "}\nit's\"'", None),
        ("+".join(["'a'"] * 2000), "a" * 2000, None),
        ("/[/}']\\//i", Regex("[/}']\\/", "i"), None),
        ("Timestamp({ t: 1, i: 2 })", Timestamp(1, 2), None),
        ('Binary(Buffer.from("01ff", "hex"), 128)', Binary(b"\1\xff", 128), None),
        ("function () { return {}; }", Code("function () { return {}; }"), None),
        ("{$regex: 'a', $options: 'i'}", Regex("a", "i"), None),
        ("undefined", None, "$undefined became null"),
        ("BSONSymbol('a')", "a", "$symbol became text"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_value_is_kept_or_its_change_is_reported(load, stored, text, value, note):
    notes = load(f"{{x: {text}}}", "rows.txt").notes
    found = stored()[0]["x"]
    assert (type(found), found) == (type(value), value)
    assert note in notes[0] if note else notes == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{a: 1,\nb: ObjectId('x')}", "line 3: ObjectId.* is not a valid value"),
        ("{a: 1,\nb: [Object]}", r"line 3: the shell left values out, at \[Object\]"),
        ("{a: [1,\n... 20 more items]}", "line 3: the shell left values out"),
        ("{a: 1, a: 2}", "line 2: the field a is given twice"),
        ("{a: [1,, 2]}", "line 2: an array lacks a value"),
        ("{a: 'C:\\data'}", "line 2: a backslash"),
        ("{a: 1 + 2}", r"line 2: 1 \+ 2 is code"),
        ("{a: {b: 'x'}", "line 2: the file ends in the middle"),
        ("/* open\n{a: 1}", "line 2: this comment does not end"),
        ("> {a: 1}", "line 2: a document, .* is expected"),
        ("> db.a.find(); {a: 1}\nUncaught TypeError", "line 3: a document, .* is expected"),
    ],
)
def test_broken_text_is_refused(load, text, message):
    with pytest.raises(Error, match=message):
        load("{a: 0}\n" + text, "rows.txt")


def test_every_kind_of_token_may_straddle_a_chunk(load, stored):
    ending = "r: /}/, /* } */ s: '}\\'', // }\n n: Long('5')}\n/* 2 */\n> it\n{a: 2}"
    for shift in range(len(ending)):
        padding = "x" * (2**18 - len("{p: '', ") - shift)
        load(f"{{p: '{padding}', {ending}", "rows.json")
        assert stored() == [{"p": padding, "r": Regex("}"), "s": "}'", "n": 5}, {"a": 2}]
