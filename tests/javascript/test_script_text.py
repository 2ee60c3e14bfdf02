"""A script's outline, and the smallest edits of its text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from mapfold import Error
from mapfold.core.javascript.input_text import skeleton
from mapfold.core.javascript.script.editing import (
    with_input,
    with_option,
    with_parameters,
    with_scope,
)
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.renaming import with_renamed_collection
from mapfold.core.javascript.script.writing import new_script, script_of_command
from mapfold.core.mapreduce.job import Job
from mapfold.core.namespace import Namespace
from tests.jobs.scripts import DEFINED, MAP, REDUCE, job_in

NAMES = st.sampled_from(["query", "sort", "limit", "out", "scope", "finalize"])
VALUES = st.sampled_from(['"é"', "{a: {$gt: 1}}", "5", "x", "f(1, 2)", "function (k) {\n}"])
MEMBERS = st.sampled_from(["{0}: {1}", '"{0}" : {1}', "{0}", "{0}(k) {{}}"])
GAPS = st.sampled_from(["", " ", "\n  ", " /* é, */ ", " // note,\n"])
FORMS = st.sampled_from(
    [
        "db.c.mapReduce(m, r, {%s});",
        "var options = {%s};\ndb.c.mapReduce(m, r, options);",
        "db.runCommand({mapReduce: 'c', map: m, reduce: r, %s});",
    ]
)
BEFORE, AFTER = "use shop\n// 😀\n", "\nprint({out: 1});\n"


@st.composite
def scripts(draw):
    members = [
        draw(GAPS) + draw(MEMBERS).format(name, draw(VALUES)) + draw(GAPS)
        for name in draw(st.lists(NAMES, unique=True, max_size=4))
    ]
    comma = "," * draw(st.booleans()) if members else ""
    return BEFORE + draw(FORMS) % (",".join(members) + comma + draw(GAPS)) + AFTER


def options_in(text):
    outline = Outline(text)
    assert not outline.is_broken, text
    [call] = outline.calls
    return {name: outline.option(call, name).text for name in call.fields}


def edited(text, edit, *arguments):
    outline = Outline(text)
    return edit(outline, outline.calls[0], *arguments)


@settings(max_examples=600)
@given(scripts(), NAMES, st.none() | VALUES)
def test_an_edit_changes_only_its_option(text, name, code):
    new = edited(text, with_option, name, code)
    expected = {key: value for key, value in (options_in(text) | {name: code}).items() if value}
    assert options_in(new) == expected
    assert (new.startswith(BEFORE), new.endswith(AFTER)) == (True, True)
    assert [new.count(mark) for mark in ("/* é", "// note")] == [
        text.count(mark) for mark in ("/* é", "// note")
    ]
    assert ("{mapReduce" in new) == ("{mapReduce" in text)
    assert not re.search(r"[{,]\s*,", skeleton(new))  # The parser lets such a comma pass.


@pytest.mark.parametrize(
    ("old", "name", "code", "new"),
    [
        ("m, r", "limit", "5", "m, r, {limit: 5}"),
        ("m, r, 't'", "out", '"u"', 'm, r, "u"'),
        ("m, r, 't'", "out", None, "m, r, {}"),
        ("m, r, OUT", "limit", "5", "m, r, {out: OUT, limit: 5}"),
        ("m, r, 't' + n", "limit", "5", "m, r, {out: 't' + n, limit: 5}"),
        ("m, r, {\n  out: 't'\n}", "limit", "5", "m, r, {\n  limit: 5,\n  out: 't'\n}"),
        ("m, r, {out: 't', limit: 5}", "limit", None, "m, r, {out: 't'}"),
    ],
)
def test_the_layout_of_an_edit(old, name, code, new):
    script = "var OUT = 't';\ndb.c.mapReduce(%s)"
    assert edited(script % old, with_option, name, code) == script % new


@pytest.mark.parametrize("options", ["make()", "{...rest}", "changed"])
def test_computed_options_are_not_edited(options):
    text = f"var changed = {{query: {{}}}}; changed.query.a = 1;\ndb.c.mapReduce(m, r, {options})"
    with pytest.raises(Error, match="computes this"):
        edited(text, with_option, "query", "{}")


@pytest.mark.parametrize(
    ("old", "database", "new"),
    [
        ("db.a.b.mapReduce(m, r)", None, "db.x.mapReduce(m, r)"),
        ("db.getSiblingDB('s')['a'].mapReduce(m, r)", "", "db.x.mapReduce(m, r)"),
        ("db.a.mapReduce(m, r)", "s", 'db.getSiblingDB("s").x.mapReduce(m, r)'),
        ("c = db.a; c.mapReduce(m, r)", None, "c = db.x; c.mapReduce(m, r)"),
        ("d = connect('s'); d.a.mapReduce(m, r)", None, "d = connect('s'); d.x.mapReduce(m, r)"),
        ("db.runCommand({mapReduce, map})", None, 'db.runCommand({mapReduce: "x", map})'),
    ],
)
def test_choosing_the_input(old, database, new):
    assert edited(old, with_input, "x", database) == new


def test_a_new_script_takes_an_input_and_a_scope():
    text = edited(new_script(query="a: 1 // one"), with_input, "stats", "my-shop")
    for name in "ab":
        text = edited(text, with_scope, {name: "1"})
    job = job_in(text)
    assert (job.database, job.collection, job.query) == ("my-shop", "stats", "{a: 1}")
    assert job.document("scope") == {"a": 1, "b": 1}


@pytest.mark.parametrize(
    "changes",
    [
        {"collection": 'a"); db.b.drop(); //\n'},
        {"collection": "stats", "database": "my-shop", "finalize": "(k, v) => v"},
        {"query": '{n: NumberLong("9007199254740993"), x: 3.0}', "sort": '{b: 1, "2": -1}'},
        {"scope": "{twice: n => 2 * n}", "limit": 5, "run_on": "client"},
        {"out_mode": "reduce", "out_collection": "t", "out_database": "other"},
        {"out_mode": "temporary", "options": "{keeptemp: true, maxTimeMS: 100}"},
    ],
)
def test_a_command_is_written_as_its_script(changes):
    job = Job(**{"collection": "c", "map": MAP, "reduce": REDUCE, **changes})
    assert job_in(script_of_command(job.command(), "test")) == job


def test_parameters_are_top_level_literals_and_setting_them_moves_no_line():
    text = (
        "var A = 1, NOW = new Date();\nconst B = [\n1\n];\nC = ISODate('2020-01-01');\n"
        "var m = 'emit(1, 1)', r = function () { var D = 1 };\ndb.c.mapReduce(m, r)"
    )
    assert list(Outline(text).parameters) == ["A", "B", "C"]
    new = Outline(with_parameters(Outline(text), {"A": "2001/03/01", "B": "[2]", "C": "007"}))
    assert [each.value for each in new.parameters.values()] == ["2001/03/01", [2], "007"]
    assert new.calls[0].lines == Outline(text).calls[0].lines
    with pytest.raises(Error, match="no parameter NOW; it has A, B, C"):
        with_parameters(Outline(text), {"NOW": "1"})


def test_bands_are_found_even_while_the_call_is_half_typed():
    whole = Outline(DEFINED + "db.c.mapReduce(map, reduce, {\nfinalize: (k, v) => v})").bands
    assert list(map(astuple, whole)) == [
        *[("map", 0, 1, 1), ("reduce", 0, 2, 2), ("call", 0, 3, 4), ("finalize", 0, 4, 4)]
    ]
    assert Outline(DEFINED + "db.c.mapRe").bands == whole[:2]


@pytest.mark.parametrize(
    "text",
    [
        "db.NAME.drop(); db.c.mapReduce(m, r, {out: {reduce: \"NAME\"}}); print('old')",
        'db.NAME.mapReduce(m, r, "NAME"); db.old.part.find(); db.getSiblingDB("s").old.find()',
        'var OUT = "NAME"; db.runCommand({mapReduce: "NAME", out: OUT})',
        'use s\ndb.old.mapReduce(m, r, {out: {merge: "NAME", db: "test"}})',
        'var c = db.NAME;\ndb = db.getSiblingDB("s");\ndb.old.mapReduce(m, r, "old")',
        'db.getSiblingDB(name).old.mapReduce(m, r, "old"); d = connect("h/test"); d.NAME.find()',
    ],
)
def test_a_renamed_collection_is_followed_in_its_own_database(text):
    old, new = (Namespace("test", name) for name in ("old", "fresh"))
    renamed = with_renamed_collection(Outline(text.replace("NAME", "old")), old, new, "")
    assert renamed == text.replace("NAME", "fresh")


@pytest.mark.parametrize(
    "code",
    [
        "function run() { var out; CALL }",
        "function run(options) { const {out} = options; CALL }",
        "for (const out of names) { CALL }",
        "try {} catch (out) { CALL }",
    ],
)
def test_a_local_name_hides_the_scripts_own(code):
    call = "db.a.mapReduce(m, r, out);"
    outline = Outline("var out = {out: 'b'};\n" + code.replace("CALL", call))
    assert not outline.calls[0].is_plain


def test_a_name_in_a_block_is_not_seen_after_it():
    outline = Outline("let out = {out: 'a'}; { let out = {out: 'b'}; } db.a.mapReduce(m, r, out);")
    assert outline.option(outline.calls[0], "out").value == "a"
