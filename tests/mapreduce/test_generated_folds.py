"""Generated reducers, on data with gaps, give the plain path's rows and errors on every plan."""

import random
from datetime import datetime

import pytest
from bson import Int64

import mapfold
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.mapreduce.run import running
from mapfold.core.mapreduce.sources import CollectionSource
from mapfold.core.mapreduce.task import Input, RunPlan
from mapfold.core.namespace import Namespace
from mapfold.core.query.context import Context
from tests.mapreduce.test_paths import share_even_few_documents

DOCUMENTS = 4096  # Two blocks, and so two shares.
SCALARS = ["this.n", "this.q", "this.at", "this.text"]
# What is emitted, how the total starts, and the statements that may add `V` to the total `R`.
KINDS = [
    (["this.q", "NumberInt(this.n)"], "0", ["R += V;", "R = V + R;", "R += Number(V);"]),
    (["this.q"], "0", ["R += V || 0;", "if (V != null) R += V;"]),
    (["this.n", "NumberInt(this.n * 1e8)"], "NumberInt(0)", ["R = NumberInt(R + V);"]),
    (["this.q"], "0", ["R = Math.max(R, V);", "R = Math.min(V, R);"]),
    (SCALARS, "FIRST", ["if (V < R) R = V;", "R = R > V ? R : V;", "if (R <= V) R = V;"]),
    (["this.q", "this.at"], "0", ["if (V > R) R = V;"]),
    (["this.text", "{id: this._id, sub: this.sub}"], "null", ["R = V;"]),
    (
        [f"{{by: {each}, tie: this.n, id: NumberInt(this._id)}}" for each in SCALARS],
        "FIRST",
        [
            "if (V.by > R.by) R = V;",
            "if (!(V.by > R.by)) R = V;",
            "if (V.by < R.by || (V.by === R.by && V.tie >= R.tie)) R = V;",
            "if (R.by - V.by >= 0) R = V;",
        ],
    ),
    (
        ["{[this.text]: this.q, all: 1}", "{[this.n]: NumberInt(1)}", "this.sub"],
        "{}",
        [
            "for (var n in V) R[n] = (R[n] || 0) + V[n];",
            "for (var n in V) { if (!R[n]) R[n] = 0; R[n] += V[n]; }",
            "for (var n in V) { if (n in R) R[n] += V[n]; else R[n] = V[n]; }",
            "Object.keys(V).forEach(n => { R[n] = R[n] === undefined ? V[n] : V[n] + R[n]; });",
        ],
    ),
    (["{x: this.q, y: {z: this.n}}"], "{x: 0, z: 0}", ["R.x += V.x; R.z += V.y.z;"]),
]
LOOPS = [
    "vs.forEach(function (v) { BODY });",
    "for (const v of vs) { BODY }",
    "for (var i = 1; i < vs.length; i++) { var v = vs[i]; BODY }",
    "for (var i in vs) { var v = vs[i]; BODY }",
]
ABSENT = ["undefined", "null", "NumberLong(3)"]
ODD = ["'x'", "'7'", "NaN", "-0", "Infinity", "true", "0.5", "new Date(5)", "[1]", "{}", "1n"]
ODD += ["{constructor: 1}", "{toString: 2}", "new Set()", "NumberDecimal('1')"]
PLACES = ["this._id % 97 == 0", "this._id < 9", "this._id == 1500", "this._id >= 2048"]
PLACES += ["this._id > 3000 && this._id % 101 == 0", "this._id >= 2048 && this._id < 2060"]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """Quarters add up exactly in any order."""
    chance = random.Random(3)
    documents = [
        {
            "_id": number,
            "k": chance.choice([1, 1.0, Int64(2), "a", None, number // 40]),
            "n": chance.randrange(12),
            "q": chance.randrange(-400, 400) / 4,
            "at": datetime(2020, 1, chance.randrange(1, 29), chance.randrange(24)),
            "text": chance.choice(["a", "b", "10", "9", ""]) * chance.randrange(1, 4),
            "sub": dict.fromkeys(chance.sample(["a", "b", "3", "1"], 2), 1),
        }
        for number in range(DOCUMENTS)
    ]
    with mapfold.open(tmp_path_factory.mktemp("folds") / "gaps.mapfold") as db:
        db.command({"insert": "c", "documents": documents})
        yield db


def generated(chance):
    pick = chance.choice
    emitted, starts, steps = [], [], []
    for name in "abc"[: chance.randint(1, 3)]:
        values, start, statements = pick(KINDS)
        emitted.append(f"{name}: {pick(values)}")
        starts.append(f"{name}: {start.replace('FIRST', f'vs[0].{name}')}")
        steps.append(pick(statements).replace("R", f"r.{name}").replace("V", f"v.{name}"))
    start = pick(["vs[0]", *[f"{{{', '.join(starts)}}}"] * 2])
    reduce = f"var r = {start}; {pick(LOOPS).replace('BODY', ' '.join(steps))} return r;"
    gaps = [
        f"if ({pick(PLACES)}) d.{pick(['n', 'q', 'q', 'at', 'text', 'sub'])} = {pick(values)};"
        for values in pick([[], [ABSENT], [ABSENT, ABSENT], [ODD], [ABSENT, ODD]])
    ]
    value = f"{{{', '.join(emitted)}, other: this.sub}}".replace("this.", "d.")
    fields = ", ".join(f"{name}: this.{name}" for name in ("_id", "n", "q", "at", "text", "sub"))
    value = pick([value, value, f"({value})"])  # A bare literal is compiled away.
    key = pick(["this.k", "this.k", "null", "this._id % 1500"])
    return Functions(
        f"function () {{ var d = {{{fields}}}; {' '.join(gaps)} emit({key}, {value}); }}",
        f"function (k, vs) {{ {reduce} }}",
        skip_single_values=chance.random() < 0.1,
    )


def outcome(db, functions, plan=None, sort=None):
    """The rows and counts, or the error; and the plan that gave the rows."""
    context = Context(db.file, "test", mapfold.Watch())
    source = CollectionSource(Input(Namespace("test", "c"), sort=sort or {}), context)
    try:
        with running(functions, source, context.watch, plan) as results:
            rows, tally = "".join(results.texts()).replace("][", ","), results.tally
            return (rows, tally.input, tally.emit, tally.reduce), results.plan
    except mapfold.Error as error:
        return (error.message, error.details), None


@pytest.mark.parametrize("seed", range(40))
def test_every_plan_agrees_with_the_plain_one(db, monkeypatch, seed):
    chance = random.Random(seed)
    share_even_few_documents(monkeypatch, chance.choice([1, 2, 2]))
    functions, sort = generated(chance), chance.choice([None, None, None, {"n": 1}])
    assert outcome(db, functions, None, sort)[0] == outcome(db, functions, RunPlan(), sort)[0]


def test_most_generated_reducers_fold():
    assert sum(bool(program_of(generated(random.Random(seed))).fold) for seed in range(30)) > 20


@pytest.mark.parametrize(
    ("workers", "place", "value", "folds"),
    [
        (2, 0, "undefined", True),
        (2, 0, "null", True),
        (2, 1000, "NumberLong(1)", True),
        (1, 1000, "'x'", True),
        (2, 3000, "'x'", True),
        (2, 1000, "'x'", False),  # The second worker's sum would be joined to the text.
    ],
)
def test_one_odd_value_ends_folding_only_if_it_must(db, monkeypatch, workers, place, value, folds):
    share_even_few_documents(monkeypatch, workers)
    emit = f"emit(this._id % 3, this._id == {place} ? {value} : this.n)"
    functions = Functions(emit, "(k, vs) => Array.sum(vs)")
    rows, plan = outcome(db, functions)
    assert (rows, bool(plan.fold)) == (outcome(db, functions, RunPlan())[0], folds)


@pytest.mark.parametrize(
    ("key", "by"),
    [
        ("1", "this._id < 2048 ? 9.5 : ['10', '9'][this._id % 2]"),
        ("this._id < 1500 ? this._id : 0", "this._id == 0 ? 9.5 : ['10', '9'][this._id % 2]"),
        ("this._id < 1500 ? this._id : -1", "this._id == 1500 ? 9.5 : ['9', '10'][this._id % 2]"),
    ],
)
def test_workers_do_not_mix_the_order_of_text_with_that_of_numbers(db, monkeypatch, key, by):
    share_even_few_documents(monkeypatch, 2)
    reduce = "(k, vs) => vs.reduce((a, b) => (b.by > a.by ? b : a))"
    functions = Functions(f"emit({key}, {{by: {by}, id: this._id}})", reduce)
    assert outcome(db, functions)[0] == outcome(db, functions, RunPlan())[0]


def test_a_key_stays_unfolded_after_its_values_are_handed_over(db, monkeypatch):
    share_even_few_documents(monkeypatch, 1)
    emit = "emit(-1, this._id ? 1 : 'x'); for (var i = 0; i < 20; i++) emit(this._id * 20 + i, 1);"
    functions = Functions(emit, "(k, vs) => Array.sum(vs)", heap_mb=16)
    rows, plan = outcome(db, functions)
    assert plan.fold
    assert f'"x{"1" * (DOCUMENTS - 1)}"' in rows[0]
