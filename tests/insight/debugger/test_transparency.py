"""Debugged code gives the same emits, results and errors as plain code."""
# ruff: noqa: E501

import json
import random
import re
import shutil
from dataclasses import replace

import pytest
from bson import Code

import mapfold
from mapfold import Error
from mapfold.core.errors import ErrorCode
from mapfold.core.insight.debugger.debuggee import Debuggee, StageCall
from mapfold.core.insight.debugger.probes import probes_at, probes_throughout
from mapfold.core.insight.debugger.recording import Recording
from mapfold.core.javascript.notation import shell_text
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import decode, encode
from tests.benchmarks.data import fill
from tests.insight.debugger.debugging import WATCH
from tests.javascript import programs

# `%` stands for another of these, and `@` for a part of the usual grammar.
FORMS = [
    "outer: for (let y = 0; y < 3; y++) { for (let x = 0; x < 3; x++) { if (x == y) continue outer; if (@B) break outer; { % } } break }",
    "block: { { % } if (@B) break block; { % } }",
    "switch (@A) { case 1: case 2: t++\n default: { % } case 'a': let q = t; t += q }",
    "try { % } catch (e) { list.push(e instanceof TypeError) } finally { % }",
    "try { if (@B) throw @A; % } catch { t-- }",
    "list.push((function () { try { { % } return @A } finally { t++; if (@B) return 1 } })());",
    "list.push((function () { { % } return\n 5 })());",
    "{ const made = []; for (let n = 0; n < 3; n++) made.push(() => n + t); { % } list.push(made.map(f => f())) }",
    "list.push((a => b => ({a, b}))(@N)(@S), (x => (t++, x))(1), [3, 1, 2, NaN, 0].sort((a, b) => a - b));",
    "{ const g = {get a() { { % } return t }, set a(v) { t = v }}; g.a += 1 }",
    "list.push((function (a, b) { a = 5; arguments[1] = 6; { % } return [arguments[0], b, arguments.length] })(1, 2));",
    "list.push((function (a) { 'use strict'\n a = 5; return [arguments[0], typeof this] })(1));",
    '(function () { "use strict"; if (@B) undeclared = 1 })();',
    "t = t + 1\n++t\nlist.push(t)\n;[1].forEach(n => { t += n })\n",
    "if (@B) t++\nelse if (@B) t--\nelse do t += 2; while (0) t++\n",
    "{ let w = 0; while (w++ < 2) if (@B) continue; else { % } }",
    "for (;;) { { % } break }",
    "for (var z = 0; ; ) if (++z > 2) break;",
    "list.push(hoisted()); function hoisted() { return @N } // comment\n",
    "list.push((function () { var f; function f() {} return typeof f })());",
    "if (@B) { function inBlock() { return 1 } } list.push(typeof inBlock);",
    "{ if (@B) list.push(early); let early = 1; }",
    "list.push([...(function* () { try { yield @N; { % } yield 2 } finally { t++ } })()]);",
    "{ class A { static n = 1; static { t++ } constructor(v) { this.v = v } get w() { return this.v } } class B extends A { constructor() { super(1); return } } list.push(new B().w) }",
    "list.push((function f(n = (() => 3)()) { f = 0; return n ? n * f(n - 1) : 1 })());",
    "with (d) { list.push(typeof n) }",
    "list.push(eval('t + 1'), String(function (a) { return a /* é */ }), String(x => x));",
    "list.push(Math.max(...[1, @N]), (() => { return new Array(...[1, 2]) })(), (() => { return`${t}` })());",
    "list.push((function () {})(), (function () { return(@N), 2 })(), helper(@N), tools.pick(@A));",
    "if (@B) return; % ",
]
SCOPE = "{helper: function (n) { if (n > 5) throw n\n return n + 1 }, tools: {pick: x => x?.p}}"
# What is emitted is text in a key, so a run and a recording both show all of it.
SAY = "var count = 0, say = (x) => emit(count++ + tojsononeline([x]), 1);"


def generated(seed):
    chance = random.Random(seed)

    def nested(depth):
        form = chance.choice(FORMS) if depth else "@X"
        inner = re.sub("%", lambda _: nested(depth - 1), form)
        return re.sub(r"\b(outer|block)\b", rf"\g<1>{depth}", inner)

    def body():
        text = programs.expanded("\n".join(f"{{ {nested(2)} }}" for _ in range(2)), chance, 2)
        return f"{programs.OPENING}\n{text}\n".replace("emit(1, ", "say(")

    strict = chance.choice(["", "", "", "'use strict'\n"])
    map_ = f"function () {{{strict} {SAY} var d = this; {body()} say([t, r, s, list])\n emit('d', d) }}"
    reduce = f"function (key, values) {{ if (key != 'd') return 1; var d = values[0], say = x => x; {body()} return tojson([t, r, list]) }}"
    return Job("c", map_, reduce, scope=SCOPE), {"_id": 1, **programs.document(chance, 0.05)}


