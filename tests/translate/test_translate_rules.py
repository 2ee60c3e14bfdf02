"""Each rule of the translator, on awkward data, against the job's rows on a real server."""
# ruff: noqa: E501

from datetime import datetime

import pymongo
import pytest
from bson import Int64, ObjectId

import mapfold
from mapfold.core.mapreduce.job import Job
from mapfold.core.translate.comparison import compared
from mapfold.core.translate.translation import translate_job
from mapfold.core.watch import Watch

DOCUMENTS = [
    {"k": "a", "n": 2.5, "z": 0, "s": " Öl, und  Brot ", "t": ["x", "y", "x"], "o": {"p": 1, "q": 2}, "m": 1,
     "d": datetime(2024, 1, 31, 23, 5), "w": "12", "l": [{"n": 1, "u": [1, 2]}, {"n": 4, "u": []}], "v": ""},
    {"k": "a", "n": -2.5, "z": 2, "s": "$the end", "t": [], "o": {"q": 5}, "m": None,
     "d": datetime(1969, 12, 1), "w": "3.5kg", "l": [], "v": float("nan")},
    {"k": "b", "n": 0.125, "z": -3, "s": "", "t": ["z"], "o": {},
     "d": datetime(2024, 2, 29, 12), "w": "", "l": [{"n": 3, "u": [7]}], "v": "7"},
    {"k": "a", "n": 1000000, "z": 2, "s": "A-b-C", "t": ["10", "y", "9"], "o": {"r.s": 1}, "m": 7,
     "d": datetime(2023, 7, 2, 0, 0, 1, 5000), "w": " 8 ", "l": [{"n": -1, "u": [3]}], "v": 7},
    {"k": "c", "n": 1.005, "z": 5, "s": "the the", "t": ["y"], "o": {"p": 0},
     "d": datetime(2024, 1, 1), "w": "x", "l": [{"n": 2, "u": [2, 2]}], "big": Int64(2**40)},
]  # fmt: skip
SCOPE = """{rates: {a: 2, "b.c": 3}, stop: ["the", "und"], limit: 2, bands: [0, 2, 100],
  twice: function (x) { return x * 2; }}"""

