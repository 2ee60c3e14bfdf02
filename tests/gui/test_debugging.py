"""Breakpoints, the Debug page and line counts."""

import pytest
from bson import Code
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QContextMenuEvent, QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from mapfold.core.insight.debugger.debuggee import StageCall
from mapfold.core.jobs.script import Script
from mapfold.gui.editor.gutter import visible_lines
from mapfold.gui.tabs.opening import add_script
from tests.gui.user import click, press, retype, type_text

SCRIPT = """function twice(x) {
  return 2 * x;
}
var map = function () {
  var v = {n: 0, all: this.list};
  for (var i = 0; i < 2; i++) {
    v.n += twice(this.list[i]);
  }
  if (this.never) return;
  emit(this.k, v.n);
};
var reduce = function (key, values) {
  return Array.sum(values);
};
db.c.mapReduce(map, reduce, {scope: {twice}, out: {inline: 1}});
"""


def open_script(user, text=SCRIPT):
    tab = add_script(user.window.tabs, Script(text))
    user.until(lambda: tab.document.is_settled)
    tab.editor.setFocus()
    return tab


@pytest.fixture
def tab(user):
    documents = [{"_id": n, "k": "ab"[n % 2], "list": [n, *range(10, 159)]} for n in range(6)]
    user.db.command({"insert": "c", "documents": documents})
    return open_script(user)


def beside(tab, line):
    editor = tab.editor.editor
    top = next(each.area for each in visible_lines(editor) if each.number == line).center().y()
    before = editor.gutter.columns[: editor.gutter.columns.index(editor.gutter.numbers)]
    return QPoint(sum(column.width() for column in before) + 5, top)


def set_condition(user, line, condition):
    gutter, place = user.tab.editor.editor.gutter, beside(user.tab, line)
    QApplication.sendEvent(gutter, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, place))
    prompt = user.tab.debugger.breakpoints.prompt
    retype(prompt.field, condition)
    press(prompt.field, "Return")
    return prompt


def debug(user, keys="Shift+F9"):
    user.press(keys)
    return user.tab.debugger.page.content


def section(tree, title):
    tops = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return next(top for top in tops if top.text(0) == title)


def members(item):
    return {item.child(n).text(0): item.child(n).text(1) for n in range(item.childCount())}


def variables(page, title="Variables"):
    return members(section(page.moment.variables, title))


def click_item(user, item):
    tree = item.treeWidget()
    tree.scrollToItem(item)
    click(tree.viewport(), tree.visualItemRect(item).center())
    user.wait()


def test_a_condition_finds_its_documents_and_the_keys_step_both_ways(user, tab):
    set_condition(user, 2, "x == 3 || x == 5")
    page, marks = debug(user), tab.debugger.marks
    assert (page.summary.text(), page.calls.currentText()) == (
        "2 of 6 documents",
        "1.  map {_id: 3}",
    )
    assert (marks.line, variables(page)) == (2, {"x": "3"})
    assert members(section(page.moment.history, "Call stack")) == {
        "twice": "line 2",
        "map": "line 7",
    }
    trail = []
    for keys in ("Shift+F11", "F10", "F11", "Ctrl+F10", "Ctrl+F10", "Ctrl+F11"):
        user.press(keys)
        trail.append(marks.line)
    assert trail == [6, 7, 2, 7, 6, 2]
    user.press("F5")  # It continues, and does not run the job.
    assert (page.calls.currentText(), variables(page)) == ("2.  map {_id: 5}", {"x": "5"})
    assert not tab.steps.current
    user.press("F5")
    assert members(section(page.moment.history, "Emits so far")) == {'"b"': "30"}
    user.choose("Debug", "End debugging")
    assert marks.line is None
    user.press("F5")
    assert tab.steps.current


def test_trees_mark_changes_stay_open_and_fetch_the_rest(user, tab):
    click(tab.editor.editor.gutter, beside(tab, 7))
    page = debug(user)
    tree = page.moment.variables
    section(tree, "Variables").child(0).setExpanded(True)
    for _ in range(3):
        user.press("F10")
    n, everything = (section(tree, "Variables").child(0).child(at) for at in (0, 1))
    assert (n.text(1), n.row.before.text, everything.row.before) == ("20", "0", None)
    assert [each.name for each in tab.debugger.marks.values[5]] == ["v"]
    everything.setExpanded(True)
    while "more" in (last := everything.child(everything.childCount() - 1)).text(0):
        click_item(user, last)
    assert list(members(everything)) == [str(at) for at in range(150)]