def plain(db, job):
    try:
        return db.command(job.command() | {"maxTimeMS": 3000})["results"]
    except Error as error:
        return error


def outcome(rows):
    """A failure is its stage, its line and its reason."""
    if isinstance(rows, Error):
        return rows.details["stage"], rows.details.get("line"), rows.details["reason"]
    return sorted(map(shell_text, rows))


def with_probes(job, program):
    """The rows, or the first error, with a probe of this program at every point."""
    points = job.listing.points
    probes, begin = (
        probes_throughout(job.listing, reads_variables=False),
        ("beginProfile", len(points)),
    )
    if program == "search":
        test = "$mapfold.test(0, () => (Math.random() > 2))"
        probes = probes_at((point, test) for point in points if point.kind.name != "RETURN")
        begin = ("beginSearch", 1, True)
    try:
        with job.context(program, probes, WATCH) as client:
            client.run("map", *begin)
            for part in job.parts(WATCH):
                client.run("map", "mapDocuments", job.mapping(part)[2], 0)
            client.run("map", "endMapping")
            rows = []
            for key in decode(client.run("map", "keyTexts")):
                client.run("map", "follow", encode(key), True)
                texts = [
                    client.run(stage, "advanceKey", stage)
                    for stage in list(job.functions.sources)[1:]
                ]
                rows.append({"_id": key, "value": decode(texts[-1])})
            return rows
    except Error as error:
        return error


def assert_returns(recording, value):
    returned, wanted = recording.evaluate(
        len(recording) - 1, ["(returns)", shell_text(value)], WATCH
    )
    assert returned.brief(10**5).replace("undefined", "null") == wanted.brief(10**5).replace(
        "undefined", "null"
    )


@pytest.mark.parametrize("seed", range(60))
def test_generated_functions(db, seed):
    job, document = generated(seed)
    db.command({"insert": "c", "documents": [document]})
    rows, debugged = plain(db, job), Debuggee(db, job, WATCH)
    if isinstance(rows, Error) and rows.code == ErrorCode.MaxTimeMSExpired:
        pytest.skip("nested loops share a counter, and never end")
    for program in ("search", "profiler"):
        assert outcome(with_probes(debugged, program)) == outcome(rows)
    if isinstance(rows, Error):
        if call := StageCall.blamed_by(rows):
            reason = re.sub(r" \(in [^()]*, line \d+\)$", "", rows.details["reason"])
            assert Recording(debugged, call, WATCH).error == reason
        return
    emitted = [each.key for each in Recording(debugged, StageCall("map", 1), WATCH).emits]
    assert sorted(emitted) == [row["_id"] for row in rows]
    if "d" in emitted and (value := rows[-1]["value"]) is not None:
        assert_returns(Recording(debugged, StageCall("reduce", "d"), WATCH), value)


def assert_same(db, job):
    job = replace(job, limit=60, out_mode="inline")
    rows, debugged = plain(db, job), Debuggee(db, job, WATCH)
    assert isinstance(rows, list)
    assert rows
    for program in ("search", "profiler"):
        assert outcome(with_probes(debugged, program)) == outcome(rows)
    last = list(debugged.functions.sources)[-1]
    assert_returns(Recording(debugged, StageCall(last, rows[-1]["_id"]), WATCH), rows[-1]["value"])


def test_the_benchmarks_jobs(db, shared):
    fill(db, 400)
    for name in ("jobs.json", "legacy.json"):
        for given in json.loads((shared / "bench" / name).read_text()).values():
            code = {
                stage: Code(given[stage])
                for stage in ("map", "reduce", "finalize")
                if stage in given
            }
            assert_same(db, Job.of_command({"mapReduce": "clicks", **given, **code}))


def test_the_public_jobs(shared, public, tmp_path):
    names = json.loads((shared / "jobs" / "collections.json").read_text())
    texts = [(shared / "jobs" / f"{name}.js").read_text() for name in names]
    with mapfold.open(shutil.copy(public, tmp_path)) as db:
        stored = {each["name"] for each in db.fetch({"listCollections": 1}, WATCH)}
        steps = [step for text in texts for step in evaluate(db, Script(text), WATCH).steps]
        jobs = [step.job for step in steps if step.job.collection in stored]
        assert len(jobs) >= len(names)
        for job in jobs:
            assert_same(db, job)
