"""Jobs with a planted cause, on the line marked `//!`, among decoys that must not be blamed."""

import gzip
import math
from importlib import resources

import pymongo
import pytest
from bson import json_util

import mapfold
from mapfold.core.causes.cause import OddCell
from mapfold.core.causes.finding import CauseFinder
from mapfold.core.causes.scan import scan_job, scan_rows
from mapfold.core.errors import Error
from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.script import Script
from mapfold.core.values.types import MISSING
from mapfold.core.watch import Watch
from tests.jobs.scripts import contents

GOOD = {"k": "a", "n": 2, "zip": "01234", "day": "2024-01-02", "xs": [1, 2], "in": {"p": 1}}
SUM = "function (k, vs) { return Array.sum(vs); }"
FIRST = "function (k, vs) { return vs[0]; }"


def job(map_, reduce=SUM, finalize="null", scope="", out="{inline: 1}", source="c"):
    options = f"finalize: {finalize},\nscope: {{{scope}}}, out: {out}"
    return f"db.{source}.mapReduce(function () {{\n{map_}\n}},\n{reduce},\n{{{options}}});\n"


def fill(db, changes):
    """Document 7 has the changes. Document 3 has odd fields that no job's result depends on."""
    documents = [{"_id": n, **GOOD} for n in range(12)]
    documents[3] |= {"decoy": math.nan, "nothing": None}
    documents[7] = {name: v for name, v in (documents[7] | changes).items() if v is not MISSING}
    db.command({"insert": "c", "documents": documents})


def steps_of(db, text):
    return evaluate(db, Script(text), Watch()).complete()


def scan(db, text):
    steps = steps_of(db, text)
    return scan_job(db, steps[-1], steps, Watch())