def test_watches_hover_and_the_stack(user, tab):
    click(tab.editor.editor.gutter, beside(tab, 2))
    page = debug(user)
    type_text(page.moment.new_watch, "x + 1\nthis._id\n")
    user.wait()
    assert variables(page, "Watches") == {"x + 1": "1", "this._id": "undefined"}
    click_item(user, section(page.moment.history, "Call stack").child(1))
    assert variables(page, "Watches") == {"x + 1": "x is not defined", "this._id": "0"}
    assert tab.debugger.marks.line == 7
    click_item(user, section(page.moment.variables, "Watches").child(0))
    press(page.moment.variables, "Delete")
    user.wait()
    assert list(variables(page, "Watches")) == ["this._id"]

    editor = tab.editor.editor
    place = editor.cursorRect(editor.document().find("emit(this.")).center() + QPoint(3, 0)
    QApplication.sendEvent(editor.viewport(), QHelpEvent(QEvent.Type.ToolTip, place, place))
    user.until(lambda: "this.k = &quot;a&quot;" in QToolTip.text())


def test_breakpoints_follow_edits_outdate_a_session_and_last_a_restart(user, tab):
    tab.editor.go_to_line(10)
    user.press("F9")
    assert "syntax error" in set_condition(user, 13, "key ==").fault.text()
    set_condition(user, 13, "key == 'b'")
    page = debug(user)
    assert page.summary.text() == "6 of 6 documents, 1 of 2 keys in reduce"
    tab.editor.go_to_line(4)
    type_text(tab.editor.editor, "\n")
    assert (page.notice.text(), tab.debugger.marks.line) == ("The script has changed since.", None)
    user.click("Debug again")
    user.until(lambda: tab.debugger.marks.line == 11)
    user.restart()
    assert user.tab.debugger.breakpoints.conditions == {11: "", 14: "key == 'b'"}


def test_without_a_breakpoint_it_starts_at_the_first_document(user, tab):
    page = debug(user)
    assert (page.summary.text(), tab.debugger.marks.line) == ("6 documents", 5)
    user.press("Alt+PgDown")
    assert variables(page)["this"].startswith("{_id: 1, ")
    tab.debugger.open_call(StageCall("map", 4), lambda cursor: 4)
    user.wait()
    assert (tab.debugger.marks.line, variables(page)["(returns)"]) == (2, "8")


def test_a_search_says_why_it_found_nothing(user, tab):
    set_condition(user, 10, "this.a.b")
    click(tab.editor.editor.gutter, beside(tab, 15))
    page = debug(user)
    assert page.placeholder.heading.text() == "No call reaches a breakpoint"
    assert "line 10 threw 6 times, first in map {_id: 0}" in page.faults.text()
    assert "line 15 is in no function" in page.faults.text()


def test_a_runs_error_opens_at_the_statement_that_threw(user, tab):
    user.edit("2 * x", "x == 4 ? x.a.b : x")
    user.run()
    user.click("Open in the debugger")
    page = tab.debugger.page.content
    assert (tab.debugger.marks.line, variables(page)["x"]) == (2, "4")
    assert page.faults.text().startswith("This call throws at line 2: cannot read property 'b'")


def test_a_row_leads_into_its_reduce(user, tab):
    user.run()
    tab.view.select_first()
    user.choose("Debug", "Step into this row’s reduce")
    assert variables(tab.debugger.page.content) == {"key": '"a"', "values": "[20, 24, 28]"}


def test_a_stored_function_is_shown_beside_the_variables(user, tab):
    stored = {"_id": "stored", "value": Code("function (x) {\n  return x;\n}")}
    user.db.command({"insert": "system.js", "documents": [stored]})
    user.edit("{n: 0,", "{n: stored(0),")
    page = debug(user)
    user.press("F11")
    other = page.other_file
    assert (other.isVisible(), other.editor.code, other.marks.line) == (
        True,
        str(stored["value"]),
        2,
    )
    assert tab.debugger.marks.line == 5
    user.press("Shift+F11")
    assert not other.isVisible()


def test_stop_ends_a_search(user, tab):
    user.edit("if (this.never) return;", "while (this._id == 5);")
    click(tab.editor.editor.gutter, beside(tab, 10))
    press(tab.editor.editor, "Shift+F9")
    user.until(lambda: tab.debugger.session.debuggee)
    user.press("Shift+F5")
    assert tab.debugger.page.content.placeholder.heading.text() == "Stopped"


def test_line_counts_show_until_the_next_edit(user, tab):
    user.edit("if (this.never) return;", "if (this.never)\n return;")
    user.choose("Debug", "Show or hide line counts")
    counts = tab.debugger.counts
    assert counts.tip(2).startswith("Ran 12 times, over 6 documents")
    assert counts.tip(10) == "Never ran, over 6 documents"
    assert not tab.editor.grab().isNull()
    assert counts.width()
    type_text(tab.editor.editor, " ")
    assert not counts.width()
