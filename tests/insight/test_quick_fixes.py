"""Following the advice: each fix is applied to the script, which must then give the right rows."""

import pytest
from bson import Code

from mapfold.core.insight.check.checking import check_job
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.javascript.notation import shell_text
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.watch import Watch
from tests.insight.test_check import DOCUMENTS, LABELLED, TUTORIALS, checked, job, with_values
from tests.jobs.scripts import job_in


def script_of(collection, command):
    options = {name: command[name] for name in ("finalize", "query", "scope") if command.get(name)}
    functions = ", ".join(command[stage].rstrip(";") for stage in ("map", "reduce"))
    return (
        f"db.{collection}.mapReduce({functions}, {shell_text(options | {'out': {'inline': 1}})});"
    )


def problems(db, text):
    return [*check_job(db, job_in(text), Watch(), seconds=2).findings, *hints(db, text)]


def hints(db, text):
    return find_hints(db, job_in(text), Watch())


def mended(db, text):
    """The script once every fix has been taken, and the kinds of problem met on the way."""
    kinds = []
    while found := problems(db, text):
        kinds += [each.kind for each in found if each.kind not in kinds]
        assert found[0].fix, found[0]
        outline = Outline(text)
        text = found[0].fix.of_script(outline, outline.calls[0])
    return text, kinds


def rows(db, text):
    return db.command(job_in(text).command())["results"]


def tutorial(db, name):
    for collection, documents in TUTORIALS[name]["collections"].items():
        db.command({"insert": collection, "documents": documents})
    command = TUTORIALS[name]["steps"][0]["command"]
    return script_of(next(iter(command.values())), command)


def recorded(name):
    expected = [step["expect"] for step in TUTORIALS[name]["steps"]]
    return expected[0].get("results") or expected[1]["docs"]


CLICKS = recorded("clicks_corrected")
SCORES = [{"_id": "Website type 1", "value": {"score": 102}}]
RIGHT = {
    "feed_counts_as_printed": (["re-reduce"], recorded("feed_counts_corrected")),
    "clicks_reduce_as_printed": (["shape"], recorded("clicks_reduce_as_printed")),
    "clicks_finalize_as_printed": (["shape", "absent-field"], CLICKS),
    "clicks_address_filter_as_printed": (["shape", "absent-field"], CLICKS),
    "clicks_regex_filter_as_printed": (["shape", "absent-field"], CLICKS[1:]),
    "scores_as_printed_with_scorer": (["shape", "object-sum"], SCORES),
    "employee_rank_average_as_printed": (
        ["re-reduce"],
        recorded("employee_rank_average_as_printed"),
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_the_fixes_give_a_tutorial_its_right_rows(db, name):
    text, kinds = mended(db, tutorial(db, name))
    assert (kinds, rows(db, text)) == RIGHT[name]


def test_the_tutorial_without_its_helper_is_told_to_put_one_in_scope(db):
    text = tutorial(db, "scores_as_printed_scorer_undefined")
    assert [(hint.kind, hint.variable) for hint in hints(db, text)] == [("scope", "computeScores")]
    [stored] = TUTORIALS["scores_as_printed_with_scorer"]["collections"]["system.js"]
    text = text.replace("{out:", f"{{scope: {{computeScores: {stored['value']}}}, out:")
    assert rows(db, mended(db, text)[0]) == SCORES


@pytest.mark.parametrize("name", [name for name in TUTORIALS if "as_printed" not in name])
def test_a_sound_tutorial_raises_no_alarm(db, name):
    assert problems(db, tutorial(db, name)) == []


def labelled(db, name):
    case = LABELLED[name]
    db.command({"insert": "c", "documents": case["documents"]})
    return script_of("c", case | {"finalize": Code(case.get("finalize", ""))})


@pytest.mark.parametrize("name", [name for name, case in LABELLED.items() if case["sound"]])
def test_a_sound_reducer_has_no_hint(db, name):
    assert hints(db, labelled(db, name)) == []


@pytest.mark.parametrize(
    "name",
    [
        "count_by_length",
        "count_plus_plus",
        "mean_of_means",
        "number_in_object_out",
        "object_in_number_out",
    ],
)
def test_the_fix_of_a_labelled_job_keeps_its_rows(db, name):
    text = labelled(db, name)
    fixed, kinds = mended(db, text)
    assert (kinds, rows(db, fixed)) == ([LABELLED[name]["fault"]], rows(db, text))


def script(reduce, map, finalize=""):
    made = job(reduce, map, finalize)
    return script_of("c", {"map": made.map, "reduce": made.reduce, "finalize": Code(made.finalize)})


OBJECTS = "emit(this.k, {n: this.n})"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (script("var t = 0; vs.forEach(v => t += v); return t", OBJECTS), [34, 22, 10]),
        (
            script("if (k == 'c') print(vs.length); return Array.avg(vs)", "emit(this.k, this.n)"),
            [34 / 6, 5.5, 10],
        ),
        (
            script(
                "var t = 0; for (var v of vs) t += v; return t / vs.length", "emit(this.k, this.n)"
            ),
            [34 / 6, 5.5, 10],
        ),
        (script("return Array.sum(vs)", OBJECTS), [34, 22, 10]),
        (script("return vs.reduce((a, b) => a + b, 0)", OBJECTS), [34, 22, 10]),
        (script("var n = 0; for (const v of vs) n++; return n", "emit(this.k, 1)"), [6, 4, 1]),
        (
            script(
                "return {n: Array.sum(vs.map(v => v.n)), count: vs.length}",
                OBJECTS,
                "return v.count",
            ),
            [6, 4, 1],
        ),
        (
            script("return Array.sum(vs) / vs.length", "emit(this.k, this.n)", "return v * 4"),
            [34 / 6 * 4, 22, 40],
        ),
        (
            script("return Array.sum(vs)", "[1, 2].forEach(function (x) { emit(this.k, x); })"),
            [18, 12, 3],
        ),
    ],
)
def test_other_spellings_are_mended_too(db, text, values):
    db.command({"insert": "c", "documents": DOCUMENTS})
    assert [row["value"] for row in rows(db, mended(db, text)[0])] == values


