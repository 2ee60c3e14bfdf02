"""What MongoDB's JavaScript has and QuickJS has not. The answers are MongoDB 8.0's."""

import os
import random
import subprocess
import sys
from collections import Counter

import pytest
from bson import Code, DBRef

import mapfold
from mapfold.core.javascript.runtime.interpreter import Interpreter


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("/(\\d+)-(x)?/.test(this.text), RegExp.$1 + '|' + RegExp.$2", "12|"),
        ("this.text.replace(/\\d(\\d)/, ''), RegExp.leftContext + RegExp['$+']", "no 2"),
        ("this.text.match(/-/), RegExp.lastMatch + RegExp.rightContext", "-b"),
        ("'' + this + this.inner + {}", "[object BSON][object BSON][object Object]"),
        ("new Date(0).toLocaleString()", "Thu Jan  1 00:00:00 1970"),
        ("'' + function () { if (a) return 1; }", "function () { if (a) return 1; }"),
        ("Object.prototype.toString.call(this.list)", "[object Array]"),
    ],
)
def test_an_expression_in_map(db, expression, expected):
    db.command({"insert": "c", "documents": [{"text": "no 12-b", "inner": {}, "list": []}]})
    job = {"map": f"function () {{ emit(1, ({expression})); }}", "reduce": "(key, all) => all[0]"}
    [row] = db.command({"mapReduce": "c", **job, "out": {"inline": 1}})["results"]
    assert row["value"] == expected


def test_out_reduce_keeps_the_type_of_the_stored_key(db):
    db.command({"insert": "c", "documents": [{"_id": 1, "value": 1}]})
    db.command({"mapReduce": "c", "map": "emit(1, 1)", "reduce": "2", "out": {"reduce": "c"}})
    assert repr(list(db.rows(db.command({"find": "c"})))) == "[{'_id': 1, 'value': 2.0}]"


def value_of(db, expression, document=None):
    db.command({"drop": "c"})
    db.command({"insert": "c", "documents": [document or {}]})
    job = {"map": f"function () {{ emit(1, ({expression})); }}", "reduce": "(key, all) => all[0]"}
    return db.command({"mapReduce": "c", **job, "out": {"inline": 1}})["results"][0]["value"]


@pytest.mark.parametrize("comparison", ["a > b", "a > b ? 1 : -1", "a > b ? 1 : 0", "a - b"])
def test_old_comparators_sort_lists_of_any_length(db, comparison):
    chance = random.Random(comparison)
    lists = [[chance.randrange(50) for _ in range(length)] for length in [*range(30), 100, 1001]]
    expression = f"this.lists.map(list => list.sort((a, b) => {comparison}))"
    assert value_of(db, expression, {"lists": lists}) == [sorted(each) for each in lists]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("[5, 3, NaN, 1, 12, 8, 2].sort((a, b) => a - b)", "2,3,5,NaN,1,8,12"),
        ("[5, 3, NaN, 1, 12, 8, 2].sort(function (x, y) { return x - y; })", "2,3,5,NaN,1,8,12"),
        ("[5, 3, NaN, 1, 12, 8, 2].sort((a, b) => a - b + 0)", "3,5,NaN,1,2,8,12"),
        ("(n => (Array(9).fill(0).sort(() => ++n), [n]))(0)", "19"),
        ("Int8Array.of(5, 3, 9, 1, 7, 2, 8, 6, 4, 0).sort((a, b) => a > b)", "0,1,2,3,4,5,6,7,8,9"),
    ],
)
def test_sort_takes_the_route_that_mongodb_takes(db, call, expected):
    assert value_of(db, f"{call}.join()") == expected


def test_sort_is_stable_and_leaves_holes_last(db):
    pairs = "[[1, 'a'], [0, 'b'], [1, 'c'], [0, 'd']].sort((x, y) => x[0] - y[0]).join(' ')"
    assert value_of(db, pairs) == "0,b 0,d 1,a 1,c"
    assert value_of(db, "Object.keys([3, , undefined, 1].sort((a, b) => a - b))") == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("Math.max.apply(null, many)", 99_999),
        ("Math.min(5, ...many)", 0),
        ("[].push(...many)", 100_000),
        ("[].concat.apply([], many).length", 100_000),
        ("(function () { return arguments[99999] + this.n }).apply({n: 1}, many)", 100_000),
        ("({n: 1, count(...all) { return all.length + this.n }}).count(...many)", 100_001),
        ("String.fromCharCode(...many).length", 100_000),
        ("new Array(...many).length", 100_000),
        ("new (class { constructor(...all) { this.n = all.length } })(1, ...many).n", 100_001),
        ("({Math})?.Math?.max(...many)", 99_999),
        ("Math.max?.(...many)", 99_999),
        (
            "[null?.a(...many).b, Math.a?.(...many).b, null?.a.b(...many), null?.(...many)]",
            [None] * 4,
        ),
    ],
)
def test_a_call_takes_more_than_65535_arguments(db, call, expected):
    assert value_of(db, f"(many => {call})([...Array(100000).keys()])") == expected


