"""`run` and `compare` on pipelines and saved queries."""

import json
from pathlib import Path

from mapfold.core.jobs.library import SavedJob
from mapfold.core.workspace import Workspace

TOTALS = """var LEAST = 0;
db.orders.aggregate([
  {$match: {total: {$gt: LEAST}}},
  {$group: {_id: "$region", value: {$sum: "$total"}}},
  {$sort: {value: 1}}
]).forEach(printjson);
"""
JOB = """db.orders.mapReduce(function () { emit(this.region, this.total); },
  function (key, values) { return Array.sum(values); }, {out: {inline: 1}});"""
SOUTH, NORTH = {"_id": "South", "value": 2.5}, {"_id": "North", "value": 40}


def rows(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_run_prints_the_rows_once_in_their_order_and_records_the_run(mapfold):
    Path("totals.js").write_text(TOTALS)
    outcome = mapfold("run", "shop.mapfold", "totals.js")
    assert rows(outcome) == [SOUTH, NORTH]
    assert outcome.err.startswith("2 rows in ")
    assert "--whole" not in outcome.err
    assert rows(mapfold("run", "shop.mapfold", "totals.js", "--set", "LEAST=5")) == [NORTH]
    with Workspace("shop.mapfold") as workspace:
        assert [run.counts["output"] for run in workspace.history.latest()] == [1, 2]


def test_a_saved_query_runs_by_its_name_into_a_file(mapfold):
    with Workspace("shop.mapfold") as workspace:
        workspace.jobs.save(
            SavedJob("Top", "db.orders.find({}, {total: 1}).sort({total: -1}).limit(1)")
        )
    assert mapfold("run", "shop.mapfold", "--job", "Top", "-o", "top.csv").status == 0
    assert Path("top.csv").read_text("utf-8-sig").split() == ["_id,total", "3,30"]


def test_writing_over_other_rows_prints_them_and_warns(mapfold):
    Path("totals.js").write_text(TOTALS.replace("1}}\n", '1}},\n  {$out: "orders"}\n'))
    outcome = mapfold("run", "shop.mapfold", "totals.js")
    assert rows(outcome) == [SOUTH, NORTH]
    assert "own input. Its 3 documents were replaced" in outcome.err


def test_compare_takes_a_job_and_a_pipeline_and_writes_nothing(mapfold):
    Path("job.js").write_text(JOB)
    Path("totals.js").write_text(TOTALS.replace("1}}\n", '1}},\n  {$out: "orders"}\n'))
    assert mapfold("compare", "shop.mapfold", "job.js", "totals.js").status == 0
    outcome = mapfold("compare", "shop.mapfold", "job.js", "totals.js", "--set", "LEAST=5")
    assert (outcome.status, json.loads(outcome.out)["_id"]) == (3, "South")
    Path("all.js").write_text("db.orders.find()")
    assert len(rows(mapfold("run", "shop.mapfold", "all.js"))) == 3


def test_check_and_translate_need_a_job(mapfold):
    Path("totals.js").write_text(TOTALS)
    for command in ("check", "translate"):
        outcome = mapfold(command, "shop.mapfold", "totals.js")
        assert (outcome.status, "ends with aggregate" in outcome.err) == (1, True)
