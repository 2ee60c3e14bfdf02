"""Odd values in a job's rows: their marks, their entries under Problems, and Why?."""

import pytest

from mapfold.core.javascript.source import SourcePlace
from tests.gui.test_steps import choose_step
from tests.gui.user import click, click_link, headers

SCRIPT = """var BONUS = {usual: 1};
function bonus(kind) {
  return BONUS[kind];
}
db.things.mapReduce(
  function () {
    var unused = this.absent * 2, total = 0;
    for (var kind of this.kinds) total += bonus(kind);
    emit(this._id, {zip: this.zip, none: null, note: this.note, totals: [1, total]});
  },
  function (key, values) { return values[0]; },
  {scope: {BONUS: BONUS, bonus: bonus}, out: {inline: 1}}
);
"""
REASON = 'BONUS["rare"] is undefined (line 3), so total += bonus(kind) is NaN (line 8)'


@pytest.fixture
def tab(user):
    things = [{"_id": n, "zip": "01234", "note": "", "kinds": ["usual"]} for n in range(600)]
    things[590] |= {"name": "Far down", "kinds": ["usual", "usual", "rare"]}
    del things[1]["note"]
    user.db.command({"insert": "things", "documents": things})
    tab = user.open_script(SCRIPT)
    user.run()
    user.settle()
    return tab


def cell(tab, row, name):
    return tab.view.model.index(row, headers(tab.view).index(name))


def click_cell(user, row, name):
    table = user.tab.view.table
    table.scrollTo(index := cell(user.tab, row, name))
    click(table.viewport(), table.visualRect(index).center())
    user.wait()


def answer(tab):
    return tab.why.panel.sheet.toPlainText()


def test_values_out_of_view_are_listed_and_nothing_is_green(user, tab):
    problems = tab.insights.problems
    listed = [
        (each.title, each.place.line) for each in problems.current if each.severity == "warning"
    ]
    assert listed == [("Not a number", 3), ("Undefined", 9)]
    assert not problems.verdict.is_clean
    user.edit("{usual: 1}", "{usual: 1, rare: 2}")
    assert not [each for each in problems.current if each.severity == "warning"]


def test_one_click_names_the_document_and_shows_the_line(user, tab):
    for name in ("value.zip", "value.none"):
        click_cell(user, 1, name)
        assert tab.why.result.asked is None
    click_cell(user, 1, "value.note")
    assert "this.note is undefined (line 9). The document has no field note." in answer(tab)
    assert "{_id: 1," in answer(tab)
    assert tab.editor.caret_line == 9


def test_the_keyboard_reaches_a_value_in_an_array_and_the_debugger_opens_there(user, tab):
    while tab.view.model.has_more:
        tab.view.table.scrollToBottom()
        user.wait()
    tab.view.setFocus()
    tab.view.table.setCurrentIndex(cell(tab, 590, "value.totals"))
    user.press("Return")
    user.press("Down")
    user.press("Return")
    assert REASON in answer(tab)
    assert "Far down" in answer(tab)
    click_link(tab.why.panel.sheet, "Open in the debugger")
    user.settle()
    cursor = tab.debugger.session.cursor
    assert cursor.recording.point(cursor.moment).place == SourcePlace(3)
    visits = [
        m
        for m in range(cursor.last)
        if cursor.recording.point(m) is cursor.recording.point(cursor.moment)
    ]
    assert (len(visits), cursor.moment) == (3, visits[-1])


def test_the_shortcut_finds_the_first_odd_value_and_a_run_closes_the_answer(user, tab):
    tab.view.setFocus()
    user.press("Ctrl+Shift+Y")
    assert "note is undefined" in answer(tab)
    user.run()
    assert not tab.why.panel.isVisible()


def test_lines_follow_an_edit_that_only_moves_them(user, tab):
    user.edit("var BONUS", "// Bonuses.\nvar BONUS")
    click_cell(user, 1, "value.note")
    assert "(line 10)" in answer(tab)
    assert tab.editor.caret_line == 10


def test_check_finds_them_without_a_run(user):
    tab = user.open_script(
        "db.student_scores.mapReduce(function () { emit(1, this.score / 0) }, "
        "function (k, v) { return Array.sum(v) }, {out: {inline: 1}})"
    )
    user.click("Check")
    user.settle()
    assert [each.title for each in tab.insights.problems.current] == ["Infinity"]


def test_a_pinned_key_can_be_clicked(user, tab):
    user.edit("emit(this._id,", "emit(this.name,")
    user.run()
    user.settle()
    click_cell(user, 0, "_id")
    assert "The key is undefined" in answer(tab)
    assert "{_id: 0," in answer(tab)


def test_an_answer_keeps_its_links_while_another_step_is_current(user):
    tab = user.open_script(
        "db.orders.mapReduce(function () { emit(1, this.no * 2); }, (k, v) => v[0], {out: 'a'});\n"
        "db.a.mapReduce(function () { emit(1, this.value); }, (k, v) => v[0], {out: 'b'});\n"
    )
    user.run()
    user.settle()
    user.press("Ctrl+Shift+Y")
    user.settle()
    assert tab.document.number == 1
    choose_step(user, 0)
    assert not tab.why.panel.notice.isVisible()
    assert "Open in the debugger" in answer(tab)
    user.edit("this.value", "0")
    assert tab.why.panel.notice.isVisible()
    assert tab.why.panel.notice.text() == "The job has changed since."


@pytest.mark.parametrize(
    ("emitted", "reduce", "listed"),
    [
        ("this.totl", "return Array.sum(v);", [("Not a number", "Did you mean `total`?")]),
        ("1", "Array.sum(v);", [("Undefined", "no `return`")]),
        ("least", "return 1;", [("The run failed", "belongs in scope")]),
        ("[least, this.zz]", "return 1;", [("The run failed", "scope"), ("No such field", "")]),
        ("[t = this.totl,\nt.toFixed()]", "return 1;", [("The run failed", "`total`?")]),
        ("{a: t = this.totl, b: t * 2}", "return v[0];", [("Undefined", "`total`?")]),
        (
            "[1].map(function () { return this.total * 2; })[0]",
            "return v[0];",
            [("Not a number", "arrow")],
        ),
        ("String(this.total)", "return Array.sum(v);", [("Numbers glued into text", "Number(")]),
        (
            "{n: 1}",
            "var s = 0; for (var x of v) s += x; return s;",
            [("Map and reduce disagree", "x.n")],
        ),
    ],
)
def test_a_slip_is_listed_once_with_its_hint_as_the_cure(user, emitted, reduce, listed):
    functions = f"function () {{ var t; emit(1, {emitted}); }},\nfunction (k, v) {{ {reduce} }}"
    problems = user.open_script(
        f"db.orders.mapReduce({functions}, {{out: 'a'}});"
    ).insights.problems
    user.run()
    user.until(lambda: any(exam.hinting.answer for exam in problems.analyzer.analyses.values()))
    user.settle()
    assert [each.title for each in problems.all] == [title for title, _ in listed]
    assert all(cure in each.advice for each, (_, cure) in zip(problems.all, listed, strict=True))