EXPRESSIONS = """
Math.round(this.n)
[this.n % this.z, this.n / this.z, 0 / this.z, -this.z, this.z ** 2]
[Math.sqrt(this.z), Math.log(this.z), Math.sign(this.z), Math.abs(this.n), Math.ceil(this.n)]
[this.n | 0, ~~this.n, Math.trunc(this.n), Math.min(this.n, this.z, 1)]
Math.max(this.m, 2)
[this.n.toFixed(2), this.n.toFixed(), +this.n.toFixed(2)]
[this.m + 1, this.m * 2, this.m < 1, this.m >= 0, this.m == null, this.m === null]
[this.v + 1, this.v > 5, this.v == 7, this.v === 7, !this.v, typeof this.v]
[this.v || "none", this.m ?? -1, this.m || 0, this.z && this.k, this.nothing?.deep]
`${this.k}:${this.n}:${this.m}\\t${this.z > 0}` + this.t
[Number(this.w), parseInt(this.w, 10), parseFloat(this.w), isNaN(this.w)]
[Number.isInteger(this.n), isFinite(this.v), Number.isNaN(this.v)]
[this.s.toLowerCase(), this.s.toUpperCase(), this.s.trim(), this.s.length]
[this.s.substring(3, 1), this.s.substr(-3, 2), this.s.slice(1, -1), this.s.charAt(1)]
[this.s.slice(this.z), this.s.substring(0, this.s.indexOf("e")), this.s.charAt(this.z)]
[this.s.includes("the"), this.s.startsWith("$"), this.s.endsWith("the"), this.s.indexOf("n")]
[this.s.split(" "), this.s.split(/[\\s,]+/), this.s.split(""), this.s.split("-", 2)]
this.s.split(/\\W+/).filter(Boolean)
[this.s.match(/[a-z]+/g), this.s.match(/(t)(h)/), /^a/i.test(this.s), !!this.s.match("e")]
[this.s.replace("the", "a"), this.s.replace(/\\s+/g, "_"), this.s.replace(/[a-z]/, "")]
[this.s.replace(/(\\w)(x)?(\\w)/g, "$3$2$1$$"), this.s.replace(/e/, "[$`|$&|$']"), this.s.replace(/\\s/g, ""), this.s.search(/[bt]/)]
this.s.replace(/([a-z])(\\w*)/g, (all, first, rest, at) => first.toUpperCase() + rest + at + this.k)
JSON.stringify([this.v, {v: this.v}, this.n * Infinity, NaN, -Infinity])
JSON.stringify({k: this.k + '"', n: [this.n, this.m], m: this.m, o: this.o, t: this.t, d: this.d, l: this.l})
("0" + (this.d.getMonth() + 1)).slice(-2) + "/" + String(this.d.getDate()).padStart(2, "0") + "%" + this.d.getFullYear()
[new Date(this.d.getFullYear(), this.d.getMonth()), new Date(this.d.getFullYear(), 0, 1), new Array(7).fill(this.k)]
[String(this.z).padStart(3, "0"), ("0" + this.z).slice(-2), this.k.padEnd(3, ".")]
[this.d.getFullYear(), this.d.getMonth(), this.d.getUTCDate(), this.d.getDay(), this.d.getTime()]
[this.d.toISOString(), this.d.toISOString().slice(0, 7), this.d.toISOString().substr(11, 2)]
[new Date(this.d.getFullYear(), this.d.getMonth() + 1, 0), new Date(this.d - 1000)]
[this.d > new Date("2024-01-01"), (this.d - ISODate("2020-01-01T00:00:00Z")) / 864e5]
[this._id.str, this._id.getTimestamp(), "" + this._id, String(this._id)]
[this.t[0], this.t[this.t.length - 1], this.t[this.z], this.t.at(-1), this.t.indexOf("y")]
[this.t.slice(1), this.t.slice(-2), this.t.slice(1, this.z), this.t.join("+"), this.t.concat(1)]
[[...this.t].sort(), [...new Set(this.t)], new Set(this.t).size, this.t.slice().reverse()]
[this.l.some(x => x.n > 3), this.l.every(x => x.n > 0), this.l.find(x => x.n > 2)]
[this.l.flatMap(x => x.u), this.l.map((x, i) => x.n * i), this.l.findIndex(x => x.n > 3)]
[Array.sum(this.l.map(x => x.n)), Math.max(...this.l.map(x => x.n)), Array.min(this.t)]
[Object.keys(this.o), Object.values(this.o), Object.entries(this.o), "p" in this.o]
[rates[this.k], rates[this.k] || 1, rates.hasOwnProperty(this.k), twice(this.z), stop[1]]
{ a: this.m, b: { c: this.nothing }, [this.k]: 1 }
{ a: this.m, b: { c: this.nothing }, one: 1, no: false, cost: "$5", none: {} }
[this.o["r.s"], this.t.p, this.big, this.big > 1, this.o.p === undefined]
""".strip().splitlines()

