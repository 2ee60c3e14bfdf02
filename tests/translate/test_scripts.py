"""A translation as a script to keep: its variables, what it leaves out, and its notes."""

import json

import pytest

from mapfold.core.jobs.evaluation import evaluate
from mapfold.core.jobs.interception import intercept
from mapfold.core.jobs.script import Script
from mapfold.core.translate.translation import Untranslatable, translate_job
from mapfold.core.watch import Watch

ORDERS = [
    {"_id": 1, "shop": "a", "total": 10, "to": {"city": "Oslo"}, "items": [{"n": 2}, {"n": 5}]},
    {"_id": 2, "shop": "a", "total": 5, "to": {"city": "Köln"}, "items": []},
    {"_id": 3, "shop": "b", "total": 7, "to": {"city": "Oslo"}, "items": [{"n": 1}]},
]
SUM = "function (key, values) { return Array.sum(values); }"


@pytest.fixture
def translate(db):
    db.command({"insert": "orders", "documents": ORDERS})

    def translated(body, before="", options="out: {inline: 1}", **choices):
        text = f"{before}\ndb.orders.mapReduce(function () {{\n{body}\n}}, {SUM},\n{{{options}}});"
        [step] = evaluate(db, Script(text), Watch()).complete()
        return translate_job(db, step.job, Watch(), step=step, **choices)

    return translated


@pytest.fixture
def rows_of(db):
    def run(text, **parameters):
        printed = []
        script = Script(f"{text}.forEach(row => print(JSON.stringify(row)))", parameters=parameters)
        intercept(db, script, script.outline.text, None, Watch(log=printed.append))
        return {row["_id"]: row["value"] for row in map(json.loads, printed)}

    return run


def test_parameters_stay_variables_and_take_new_values(translate, rows_of):
    translation = translate(
        "if (this.total >= least) emit(names[this.shop] || other, this.total * rates.tax);",
        'var MIN = 6, CITY = "Oslo", UNUSED = 1;\nvar names = {a: "$a"};\nvar rates = {tax: 2};',
        'query: {"to.city": CITY}, scope: {least: MIN, names, rates, other: "?"}, out: {inline: 1}',
    )
    assert translation.script.split("\n\n")[0].splitlines() == [
        "var MIN = 6;",
        'var CITY = "Oslo";',
        'var names = {a: "$a"};',
        "var rates = {tax: 2};",
        'var other = "?";',
    ]
    assert translation.text("shell") == translation.script
    assert json.loads(translation.text("json"))[0] == {"$match": {"to.city": "Oslo"}}
    assert rows_of(translation.script) == {"$a": 20, "?": 14}
    assert rows_of(translation.script, MIN="8", rates="{tax: 3}") == {"$a": 30}
    assert rows_of(translation.script, CITY="Köln", MIN="0") == {"$a": 10}


def test_a_variable_that_shapes_the_pipeline_is_offered_nowhere(translate):
    translation = translate(
        "emit(this.shop.padStart(width), 1);",
        "var width = 3;",
        "query: {total: {$gt: width}}, scope: {width}, out: {inline: 1}",
    )
    assert "width" not in translation.script


def test_a_variable_that_the_script_changes_keeps_its_last_value(translate):
    options = "query: {total: {$gt: n}}, out: {inline: 1}"
    assert "{$gt: 6" in translate("emit(1, 1);", "var n = 5; n += 1;", options).script


def test_the_script_stays_in_the_jobs_database(translate, db):
    db.use("other").command({"insert": "orders", "documents": ORDERS})
    script = translate("emit(1, 1);", 'db = db.getSiblingDB("other");').script
    assert script.startswith('db = db.getSiblingDB("other");\n\ndb.orders.aggregate(')


def test_what_is_used_twice_is_computed_once_under_its_name(translate):
    body = "var big = this.items.filter(i => i.n > 1).length; if (big) emit(this.shop, big * big);"
    first, second, *_ = translate(body).pipeline
    assert (list(first["$set"]), second) == (["big"], {"$match": {"big": {"$gt": 0}}})


def test_a_value_is_not_computed_for_documents_that_the_job_keeps_from_it(translate):
    twice = "this.items[0].n / this.items.length"
    pipeline = translate(f"emit(1, this.items.length ? {twice} + {twice} + {twice} : 0);").pipeline
    assert "$divide" not in str([stage for stage in pipeline if "$set" in stage])


def test_a_sort_that_changes_no_row_is_dropped(translate):
    pipeline = translate("emit(null, 1);", options="sort: {total: 1}, out: {inline: 1}").pipeline
    assert pipeline == [{"$group": {"_id": None, "value": {"$sum": 1}}}]


@pytest.mark.parametrize(
    "body",
    [
        "var k = this.shop;\nif (this.total > {}) k = hex_md5(k); emit(k, 1);",
        "var k = this.shop;\nemit(this.total > {} ? hex_md5(k) : k, 1);",
        "let k = this.shop;\ntry {{ this.total > {} && (k = hex_md5(k)) }} catch {{}} emit(k, 1);",
        "var k = this.shop;\nemit(key(k, this.total > {}), 1);",
    ],
)
def test_code_without_a_translation_is_left_out_only_if_no_document_reaches_it(translate, body):
    before = "function key(k, big) { if (!big) return k; return hex_md5(k); }"
    options = "scope: {key}, out: {inline: 1}"
    translation = translate(body.format(10), before, options)
    assert translation.pipeline[0] == {"$group": {"_id": "$shop", "value": {"$sum": 1}}}
    [note] = [each for each in translation.notes if "no document reaches" in each]
    assert note.startswith("In map, line 4,")
    with pytest.raises(Untranslatable, match="hex_md5 is not supported"):
        translate(body.format(9), before, options)


def test_the_obstacle_named_is_the_one_that_the_data_meets(translate):
    body = "if (this.total < 0) emit(Math.random(), 1);\nemit(this.shop.charCodeAt(0), 1);"
    with pytest.raises(Untranslatable, match="line 3: charCodeAt"):
        translate(body)


def test_a_job_without_rows_has_none_of_its_code_left_out(translate):
    with pytest.raises(Untranslatable, match="random number"):
        translate("emit(1, 1); emit(Math.random(), 1);", options="query: {no: 1}, out: {inline: 1}")


def test_a_refused_option_has_the_scripts_line(translate):
    with pytest.raises(Untranslatable, match="out, line 5: a row's key is null"):
        translate("emit(null, 1);", options='out: {merge: "x"}')


def test_the_gaps_on_which_the_job_itself_fails_are_named(translate):
    notes = translate("emit(this.to.city, this.total);", allow_gaps=True).notes
    assert "nothing is promised, where to is missing; to is null." in notes[-1]
