"""JavaScript's built-ins, and MongoDB's additions to them, on generated arguments."""

import json
import re
from datetime import datetime

from bson import Binary, DBRef, Decimal128, Int64, MinKey, ObjectId, Regex, Timestamp

DOCUMENT = {
    "_id": ObjectId("65a000000000000000000001"),
    "int": 3,
    "long": Int64(5),
    "large": Int64(2**60 + 1),
    "decimal": Decimal128("1.50"),
    "date": datetime(2024, 1, 31, 23, 30, 5, 120000),
    "reference": DBRef("c", 7, "other"),
    "object": {"n": 1, "x": 2.0, "none": None},
    "list": [1, 2.5, "x", {"n": 1}],
    "bytes": Binary(b"abc"),
    "stamp": Timestamp(5, 6),
    "pattern": Regex("a.", "i"),
    "least": MinKey(),
}
NUMBERS = """0 -0 1 -1 2 3 7 10 27 -64 100 0.5 1.5 2.5 -2.5 1.005 0.1 123.456 1e21 1e-7 1234567.891
    4294967296 9007199254740993 NaN Infinity""".split()  # noqa: SIM905
TEXTS = ["", " ", "a", "B", "abc", "a,b,,c", " Ab c ", "10", "1e3", "0x1f", "12px", "é", "e\u0301"]
TEXTS += ["ß", "İ", "Ω", "😀", "a.b", "$&", "x\ny", "-0", "1_0", "\u00a0x\ufeff", "50%"]
PATTERNS = ["/a/", "/(a)|(b)/g", "/\\s+/", "/^./m", "/(?<n>\\w)/", "/[^a-z]/gi", "/\\b/g", "/./su"]
DATE_PIECES = """Jan jan. February Sept Mai Dec Wed Q x 0 1 2 05 12 13 31 32 49 50 99 100 0000 1969
    2024 12:00 1:05 24:00 23:59:59 0:0:60 10:20:30.456 am PM Z T GMT UTC EST pdt CET +0100 -0430 +01
    -08:00 (x) (""".split()  # noqa: SIM905
DATE_LAYOUTS = """Y-m-d|Y-m-dTH:M|Y-m-dTH:M:S.fZ|Y-m-d H:M:S|Y-m-d H:M:S Z|Y-m-dTH:M:SZ|Y-m|Y/m/d
    |Y/m/d H:M|m/d/Y|m/d/Y H:Mp|m/d/Y H:M:S p|d.m.Y|d-b-Y|b-d-Y|Y-b-d|m-d-Y|b d, Y|d b Y H:M Z|b Y
    |a b d H:M:S Z Y|a, d b Y H:M:S Z|a b d Y H:M:S Z (x)|d/b/Y:H:M:S Z|Ymd|Y-m-d H:M:S,f|dbY"""
DATE_PARTS = {
    "Y": ["2024", "1969", "0000", "0099", "24", "75", "+012024"],
    "m": ["01", "2", "12", "13", "00"],
    "d": ["01", "5", "29", "31", "32", "00"],
    "H": ["00", "5", "12", "13", "24", "25"],
    "M": ["00", "05", "59", "60"],
    "S": ["00", "7", "59", "60"],
    "f": ["0", "12", "123456"],
    "Z": ["", "Z", "GMT", "GMT+0100", "GMT-3:30", "+01", "+05:30", "-0800", "EST", "CET"],
    "p": ["am", "PM"],
    "a": ["Wed", "Mittwoch"],
    "b": ["Jan", "march", "Mai", "Sept"],
}
COMPARATORS = [
    "a - b",
    "b - a",
    "a > b",
    "a < b",
    "a > b ? 1 : -1",
    "(a - b) * 2",
    "+b - a",
    "a >= b ? 1 : 0",
    "a % 3 - b % 3",
]

