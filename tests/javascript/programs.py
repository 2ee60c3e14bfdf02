"""Generated functions and their inputs, to compare the IR with QuickJS.

python -m tests.javascript.programs [FIRST_SEED] [COUNT]
"""
# ruff: noqa: E501

import argparse
import math
import random
import re
from datetime import datetime

from mapfold import Error
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.evaluator import UndefinedError, evaluate
from mapfold.core.javascript.ir.reading.reader import IrReader
from mapfold.core.javascript.ir.reading.strategy import Strategy
from mapfold.core.javascript.ir.refusal import Untranslatable
from mapfold.core.javascript.ir.rules.idioms import AGGREGATES, COLLECTIONS
from mapfold.core.javascript.ir.shapes import ShapeCollector, array_of
from mapfold.core.javascript.ir.terms import const, variable
from mapfold.core.javascript.runtime.interpreter import Interpreter
from mapfold.core.values.types import MISSING, milliseconds

# A capital letter after `@` stands for one of that line's choices. The first ones are the simplest.
GRAMMAR = {
    "N": """d.n | d.m | 0 | 1 | 2 | -1 | 0.5 | t | r.a | d.o.p | d.l.length | d.s.length | NaN | -0 | d.x
        | (@N + @N) | (@N - @N) | (@N * @N) | (@N / @N) | (@N % @N) | -(@A) | +(@A) | (@N || 0) | (@A ?? 1) | (@B ? @N : @N) | ~~@N
        | Math.floor(@N) | Math.ceil(@N) | Math.round(@N) | Math.abs(@A) | Math.sign(@N) | Math.max(@N, @N) | Math.min(...@L) | Number(@A)
        | parseInt(@A) | parseFloat(@A) | Array.sum(@L) | Array.max(@L) | Array.avg(@L) | (@L)[@N] | (@L).length | (@S).indexOf(@S) | t++
        | d.d.getMonth() | d.d.getDay() | (d.d - @N) | +(@N).toFixed(1) | (@L).reduce((p, q) => p + q, @N) | (@L).reduce((p, q) => p > q ? p : q)
        | (@S).search(@P) | day.getTime() | day.setDate(@N) | day.setHours(@N) | day.setMonth(@N) | day.setTime(@N) | limit | rates.a
        | +new Date(d.d.getFullYear(), d.d.getMonth()) | twice(@N) | (t += @N) | list.push(@N)""",
    "S": """d.s | d.u | "" | "a" | "1" | d.x | (@S + @A) | (@A + @S) | `${@A}!` | String(@A) | (@S).toUpperCase() | (@S).trim() | (@S).charAt(@N)
        | (@S).slice(@N) | (@S).substring(@N, @N) | (@S).substr(@N, @N) | (@S).padStart(3, "0") | (@L).join("-") | (typeof (@A)) | (@S || "z")
        | d.d.toISOString().slice(0, 7) | (@N).toFixed(2) | (@S)[@N] | JSON.stringify(@A) | JSON.stringify(@O)
        | (@S).replace(@P, "<$1$2>") | (@S).replace(@P, "$&$$$`") | (@S).replaceAll(@P, "$'$10") | (@S).replace(@P, @S)""",
    "P": r"""/a/ | /(a)(.?)/gi | /^\s*(\w)/ | /(\d+)\.(\d)|p$/g | /x*/g | /(a*)?/ | /[^a-c ]+?\b/g""",
    "B": """d.n | d.x | d.s | true | (@N < @N) | (@A >= @A) | (@A === @A) | (@A == @A) | (@S != @S) | (@A == null) | !(@B) | (@B && @B) | (@B || @B)
        | isNaN(@A) | Array.isArray(@A) | (@S in @O) | (@S).startsWith(@S) | d.w.includes(@S) | (@L).some(q => q > @N) | (typeof (@A) === "number")""",
    "L": """d.l | list | [] | d.w | d.x | [@N, @N] | (@L).map(q => q * @N) | (@L).filter(q => q > @N) | (@L).slice(@N) | (@L).concat(@A) | (@S).split("a")
        | Object.keys(@O) | Object.values(@O) | [...@L, @N] | (@L || []) | d.items.map(q => q.n) | (@L).map((q, j) => q + j)""",
    "O": """d.o | r | s | d.x | ({}) | ({a: @N, b: @A}) | ({b: 1, a: 2}) | d.items[0] | (@B ? @O : @O) | ({[@S]: @N})""",
    "A": """d.n | d.x | d.s | null | undefined | @N | @N | @S | @B | @L | @O | (@O).a | (@O)[@S] | d.x?.p | d.x.p | d.d | (@B ? @A : @A)""",
    "X": """t += @N; | t = @A; | r.a += @N; | r.b = @A; | list.push(@A); | emit(1, @A); | emit(1, @A); | r[@S] = @N; | s = @O; | s.a = @N; | s = r; | r = @O;
        | if (@B) @X | if (@B) { @X } else { @X } | if (@B) return; | { @X @X } | (@A); | list = @L; | bump(@O); | list.pop(); | r = same(@O);
        | for (var i = 0; i < d.l.length; i++) { t += d.l[i]; @Y } | for (var v of @L) { if (v > t) t = v; @Y } | for (const v of @L) { @Y @Y }
        | (@L).forEach(function (v) { t = Math.max(t, v); @X }); | for (var k in @O) { list.push(k); @X } | for (var i = Math.max(@N, -3); i <= Math.min(@N, 5); i++) { t += i; @Y }
        | for (const v of d.w) r[v] = (r[v] || 0) + 1; | for (const v of d.items) { s = v; @Y } | for (var i = d.l.length - 1; i >= 0; i--) { list.push(d.l[i]); @Y }
        | switch (@A) { case 1: t = 5; case "a": t++; break; default: t = 7; } | { const {p, a = 3} = @O; t = p ?? a; } | for (const v of d.w) t += v;
        | list[@N] = @A; | { list = [1, 2, 3]; list[@N] += @N; } | { list = [0, 0]; for (var i = 0; i < 2; i++) list[d.n] += i; } | t = d.s.search(@P); | emit(1, d.s.replace(@P, "<$2$1>")); | delete r.a; | delete r[@S];
        | delete s[@S]; | { day.setHours(0, 0, 0, 0); t = +day; } | { day.setDate(day.getDate() - day.getDay()); t = +day; } | { day.setMinutes(0); t = +day; } | if (@B) throw 1; | if (@B) fail();
        | try { @X } catch (e) { t = -1; } | try { t = d.x.p; } catch { @X } finally { @X } | try { if (@B) return; @X } finally { t++; }""",
    "Y": """t++; | ; | ; | if (@B) break; | if (@B) continue; | @X | @X""",
    "R": """t += v.n; | t += v.x || 0; | r.a += v.n; | r.a = Math.min(r.a, v.m); | if (v.n > t) t = v.n; | if (r.a <= v.m) r.a = v.m; | t -= v.m; | t++;
        | list.push(v.s); | r = v; | r = {a: r.a + v.n}; | t = t + v.s; | if (v.m) @R | { @R @R } | if (list.indexOf(v.s) < 0) list.push(v.s); | @X""",
    "V": """for (const v of values) @R | values.forEach(v => { @R }); | for (var i = 0; i < values.length; i++) { var v = values[i]; @R }
        | for (var i = 1; i < values.length; i++) { var v = values[i]; @R } | for (var i in values) { var v = values[i]; @R } | t = values[0].n; | r = values[0];
        | t = Array.sum(values.map(v => v.n)); | r = values.reduce((p, q) => ({n: p.n + q.n})); | r = values.reduce((p, q) => { p.a += q.n; return p; }, {a: 0}); | { @V @V }""",
}
CHOICES = {name: re.split(r"\s+\|\s+", text) for name, text in GRAMMAR.items()}
OPENING = """var t = 0, r = {a: 1}, s = {}, list = [];
  function twice(x) { return 2 * x; } function bump(x) { x.a = 9; } function same(x) { return x; } function fail() { throw 1; }"""
