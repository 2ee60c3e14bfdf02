"""Recording one call, and moving through it."""

from datetime import datetime

import pytest
from bson import Code, Int64, ObjectId

from mapfold import Error
from mapfold.core.insight.debugger import recording as recording_module
from mapfold.core.insight.debugger.annotations import hovered, variables_by_line
from mapfold.core.insight.debugger.cursor import Cursor
from mapfold.core.insight.debugger.debuggee import StageCall
from mapfold.core.insight.debugger.recording import Recording
from tests.insight.debugger.debugging import WATCH, at, debuggee, lines, mapping, recorded, shown

SCRIPT = """function twice(x) {
  return 2 * x;
}
var map = function () {
  var total = 0;
  for (var i = 0; i < this.list.length; i++) {
    total += twice(this.list[i]) + twice(0);
  }
  emit(this.k, total);
};
var reduce = function (key, values) {
  var sum = 0;
  values.forEach(function (v) { sum += v; });
  return sum;
};
db.c.mapReduce(map, reduce, {scope: {twice}, finalize: (key, sum) => sum / 2});"""


@pytest.fixture
def job(db):
    documents = [{"_id": n, "k": "ab"[n % 2], "list": [n, 10]} for n in range(4)]
    db.command({"insert": "c", "documents": documents})
    return debuggee(db, SCRIPT)


def where(cursor):
    return cursor.recording.point(cursor.moment).place.line


def test_a_call_has_the_scripts_lines_its_stack_and_its_emits(job):
    recording = Recording(job, StageCall("map", 3), WATCH)
    turn = [7, 2, 2, 2, 2, 6]
    assert lines(recording) == [5, 6, *turn, *turn, 9, 10]
    assert [recording.point(each).function_name for each in recording.stack(5)] == ["twice", "map"]
    assert shown(recording, 4) == {"(returns)": "6", "x": "3"}
    assert shown(recording, 4, 1) == {
        "total": "0",
        "i": "0",
        "this": '{_id: 3, k: "b", list: [3, 10]}',
    }
    assert [recording.emit_count(len(recording) - back) for back in (2, 1)] == [0, 1]
    assert [(each.key, each.value.text) for each in recording.emits] == [("b", "26")]
    changed = [(v.name, v.before.text) for v in recording.variables(7, WATCH) if v.before]
    assert changed == [("total", "0")]


def test_steps_go_over_into_out_and_back(job):
    recording = Recording(job, StageCall("map", 3), WATCH)
    call = Cursor(recording).over().over()
    assert [where(each) for each in (call, call.over(), call.into(), call.back())] == [7, 6, 2, 6]
    assert call.into().out() == call.over()
    assert call.over().back() == call == call.into().back()
    assert where(call.over().back_into()) == 2
    assert call.out().moment == call.resume().moment == len(recording) - 1
    assert call.out().over() == call.out()
    assert call.reverse().back().moment == 0


def test_continue_and_reverse_stop_where_a_condition_holds(job):
    recording = Recording(job, StageCall("map", 3), WATCH)
    start = Cursor(recording, 0, recording.stops([at(2, "x > 5"), at(9)], WATCH))
    first, second = start.resume(), start.resume().resume()
    assert (shown(recording, first.moment), where(second)) == ({"x": "10"}, 9)
    assert second.reverse() == first == first.back().over()


@pytest.mark.parametrize("condition", ["this.list[0] > 2", "this.list.fill(7)[0] > 2"])
def test_a_condition_leaves_the_recording_as_it_is(job, condition):
    recording = Recording(job, StageCall("map", 3), WATCH, [at(5, condition)])
    assert recording.stops([at(5, condition)], WATCH) == [0]
    assert recording.emits[0].value.text == "26"