def test_too_many_arguments_and_endless_recursion_are_errors(db):
    with pytest.raises(mapfold.Error, match="500,000 arguments"):
        value_of(db, "String.fromCharCode(...Array(500001))")
    calls = 10_000 if os.name == "nt" else 20_000
    assert value_of(db, f"(function depth(n) {{ return n && 1 + depth(n - 1) }})({calls})") == calls
    with pytest.raises(mapfold.Error, match="stack"):
        value_of(db, "(function endless() { return 1 + endless() })()")


def test_a_function_prints_as_it_was_written(db):
    text = "function (é) { if (é) return Math.max(...é); /* ... */ }"
    assert value_of(db, f"'' + {text}") == text


def test_local_time_is_utc_for_a_worker_in_another_zone(tmp_path):
    moment = "new Date(2024, 0, 31, 23, 30)"
    shown = [
        *(f"{moment}.{method}()" for method in ("toISOString", "getDate", "getTimezoneOffset")),
        *(f"'' + {moment}", "new Date('1/31/2024 23:30').getTime()", "new Date(0).setHours(1)"),
    ]
    code = f"print([{', '.join(shown)}].join('|'))"
    done = subprocess.run(
        [sys.executable, "-m", "mapfold", "shell", tmp_path / "zone.mapfold", "--eval", code],
        env={**os.environ, "TZ": "NZT-13"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip().split("|") == [
        *("2024-01-31T23:30:00.000Z", "31", "0", "Wed Jan 31 2024 23:30:00 GMT+0000 (UTC)"),
        *("1706743800000", "3600000"),
    ]


def test_a_stored_reference_is_a_dbref(db):
    document = {"owner": DBRef("people", 7)}
    expression = "[this.owner instanceof DBRef, this.owner.getCollection(), this.owner.getId()]"
    assert value_of(db, expression, document) == [True, "people", 7]
    assert value_of(db, "this.owner", document) == {"$ref": "people", "$id": 7}


def test_random_numbers_follow_the_system_s_seed_and_not_the_clock(monkeypatch):
    def draws():
        source = "function () { return Array.from({length: 5000}, Math.random); }"
        return Interpreter().call("test", source, None, [])

    assert len({*draws(), *draws()}) == 10_000
    seeds = random.Random(1)
    monkeypatch.setattr("secrets.randbits", seeds.getrandbits)
    numbers = draws()
    seeds.seed(1)
    assert draws() == numbers
    tenths = Counter(int(number * 10) for number in numbers if number >= 0)
    assert sorted(tenths) == list(range(10))
    assert all(420 < count < 580 for count in tenths.values())


LISTING = {
    "mapReduce": "c",
    "map": "function () { print(1); emit({k: 1}, {list: this.list, n: 1}) }",
    "reduce": "(key, [a, b]) => ({list: a.list.concat(b.list), n: a.n + b.n})",
    "out": {"inline": 1},
}


@pytest.mark.parametrize(
    "scope",
    [
        *({name: 1} for name in ("Array", "Error", "Function", "JSON", "Map", "Math", "Number")),
        *({name: 1} for name in ("Object", "RegExp", "Set", "String", "Symbol")),
        *(
            {"setUp": Code(f"function () {{ {name}.prototype.toJSON = () => 'own' }}")}
            for name in ("Array", "Object")
        ),
    ],
    ids=str,
)
@pytest.mark.parametrize("prints", [True, False])
def test_a_job_may_hide_a_built_in_or_give_arrays_a_to_json(db, scope, prints):
    db.command({"insert": "c", "documents": [{"list": [1, "a"]}, {"list": [[3]]}]})
    start = "setUp();" * ("setUp" in scope) + "print(1);" * prints
    job = LISTING | {"map": LISTING["map"].replace("print(1);", start), "scope": scope}
    assert db.command(job)["results"] == [
        {"_id": {"k": 1}, "value": {"list": [1, "a", [3]], "n": 2}}
    ]
