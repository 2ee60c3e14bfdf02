"""Values are combined as they come only where that gives the plain path's rows."""

import random

import pytest
from bson import Int64

import mapfold
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.mapreduce.task import RunPlan
from tests.mapreduce.test_paths import outcome, share_even_few_documents

OF_NUMBERS = [
    "return Array.sum(vs);",
    "return {total: Array.sum(vs) * 2, key: k};",
    "return Array.min(vs);",
    "return Math.max.apply(null, vs);",
    "return Math.min(...vs);",
    "return vs.reduce((a, b) => a + b);",
    "return vs.reduce(function (a, b) { return b + a; }, 5);",
    "return vs.reduce((a, b) => (a < b ? a : b));",
    "var t = 0; vs.forEach(function (v) { t += v; }); return t;",
    "total = 0; for (i in vs) total = total + vs[i]; return total;",
    "let t = -Infinity; for (const v of vs) t = Math.max(t, v); return t;",
    "var i, t = 0; for (i = 0; i < vs.length; ++i) { var v = vs[i]; t += v } return t;",
    "var m = vs[0]; for (var i = 1, n = vs.length; i < n; i++) if (vs[i] < m) m = vs[i]; return m;",
    "var t = 0; for (var i = 1; i < vs.length; i++) t += vs[i]; return t;",
    "var t = vs[0]; vs.forEach(v => { t += v; }); return [t, vs[0]];",
    "var t = 0; vs.forEach(v => t += v); return t;",
    "if (vs.length == 1) return vs[0]; var t = 1; for (var v of vs) t += v; return t;",
    "return vs.length > 1 ? Array.max(vs) : 'alone';",
    "if (k); return Array.sum(vs);",
    f"return [Array.sum(vs), {'- ' * 40}k];",
    "var t = 0; for (var i = 0; i < vs.length; i++) t += vs[i] || 0; return t;",
    "var t = 0; for (var v of vs) t += Number(v); return t;",
    "var t = 0, i = 0; while (i < vs.length) { t += vs[i]; i++; } return t;",
    "var t = 0; for (var i = vs.length - 1; i >= 0; i--) t += vs[i]; return t;",
    "return NumberInt(Math.round(Array.sum(vs)));",
    "var t; for (var v of vs) t += v; return t;",
    "const add = (a, b) => a + b; return vs.reduce(add);",
    "var t = 0; for (var v of vs) if (v) t += v; return t;",
    "var t = 0; for (var v of vs) t += Number(v) || 0; return t;",
    "var t = 0; for (var v of vs) t += typeof v == 'number' ? v : 0; return t;",
    "return vs[0];",
    "return vs[vs.length - 1];",
]
OF_OBJECTS = [
    "var r = {a: 0, b: 9}; vs.forEach(v => { r.a += v.a; r.b = Math.min(r.b, v.b) }); return r;",
    "var a = 0, b = 0; for (var v of vs) { a += v.a; b += v['b']; } return {a, mean: b / a};",
    "var r = vs[0]; for (var i = 1; i < vs.length; i++) r.a += vs[i].a; return r;",
    "var r = vs[0]; for (var v of vs) { if (r.b <= v.b) r.b = v.b; r.a += v.a } return r;",
    "return {name: vs[0].name, a: Array.sum(vs.map(v => v.a))};",
    "return vs.map(v => v.b).reduce((x, y) => Math.max(x, y), 0);",
    "return vs.reduce((t, v) => t + v.a, 0);",
    "return vs.reduce((x, y) => ({b: x.b + y.b, a: x.a + y.a}));",
    "return vs.reduce((x, y) => ({sum: x.sum + y.a}), {sum: 0});",
    "return vs.reduce(function (x, y) { x.a += y.a; return x; });",
    "if (vs.length < 2) { return vs[0] } var r = {a: 0}; vs.forEach(v => r.a += v.a); return r;",
    "return vs.reduce((x, y) => ({a: x.a + y.b, b: x.b + y.a}));",
    "var t = 0; for (var i = 0; i < vs.length; i++) t += vs[i].a || 0; return t;",
    "var r = {of: k.year, a: 0}; for (var v of vs) r.a += v.a; return r;",
    "return vs.reduce((r, v) => { r.a += v.a; return r; }, {a: 0});",
    "var r = new Object(); r.a = 0; vs.forEach(v => { r.a += v.a }); return r;",
    "var r = {a: NumberInt(0)}; vs.forEach(v => { r.a += v.a }); return r;",
    "var r = vs.shift(); vs.forEach(v => { r.a += v.a }); return r;",
    "return vs.reduce((x, y) => (y.a > x.a ? y : x));",
    "return vs.reduce((x, y) => ({a: x.a + y.a, b: x.b < y.b ? x.b : y.b}));",
    "var best = null; for (var v of vs) if (!best || v.a >= best.a) best = v; return best;",
    "var m = 0, name; for (var v of vs) if (v.a > m) { m = v.a; name = v.name } return [m, name];",
    "return {name: vs[vs.length - 1].name, a: Array.sum(vs.map(v => v.a))};",
    "var t = 0; for (var v of vs) t += v.a; try { return /\\d/.exec(t)[0]; } catch (e) {}",
]
NO_FOLDS = [
    "return vs.length;",
    "return Array.sum(vs) / vs.length;",
    "return Array.avg(vs);",
    "return vs[1];",
    "return [Array.min(vs), Array.max(vs)];",
    "return Array.sum(vs.slice(1));",
    "return Array.sum(vs.map(v => v * v));",
    "return Array.sum(vs.map((v, i) => i));",
    "return vs.reduce((a, b) => a - b);",
    "return vs.reduce((a, b) => a + a);",
    "return vs.reduce((a, b) => a + b, '');",
    "return vs.reduce((t, v) => t + v.a);",
    "return vs.reduce((a, b) => (a < b ? a : a));",
    "print(k); return Array.sum(vs);",
    "vs[0] = 'x'; return Array.sum(vs);",
    "var r = vs[0]; r.a = ''; return Array.sum(vs.map(v => v.a));",
    "var Array = {}; return Array.sum(vs);",
    "var t = ''; vs.forEach(v => { t += v }); return t;",
    "var t = 0; t = k; for (var v of vs) t += v; return t;",
    "var t = 0; if (k) t = ''; for (var v of vs) t += v; return t;",
    "var t = 0; (() => { t = '' })(); for (var v of vs) t += v; return t;",
    "var r = {a: 0, a: ''}; for (var v of vs) r.a += v; return r;",
    "var r = {a: 0, ...k}; for (var v of vs) r.a += v; return r;",
    "var t = 0; for (var v of vs) t += v; return v;",
    "var t = 0; for (var i in vs) t += vs[i]; return t / i;",
    "var t = 0; for (var i in vs) t += i; return t;",
    "var v = 0; for (v of vs) v += v; return 1;",
    "var t = 0; for (var v of vs) { t += v; t = Math.max(t, v) } return t;",
    "var t = 0, n = 0; for (var v of vs) { t += v; n++ } return t / n;",
    "var t = 0; for (var v of vs) if (v > 0) t += v; return t;",
    "var t = 0; for (var v of vs) { t += v; break } return t;",
    "var t = 0; for (var i = 0; i < vs.length; i += 2) t += vs[i]; return t;",
    "var t = 0; for (var i = 2; i < vs.length; i++) t += vs[i]; return t;",
    "var t = 0; for (var i = 0; i <= vs.length; i++) t += vs[i]; return t;",
    "var t = 0; for (var i = 0, n = vs.length; i < n; i++) t += vs[i]; return t / n;",
    "var t = 0; vs.forEach(function t(v) { t += v }); return t;",
    "var t = vs[0].b; for (var v of vs) t += v.a; return t;",
    "for (var v of vs) seen += v; return seen;",
    "return Array.sum(vs) + arguments[1].length;",
    "if (vs.length == 2) return 0; return Array.sum(vs);",
    "if (vs.length == 1) vs[0] = ''; return Array.sum(vs);",
    "var t = 0; vs.forEach(v => t += v * v); return t;",
    "var best = vs[0]; for (var v of vs) if (v.a > best.b) best = v; return best;",
    "var best = vs[0]; for (var v of vs) if (v.a > best.a + 1) best = v; return best;",
    "var best = vs[0]; for (var v of vs) if (v.a > best.a || v.b > best.b) best = v; return best;",
    "var best = vs[0]; for (var v of vs) if (v.a != best.a) best = v; return best;",
    "var best = null; for (var v of vs) if (!best || v.a > best) best = v.a; return best;",
    "var m = 0, n = 0; for (var v of vs) if (v.a > m) { m = v.a; n++ } return n;",
    "var m = vs[0], t = 0; for (v of vs) { t += v.b; if (v.a > m.a) m = v } return [m, t]",
    "var r = {}; for (var v of vs) for (var n in v) r[n] = (r[n] || 1) + v[n]; return r;",
    "var r = {}; for (var v of vs) for (var n in v) r[n] = (r[n] || 0) + 1; return r;",
    "var r = {}; for (var v of vs) for (var n in v) r[n] = (r[n] || 0) + v[n] + v[n]; return r;",
    "var r = {}; for (var v of vs) for (var n in v) r[n] = v[n]; return r;",
    "var r = {a: ''}; for (var v of vs) for (var n in v) r[n] = (r[n] || 0) + v[n]; return r;",
    "var r = {}; for (var v of vs) for (var n in v) r[n] = (r[n] || k) + v[n]; return r;",
    "var t = 0.5; for (var v of vs) t = NumberInt(t + v); return t;",
    "var s = {n: 0}, r = {x: s}, m = 0; for (v of vs) r.x.n += v.a, m += s.n; return m;",
    "var r = {x: {n: 0}}, s = [r.x], m = 0; for (v of vs) r.x.n += v.a, m += s[0].n; return m;",
    "var t = 0; for (var v of vs) t += v == null ? 1 : v; return t + vs.length;",
    "var r = vs[0], s = [r], m = 0; for (v of vs) r.a += v.a, m = Math.max(m, s[0].a); return m;",
    "return Object.keys(vs[0]).length > 5 ? vs.length : Array.sum(vs.map(v => v.a));",
    "const t = 0; for (var v of vs) t += v; return t;",
    "var t = 0, f = () => vs.length; for (var v of vs) t += v; return f();",
    "var t = 0; for (var v of vs) { v.a.b.c; t += v.b } return t;",
]
ODD = [None, "1", Int64(2), float("nan"), float("inf"), -0.0, True]


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    """Quarters add up exactly in any order. `odd` has one value each that is no plain number."""
    chance = random.Random(2)
    documents = [
        {"k": chance.choice([1, 2, n // 2]), "a": chance.randrange(-40, 40) / 4, "b": n % 7 - 3}
        | {f"odd{i}": value if n == 3000 else -n for i, value in enumerate(ODD)}
        for n in range(4200)
    ]
    with mapfold.open(tmp_path_factory.mktemp("folds") / "numbers.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        yield db


@pytest.fixture(autouse=True)
def _two_workers(monkeypatch):
    share_even_few_documents(monkeypatch, 2)


def job(body, field="a", **options):
    value = f"{{name: '' + this.b, a: this.{field}, b: this.b}}"
    emitted = value if body in OF_OBJECTS else f"this.{field}"
    return Functions(f"emit(this.k, {emitted})", f"function (k, vs) {{ {body} }}", **options)


def fold(functions):
    return program_of(functions).fold


@pytest.mark.parametrize("body", OF_NUMBERS + OF_OBJECTS)
def test_a_fold_is_proved_and_gives_the_plain_rows(numbers, body):
    assert fold(job(body))
    chance = random.Random(body)
    odd = job(body, f"odd{chance.randrange(len(ODD))}")
    for functions in job(body, skip_single_values=chance.random() < 0.3), odd:
        assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


@pytest.mark.parametrize("place", range(len(ODD)))
@pytest.mark.parametrize("body", ["return Array.sum(vs);", "return Math.max(...vs);"])
def test_a_value_that_is_no_plain_number_changes_nothing(numbers, body, place):
    functions = Functions(f"emit(+(this.k > 1), this.odd{place})", f"(k, vs) => {{ {body} }}")
    assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


@pytest.mark.parametrize("body", NO_FOLDS)
def test_anything_else_is_not_folded(body):
    assert not fold(job(body))


@pytest.mark.parametrize(
    "map",
    ["Array.sum = v => v.length; emit(1, 1)", "print(1); emit(1, 1)", "emit(1)", "emit(...[1, 1])"],
)
def test_map_can_rule_out_folding(map):
    assert not fold(Functions(map, "(k, vs) => Array.sum(vs)"))


def test_map_cannot_hide_an_odd_value_by_catching(numbers):
    functions = Functions("try { emit(1, this.odd1) } catch (e) {}", "(k, vs) => Array.sum(vs)")
    assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


@pytest.mark.parametrize(
    "reduce",
    [
        "(k, vs) => vs[Array.max(vs)]",
        "(k, vs) => { if (k < 0); else return vs.length; return Array.sum(vs) }",
        "function (k, vs) { var t = 0; for (var i = vs.pop() in vs) t += vs[i]; return t }",
        "({count = () => vs.length}, vs) => Array.sum(vs) / count()",
    ],
)
def test_no_use_of_the_values_is_overlooked(numbers, reduce):
    functions = Functions("emit(this.k % 3, this.b)", reduce)
    assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


def test_a_value_that_emit_refuses_is_not_counted(numbers):
    map = "try { emit(1, {a: 1, rest: this.b == 2 ? new Set() : 0}) } catch (e) {}"
    functions = Functions(map, "(k, vs) => Array.sum(vs.map(v => v.a))")
    assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


@pytest.mark.parametrize("place", ["left", "table.left"])
def test_an_object_that_map_leaves_behind_is_state(numbers, place):
    functions = Functions(
        f"{place} = {{n: 0}}; emit(this._id, 1)",
        f"(k, vs) => {place}.n++",
        f"(k, v) => {place}.n",
        variables={"table": {}},
    )
    assert outcome(numbers, functions, {}, None) == outcome(numbers, functions, {}, RunPlan())


@pytest.mark.parametrize(
    "key",
    ["{[String.fromCharCode(0xd803 + this.b)]: 1}", "[MinKey, MaxKey, '\\uffff'][this.k % 3]"],
)
def test_keys_meet_in_the_same_way_in_one_worker_and_in_two(numbers, key):
    functions = Functions(f"emit({key}, 1)", "(k, vs) => vs.length")
    assert outcome(numbers, functions, {}, RunPlan(workers=2)) == outcome(
        numbers, functions, {}, RunPlan()
    )
