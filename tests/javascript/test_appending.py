"""A loop grows its list in place only where that cannot be told from copying it."""

import pytest
import quickjs

from mapfold.core.javascript.runtime.instrumentation import instrumented
from mapfold.core.javascript.runtime.interpreter import Interpreter

IN_PLACE = [
    "var a = []; vs.forEach(function (v) { a = a.concat(v.items); }); return a;",
    "let a = []; vs.forEach(v => a = [...a, v.n]); return a;",
    "var a = []; for (var v of vs) a = [...a, ...v.items, 0]; return a;",
    "var a = vs[0].items; for (var i = 1; i < 4; i++) a = a.concat(vs[i].items); return [a, vs];",
    "var a = []; for (var v of vs) for (var x of v.items) if (!a.includes(x)) a = a.concat(x);"
    " return a;",
    "var a = [], all = []; for (var v of vs) { for (var w of vs) a = a.concat(w.n); all.push(a) }"
    " return all;",
    "var a = []; for (var v of vs) a = a.concat([1, , 2], a.length, [[3]]); return Object.keys(a);",
    "var a = ''; for (var v of vs) a = a.concat(v.n); return a;",
    "var a = 'xy'; for (var v of vs) a = [...a, v.n]; return a;",
    "var a; try { for (var v of vs) a = a.concat(v) } catch (e) { return e.message }",
    "var a = []; try { for (var v of vs) a = [...a, 1, v.items[0].toFixed()] } catch (e) {}"
    " return a;",
    "a = []; for (i in vs) a = a.concat(vs[i].items); return a;",
    "var r = {items: []}; vs.forEach(v => { r.items = r.items.concat(v.items || []) }); return r;",
    "var r = vs[0], was = r.items; for (var i = 0; i < 4; i++) { var v = vs[i];"
    " r.n += v.n; r.items = r.items.concat(v.items) } return [vs, was];",
    "var r = {items: []}; for (var v of [r, r, vs[0], r]) r.items = [...r.items, ...v.items];"
    " return r;",
    "var all = [], x; vs.items = []; for (var v of vs) { vs.items = vs.items.concat(1);"
    " x = vs['it' + 'ems']; all.push(x) } return all;",
    "return [vs.map(v => v.items).reduce((a, b) => a.concat(b)), vs];",
    "return vs.reduce(function (a, v) { return [...a, v.n]; }, []);",
    "return [vs.reduce((a, b) => ({items: a.items.concat(b.items), n: a.n + b.n})), vs];",
]
COPIED = [
    "var a = [], all = []; for (var v of vs) { a = a.concat(v.n); all.push(a) } return all;",
    "var a = [], all = []; for (var v of vs) all.push(a = a.concat(v.n)); return all;",
    "var a = []; return vs.map(v => a = a.concat(v.n));",
    "var a = []; for (var v of vs) a = [...a, a]; return a;",
    "var a = [], all = [], keep = () => all.push(a);"
    " for (var v of vs) { a = a.concat(v.n); keep() } return all;",
    "a = []; var all = [], keep = () => all.push(a);"
    " for (var v of vs) { a = a.concat(v.n); keep() } return all;",
    "var a = [], all = []; for (var v of vs) { a = a.concat(1); all.push(eval('a')) } return all;",
    "var a = [], all = []; for (var v of vs) { a = a.concat(1); all.push({a}) } return all;",
    "var r = {a: []}, s = r, all = []; for (var v of vs) { r.a = r.a.concat(1); all.push(s.a) }"
    " return all;",
    "var r = {a: []}, all = []; for (var v of vs) { r.a = r.a.concat(1); all.push({...r}) }"
    " return all;",
    "var r = {a: []}, all = []; for (var v of vs) { r.a = r.a.concat(1);"
    " all.push(Object.values(r)) } return all;",
    "var r = {a: []}, all = []; for (var v of vs) { r.a = r.a.concat(1);"
    " for (var k in r) all.push(r[k]) } return all;",
    "var all = []; vs.reduce((a, v) => { all.push(a); return a.concat(v.n) }, []); return all;",
    "return vs.reduce((a, v) => ({items: a.items.concat(v.n), was: a}));",
    "return vs.reduce((a, v) => ({items: a.items.concat(v.n), n: a.items.length}));",
    "var a = []; outer: for (var v of vs) { a = a.concat(v.n); continue outer } return a;",
]
VALUES = "[{n: 1, items: [1, 2]}, {n: 2, items: [2]}, {n: 3, items: [3, 1]}, {n: 4, items: []}]"


@pytest.mark.parametrize("body", IN_PLACE + COPIED)
def test_a_list_grows_in_place_only_unobserved(body):
    source = f"() => JSON.stringify((function (vs) {{ {body} }})({VALUES}))"
    assert ("appender" in instrumented(source, None, appends_in_place=True).code) == (
        body in IN_PLACE
    )
    as_written = quickjs.Context().eval(f"({source})()")
    assert Interpreter("engine").call("reduce", source, None, []) == as_written


def test_a_function_keeps_its_text():
    text = "function (vs) { let a = []; for (const v of vs) a = [...a, v]; return a; }"
    assert Interpreter("engine").call("reduce", f"() => String({text})", None, []) == text
