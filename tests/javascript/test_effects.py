import json

import pytest
from bson import Code, Regex

from mapfold.core.javascript import builtins as library
from mapfold.core.javascript.effects.fields import DocumentUse
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.runtime.interpreter import Interpreter

SUM = "function (key, values) { return Array.sum(values); }"
SCOPE = {
    "counter": 0,
    "stop": ["a", "the"],
    "rates": {"EUR": 1.1},
    "table": {"a": {"n": 0, "list": []}},
    "pattern": Regex("^a", "i"),
    "twice": Code("function (n) { return 2 * n; }"),
    "same": Code("x => x"),
    "bump": Code("function () { return ++counter; }"),
    "indirect": Code("function () { return bump(); }"),
    "tag": Code("function (object) { object.seen = true; }"),
    "peek": Code("function () { return key; }"),
    "loose": Code("() => this.n++"),
    "tools": {"next": Code("function () { return ++counter; }")},
}


def analyse(map, others, variables):
    return program_of(Functions(map, *others or [""], variables=variables)).effects


def facts(body, reduce=SUM):
    return analyse(f"function () {{ {body} }}", [reduce], SCOPE)


@pytest.mark.parametrize(
    ("body", "fields"),
    [
        ("emit(1, 1)", ""),
        ("emit(this.a.b, this[this.c])", None),
        ("emit(this.a.b, this['c'])", "a c"),
        ("var doc = this, other = (doc); emit(other.a, doc?.b)", "a b"),
        ("const {a, b: {c}, 'd': e = 1, f = 2} = this; emit(a, c)", "a b d f"),
        ("this.a.forEach(x => emit(x, this.b))", "a b"),
        ("var doc = this; this.a.forEach(function (doc) { emit(doc.x, 1) })", "a"),
        ("var doc = this; this.a.forEach(function (x) { emit(x, doc.b) })", "a b"),
        ("var doc = this; { let doc = {}; doc.x } emit(doc.a, 1)", "a"),
        ("this.a = 1; print(this.b); counter++", "a b"),
        ("emit(1, this)", None),
        ("var doc = this; emit(1, {doc})", None),
        ("doc = this; emit(1, 1)", None),
        ("const {a, ...rest} = this", None),
        ("const {[stop[0]]: a} = this", None),
        ("const {toString} = this", None),
        ("for (var k in this) emit(k, 1)", None),
        ("emit('a' in this, 1)", None),
        ("delete (this.a)", None),
        ("emit(this.hasOwnProperty('a'), 1)", None),
        ("emit(this.__proto__, 1)", None),
        ("emit((this.trim)(), 1)", None),
        ("emit(this['\\x61'], this.b)", None),
        ("emit(this.\\u0061, 1)", None),
        ("emit(eval('this.a'), 1)", None),
        ("with (this) emit(a, 1)", None),
        ("emit(arguments.callee, 1)", None),
        ("Object.prototype.a = 1; emit(this.a, 1)", None),
        ("this.a.forEach(function () { emit(this.b, 1) }, this)", None),
    ],
)
def test_fields(body, fields):
    assert facts(body).fields == (None if fields is None else frozenset(fields.split()))