NO_N, TEXT_N = {"n": MISSING}, {"n": "3"}
PLANTED = {
    "a missing field": (
        job("var junk = this.absent * 2;\nvar n = this.n; //!\nemit(this.k, n * 2);"),
        *(NO_N, "nan", 7, "so `n * 2` is NaN (line 4). The document has no field `n`."),
    ),
    "a table in a helper": (
        job(
            "emit(1, 1 + cost(this));",
            scope="T: {a: 1}, cost: function (d) {\nvar t = T[d.k]; //!\nreturn t * Math.abs(2); }",
        ),
        *({"k": "b"}, "nan", 7, '`T["b"]` is undefined (line 7), so `t * …` is NaN'),
    ),
    "undefined reaches a sum": (job("emit(1, this.in.p); //!"), {"in": {}}, "nan", 7, "`in.p`"),
    "a NaN that was cured is not blamed": (
        job("var x = this.decoy * 1 || 0;\nx += this.n; //!\nemit(1, x);"),
        *(NO_N, "nan", 7, "`this.n` is undefined"),
    ),
    "an earlier NaN in a field that reduce drops": (
        job(
            "emit(1, {a: this.decoy + 1,\nb: this.n + 1}); //!",
            "(k, vs) => ({a: vs.reduce((t, v) => t + v.b, 0)})",
        ),
        *(NO_N, "nan", 7, "`this.n`"),
    ),
    "an earlier NaN that reduce skips": (
        job(
            "emit(1, this._id < 5 ? this.decoy * 1 :\nthis.n * 1); //!",
            "(k, vs) => Math.max(...vs.slice(5).reverse())",
        ),
        *(NO_N, "nan", 7, "`this.n`"),
    ),
    "the second of two emits": (
        job(
            "emit(1, {use: false, x: this.absent / 2});\nemit(1, {use: true, x: this.n / 2}); //!",
            "(k, vs) => Array.sum(vs.filter(v => v.use).map(({x}) => x))",
        ),
        *(NO_N, "nan", 7, "`this.n`"),
    ),
    "a stored NaN": (
        job("this.xs.forEach(x =>\nemit(1, x + 1)); //!"),
        *({"xs": [1, math.nan]}, "nan", 7, "`xs.1` is already NaN"),
    ),
    "text in a product": (
        job("const {n} = this;\nemit(1, n * 2); //!"),
        *({"n": "n/a"}, "nan", 7, '`n` is the text "n/a", so `n * 2` is NaN'),
    ),
    "parsing": (job("emit(1, parseInt(this.zip, 10)); //!"), {"zip": "x"}, "nan", 7, "field `zip`"),
    "0 / 0 in finalize": (
        job(
            "emit(this.k, {sum: this.n, count: this.n ? 1 : 0})",
            "(k, vs) => ({sum: vs[0].sum, count: vs.filter(v => v.count).length})",
            "function (k, v) { var unused = v.nope + 1;\nreturn v.sum / v.count; //!\n}",
        ),
        *({"k": "b", "n": 0}, "nan", MISSING, "`v.count` is 0, so `v.sum / v.count` is NaN"),
    ),
    "dividing by zero": (job("emit(1, 6 / this.n); //!"), {"n": 0}, "infinity", 7, "is 0, so"),
    "a start that is never replaced": (
        job("emit(1, 1)", "function (k, vs) {\nvar low = Infinity; //!\nreturn {low}; }"),
        *({}, "infinity", MISSING, "The code gives `Infinity`"),
    ),
    "text added to a number": (
        job(
            "emit(1, this.n)",
            "(k, vs) => { let t = 0; for (const v of vs)\nt += v; //!\nreturn t }",
        ),
        *(TEXT_N, "glued-text", 7, '`v` is the text "3", so `t += v` gives the text "143"'),
    ),
    "text in Array.sum": (job("emit(1, this.n)", f"{SUM} //!\n"), TEXT_N, "glued-text", 7, "`n`"),
    "gluing in map": (
        job("emit(this._id, {zip: this.zip,\nall: [this.n + 1]}); //!", FIRST),
        *(TEXT_N, "glued-text", 7, '"31"'),
    ),
    "an object added to a number": (
        job(
            "emit(1, this.n)",
            "function (k, vs) { var t = 0; for (var i in vs)\nt += vs[i] //!\nreturn t }",
        ),
        *({"n": {"v": 1}}, "object-text", 7, "`vs[i]` is the object {"),
    ),
    "undefined in a key's text": (
        job("emit(`${this.k}-${this.n}`, 1); //!"),
        *(NO_N, "odd-text", 7, 'gives the text "a-undefined"'),
    ),
    "an undefined key": (job("emit({k: this.k,\nn: this.n}, 1) //!"), NO_N, "undefined", 7, "`n`"),
    "an undefined field": (
        job("emit(this._id, {real: null,\nn: this.n}) //!", FIRST),
        *(NO_N, "undefined", 7, "no field `n`"),
    ),
    "a field named undefined": (
        job(
            "var by = {};\nby[this.k] = 1; //!\nemit(1, by);",
            "(k, vs) => { var r = {}; for (var v of vs) for (var n in v) r[n] = v[n]; return r }",
        ),
        *({"k": MISSING}, "odd-text", 7, 'a field is named "undefined"'),
    ),
    "an invalid date": (
        job("emit(this._id, {epoch: new Date(0),\nat: new Date(this.day)}) //!", FIRST),
        *({"day": "soon"}, "invalid-date", 7, '"soon"'),
    ),
    "the year of an invalid date": (
        job("var at = new Date(this.day); //!\nemit(at.getFullYear(), 1)"),
        *({"day": "soon"}, "nan", 7, "is an invalid date"),
    ),
    "a field that map does not emit": (
        job(
            "emit(1, this.n ? {n: this.n} : {})",
            "function (k, vs) { var r = vs[0]; vs.slice(1).forEach(function (v) {\n"
            "r.n += v.n //!\n}); return r }",
        ),
        *(NO_N, "nan", 7, "What map emitted (line 2) has no field `n`"),
    ),
    "a field that reduce does not return": (
        job("emit(1, 1)", "(k, vs) => ({sum: 2})", "(k, v) =>\nv.sum / v.count //!\n"),
        *({}, "nan", MISSING, "What reduce returned has no field `count`"),
    ),
    "a helper that returns nothing": (
        job("function f(x) { if (x > 0) return x; [][0]\n} //!\nemit(1, f(this.n) + 1)"),
        *({"n": -1}, "nan", 7, "ends without returning a value"),
    ),
    "a count with no start": (
        job("var by = {a: 0};\nby[this.k]++; //!\nemit(this._id, {...by})", FIRST),
        *({"k": "b"}, "nan", 7, '`by["b"]` is undefined'),
    ),
    "state that carries it to later documents": (
        job("total += this.n; //!\nif (this._id === 11) emit(1, total);", scope="total: 0"),
        *(NO_N, "nan", 7, "no field `n`"),
    ),
    "a table in reduce": (
        job(
            "emit(1, {k: this.k})",
            "(k, vs) => Array.sum(vs.map(v =>\nT[v.k] //!\n))",
            scope="T: {a: 1}",
        ),
        *({"k": "b"}, "nan", 7, "the document's field `k`"),
    ),
    "through a Map, a sort and toFixed": (
        job(
            "emit(1, this?.in?.p) //!",
            "(k, vs) => { const m = new Map(); m.set(1, vs.sort().pop()); return m.get(1) * 2 }",
            "(k, v) => v.toFixed(1) + '%'",
        ),
        *({"in": {}}, "odd-text", 7, "no field `in.p`"),
    ),
}