MAPS = """
if (!this.t.length) return; for (var i = 0; i < this.t.length; i++) emit(this.t[i], this.t.length);
for (var i in this.l) for (const u of this.l[i].u) if (u > 1) emit(u, this.l[i].n);
for (var name in this.o) { if (!this.o.hasOwnProperty(name)) continue; emit(name, this.o[name]); }
for (var name in this) emit(name, 1);
for (const [name, n] of Object.entries(this.o)) emit({name, k: this.k}, n);
this.t.forEach(function (tag, i) { emit(tag + i, this.z); }, this);
emit("all", 1); if (this.z > 0) emit(this.k, 2); this.t.forEach(t => emit(t, 3));
if (this.z > 1) emit({big: true, m: this.m}, 1); else if (this.z < 0) emit("negative", 2);
switch (this.k) { case "a": case "b": emit("ab", 1); break; default: emit("other", 1); case "x": emit("x", 5); }
let total = 0; for (const {n, u = []} of this.l) { if (n < 0) continue; total += n * u.length; } emit(total, 1);
for (var i = 0; i < bands.length; i++) if (this.n < bands[i]) break; emit(i, 1);
function band(x) { for (const b of bands) if (x < b) return b; return "top"; } emit(band(this.n), 1);
function first(xs) { for (const x of xs) if (x > "x") return x; return "none"; } emit(first(this.t), 1);
for (const t of this.t) { if (t === "y") break; emit(t, 1); }
for (var i = 0; i < this.t.length; i++) for (var j = i + 1; j < this.t.length; j++) emit([this.t[i], this.t[j]].sort().join(), 1);
for (var i = this.t.length - 1; i >= 0; i--) emit(this.t[i], 1);
var i = 0; while (i < this.t.length && i < limit) { emit(this.t[i], i); i++; }
var i = this.t.length; while (i--) emit(this.t[i], 1);
this.s.split(/\\s+/).forEach(w => { if (w.trim()) emit(w, 1); });
this.s.toLowerCase().split(/[^a-z]+/).forEach(w => { if (w && stop.indexOf(w) < 0) emit(w, 1); });
var seen = {}; this.t.forEach(t => { if (!seen[t]) { seen[t] = true; emit(t, 1); } });
var counts = {}; for (const t of this.t) counts[t] = (counts[t] || 0) + 1; for (const t in counts) emit(t, counts[t]);
var day = new Date(this.d); day.setUTCHours(0, 0, 0, 0); emit(day, 1);
var day = new Date(this.d); day.setDate(day.getDate() + this.z); day.setTime(day.getTime() - 5); day.setMonth(1, 2, 3); emit(day, 1);
var slots = [1, 2]; slots[Math.abs(this.z)] = 7; emit({slots}, 1);
var t = this.t; t.splice(1, 1, "new"); t[0] = "first"; emit(t.join(), 1);
var o = this.o; delete o.p; delete o[this.k === "a" ? "q" : "x"]; emit(o, 1);
delete this._id; var n = Object.keys(this).length; if (n > 3) emit(n, Object.keys(this).length);
var r = {k: this.k}; if (this.z > 0) r.x = 1; emit("x" in r, 1);
function size(d) { try { if (d.z < 0) throw "negative"; return d.m.toFixed(0); } catch (e) { return "none"; } } emit(size(this), 1);
var n = 0; for (const x of this.l) try { n += x.u[0].toFixed(0).length; } catch (e) { n += 100; } finally { n++; } emit(n, 1);
var key = {k: this.k}, same = key; same.sign = this.z > 0 ? "+" : "-"; emit(key, 1);
var key = {k: this.k}; if (this.m) key.m = this.m; emit(key, 1);
var found = false; this.l.forEach(x => { if (x.n > 3) found = true; }); emit(found, 1);
(this.nothing || []).forEach(x => emit(x, 1)); emit(this.nothing, 1);
if (this.v) emit(this.k, 1);
if (this.m !== undefined && this.m !== null && this.z >= 0 && this.z < 3) emit(this.k, this.m);
if (this.t.includes("y") && !stop.includes(this.k) && /e/.test(this.s)) emit(this.k, 1);
if (typeof this.v === "number" && !isNaN(this.v)) emit(this.k, this.v);
emit(this.k, this.m);
""".strip().splitlines()

