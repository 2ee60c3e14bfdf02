"""Seeded jobs of the kinds that columns can run, and dirty documents for them."""

import math
import random
from datetime import datetime, timedelta

from bson import DatetimeMS, DBRef, Decimal128, Int64, ObjectId

from mapfold.core.javascript.functions import Functions

ODD = [
    *(None, True, False, 0, -0.0, 1, 1.0, -2.5, 0.5, math.nan, math.inf, -math.inf, 1e308, -1e308),
    *("", "7", " 8 ", "a b", "ß É", "😀 x", "a\0b", "0x10", Int64(1), Int64(2**60)),
    *(Decimal128("1.0"), ObjectId(b"0" * 12), DBRef("c", 1), datetime(1969, 12, 31, 23, 59, 59)),
    *(DatetimeMS(9 * 10**15), DatetimeMS(-(10**14)), [], [1, "a"], [[1], None], [{"city": "x"}]),
    *({}, {"city": None, "n": "1"}, {"length": 2}, {"0": "a"}, {"hasOwnProperty": 1}, 1e-7, -0.25),
]
WORDS = ["a", "B", "cc", "Dd", "", "e e"]


def documents(seed, count, odd_share):
    rng = random.Random(seed)

    def dirtied(value):
        if rng.random() < odd_share:
            return rng.choice(ODD)
        if type(value) is dict:
            return {k: dirtied(v) for k, v in value.items() if rng.random() >= odd_share / 2}
        return list(map(dirtied, value)) if type(value) is list else value

    for number in range(count):
        lines = [{"sku": rng.choice(WORDS), "qty": rng.randrange(4)} for _ in range(number % 3)]
        fields = {
            "n": rng.randrange(-3, 9),
            "x": rng.randrange(-40, 400) / 8,  # Their sums are exact in any order.
            "s": rng.choice(WORDS),
            "text": " ".join(rng.choices(WORDS, k=3)),
            "ok": rng.random() < 0.5,
            "at": datetime(2024, 12, 20) + timedelta(milliseconds=rng.randrange(4 * 10**9)),
            "geo": {"city": rng.choice(WORDS), "n": rng.randrange(3)},
            "tags": rng.choices(WORDS, k=rng.randrange(3)),
            "marks": rng.choices(range(5), k=rng.randrange(4)),
            "lines": lines,
        }
        kept = {name: dirtied(each) for name, each in fields.items() if rng.random() >= odd_share}
        yield {"_id": number, **kept}


