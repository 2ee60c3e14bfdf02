"""Code that keeps origins gives the rows that it gave without them."""

import json
import random
from contextlib import closing

import pytest
from bson import json_util

from mapfold.core.causes.tracking.program import TrackedProgram
from mapfold.core.command_options import Options
from mapfold.core.errors import Error
from mapfold.core.insight.trial.worker import TrialWorker
from mapfold.core.javascript.functions import Functions
from mapfold.core.mapreduce.request import functions_of
from mapfold.core.values.stored import decode, encode

DOCUMENT = {"_id": 1, "n": 2, "s": "3", "xs": [1, None, "a", 0], "o": {"p": 0}}
LIST = "function (k, vs) { return {vs}; }"

BODIES = [
    "var a = 1\nvar b = a\nb++\n;[a, b] = [b, a]\na += 2\nthis.n\nemit(a, b)",
    "'use strict'; try { undeclared = 1 } catch ({name}) { emit(1, name) }",
    "implicit = 'x'; emit(implicit, typeof nowhere); emit(2, - -1); emit(3, + +'2')",
    "var o = {a: 1, get b() { return this.a }, m(x = 2) { return x }, ['c' + 1]: 3, 4: 0}; "
    "delete o.a; emit(o.m(), [o.b, o.c1, o[4], 'a' in o])",
    "emit(this.a?.b.c(1)?.[this.a.length], [this.o?.p, this.f?.(), this.s?.trim()])",
    "class A { #p = 1; q = 2; constructor(x) { this.x = x } get p() { return this.#p++ } }"
    " class B extends A { constructor() { super(0) } m() { return super.p } } emit(1, new B().m())",
    "function* g() { yield 1 } emit(1, [...g(), ...'ab', ...new Set([0]), ...new Map([[1, 2]])])",
    "outer: for (var i = 0, j; i < 3; i++) for (j in this.o) { if (i) continue outer; emit(i, j) }",
    "var fs = []; for (let i of [0, 1]) fs.push(() => i); emit(1, fs.map(f => f()))",
    "for (const [k, {p = 5} = {}] of Object.entries({a: {}, b: undefined})) emit(k, p)",
    "var o = {}; for (o.k in {a: 1}); o.n ??= 0; o.n ||= 2; o.n **= 3; o.n >>= 1; emit(o.k, o.n--)",
    "var [a, , b, ...c] = this.xs, {n, ...d} = this; emit(1, [a, b, c, n, d, [1, , 2]])",
    "function f(...xs) { return arguments.length + xs.length } emit(f(1, 0), f.apply(null, [0]))",
    "emit(1, String.raw`a${1}\\n` + `${this.n}${`${this.u}`}`); emit(2, eval('this.n'))",
    "switch (this.n) { case 2: let x = 0; emit(x, 1); default: emit(1, (0, 2)) } do; while (0)",
    "var i = 0, a = [0, 0]; a[i++] += i++; a[i] = i = 5; emit(i, a)",
    "var a = [3, NaN, 1, 2]; a.sort((x, y) => x - y); a.splice(1, 1, 0, ''); emit(a.shift(), a)",
    "emit(1, this.xs.reduce((t, x) => t + x)); emit(2, this.xs.flatMap(x => [x]).filter(String))",
    "function P(x) { this.x = x } emit(1, {...new P(0), d: new Date(0), e: new Array, ...null})",
    "if (this.n) return emit(1, /* a */ 0 // b\n); else emit(2, 2)",
    "emit(1, [[0], ['']].flat().concat(0, [NaN]).slice(-3).map(Number)); emit(2, Array.avg([]))",
    "var c = 0, o = {valueOf() { return ++c }}; emit(o + 1, c); emit(1n + 1n > 1, this + '')",
]


def rows(functions, documents, shadows=()):
    with closing(TrialWorker()) as worker:
        worker.open("causes", 256, None)
        worker.run("makeRepeatable", 0, "0")
        worker.run("wantKeys", "[]", True)
        worker.run("beginTracking", json.dumps(sorted(shadows)))
        worker.run("define", encode(functions.variables))
        worker.run("compileStages", json.dumps(functions.sources), False)
        worker.run("mapInput", encode(documents), 0)
        found = []
        for key in decode(worker.run("keyTexts")):
            worker.run("follow", encode(key), True)
            try:
                texts = [worker.run("advanceKey", stage) for stage in list(functions.sources)[1:]]
            except Error:
                texts = None
            found.append((repr(key), texts))
        return found


def assert_same(functions, documents):
    program, expected = TrackedProgram(functions), rows(functions, documents)
    assert rows(program.tracked, documents, program.shadows) == expected, functions
    assert rows(program.watched, documents) == expected, functions
    return expected


@pytest.mark.parametrize("body", BODIES)
def test_each_kind_of_syntax(body):
    assert assert_same(Functions(f"function () {{ {body}\n}}", LIST), [DOCUMENT])


def test_generated_expressions():
    chance = random.Random(1)
    atoms = [
        "this.n",
        "this.s",
        "this.u",
        "this.xs",
        "this.o",
        "x",
        "0",
        "''",
        "null",
        "x++",
        "o.v",
    ]
    forms = [
        *(f"(A {operator} B)" for operator in ("+", "-", "*", "/", "%", "||", "&&", "??", "<")),
        *("(A ? B : x)", "(x = A)", "(o.v += A)", "(o[A] = B)", "[A, B][1]", "({v: A}).v", "-(A)"),
        *("Math.max(A, B)", "Array.sum([A, B])", "`${A}`", "(y => y + A)(B)", "[A, B].join()"),
    ]

    def expression(depth):
        if not depth:
            return chance.choice(atoms)
        form = chance.choice(forms).replace("Array", "\0")
        pieces = [expression(depth - 1) if letter in "AB" else letter for letter in form]
        return "".join(pieces).replace("\0", "Array")

    emits = [f"var x = 1, o = {{}}; emit({n}, [{expression(3)}, x]);" for n in range(200)]
    assert len(assert_same(Functions("\n".join(emits), LIST), [DOCUMENT])) == 200


def test_the_recorded_tutorial_jobs(shared):
    compared = 0
    for line in (shared / "conformance" / "tutorial.jsonl").read_text("utf-8").splitlines():
        case = json_util.loads(line)
        step = case["steps"][0]
        command = step["command"]
        if "map" in command and "error" not in step:
            documents = case["collections"].get(next(iter(command.values())), [])
            compared += bool(assert_same(functions_of(Options("", command, command)), documents))
    assert compared > 10