def test_a_key_steps_through_reduce_and_finalize(job):
    reduce = Recording(job, StageCall("reduce", "b"), WATCH)
    assert reduce.point(2).function_name == "forEach callback"
    assert shown(reduce, 3) == {"v": "22", "key": '"b"', "values": "[22, 26]", "sum": "22"}
    assert [shown(reduce, m)["v"] for m in reduce.stops([at(13, "v > 25")], WATCH)] == ["26"]
    finalize = Recording(job, StageCall("finalize", "b"), WATCH)
    assert shown(finalize, 1) == {"(returns)": "24", "key": '"b"', "sum": "48"}
    with pytest.raises(Error, match='no document emits the key "z"'):
        Recording(job, StageCall("reduce", "z"), WATCH)
    with pytest.raises(Error, match=r"no document \{_id: 9\}"):
        Recording(job, StageCall("map", 9), WATCH)


def test_values_are_as_they_were_and_no_getter_runs(db):
    body = """var runs = 0, o = {get g() { return ++runs; }, n: NaN, u: undefined, z: -0};
      o.self = o;
      var d = this.d, id = this._id, long = this.long, set = new Set([1n]), f = function f() {};
      d.setUTCFullYear(1999);
      let late = runs;"""
    id_ = ObjectId("5" * 24)
    recording = recorded(db, body, [{"_id": id_, "d": datetime(2020, 1, 2), "long": Int64(7)}])
    before, after = shown(recording, 3), shown(recording, 5)
    assert before["o"] == "{g: (getter), n: NaN, u: undefined, z: -0, self: (circular)}"
    assert (before["id"], before["long"]) == (f'ObjectId("{id_}")', "NumberLong(7)")
    assert (before["set"], before["f"]) == ("Set {0: 1n}", "function f()")
    assert (before["d"], before["late"]) == (
        'ISODate("2020-01-02T00:00:00Z")',
        "(not yet declared)",
    )
    assert (after["d"], after["late"]) == ('ISODate("1999-01-02T00:00:00Z")', "0")


def test_a_watch_changes_nothing_and_chance_and_time_repeat(db):
    body = "var r = [Math.random(), Date.now(), Date(), ObjectId().str];\nvar n = T.n;\nemit(1, n);"
    recording = recorded(db, body, options="{scope: {T: {n: 1}}}")
    recording.evaluate(1, ["T.n = 5", "Math.random()", "r.pop()", "emit(2, 2)"], WATCH)
    again, n, missing, broken = recording.evaluate(2, ["r", "n", "nowhere", "1 +"], WATCH)
    assert again == next(v.value for v in recording.variables(2, WATCH) if v.name == "r")
    assert (n.text, missing.text, broken.kind) == ("1", "nowhere is not defined", "failure")
    assert 0 <= float(again.members[0][1].text) < 1
    assert len(recording.emits) == 1


def test_the_rest_of_a_large_value_is_fetched(db):
    recording = recorded(db, "var o = {a: {list: Array.from({length: 250}, (_, i) => i)}};")
    rest = recording.members(len(recording) - 1, ["o", "a", "list"], 200, WATCH)
    assert (rest.size, len(rest.members), rest.members[0][0]) == (250, 50, "200")


@pytest.mark.parametrize(
    ("body", "line", "depth", "reason"),
    [
        ("function f(o) {\n return o.a.b;\n}\nf({});", 3, 1, "cannot read property 'b'"),
        ("function f() {\n return {};\n}\nf().a.b;", 5, 0, "cannot read property 'b'"),
        ("function f() {\n throw 7;\n}\ntry {\n f();\n} finally {\n print(1);\n}", 3, 1, "threw 7"),
        ("try {\n null.a;\n} catch (e) {\n emit(1);\n}", 5, 0, "emit takes two arguments"),
        ("var s = 5;\ns.trim();", 3, 0, "s.trim is not a function"),
    ],
)
def test_an_error_ends_at_the_statement_that_threw(db, body, line, depth, reason):
    recording = recorded(db, body)
    assert reason in recording.error
    assert (lines(recording)[-1], recording.depths[-1]) == (line, depth)
    assert "(throws)" in shown(recording, len(recording) - 1)