# A capital letter in braces stands for an expression of that sort.
GRAMMAR = {
    "N": """this.n; this.x; this.geo.n; 1; 2.5; 0; this.n; this.x | ({N} + {N}); ({N} - {N});
        ({N} * {N}); ({N} / 4); ({N} % 3); (-{N}); Math.floor({N}); Math.round({N}); Math.abs({N});
        Math.ceil({N}); Math.max({N}, {N}); ({N} || 0); ({B} ? {N} : {N}); {S}.length; {A}.length;
        Number({N}); (+{B}); parseInt({S}); parseInt({N}); parseFloat({N}); parseFloat({S});
        this.at.getUTCMonth(); this.at.getHours();
        this.at.getDay(); this.at.getFullYear(); this.at.getMinutes(); this.marks[0];
        this.marks[{N}]; Array.sum(this.marks); {A}.indexOf({S}); (this.geo ? this.geo.n : 0)""",
    "S": """this.s; this.text; this.geo.city; 'a'; this.s | {S}.toLowerCase(); {S}.toUpperCase();
        ({S} + ':' + {N}); ({S} + {S}); {S}.substring(0, 1); {S}.trim(); ({S} || 'none');
        (this.geo && this.geo.city || 'none'); String({N}); (typeof {N}); ({B} ? {S} : {S});
        this.at.toISOString().slice(0, 10); this.at.toISOString().substring(0, 13); {A}[0];
        {A}.join('-'); {S}.charAt(0); {S}.replace(/a/g, 'z')""",
    "B": """this.ok; this.geo; this.n; this.s | ({N} > {N}); ({N} <= 2); ({N} === {N});
        ({S} == 'a'); ({S} < 'c');
        (!{B}); ({B} && {B}); ({B} || {B}); (typeof this.x == 'number'); isNaN({N});
        (this.x != null); (this.s === undefined); Array.isArray(this.tags); {A}.includes('a');
        (this.at > new Date(1736000000000)); {S}.startsWith('a'); ('x' in this);
        this.at instanceof Date; this.tags instanceof Array;
        this.hasOwnProperty('n'); this.geo.hasOwnProperty('n'); Object.hasOwn(this, 'geo');
        /a/.test({S}); this.marks.some(m => m > 2)""",
    "A": """this.tags; this.text.split(' ') | {S}.split(' '); {S}.split('e '); (this.tags || []);
        {A}.filter(t => t.length > 1); {A}.map(t => t + {S}); [{S}, {S}]; {A}.concat({A});
        this.lines.map(line => line.sku); {A}.slice(1)""",
    "K": """this.s; this.n; this.ok; this.geo.city; null; this._id | {S}; {N}; {B}; {S}; this.at;
        {a: {S}, b: {N}}; {a: {b: {B}}}; new Date(this.at.getFullYear(), this.at.getMonth(), 1)""",
    "E": """emit({K}, {V}) | if ({B}) { {E} }; if ({B}) { {E} } else { {E} }; { {E}¶ {E} };
        { if ({B}) return¶ {E} }; {A}.forEach(t => emit(t, {V})); emit({K}, {V});
        for (var t of {A}) if ({B}) emit({t: t, k: {S}}, {V});
        for (var i in this.tags) emit(this.tags[i], {V});
        for (var j = 0¶ j < this.lines.length¶ j++) emit(this.lines[j].sku, {V});
        this.lines.forEach(line => { if (line.qty) emit(line.sku + {S}, {V}) });
        for (var k = 0¶ k < this.geo.n % 4¶ k++) emit(k, {V});
        for (var f in this) emit(f + ':' + typeof this[f], {V});
        Object.keys(this).forEach(f => { if (f != 's') emit(f, {V}) });
        emit(Object.keys(this).length, {V});
        for (var f in this) if (this[f] === null || Array.isArray(this[f])) emit(f, {V});
        for (var f in this) if (this[f]) emit(f, {V}); { var unused = {N}¶ {E} };
        {A}.forEach(t => this.marks.forEach(m => emit({t: t, m: m}, {V}))); emit({K}, {V})""",
}
RECORD = "{n: 1, x: {N}, s: {S}}"
FOLDS = [
    ("{N}", "return Array.sum(vs)"),
    ("1", "return Array.sum(vs)"),
    ("{N}", "var t = 0; for (var v of vs) t += v; return t"),
    ("{N}", "var t = 0; for (var v of vs) t += v || 0; return t"),
    ("{N}", "var t = 0; for (var v of vs) t += Number(v); return t"),
    ("{N}", "return vs.reduce((a, b) => Math.max(a, b))"),
    ("{N}", "return Math.min.apply(null, vs)"),
    ("{N}", "var m = vs[0]; for (var v of vs) if (v > m) m = v; return m"),
    ("this.at", "return vs.reduce((a, b) => a < b ? a : b)"),
    (RECORD, "var r = {n: 0, x: 0}; vs.forEach(v => { r.n += v.n; r.x += v.x }); return r"),
    (RECORD, "var r = vs[0]; for (var i = 1; i < vs.length; i++) r.x += vs[i].x; return r"),
    (RECORD, "var r = vs[0]; for (var v of vs) if (v.x >= r.x) r = v; return r"),
    (RECORD, "return vs.reduce((a, b) => b.x < a.x ? b : a)"),
    (RECORD, "var r = {n: 0}; for (var v of vs) { r.n += v.n; r.s = v.s } return r"),
    (RECORD, "return vs[0]"),
]
QUERIES = [{}, {}, {}, {"n": {"$gte": 2}}, {"geo.city": {"$in": ["a", "B"]}}, {"n": 99}]


def job(seed):
    """Its functions and its query."""
    rng = random.Random(seed)
    value, reduce = rng.choice(FOLDS)

    def expanded(text, depth):
        text = text.replace("{V}", value)
        for sort, rule in GRAMMAR.items():
            while (mark := f"{{{sort}}}") in text:
                simple, compound = rule.split(" | ", 1)
                choices = compound if rng.random() < 0.9 - depth * 0.22 else simple
                chosen = rng.choice(choices.split(";")).strip().replace("¶", ";")
                text = text.replace(mark, expanded(chosen, depth + 1) + ";" * (sort == "E"), 1)
        return text

    functions = Functions(
        f"function () {{ {expanded('{E}', 0)} }}",
        f"function (key, vs) {{ {reduce} }}",
        "function (key, value) { return [key, value]; }" if rng.random() < 0.2 else None,
        skip_single_values=rng.random() < 0.2,
    )
    return functions, rng.choice(QUERIES)