CONSTANTS = {"limit": 2.0, "rates": {"a": 0.5}}
DESCRIBED = """function (code, values) {
  const describe = (x) => Array.isArray(x) ? `[${Array.from(x, describe)}]` : x instanceof Date ? `date ${+x}`
    : x && typeof x === "object" ? `{${Object.entries(x).map(([name, item]) => `${name}:${describe(item)}`)}}`
    : typeof x === "number" ? (Object.is(x, -0) ? "-0" : x.toExponential(8).replace(/e.(\\d)$/, (e) => e.slice(0, 2) + "0" + e[2])) : typeof x + " " + x;
  const emitted = [];
  Object.assign(globalThis, {limit: 2, rates: {a: 0.5}});
  globalThis.emit = (key, value) => void emitted.push(describe(value));
  const result = (0, eval)(`(${code})`).call(this, 1, values);
  return values ? describe(result) : `[${emitted}]`;
}"""
NUMBERS = [0.0, 1.0, 2.0, 3.0, -1.5, 0.25, 10.0, -0.0, math.nan, math.inf]
TEXTS = ["", "a", " Ba ", "1", "2.5x", "p", "constructor"]
STRATEGIES = [
    Strategy((*AGGREGATES, *COLLECTIONS)),
    Strategy((*AGGREGATES, *COLLECTIONS), speculates=True),
    Strategy(COLLECTIONS),
]