@pytest.mark.parametrize(
    "body",
    [
        "if (stop.indexOf(this.w) < 0 && !stop.includes(this.w)) emit(this.w, rates[this.cur])",
        "var row = table[this.a]; emit(row.n + counter, pattern.test(this.a))",
        "emit(twice(this.a), this.b.map(twice).filter(Boolean))",
        "var o = {}; tag(o); emit(1, o)",
        "emit(JSON.stringify(Object.keys(this)), Math.max(...this.a) + Math.PI)",
        "var d = new Date(this.at); d.setUTCHours(0); emit(d, this.tags.sort().join())",
        "for (i = 0; i < this.a.length; i++) emit(this.a[i], 1)",
        "for (k in this.tags) emit(this.tags[k], 1)",
        "key = this.a; this.b.forEach(function (x) { emit(key, x) })",
        "if (this.a) key = 1; else key = 2; emit(key, 1)",
        "var n = {}; for (const w of this.w) n[w] = (n[w] || 0) + 1; emit(1, n)",
        "var copy = stop.slice(); copy.push(this.a); emit(1, copy)",
        "var counter = 0; counter++; emit(`${counter}\\n`, /a/g.test(this.a))",
        "this.a.forEach(function (x) { emit(x, this.b) }, this)",
        "this.a.forEach(function (x) { emit(x, this.b) }.bind(this))",
        "function walk(v) { for (var k in v) walk(v[k]) } walk(this)",
        "try { switch (this.a) { case 1: break; default: throw Error('x') } } catch (e) {}",
        "var d = this.at; d.setTime(0); this.values.push(d); emit(d, 1)",
        "var all = []; Array.prototype.push.apply(all, stop); all.push.call(all, 1); emit(1, all)",
        "var by = {}; for (const w of this.w) (by[w] ||= []).push(1); emit(1, by)",
        "if (this.a) key = 1; else return; emit(key, 1)",
        "var re = /a/g; while ((m = re.exec(this.a)) !== null) emit(m[0], 1)",
        "try { key = this.a.b } catch (e) { key = 0 } emit(key, 1)",
        "function f() { emit(key, 1) } var g = () => f(); key = this.a; g()",
        "for (var i = 0; i < 2; i++) this.items[i].n = 1; // each\n",
    ],
)
def test_stateless(body):
    assert facts(body).state is None


@pytest.mark.parametrize(
    "body",
    [
        "counter++",
        "counter = 1",
        "[counter] = [1]",
        "({a: counter} = this)",
        "for (counter in this.a);",
        "stop.push(1)",
        "delete rates.EUR",
        "var alias = this.a ? stop : []; alias.sort()",
        "var o = {}; o.x = table; o.x.a.n++",
        "var {a: {list}} = table; list.pop()",
        "Object.values(table).forEach(function (row) { row.n += 1 })",
        "stop.forEach(function (w, i, all) { all[i] = 1 })",
        "for (const row of [table.a]) row.n = 1",
        "Object.assign(rates, this.a)",
        "tag(rates)",
        "same(stop).length = 0",
        "(function (...all) { all[1].x = 1 })(1, rates)",
        "try { throw stop } catch (e) { e.pop() }",
        "(function (a = counter++) { var counter })()",
        "{ let counter } counter++",
        "indirect()",
        "loose()",
        "this.a.map(bump)",
        "tools.next()",
        "'' + {toString: bump}",
        "twice.calls = 1",
        "Math.total = 1",
        "Array.prototype.x = 1",
        "[].push.calls = 1",
        "var o = {}; o[this.a][this.b] = 1",
        "''.constructor.constructor('counter++')()",
        "Array.prototype.push.call(stop, 1)",
        "(function () { this.n = 1 })()",
        "var none; this.a.forEach(function () { this.n = 1 }, none)",
        "globalThis.n = 1",
        "emit(RegExp.$1, 1)",
        "print(1)",
        "console.log(1)",
        "this.a.forEach(print)",
        "if (typeof n === 'undefined') n = 0; emit(n++, 1)",
        "if (this.a) key = this.a; emit(key, 1)",
        "this.a && (key = this.a); emit(key, 1)",
        "for (k in this.a); emit(k, 1)",
        "for (;this.a; key = 1) emit(key, 1)",
        "try { key = this.a.b } catch (e) {} emit(key, 1)",
        "f(); key = 1; function f() { emit(key, 1) }",
        "emit(peek(), 1); key = this.a",
        "key = key || this.a",
        "var f = function () { emit(key, 1) }; if (this.a) { key = 1; f() } else f()",
        "done: { if (this.a) break done; key = 1 } emit(key, 1)",
        "do { if (this.a) continue; key = 1 } while (key < 0)",
        "try { if (this.a) throw 1; key = 1 } catch (e) {} emit(key, 1)",
        "try { if (this.a) return; key = 1 } finally { emit(key, 1) }",
        "this.a?.f(key = 1); emit(key, 1)",
        "[].push.apply(stop, this.a)",
        "[].push.call(this.a.at, 1)",
        "this.a.at.calls = 1",
        "var by = this.a ? {} : []; by[this.w].push(1)",
        "this.a.__proto__.push(1)",
    ],
)
def test_stateful(body):
    assert facts(body).state.startswith("map ")


def test_the_reason_names_the_variable():
    assert facts("var row = table.a; row.n++").state == "map changes the variable table"