@pytest.mark.parametrize("name", PLANTED)
def test_the_planted_cause_is_found(db, name):
    text, changes, kind, document, words = PLANTED[name]
    fill(db, changes)
    [(cause, _)] = scan(db, text).causes
    line = text[: text.index("//!")].count("\n") + 1
    assert (cause.cell.kind, cause.document, cause.place.line) == (kind, document, line)
    assert words in cause.reason
    [step] = steps_of(db, text)
    assert CauseFinder(db, step, [step], Watch()).find(cause.cell).reason == cause.reason


@pytest.mark.parametrize(
    "text",
    [
        job("emit(this.zip, {zips: [this.zip], nothing: null, epoch: new Date(0)})", FIRST),
        job("emit(this.n + '' + this._id, '0' + this.n)", FIRST),
        job("emit(this.zip + this.zip, String(this.n) + this.n)", FIRST),
        job("emit(1, this.n)", "(k, vs) => { var s = ''; vs.forEach(v => s += v); return s }"),
        job("emit(null, this.n)", "(k, vs) => vs.join('')"),
        job(
            "emit(typeof this.absent, {[typeof this.absent]: Object.prototype.toString.call([])})",
            FIRST,
        ),
        job(
            "emit('1 ' + typeof this.absent, Object.prototype.toString.call().slice(8, -1))", FIRST
        ),
        job("emit(this.title || 'undefined', 1)"),
        job("var x = this.absent * 2; emit(1, isNaN(x) ? 0 : x)"),
        job("emit(1, this.decoy)", "(k, vs) => vs.length"),
    ],
)
def test_sound_jobs_have_no_odd_values(db, text):
    fill(db, {"title": "Infinity and the undefined NaNs"})
    found = scan(db, text)
    assert found.causes == []
    rows = db.command(steps_of(db, text)[0].job.command())["results"]
    assert not any(found.first_within(row, ()) for row in rows)


def test_undefined_is_told_from_null(db):
    fill(db, NO_N)
    found = scan(db, job("emit(this._id, {n: this.n, real: null})", FIRST))
    row = {"_id": 7, "value": {"n": None, "real": None}}
    assert found.first_within(row, ("value",)) == OddCell(7, ("value", "n"), "undefined")
    assert found.first_within(row, ("value", "real")) is None


def test_a_stored_null_key_is_a_hint_but_no_odd_value(db):
    fill(db, {"k": None})
    found = scan(db, job("emit(this.k, 1)"))
    assert [(cause.hint_kind, cause.document) for cause, _ in found.causes] == [("null-key", 7)]
    assert not found.observed


def test_values_with_one_cause_are_counted_and_told_once(db):
    fill(db, {})
    [(cause, count)] = scan(db, job("var x = this.nope * 2; emit(this._id, [x, x])", FIRST)).causes
    assert (cause.document, count) == (0, 24)


def test_the_trail_ends_plainly_at_code_that_is_not_followed(db):
    fill(db, {})
    text = job("var f = Function('x', 'return 0 / 0');\nemit(1, f(this.absent))")
    [(cause, _)] = scan(db, text).causes
    assert cause.reason == "`f(this.absent)` is NaN (line 3). The trail ends there."


def test_a_value_that_does_not_come_again_has_no_cause(db):
    fill(db, {})
    [step] = steps_of(db, job("emit(1, this.n); emit(2, this.absent * 1)"))
    cause = CauseFinder(db, step, [step], Watch()).find(OddCell(1, ("value",), "nan"))
    assert (cause.place, cause.document) == (None, MISSING)
    assert "does not give this value when it runs again" in cause.reason


def test_the_trail_goes_on_through_an_earlier_step(db):
    fill(db, NO_N)
    text = job("emit(this.k, this.n * 2)", out="'mid'") + job("emit(1, this.value)", source="mid")
    db.command(steps_of(db, text)[0].job.command())
    [(cause, _)] = scan(db, text).causes
    assert (cause.step, cause.place.line, cause.document) == (0, 2, 7)
    assert 'Step 1 wrote that in the row {_id: "a"}' in cause.reason


def test_a_row_kept_by_out_reduce(db):
    fill(db, {})
    db.command({"insert": "totals", "documents": [{"_id": "a", "value": math.nan}]})
    text = job("emit(this.k, this.n)", out="{reduce: 'totals'}")
    before = contents(db)
    [(cause, _)] = scan(db, text).causes
    assert "`totals` holds it already" in cause.reason
    assert repr(contents(db)) == repr(before)
    [step] = steps_of(db, text)
    db.command(step.job.command())
    [(cause, _)] = scan_rows(db, step, [step], db.fetch({"find": "totals"}, None), Watch()).causes
    assert "the row that `totals` held before" in cause.reason