FIELDS = "{n: this.n, z: this.z, c: 1, t: this.t, s: this.s, d: this.d, o: this.o}"
REDUCES = [
    ("1", "return values.length;", "$sum"),
    ("this.n", "var s = 0; for (var i in values) s += values[i]; return s;", "$sum"),
    ("this.n", "var s = values[0]; for (var i = 1; i < values.length; i++) s = values[i] + s; return s;", "$sum"),
    ("this.n", "var s = 0, i = values.length; while (i--) s += values[i]; return s;", "$sum"),
    ("this.n", "var s = 0; while (values.length) s += values.pop(); return s;", "$sum"),
    ("this.n", "return Array.avg(values);", "$avg"),
    ("this.n", "return Math.max.apply(null, values);", "$max"),
    ("this.n", "return values.reduce((a, b) => Math.min(a, b), Infinity);", "$min"),
    ("this.n", "return values.reduce((a, b) => a > b ? a : b);", "$max"),
    ("this.s", "return Array.max(values);", "$max"),
    ("this.n", "var m = null; values.forEach(v => { if (m === null || m > v) m = v; }); return m;", "$min"),
    ("this.n", "var m = 0; for (const v of values) if (v > m) m = v; return m;", "$max"),
    ("this.d", "var m; for (const v of values) if (!m || v > m) m = v; return m;", "$max"),
    ("this.s", "return [values[0], values[values.length - 1], key];", "$last"),
    ("this.s", "return values.join('|');", "$push"),
    ("this.z", "return new Set(values).size;", "$addToSet"),
    ("this.s", "return [...new Set(values)].sort();", "$addToSet"),
    ("this.z", "return values.reduce((a, b) => a * b, 1);", "$push"),
    ("this.z", "values.sort((a, b) => b - a); return values[Math.floor(values.length / 2)];", "$push"),
    ("this.z", "return values.filter((v, i) => values.indexOf(v) === i);", "$push"),
    ("this.z", "return Array.stdDev(values);", "$push"),
    ("this.t", "return [].concat.apply([], values);", "$push"),
    ("this.m", "return Math.max(...values);", "$max"),
    ("this.m", "return {all: values};", "$push"),
    (FIELDS, "var r = values[0]; for (var i = 1; i < values.length; i++) { r.c += values[i].c; r.n = Math.max(r.n, values[i].n); } return r;", "$first"),
    (FIELDS, "return {c: Array.sum(values.map(v => v.c)), n: Array.max(values.map(v => v.n))};", "$max"),
    (FIELDS, "return Array.avg(values.map(v => v.z));", "$avg"),
    (FIELDS, "return values.map(v => v.z).filter(z => z > 0).reduce((a, b) => a + b, 0);", "$sum"),
    (FIELDS, "var zs = []; for (var i in values) zs.push(values[i].z); return [Math.min.apply(Math, zs), Array.sum(zs), zs.length];", "$min"),
    (FIELDS, "var m = values[0].z; values.slice(1).forEach(v => { m = v.z < m ? v.z : m; }); return m;", "$min"),
    (FIELDS, "var r = {lo: Infinity, hi: -Infinity}; for (let i = 0, n = values.length; i < n; ++i) { const v = values[i]; if (v.z < r.lo) r.lo = v.z; if (v.z > r.hi) r.hi = v.z; } return r;", "$max"),
    ("{c: 1, n: this.n}", "var r = {c: 0, n: 0}; values.forEach(v => { for (var f in v) r[f] += v[f]; }); return r;", "$sum"),
    (FIELDS, "var r = values[0]; values.slice(1).forEach(v => v.t.forEach(t => { if (!r.t.includes(t)) r.t.push(t); })); return r.t;", "$push"),
    ("{c: 1, n: this.n}", "for (var i = 1; i < values.length; i++) { values[0].c += values[i].c; values[0].n += values[i].n; } return values[0];", "$sum"),
    ("this.n", "for (var i = 1; i < values.length; i++) values[0] += values[i]; return values[0];", "$sum"),
    (FIELDS, "for (var i = 1; i < values.length; i++) values[0].t.push(...values[i].t); return values[0].t;", "$push"),
    (FIELDS, "values[0].z = 9; return values.map(v => v.z);", "$push"),
    (FIELDS, "return values.reduce((a, b) => b.z >= a.z ? b : a).s;", "$top"),
    (FIELDS, "return values.reduce((a, b) => (a.z - b.z || b.n - a.n) > 0 ? b : a).s;", "$top"),
    (FIELDS, "var r; r = values[0]; for (var i = 1; i < values.length; i++) r.z += values[i].z; return values[0].z;", "$sum"),
    (FIELDS, "var a = {z: 0}, b; b = a; values.forEach(v => { b.z += v.z; }); return a;", "$sum"),
    (FIELDS, "var r = values[0]; r.c = values.length; r.z = Array.sum(values.map(v => v.z)); return r;", "$sum"),
    (FIELDS, "var r = values.shift(); values.forEach(v => { r.z += v.z; }); return r.z;", "$sum"),
    ("{c: 1, n: this.n}", "return values.reduce((a, b) => ({c: a.c + b.c, n: a.n + b.n}));", "$sum"),
    (FIELDS, "return values.reduce((a, {n}) => { a.n += n; a.c++; a.mean = a.n / a.c; return a; }, {n: 0, c: 0});", "$sum"),
    (FIELDS, "var r = {}; values.forEach(v => { for (const f of ['n', 'z']) r[f] = (r[f] || 0) + v[f]; }); return r;", "$sum"),
    (FIELDS, "function add(to, v) { to.up += v.z > 0 ? v.z : 0; if (v.z < 0) to.down--; } var r = {up: 0, down: 0}; values.forEach(v => add(r, v)); return r;", "$sum"),
    (FIELDS, "var all = []; values.forEach(v => v.t.forEach(t => { if (all.indexOf(t) === -1) all.push(t); })); return {all};", "$push"),
    (FIELDS, "var seen = {}; for (const v of values) for (const t of v.t) seen[t] = true; return Object.keys(seen);", "$push"),
    (FIELDS, "var seen = new Set(); values.forEach(v => v.t.forEach(t => seen.add(t))); return Array.from(seen).sort();", "$addToSet"),
    (FIELDS, "var all = []; for (const v of values) all.push(...v.t); return all;", "$push"),
    (FIELDS, "var best = values[0]; for (const v of values) if (v.z > best.z) best = v; return {s: best.s, z: best.z};", "$top"),
    (FIELDS, "return values.sort((a, b) => b.z - a.z || (a.s < b.s ? -1 : 1)).slice(0, limit).map(v => v.s);", "$push"),
    (FIELDS, "return values.sort((a, b) => a.z - b.z).map(v => v.s);", "$push"),
    (FIELDS, "var r = {}; for (const v of values) for (const f in v.o) r[f] = (r[f] || 0) + v.o[f]; return r;", "$push"),
    (FIELDS, "var r = {}; for (const v of values) { if (!r[v.s]) r[v.s] = {n: 0}; r[v.s].n += v.n; } return r;", "$push"),
    (FIELDS, "var m = new Map(); values.forEach(v => m.set(v.s, (m.get(v.s) || 0) + 1)); return Object.fromEntries(m);", "$push"),
    (FIELDS, "var seen = {}; for (const v of values) seen[v.s] = true; return Object.keys(seen).sort();", "$addToSet"),
    (FIELDS, "return values.map(v => v.s.toLowerCase()).sort((a, b) => a.localeCompare(b));", "$push"),
    (FIELDS, "var s = ''; values.forEach(v => { s += v.s + ';'; }); return s;", "$push"),
    ("this.m", "return [values.slice().sort(), new Set(values).size, values.indexOf(null), values.join()];", "$push"),
    (FIELDS, "return Object.assign({}, ...values.map(v => v.o));", "$push"),
]  # fmt: skip