def expanded(text, chance, depth=4):
    def choice(found):
        choices = CHOICES[found[1]]
        is_leaf = depth <= 0 or (found[1] in "NSBLOA" and chance.random() < 0.45)
        simple = [each for each in choices if "@" not in each] or choices[:1]
        return expanded(chance.choice(simple if is_leaf else choices), chance, depth - 1)

    return re.sub("@([A-Z])", choice, text)


def document(chance, oddness):
    def numbers():
        return [chance.choice(NUMBERS) for _ in range(chance.randrange(4))]

    odd = [None, True, MISSING, MISSING, *NUMBERS[:3], *TEXTS[:4], [1.0], {"p": 1.0}]
    usual = {
        **{name: chance.choice(NUMBERS) for name in "nm"},
        **{name: chance.choice(TEXTS) for name in "su"},
        "x": chance.choice(odd),
        "l": numbers(),
        "w": chance.choices(TEXTS, k=chance.randrange(4)),
        "o": {"p": chance.choice(NUMBERS), "a": 2.0},
        "items": [{"n": each, "a": 0.0} for each in numbers()],
        "d": datetime(2024, chance.randint(1, 12), 9, 23),
    }
    mixed = {n: chance.choice(odd) if chance.random() < oddness else v for n, v in usual.items()}
    return {name: value for name, value in mixed.items() if value is not MISSING}


def described(value):
    match value:
        case list():
            return f"[{','.join(map(described, value))}]"
        case dict():
            return "{" + ",".join(f"{name}:{described(v)}" for name, v in value.items()) + "}"
        case datetime():
            return f"date {milliseconds(value)}"
        case float():
            text = f"{value:.8e}"
            return {"-0.00000000e+00": "-0", "nan": "NaN"}.get(
                text, text.replace("inf", "Infinity")
            )
        case bool():
            return f"boolean {str(value).lower()}"
    return {None: "object null", MISSING: "undefined undefined"}.get(value, f"string {value}")


def compare(seed, interpreter, reached=None):
    """How many inputs passed their guards, and a line for each whose terms then gave another answer.

    The operations of the terms that were compared are added to `reached`.
    """
    chance = random.Random(seed)
    documents = [document(chance, oddness) for oddness in [chance.choice([0, 0, 0.1])] * 6]
    collector = ShapeCollector()
    for each in documents:
        collector.add(each)
    is_map = chance.random() < 0.7
    body = (
        "var d = this; @X @X emit(1, [t, r, s, list]);"
        if is_map
        else "var d = values[0]; @V return [t, r, list];"
    )
    code = f"function (key, values) {{ {OPENING}\n  {expanded(body, chance)} }}"
    if "day" in code:
        code = re.sub(r"var d = \S+;", r"\g<0> var day = new Date(d.d);", code, count=1)
    if not is_map:
        code = re.sub(r"emit\(1, ", "(0, ", code)
    reader = IrReader(
        Functions(code, code, None, CONSTANTS),
        chance.choice(STRATEGIES),
        chance.choice([(), CONSTANTS]),
    )
    given = variable(
        "given", collector.shape() if is_map else array_of(collector.shape(), filled=True)
    )
    try:
        reading = reader.emitted(given) if is_map else reader.result(const(1), given)
    except Untranslatable:
        return 0, []
    passed, wrong = 0, []
    for each in documents if is_map else [documents[:1], documents[1:3], documents[2:]]:
        try:
            if not evaluate(reading.exact_guard, {given: each}):
                continue
            value = evaluate(reading.value, {given: each})
        except UndefinedError:
            continue
        got = described([pair["value"] for pair in value] if is_map else value)
        try:
            wanted = interpreter.call(
                "map", DESCRIBED, each if is_map else {}, [code, None if is_map else each]
            )
        except Error as error:
            wanted = error.message
        if "syntax error" in wanted:
            break
        passed += 1
        if reached is not None:
            reached |= reading.value.ops
        if got != wanted:
            wrong.append(
                f"seed {seed}: {code.splitlines()[-1]}\n  on {each}\n  terms:   {got}\n  QuickJS: {wanted}"
            )
    return passed, wrong


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=1000)
    arguments = parser.parse_args()
    shared, total = Interpreter(), 0
    for seed in range(arguments.seed, arguments.seed + arguments.cases):
        passed, wrong = compare(seed, shared)
        total += passed
        for line in wrong[:1]:
            print(line)
    print(f"{total} inputs passed their guards")
