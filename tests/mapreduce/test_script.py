from dataclasses import replace
from importlib import resources

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapfold import Error
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.source import failure
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.script.reading import load_script, looks_like_script, read_script
from mapfold.core.mapreduce.script.writing import write_script

MAP = "function () {\n  emit(this.a, 1);\n}"
REDUCE = "function (key, values) { return Array.sum(values); }"
JOB = Job("orders", MAP, REDUCE)
DEFINED = f"var map = {MAP};\nvar reduce = {REDUCE};\n"
CALL = "db.orders.mapReduce(map, reduce, {out: {inline: 1}});\n"


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"collection": 'a"); db.b.drop(); //\n'},
        {"collection": "stats", "database": "my-shop"},
        {"collection": ""},
        {"map": MAP + " // the end", "reduce": f"/* first */\n({REDUCE})\n"},
        {"map": "function () {\n  emit(", "reduce": "", "finalize": "(k, v) => v"},
        {"map": "var map = function () { emit(`${this.a}`, '\\n') };"},
        {"map": "function () {}); db.orders.drop(); (function () {}"},
        {"query": "{n: 9007199254740993, x: 3.0, l: Long(1)} // exact", "sort": "{b: 1, 2: -1}"},
        {"scope": "{\n  // Doubles it.\n  twice: n => 2 * n\n}", "limit": 5},
        {"out_mode": "reduce", "out_collection": "t", "out_database": "other"},
        {"out_mode": "temporary", "options": "{keeptemp: true, maxTimeMS: 100}"},
    ],
)
def test_a_written_job_is_read_back(changes):
    job = replace(JOB, **changes)
    script = read_script(write_script(job))
    assert (script.job, script.complete) == (job, True)


PIECES = st.sampled_from([MAP, *"`\\\n\r\"'(){};é😀\u2028 ", "//", "/*", "*/", "${", "db"])
TEXTS = st.lists(PIECES, max_size=5).map("".join)


@settings(max_examples=150)
@given(TEXTS, TEXTS)
def test_any_text_is_read_back(collection, text):
    job = replace(JOB, collection=collection, map=text)
    assert read_script(write_script(job)).job == job


def test_a_query_without_braces_gains_them():
    job = read_script(write_script(replace(JOB, query="a: 1 // one"))).job
    assert job.query == "{a: 1 // one\n}"


@pytest.mark.parametrize(
    ("call", "changes", "complete"),
    [
        (CALL, {}, True),
        ("db.runCommand({mapreduce: 'orders', map, reduce, out: {inline: true}})", {}, True),
        (
            "db['orders'].mapReduce(map, reduce, 't')",
            {"out_mode": "replace", "out_collection": "t"},
            True,
        ),
        (
            "db.orders.mapReduce(map, reduce, {out: {merge: 't', sharded: true}, limit: -1})",
            {"out_mode": "temporary", "options": '{out: {merge: "t", sharded: true}, limit: -1}'},
            True,
        ),
        (CALL + "// A note.", {}, False),
        (CALL.replace("{out", "{/* here */ out"), {}, False),
        (CALL + "db.orders.drop()", {}, False),
        ("var unused = 1;" + CALL, {}, False),
        ("var result = " + CALL, {}, False),
        ("db = db.getSiblingDB('shop');" + CALL, {"database": "shop"}, False),
        (CALL.replace("{out", "{query: {n: 2 + 3}, out"), {"query": "{n: 5}"}, False),
        (CALL.replace("db.orders", "db['ord' + 'ers']"), {}, False),
    ],
)
def test_reading(call, changes, complete):
    script = read_script(DEFINED + call)
    assert (script.job, script.complete) == (replace(JOB, **changes), complete)


def test_a_comment_after_a_function_is_not_shown():
    script = read_script(f"var map = {MAP} // A note.\nvar reduce = {REDUCE}\n{CALL}")
    assert (script.job, script.complete, script.first_lines["map"]) == (JOB, False, 1)


def test_use_sets_the_database():
    script = read_script("\nuse my-shop;\n" + DEFINED + CALL)
    assert (script.job.database, script.complete) == ("my-shop", True)


@pytest.mark.parametrize(
    ("rest", "line", "reason"),
    [
        ("map;\n", 5, "without calling"),
        ("db.totals.drop();\n" + CALL, 5, "db.totals.drop()"),
        ("try { db.orders.count() } catch (e) {}\n" + CALL, 5, "mapfold shell"),
        (CALL + CALL, 6, "only once"),
        ("for (var i of [1, 2])\n" + CALL, 6, "only once"),
        (CALL + "var = ;", 6, "syntax error"),
        ("db.orders.mapReduce(map)", 5, "reduce must be a function"),
        ("db.orders.mapReduce(map, reduce, 7)", 5, "options"),
    ],
)
def test_refusals_name_the_line(rest, line, reason):
    with pytest.raises(Error) as caught:
        read_script(DEFINED + rest)
    assert caught.value.details["line"] == line
    assert reason in caught.value.message


def test_an_error_is_located_in_the_script():
    script = read_script("// One.\n// Two.\n" + DEFINED + CALL)
    error = script.locate(failure("map", 2, "it broke"))
    assert (error.message, error.details["line"]) == ("map, line 4: it broke", 4)
    assert script.locate(failure("reduce", 1, "it broke")).details["line"] == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(tmp_path, encoding):
    job = replace(JOB, query='{city: "Besançon"}')
    (tmp_path / "job.js").write_text(write_script(job), encoding, newline="\r\n")
    assert load_script(tmp_path / "job.js").job == job


def test_what_looks_like_a_script():
    assert looks_like_script("use shop\n" + CALL)
    assert looks_like_script("db.runCommand({'mapreduce': 'a', map: ")
    assert not looks_like_script(f"// {CALL}{MAP}")


def assert_fast(job):
    functions = Functions(job.map, job.reduce, job.finalize, job.document("scope"))
    assert program_of(functions).effects.state is None


def test_the_samples_load_whole():
    folder = resources.files("mapfold.resources") / "samples"
    scripts = [load_script(path) for path in folder.iterdir() if path.name.endswith(".js")]
    assert scripts
    for script in scripts:
        assert script.complete
        assert_fast(script.job)


@pytest.mark.parametrize(
    "name",
    ["average_score_by_cuisine", "population_by_state", "title_word_count", "top_zips_per_state"],
)
def test_shared_jobs_load(shared, name):
    script = load_script(shared / "jobs" / f"{name}.js")
    assert not script.complete
    assert_fast(script.job)