@pytest.fixture(scope="module")
def check(mongod, tmp_path_factory):
    documents = [{"_id": ObjectId(f"6{n}" * 12), **each} for n, each in enumerate(DOCUMENTS)]
    path = tmp_path_factory.mktemp("rules") / "rules.mapfold"
    with mapfold.open(path) as database, pymongo.MongoClient(mongod) as client:
        database.command({"insert": "c", "documents": documents})
        client.translated_rules.c.insert_many(documents)

        def translated(map_body, reduce_body):
            reduce = f"function (key, values) {{ {reduce_body} }}"
            job = Job("c", f"function () {{ {map_body} }}", reduce, scope=SCOPE)
            translation = translate_job(database, job, Watch())
            wanted = database.command(job.command())["results"]
            got = client.translated_rules.c.aggregate(translation.pipeline)
            assert compared(wanted, got) == len(wanted) == translation.rows_compared > 0
            return translation.pipeline

        yield translated
        client.drop_database("translated_rules")


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_an_expression_keeps_its_value(check, expression):
    check(f"emit(this._id, {expression});", "return values[0];")


@pytest.mark.parametrize("body", MAPS)
def test_a_map_keeps_its_emits(check, body):
    check(body, "return Array.sum(values);")


@pytest.mark.parametrize(("value", "body", "accumulator"), REDUCES)
def test_a_reduce_gets_its_accumulator(check, value, body, accumulator):
    [group] = [s["$group"] for s in check(f"emit(this.k, {value});", body) if "$group" in s]
    used = {name for field, each in group.items() if field != "_id" for name in each}
    assert accumulator in used
    assert accumulator == "$push" or "$push" not in used
