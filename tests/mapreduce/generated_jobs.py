"""Seeded jobs in the style of public ones, and documents with gaps for them."""

import random
from datetime import datetime, timedelta

from bson import DatetimeMS, Decimal128, Int64, ObjectId

from mapfold.core.javascript.functions import Functions

ODD = [
    *(None, "7", "", True, -0.0, 2.0, float("nan"), float("inf"), Int64(3), Decimal128("3")),
    *([], [1, {"n": 2}], {"10": 1, "2": 2.0}, {"$ref": "c", "$id": 1}, DatetimeMS(9 * 10**15)),
]
KEYS = [
    *("this.user", "null", "this.at", "this.ref", "this.geo", "this.n % 5", "Math.round(this.x)"),
    *("{user: this.user}", "{\n a: this.n % 3,\n /* and */ 'b c': [this.geo?.land, null],\n}"),
    *("{day: day(this.at), n: NumberLong(this._id % 2)}", "this[names[0]]", "made", "this.tags"),
    *("this[this.pick]", "this._id % 700", "[this.user, this.n]", "this._id >> 3"),
]
VALUES = [
    *("1", "this.n", "this.x", "this.user", "this.at", "NumberInt(2)", "this.geo", "made", "this"),
    *(
        "{n: 1, x: this.x}",
        "{n: NumberInt(this.n), at: this.at, ref: this.ref}",
        "[this.n, [made]]",
    ),
    *("{list: [this.user], sub: {n: this.n, geo: this.geo}}", "{least: made, most: made}"),
    *("{[this.user]: 1, [this.n % 3]: NumberInt(1)}", "{made, 2: this.x, 1: this.tags}"),
    *("{\n n: this.n,\n land: this.geo.land\n}", "{n: this[names[1]], o: '' + this[names[2]]}"),
    *("{n: this._id === 4400 ? [1n] : 1}", "{x: this.items?.[0]?.size}", "{f: this.user.trim()}"),
]
MAPS = [
    *(["emit(KEY, VALUE);"] * 3),
    "if (this.n > 30) { emit(KEY, VALUE); made.n = -1; emit(KEY, VALUE); }",
    "try { emit(KEY, VALUE); } catch (error) { emit('failed', error.message); }",
    "var d = this.at; if (d instanceof Date) d.setTime(0); k = KEY; v = VALUE; emit(k, v);",
    "for (i in this.tags) emit(KEY, VALUE);",
    "if (Array.isArray(this.items)) this.items.forEach(item => emit(KEY, item?.size ?? VALUE));",
]
REDUCERS = [
    *(["return Array.sum(values);", "return hex_md5(tojson(values));"] * 2),
    "return {first: values[0], last: values[values.length - 1], key: key};",
    "var n = 0; values.forEach(function (v) { n += v.n; }); return {n: n};",
    "var all = []; for (var v of values) all = all.concat(v.list); return {list: all};",
    "var r = {}; values.forEach(v => { for (var k in v) r[k] = (r[k] || 0) + v[k]; }); return r;",
    "return values.reduce((a, b) => (b.at > a.at ? b : a));",
    "return Math.max.apply(null, values);",
    "var r = values[0]; r.n = 0.5; return values.slice(0, 40);",
]
FINALIZERS = [None, None, "(key, value) => [key, value]"]
QUERIES = [{}, {}, {"n": {"$gt": 40}}, {"geo.land": {"$in": ["a", "b"]}}, {"n": 7}]
SORTS = [
    *({}, {}, {"at": 1}, {"user": -1, "x": 1}, {"geo.land": 1, "ref": -1}, {"tags": 1}),
    *({"_id": -1}, {"$natural": -1}, {"items.size.w": -1}),
]


def documents(count, odd_share):
    """Each field is missing in that share of them, and holds something else in as many."""
    chance = random.Random(5)
    pick = chance.randrange
    for number in range(count):
        fields = {
            "user": f"u{pick(60)}",
            "n": pick(100),
            "x": pick(-8, 80) / 4,
            "at": datetime(2025, 1, 1) + timedelta(hours=pick(200)),
            "ref": ObjectId(f"{pick(30):024}"),
            "geo": {"land": "abcd"[pick(4)], "zone": pick(2), "size": 2.0},
            "tags": chance.choices("xyz", k=pick(3)),
            "items": [{"size": {"w": pick(3), "h": 1.0}} for _ in range(pick(3))],
            "pick": "user" if number < 3000 else chance.choice(["n", "geo", "valueOf", "nothing"]),
        }
        for name in list(fields):
            if (draw := chance.random()) < odd_share:
                del fields[name]
            elif draw < 2 * odd_share:
                fields[name] = chance.choice(ODD)
        yield {"_id": number, **fields}


def job(seed):
    """Functions, a query, a sort and a limit."""
    pick = random.Random(seed).choice
    body = pick(MAPS).replace("KEY", pick(KEYS)).replace("VALUE", pick(VALUES))
    start = """function day(at) { return new Date(Math.floor(at / 864e5) * 864e5); }
        var made = {n: this.n % 4, at: day(this.at)};"""
    functions = Functions(
        f"function () {{ {start}\n{body} }}",
        f"function (key, values) {{ {pick(REDUCERS)} }}",
        pick(FINALIZERS),
        {"names": ["user", "n", "geo"]},
    )
    return functions, pick(QUERIES), pick(SORTS), pick([0, 0, 0, 4200])