def test_a_fix_that_would_change_the_rows_is_not_offered(db):
    [finding] = checked(db, job("return 2 * Array.sum(vs) / vs.length")).findings
    assert finding.fix is None


def test_a_function_that_another_job_shares_is_not_edited(db):
    [finding] = checked(db, counting := job("return vs.length", "emit(this.k, 1)")).findings
    first = f"var r = {counting.reduce};\ndb.c.mapReduce({counting.map}, r, 'a');\n"
    for second, is_edited in [("", True), ("db.c.mapReduce(function () {}, r, 'b');", False)]:
        outline = Outline(first + second)
        assert (finding.fix.of_script(outline, outline.calls[0]) is not None) == is_edited


@pytest.mark.parametrize(
    "documents",
    [
        with_values(3, 5),
        [{"_id": n, "k": n, "n": n} for n in range(3)],
        [*with_values(2, 2, 2), {"_id": 9, "k": "b", "n": 7}],
    ],
)
def test_a_mean_is_caught_though_no_key_has_three_different_values(db, documents):
    [finding] = checked(db, job("return Array.avg(vs)"), documents).findings
    assert (finding.kind, bool(finding.fix)) == ("re-reduce", True)
    assert "No key has enough values" in finding.summary
    assert finding.ways[0].result != finding.ways[1].result


@pytest.mark.parametrize(
    "sound",
    [
        job("return vs[0]", "emit(this._id, this)"),
        job(
            "return Object.assign({}, ...vs)", "emit(this._id, {a: 1}); emit(this._id, {b: this.n})"
        ),
    ],
)
def test_made_groups_spare_a_job_whose_keys_are_small_by_design(db, sound):
    report = checked(db, sound)
    assert (report.findings, "larger groups" in report.tried) == ((), True)


@pytest.mark.parametrize(
    ("finalize", "words"),
    [
        ("return {total: v}", "map emits a number, but finalize returns an object"),
        ("return v.toFixed(2)", "map emits a number, but finalize returns text"),
        ("return v * 2", "reduced into the stored rows."),
    ],
)
def test_a_finalize_that_reduce_cannot_take_back_is_blamed(db, finalize, words):
    [finding] = checked(db, job(finalize=finalize, out_mode="reduce", out_collection="t")).findings
    assert (finding.culprit, words in finding.summary) == ("finalize", True)