@pytest.mark.parametrize("key_count", [1, 50], ids=["a common key", "a rare key"])
def test_one_bad_document_among_many_is_found(db, key_count):
    documents = [{"_id": -n, "k": n % key_count, "n": 2} for n in range(24_000)]
    documents[20_007]["n"] = "many"
    db.command({"insert": "c", "documents": documents})
    steps = steps_of(db, job("if (this._id == -20057) throw 'no';\nemit(+this.k, this.n * 2);"))
    cause = CauseFinder(db, steps[0], steps, Watch()).find(
        OddCell(7.0 % key_count, ("value",), "nan")
    )
    assert (cause.document, cause.place.line) == (-20_007, 3)


@pytest.mark.parametrize("key", ["this.k", "this._id % 100"], ids=["a query", "a search"])
def test_a_rare_key_gets_all_its_values_in_order(db, key):
    db.command({"insert": "c", "documents": [{"_id": n, "k": n % 100} for n in range(24_000)]})
    db.command({"createIndexes": "c", "indexes": [{"key": {"k": 1, "_id": -1}, "name": "back"}]})
    reduce = "(k, vs) => vs.length == 240 && vs.every((v, at) => v == at * 100) ? 1 / vs[0] : 0"
    [(cause, _)] = scan(db, job(f"emit({key}, this._id);", reduce)).causes
    assert (cause.cell.kind, cause.document) == ("infinity", 0)


def test_a_helper_may_emit_another_documents_key(db):
    fill(db, NO_N | {"k": "b"})
    text = job("emit(this.k, 1); also(this.n);", scope="also: function (n) { emit('a', n * 2); }")
    [(cause, _)] = scan(db, text).causes
    assert (cause.cell.key, cause.document) == ("a", 7)


def test_glued_text_is_told_from_codes_among_many_keys(db):
    fill(db, {"zip": 7})
    reduce = "function (k, vs) { var t = vs.shift();\nvs.forEach(v => { t += v; }); return t; }"
    [(cause, count)] = scan(db, job("emit(this._id == 8 ? 7 : this._id, this.zip)", reduce)).causes
    assert (cause.cell, count) == (OddCell(7, ("value",), "glued-text"), 1)


def test_shorthand_methods_run_and_are_followed(db):
    fill(db, NO_N)
    scope = "twice(x) {\nreturn x * 2; }, of: {twice(d) { return twice(d.n); }}"
    [(cause, _)] = scan(db, job("emit(1, of.twice(this));", scope=scope)).causes
    assert (cause.document, cause.place.line) == (7, 7)
    assert "so `x * 2` is NaN" in cause.reason


def test_it_reports_progress_and_stops(db):
    fill(db, {})
    [step] = steps_of(db, job("while (true);"))
    watch = Watch(lambda *progress: watch.cancel())
    with pytest.raises(Error, match="stopped"):
        CauseFinder(db, step, [step], watch).find(OddCell(1, ("value",), "nan"))


def test_the_samples_have_no_odd_values(db):
    files = list((resources.files("mapfold.resources") / "samples").iterdir())
    for file in (file for file in files if file.name.endswith(".jsonl")):
        documents = list(map(json_util.loads, file.read_text("utf-8").splitlines()))
        db.command({"insert": file.name.removesuffix(".jsonl"), "documents": documents})
    texts = [file.read_text("utf-8") for file in files if file.name.endswith(".js")]
    assert [scan(db, text).causes for text in texts] == [[]] * max(len(texts), 4)


@pytest.mark.parametrize("query", ["{}", "{borough: 'Bronx', cuisine: 'American '}"])
def test_the_inspections_script(db, shared, query):
    with gzip.open(shared / "data" / "restaurants.json.gz", "rt", encoding="utf-8") as lines:
        db.command({"insert": "restaurants", "documents": list(map(json_util.loads, lines))})
    text = (shared / "scripts" / "inspections.js").read_text("utf-8")
    [(cause, _)] = scan(db, text.replace("out: {", f"query: {query}, out: {{")).causes
    said = '`POINTS["Not Yet Graded"]` is undefined (line 22), so `points * …` is NaN'
    assert cause.reason.startswith(said)
    [found] = db.fetch({"find": "restaurants", "filter": {"_id": cause.document}}, None)
    assert "Not Yet Graded" in [each["grade"] for each in found["grades"]]


def test_on_a_server(mongod):
    with pymongo.MongoClient(mongod) as client, mapfold.open(mongod) as server:
        db = server.use("why")
        fill(db, NO_N)
        [(cause, _)] = scan(db, job("emit(this.k, this.n * 2)")).causes
        assert (cause.document, cause.place.line) == (7, 2)
        assert client.why.list_collection_names() == ["c"]