@pytest.mark.parametrize(
    ("reduce", "sees"),
    [
        ("function (key, values) { return key }", False),
        ("function (k, values) { for (key in values) k += key; return k }", False),
        ("function (k, values) { return key }", True),
        ("function (k, values) { return peek() }", True),
        ("function (k, values) { return this.key }", True),
        ("function (k, values) { return eval('key') }", True),
    ],
)
def test_a_global_of_map_must_be_hidden_from_reduce(reduce, sees):
    assert bool(facts("key = this.a; emit(key, 1)", reduce).state) == sees


@pytest.mark.parametrize(
    "text", ["(function () { var n = 0; return () => n++ })()", "function ( {"]
)
def test_code_that_is_not_one_function_proves_nothing(text):
    for found in analyse(text, [SUM], {}), facts("", text), analyse("1", [], {"f": Code(text)}):
        assert (found.fields, bool(found.state), found.emits_stored_objects) == (None, True, True)


def test_deep_nesting_proves_nothing():
    assert facts("emit(1, " + "[" * 5000 + "]" * 5000 + ")").fields is None


@pytest.mark.parametrize(
    ("body", "emits"),
    [
        ("emit(this.a + '', 1)", False),
        ("emit({k: this.a.toLowerCase()}, [this.b * 2, typeof this.c])", False),
        ("this.a.split(' ').forEach(function (w) { emit(w, 1) })", False),
        ("for (var k in this) emit(k, twice(this[k]))", False),
        ("emit(this.a ? 'yes' : 'no', 1)", False),
        ("emit(this.a, 1)", True),
        ("emit(1, this.a || 0)", True),
        ("emit(1, {a: [this.a]})", True),
        ("emit(1, {...this.a})", True),
        ("emit(1, this.a.slice(1))", True),
        ("emit(1, same(this))", True),
        ("emit(1, Array.sum(this.a))", True),
        ("emit(1, [1].map(() => this.a))", True),
        ("var a = [], b = a; b.push(this.a); emit(1, a)", True),
        ("var x = 1; for (;;) { emit(1, x); x = this.a }", True),
        ("var send = emit; send(1, this)", True),
    ],
)
def test_emits_stored_objects(body, emits):
    assert facts(body).emits_stored_objects == emits


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("var t = 0; this.items.forEach(x => t += x.q); emit(this.k, t)", "k"),
        ("this.items.forEach(x => emit(x.sku, {q: x.size.q}))", "sku q"),
        ("emit(this.a[0], this.b[this.c])", "a b"),
        ("this.a = this.b; emit(1, this.a)", "a b"),
        ("emit(1, this[this.a])", None),
    ],
)
def test_emitted_fields(body, names):
    assert facts(body).emitted_fields == (names and frozenset(names.split()))


def test_a_map_that_computes_names_still_tells_those_that_it_spells():
    assert facts("emit(this.a, this[stop[0]])").read == (DocumentUse.COMPUTES_NAMES, {"a"})
    assert facts("emit(this.a, this[stop[0]]())").read.use is DocumentUse.ANYTHING


def test_the_benchmark_gets_the_fast_answers(shared):
    jobs = json.loads((shared / "bench" / "jobs.json").read_text())
    found = {name: analyse(job["map"], [job["reduce"]], {}) for name, job in jobs.items()}
    assert not any(each.state or each.documents_share_state for each in found.values())
    assert found["words"].fields == {"title"}
    assert found.pop("whole-document").fields is None
    assert all(each.fields for each in found.values())


SURVEY = """function () {
  const samples = [{}, [], "", 1, true, 1n, new Date(), /a/, new Map(), new Set(), new Error(),
    [].keys(), ObjectId(), NumberInt(), NumberLong(), NumberDecimal(), UUID(), Timestamp(), MinKey];
  const inherited = [];
  for (const sample of samples)
    for (let at = Object(sample); at; at = Object.getPrototypeOf(at))
      for (const [name, {value}] of Object.entries(Object.getOwnPropertyDescriptors(at)))
        if (Object(value) === value) inherited.push(name);
  return [Object.getOwnPropertyNames(globalThis), inherited];
}"""


def test_the_tables_know_every_name_that_the_interpreter_has():
    global_names, inherited = Interpreter().call("survey", SURVEY, None, [])
    assert set(global_names) - library.GLOBALS == set()
    assert set(inherited) - library.INHERITED == set()
