"""Sound map/reduce jobs: their answers depend neither on the order of values nor on re-reducing."""

from tests.differential import data
from tests.differential.kinds import queries

# Of equal keys with different types the first wins, so input is sorted where that can happen.
KEYS = [
    "this._id % 3",
    "'k' + this._id % 2",
    "null",
    "typeof this.a",
    "this.b === undefined",
    "Array.isArray(this.a) ? this.a.length : -0.5",
    "{odd: this._id % 2 == 1, kind: typeof this.b}",
    "NumberLong(this._id % 2)",
    "new Date(86400000 * (this._id % 3))",
    "Object.keys(this).join()",
    "this.key",
    "{key: this.key, factor: factor}",
]
STORED_KEYS = [*data.NUMBERS, *data.TEXTS, *data.DATES, *data.RARE[:5], None, True, {"a": 1}]
# Each value, with a reduce and a finalize that suit it.
VALUES = [
    ("1", "return Array.sum(values);", "return value * factor;"),
    ("this._id * factor", "return Math.max.apply(null, values);", "return {key: key, top: value};"),
    (
        "typeof this.a == 'number' ? this.a : 0.25",
        "return values.reduce(function (a, b) { return a + b; });",
        "return isFinite(value) ? value : String(value);",
    ),
    (
        "{n: 1, total: this._id}",
        "var r = {n: 0, total: 0};"
        " values.forEach(function (v) { r.n += v.n; r.total += v.total; }); return r;",
        "value.mean = value.total / value.n; return value;",
    ),
    (
        "{ids: [this._id]}",
        "var ids = []; values.forEach(function (v) { ids = ids.concat(v.ids); });"
        " return {ids: ids.sort(function (a, b) { return a - b; })};",
        "value.size = NumberInt(value.ids.length); return value;",
    ),
    ("'#' + this._id", "return values.sort()[0];", "return value + label;"),
    (
        "new Date(1e12 + this._id)",
        "return new Date(Math.min.apply(null, values));",
        "return new Date(value.getTime() + factor);",
    ),
    (
        "NumberLong(this._id)",
        "var n = 0; values.forEach(function (v) { n += v; }); return NumberLong(n);",
        "return value + 1;",
    ),
    *(
        (
            value,
            "return values.reduce(function (a, b) { return a._id < b._id ? a : b; });",
            "return value;",
        )
        for value in ("this", "{_id: this._id, a: this.a === undefined ? null : this.a}")
    ),
]
MAPS = [
    "emit(KEY, VALUE);",
    "if (this.c !== undefined) emit(KEY, VALUE);",
    "for (var i = 0; i < this._id % 3; i++) emit(KEY, VALUE);",
    "emit(KEY, VALUE); emit(label, VALUE);",
]


def job(chance):
    key, (value, reduce, finalize) = chance.choice(KEYS), chance.choice(VALUES)
    body = chance.choice(MAPS).replace("KEY", key).replace("VALUE", value)
    command = {
        "mapReduce": "c",
        "map": f"function () {{ {body} }}",
        "reduce": f"function (key, values) {{ {reduce} }}",
        "scope": {"factor": chance.choice([2, -0.5]), "label": chance.choice(data.TEXTS)},
    }
    if chance.random() < 0.4:
        command["finalize"] = f"function (key, value) {{ {finalize} }}"
    if chance.random() < 0.3:
        command["query"] = queries.query(chance, 1)
    if chance.random() < 0.3:
        command |= {"sort": queries.sort(chance), "limit": chance.randint(1, 10)}
    elif "this.key" in key:
        command["sort"] = {"_id": 1}
    return command


def case(chance):
    documents = [each | {"key": chance.choice(STORED_KEYS)} for each in data.documents(chance, 12)]
    command = job(chance)
    # MongoDB 8.0 refuses to merge a null key into a collection, which older jobs do.
    may_be_null = any(f"emit({key}," in command["map"] for key in ("null", "this.key"))
    if may_be_null or chance.random() < 0.65:
        inline = {"command": command | {"out": {"inline": 1}}, "unordered": True}
        return {"c": documents}, [inline]
    mode = chance.choice(["replace", "merge", "reduce"])
    if mode == "reduce":
        command.pop("finalize", None)  # What it returns need not be fit to reduce again.
    commands = [
        command | {"query": {"_id": {"$lt": 5}}, "out": {"merge": "out"}},
        command | {"out": {mode: "out"}},
        {"find": "out", "sort": {"_id": 1}},
    ]
    return {"c": documents, "out": []}, [{"command": each} for each in commands]