# N is a number, T a text, P a pattern, L a list, D a date, V any value and S a stored one.
EXPRESSIONS = """
    N.toFixed(2)|N.toFixed()|N.toPrecision(3)|N.toExponential(1)|N.toString(2)|N.toLocaleString()
    N.toPercentStr()|'' + (7).zeroPad(N % 9 >> 0)|parseInt(V)|parseInt(T, 16)|parseFloat(V)
    Number(V)|isNaN(V)|Math.round(N)|Math.max(V, V)|Math.sqrt(N)|Math.pow(N, 2)|Math.trunc(V)|N % N
    N >>> N|V + V|V < V|V == V|V * V|Math.cbrt(N).toPrecision(15)
    Math.cbrt(Math.pow(N % 99 >> 0, 3))|Math.log10(1e3)|T.split(T)|T.split(P)|T.replace(P, T)
    T.replaceAll(T, T)|T.match(P)|T.search(P)|P.exec(T)|(P.test(T), P.test('ab')) && RegExp.$1
    T.substr(N, N)|T.substring(N, N)|T.slice(N)|T.charAt(N)|T.toUpperCase()|T.toLowerCase()
    T.trim()|T.ltrim()|T.rtrim()|T.localeCompare(T)|T.indexOf(T, N)|T.padStart(5, T)
    '' + T.pad(5, true, '.')|encodeURIComponent(T)|escape(T)|hex_md5(T)|T.lastIndexOf(T)|L.sort()
    L.sort(C)|L.toSorted(C)|L.slice(N, N)|L.splice(N, N)|L.indexOf(V)|L.join(T)|L.concat(V)
    L.reverse()|L.includes(V)|Array.sum(L)|Array.avg(L)|'' + Array.unique(L)|Array.contains(L, V)
    Array.stdDev(L)|Math.min.apply(null, L)|Math.max(...L)|tojson(V)|tojsononeline(V)|String(V)
    JSON.stringify(V)|JSON.parse(T)|typeof V|Object.keys(S)|keysIn(V)|isObject(V)|isNumber(V)
    Object.prototype.toString.call(V)|S.constructor.name|S instanceof DBRef|Object.bsonsize(this)
    Object.extend({}, this.object)|bsonWoCompare({v: S}, {v: S}) > 0|NumberLong(N % 1e15 >> 0)
    NumberInt(V)|ObjectId.fromDate(this.date)|this.large.exactValueString|this._id.getTimestamp()
    D.toString()|D.toDateString()|D.toTimeString()|D.toUTCString()|D.toLocaleDateString()
    D.toJSON()|D.toLocaleString()|D.toLocaleTimeString()|D.getDay()|D.getHours()|D.getYear()
    D.setMonth(N)|D.getTimezoneOffset()|D.setHours(N, N)|D.setDate(N)|D.setYear(N)
    D.setFullYear(N, N)|+new Date(V)|+new Date(N, N, N)|Date.UTC(N, N)
    +ISODate('2024-01-31 12:00+0130')
"""
_PRELUDE = """
    function keysIn(value) { var all = []; for (var name in value) all.push(name); return all; }
    function shown(value) {
        if (Array.isArray(value)) return '[' + value.map(shown) + ']';
        return typeof value + ' ' + (Object.is(value, -0) ? '-0' : escape(String(value)));
    }"""


def date_text(chance):
    if chance.random() < 0.4:
        pieces = chance.choices(DATE_PIECES, k=chance.randint(1, 6))
        return "".join(
            piece + chance.choice([" ", " ", " ", ", ", "-", "/", ""]) for piece in pieces
        )
    layout = chance.choice(DATE_LAYOUTS.split("|")).strip()
    return "".join(chance.choice(DATE_PARTS.get(letter, [letter])) for letter in layout)


def argument(chance, kind):
    if kind == "V":
        kind = chance.choice("NNTTSSLU")
    items = NUMBERS[:9] + chance.choice([[], [], ["NaN", "null", "undefined", "'10'", "'x'"]])
    return {
        "N": lambda: f"({chance.choice(NUMBERS)})",
        "T": lambda: json.dumps(chance.choice(TEXTS)),
        "P": lambda: chance.choice(PATTERNS),
        "L": lambda: f"[{', '.join(chance.choices(items, k=chance.choice([0, 1, 3, 8, 40])))}]",
        "D": lambda: f"new Date({chance.choice([0, 1706743805120, 951782400000, -1e12])})",
        "S": lambda: f"this.{chance.choice(list(DOCUMENT))}",
        "U": lambda: chance.choice(["null", "undefined", "true", "({})"]),
        "C": lambda: f"function (a, b) {{ return {chance.choice(COMPARATORS)}; }}",
    }[kind]()


def expression(chance):
    if chance.random() < 0.25:
        return f"Date.parse({json.dumps(date_text(chance))})"
    template = chance.choice(re.split(r"\s*[|\n]\s*", EXPRESSIONS.strip()))
    return re.sub(r"\b[NTPLDVSC]\b", lambda found: argument(chance, found[0]), template)


def case(chance):
    """A row for each expression, under its text. MongoDB sizes a document anew once it is read."""
    texts = sorted(
        {expression(chance) for _ in range(40)}, key=lambda text: ("bsonsize" not in text, text)
    )
    calls = (
        f"try {{ answer = shown({text}); }} catch (error) {{ answer = 'throws'; }}"
        f" emit({json.dumps(text)}, answer);"
        for text in texts
    )
    job = {
        "mapReduce": "c",
        "map": f"function () {{ var answer; {_PRELUDE} {' '.join(calls)} }}",
        "reduce": "function (key, values) { return values[0]; }",
        "out": {"inline": 1},
    }
    return {"c": [DOCUMENT]}, [{"command": job, "unordered": True}]
