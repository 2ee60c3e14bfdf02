"""What MongoDB's JavaScript has and QuickJS has not. The answers are MongoDB 8.0's."""

import pytest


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