def test_an_endless_call_is_cut_even_if_it_catches_everything(db, monkeypatch):
    monkeypatch.setattr(recording_module, "MOST_MOMENTS", 60_000)
    recording = recorded(db, "var n = 0;\nfor (;;) try {\n n++;\n} catch (e) {}")
    assert (recording.is_cut, recording.error, len(recording)) == (True, None, 60_000)
    assert shown(recording, 59_002)["n"] == "29500"
    assert recording.has_variables(59_002)


def test_a_loop_without_statements_is_cut(db, monkeypatch):
    monkeypatch.setattr(recording_module, "MOST_MOMENTS", 100)
    assert recorded(db, "for (;;) {}").is_cut


def test_a_job_that_keeps_state_is_replayed_from_its_start(db):
    documents = [{"_id": n} for n in range(5)]
    reduce = "function (key, values) {\nreturn ++calls + seen.length; }"
    options = "{scope: {seen: [], calls: 0}, sort: {_id: -1}}"
    job = mapping(db, "seen.push(this._id);\nemit(this._id, 1);", documents, options, reduce)
    recording = Recording(job, StageCall("map", 2), WATCH)
    assert [shown(recording, moment)["seen"] for moment in (0, 1)] == ["[4, 3]", "[4, 3, 2]"]
    assert [each.key for each in recording.emits] == [2]
    assert shown(Recording(job, StageCall("reduce", 2), WATCH), 1)["(returns)"] == "8"


def test_a_replay_on_changed_input_says_so(db):
    documents = [{"_id": 1, "n": 1}, {"_id": 2, "n": 0}]
    body = "total += this.n;\nif (total) {\nemit(1, 1);\n}\nprint(1);"
    recording = recorded(db, body, documents, "{scope: {total: 0}}")
    db.command({"update": "c", "updates": [{"q": {"_id": 1}, "u": {"n": 0}}]})
    for moment in (1, 2):
        with pytest.raises(Error, match="the input has changed"):
            recording.evaluate(moment, ["total"], WATCH)


def test_functions_in_objects_loaded_files_and_system_js_have_their_places(db, tmp_path):
    (tmp_path / "lib.js").write_text("// Helpers.\nfunction half(x) {\n  return x / 2;\n}")
    stored = {"_id": "stored", "value": Code("function (x) {\n\n  return x;\n}")}
    db.command({"insert": "system.js", "documents": [stored]})
    db.command({"insert": "c", "documents": [{"_id": 1}]})
    text = """load("lib.js");
      var tools = {deep: {next: function (x) {
        return x + 1; }},
        less: (x) =>
          x - 1};
      db.c.mapReduce(function () { emit(1, tools.less(tools.deep.next(half(stored(8))))); },
        (k, v) => v[0], {scope: {half, tools}});"""
    recording = Recording(debuggee(db, text, folder=tmp_path), StageCall("map", 1), WATCH)
    points = [recording.point(moment) for moment in (1, 3, 5, 7)]
    assert [(each.function_name, str(each.place)) for each in points] == [
        ("stored", "stored line 3"),
        ("half", "lib.js line 3"),
        ("tools.deep.next", "line 3"),
        ("tools.less", "line 5"),
    ]


def test_an_editor_gets_values_by_line_and_under_the_pointer(job):
    recording = Recording(job, StageCall("map", 3), WATCH)
    beside = variables_by_line(recording.point(7), recording.variables(7, WATCH))
    assert {line: [v.name for v in each] for line, each in beside.items()} == {
        5: ["total"],
        6: ["i"],
    }

    def under(text):
        return hovered(recording, 3, SCRIPT, "", SCRIPT.index(text))

    assert [under(text) for text in ("x;", "length", "[i]")] == [
        ("x", 0),
        ("this.list.length", 1),
        ("this.list[i]", 1),
    ]
    assert under("sum = 0") is under("return 2") is None
