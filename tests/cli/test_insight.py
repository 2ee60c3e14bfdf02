import json
from pathlib import Path

import pytest
from bson import json_util

from mapfold import open as open_workspace

JOB = """// Revenue by region
db.orders.mapReduce(
    function () { %s; },
    function (region, totals) {
        %s;
    },
    { out: { inline: 1 } }
);
"""


def job(map="emit(this.region, this.total)", reduce="return Array.sum(totals)"):
    Path("job.js").write_text(JOB % (map, reduce))
    return "shop.mapfold", "job.js"


def test_check_says_what_it_tried_on_a_sound_job(mapfold):
    status, stdout, _ = mapfold("check", *job())
    assert status == 0
    assert stdout.startswith("No fault found.\nMapped all 3 documents, which emitted 3 values")


def test_check_shows_a_fault(mapfold):
    status, stdout, _ = mapfold("check", *job("emit(0, 1)", "return totals.length"))
    assert (status, stdout.partition(":")[0]) == (3, "re-reduce")
    assert "reduce gives 3 for [1, 1, 1], but 2 for [reduce([1, 1]), 1]" in stdout


def test_check_counts_lines_in_the_file(mapfold):
    fussy = job("emit(0, 1)", "assert(totals[0] == 1); return Array.sum(totals)")
    status, stdout, _ = mapfold("check", *fussy, "--json")
    [finding] = json.loads(stdout)["findings"]
    assert (status, finding["kind"], finding["key"], finding["line"]) == (3, "re-reduce", 0, 5)
    assert "reduce, line 5: assert failed" in finding["counterexample"]


def test_hints_do_not_change_the_status(mapfold):
    misspelt = job("emit(this.regoin, 1)")
    status, stdout, _ = mapfold("check", *misspelt, "--json")
    report = json.loads(stdout)
    assert (status, report["findings"]) == (0, [])
    assert ("missing-field", 3) in [(hint["kind"], hint["line"]) for hint in report["hints"]]
    assert "hint: map, line 3: " in mapfold("check", *misspelt).out


def test_check_leads_from_an_odd_value_to_its_document_and_line(mapfold):
    faulty = job("var tax = this._id == 2 ? this.tax : 1;\nemit(this.region, this.total * tax)")
    status, stdout, _ = mapfold("check", *faulty, "--json")
    [hint] = [hint for hint in json.loads(stdout)["hints"] if hint["kind"] == "nan"]
    assert (status, hint["document"], hint["line"], hint["stage"]) == (0, 2, 3, "map")
    text = mapfold("check", *faulty).out
    assert "`this.tax` is undefined (line 3), so `this.total * tax` is NaN (line 4)" in text
    verdict, cause, *_, tried = text.splitlines()
    assert verdict.startswith("The rows have odd values")
    assert cause.startswith("hint: The value is NaN")
    assert tried.startswith("Mapped ")


def test_check_says_if_it_could_not_search_the_rows(mapfold, monkeypatch):
    monkeypatch.setattr("mapfold.cli.checking._SCAN_TIMES_LONGER", 0)
    report = json.loads(mapfold("check", *job(), "--json").out)
    assert report["cutShort"]
    assert report["tried"].endswith("not searched for odd values: time ran out.")


def test_check_fails_with_a_job_that_fails(mapfold):
    status, stdout, stderr = mapfold("check", *job(reduce="totals.a.b"), "--json")
    assert (status, stdout) == (1, "")
    assert stderr.startswith("mapfold: reduce, line 5: ")


@pytest.mark.parametrize("seconds", ["0", "nan", "soon"])
def test_check_refuses_a_time_that_is_none(mapfold, seconds):
    assert mapfold("check", *job(), "--seconds", seconds).status == 2


def test_translate_prints_only_a_pipeline_that_gives_the_rows(mapfold):
    status, stdout, stderr = mapfold("translate", *job())
    with open_workspace("shop.mapfold") as db:
        reply = db.command(
            {"aggregate": "orders", "pipeline": json_util.loads(stdout), "cursor": {}}
        )
        rows = {row["_id"]: row["value"] for row in db.rows(reply)}
    assert (status, rows) == (0, {"North": 40, "South": 2.5})
    assert "2 rows" in stderr


@pytest.mark.parametrize("form", ["shell", "python"])
def test_translate_writes_code(mapfold, form):
    status, stdout, _ = mapfold("translate", *job(), "--format", form)
    assert (status, ".aggregate(" in stdout) == (0, True)


def test_translate_can_allow_for_gaps(mapfold):
    status, stdout, stderr = mapfold("translate", *job(), "--allow-gaps")
    assert (status, "missing or null" in stderr) == (0, True)
    assert stdout != mapfold("translate", *job())[1]


def test_translate_names_the_line_that_it_cannot_translate(mapfold):
    status, stdout, stderr = mapfold("translate", *job(reduce="return hex_md5(totals)"))
    assert (status, stdout) == (3, "")
    assert "line 5" in stderr
