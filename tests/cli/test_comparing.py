"""`mapfold compare`."""

import json
from pathlib import Path

import pytest

JOB = """var LEAST = 0;
db.orders.mapReduce(
    function () { emit(this.region, this.total); },
    function (region, totals) { return Array.sum(totals); },
    { query: {total: {$gt: LEAST}}, out: {reduce: "revenue"} });"""


@pytest.fixture
def compare(mapfold):
    def run(after, *options):
        Path("a.js").write_text(JOB)
        Path("b.js").write_text(after)
        return mapfold("compare", "shop.mapfold", "a.js", "b.js", *options)

    return run


def test_equal_scripts_start_from_the_same_data_and_leave_it(mapfold, compare):
    assert compare(JOB) == (0, "", "No row changed; 2 rows the same\n")
    assert compare(JOB, "--format", "table").out == ""
    assert "no collection revenue" in mapfold("export", "shop.mapfold", "revenue").err


def test_a_pipe_gets_a_record_for_each_row(compare):
    edited = 'db.orders.insert({region: "West", total: 11});\n' + JOB.replace("= 0", "= 10")
    status, out, err = compare(edited)
    assert (status, err) == (3, "1 changed, 1 added, 1 removed; 0 rows the same\n")
    north = {"fields": ["value"], "before": {"value": 40}, "after": {"value": 30}}
    assert list(map(json.loads, out.splitlines())) == [
        {"_id": "North", "change": "changed", **north},
        {"_id": "South", "change": "removed", "before": {"value": 2.5}},
        {"_id": "West", "change": "added", "after": {"value": 11}},
    ]


def test_a_table_tells_text_from_numbers(compare):
    out = compare(JOB.replace("Array.sum", '"" + Array.sum'), "--format", "table").out
    assert out.splitlines()[2].split() == ["North", "changed", "value", "40", '"40"']


def test_set_applies_to_each_script_that_has_the_parameter(compare):
    assert compare(JOB.replace("= 0", "= 10"), "--set", "LEAST=5").status == 0
    assert compare(JOB.replace("LEAST", "MIN"), "--set", "MIN=5").err.startswith("1 removed")
    status, _, err = compare(JOB, "--set", "MOST=5")
    assert status == 1
    assert "neither script has a parameter MOST; they have LEAST" in err


def test_an_error_names_its_script_and_line(compare):
    status, out, err = compare(JOB.replace("this.total", "this.no.such"))
    assert (status, out) == (1, "")
    assert err.startswith("mapfold: b.js: map, line 3")


def test_it_says_that_earlier_steps_are_not_compared(compare):
    earlier = "db.orders.mapReduce('emit(1, 1)', (key, ones) => 1, {out: 'earlier'});\n"
    assert compare(earlier + JOB).err.endswith("the same (only the last step is compared)\n")


def test_set_reads_a_bare_date_as_text_and_warns(mapfold):
    Path("dated.js").write_text('var FROM = ISODate("2020-01-01");\n' + JOB)
    result = mapfold("compare", "shop.mapfold", "dated.js", "dated.js", "--set", "FROM=2021-01-01")
    assert 'FROM is now of type string; the script has ISODate("2020-01-01")' in result.err
