"""Preview and trace. Problems and translation are in test_checking.py."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

from tests.gui.test_checking import press_button
from tests.gui.user import click, click_link, rows, type_text

HELPED = """// Marks by class.
function initial(name) {
  var first = name[0];
  return name == "History" ? first.no.such : first;
}

db.student_scores.mapReduce(
  function () {
    emit(this.class, 1);
  },
  function (key, values) {
    return initial(key);
  },
  {scope: {initial: initial}, out: {inline: 1}}
);
"""


@pytest.fixture
def tab(user):
    tab = user.open("Students per class")
    user.show_page("Preview")
    return tab


def preview(user):
    panel = user.tab.insights.preview_page.content
    user.until(lambda: panel.isVisible() and user.tab.document.is_settled and panel.live.is_settled)
    user.settle()
    root = panel.tree.topLevelItem(0)
    name = f"{{_id: {root.child(0).text(1)}," if root else ""
    emits = [" → ".join(cells) for cells in rows(panel.emits.view)]
    return "\n".join([name, *emits, panel.sheet.toPlainText()])


def trace(user):
    return user.tab.insights.tracer.panel.calls


def click_cell(table, row, column):
    click(table.viewport(), table.visualRect(table.model().index(row, column)).center())


def click_row(tab, number):
    table = tab.view.table
    click(table.viewport(), place := table.visualRect(table.model().index(number, 0)).center())
    return place


def test_the_preview_follows_the_typing_and_keeps_calm(user, tab):
    assert "Algebra → 1" in preview(user)
    assert 'reduce("Algebra", [1, 1, 1, 1, 1, 1, 1, 1])\n→ 8' in preview(user)

    user.edit("this.class, 1);", '"<b>x</b>", this.score +')
    assert "line 4" in preview(user)
    assert "→ 8" in preview(user)
    assert not user.window.banner.text
    type_text(tab.editor.editor, " 1);")
    assert "<b>x</b> → 82" in preview(user)

    user.write_function("map", "function () { while (true) {} }")
    assert "endless" in preview(user)
    user.write_function("map", "function () { print(this.year); }")
    assert "printed  \n1" in preview(user)
    assert "emits nothing" in tab.insights.preview_page.content.emits.view.placeholder.advice.text()
    assert "reduce" not in preview(user)


def test_stepping_and_pinning(user, tab):
    panel = tab.insights.preview_page.content
    assert preview(user).startswith("{_id: 1,")
    assert not panel.previous.isEnabled()
    click(panel.next)
    click(panel.next)
    user.press("Alt+Up")
    assert preview(user).startswith("{_id: 2,")

    click(panel.pin)
    user.set_option("sort", "{_id: -1}")
    assert preview(user).startswith("{_id: 2,")
    assert panel.caption.text() == "Document {_id: 2}"
    click(panel.pin)
    assert preview(user).startswith("{_id: 2,")
    assert panel.caption.text() == "Document 39"
    user.set_option("query", "{_id: {$lt: 6}}")
    assert preview(user).startswith("{_id: 5,")


def test_the_preview_follows_the_data_and_rests_while_hidden(user, tab):
    def rename(name):
        update = {"q": {"_id": 1}, "u": {"$set": {"class": name}}}
        command = {"update": "student_scores", "updates": [update]}
        user.window.state.changes.run("rename", lambda db, watch: db.command(command, watch))
        user.wait()

    preview(user)
    rename("Art")
    assert "Art → 1" in preview(user)

    live = tab.insights.preview_page.content.live
    user.show_page("Rows")
    user.write_function("map", "function () { emit(this.class, 2); }")
    assert live.is_settled
    rename("Music")
    user.press("F6")
    assert "Music → 2" in preview(user)
    user.open("orders")
    tab.editor.replace_text(tab.editor.text.replace(", 2)", ", 3)"))
    user.until(lambda: tab.document.is_settled)
    assert live.is_settled


def test_an_error_opens_its_document_or_key(user, tab):
    user.write_function("map", "function () { if (this._id == 23) this.a.b; emit(this.class, 1); }")
    assert "map fails for another document" in preview(user)
    user.run()
    press_button(tab.insights.problems_page.content, "Preview this document")
    assert preview(user).startswith("{_id: 23,")
    assert "of undefined" in preview(user)

    user.write_function("map", "function () { emit(this.class, 1); }")
    user.write_function("reduce", 'function (key) {\n  return key == "History" ? key.a.b : 1; }')
    user.run()
    press_button(tab.insights.problems_page.content, "Preview this key")
    assert 'reduce("History", [1, ' in preview(user)
    click_link(tab.insights.preview_page.content.sheet, "line 4")
    assert tab.editor.editor.hasFocus()
    assert tab.editor.caret_line == 4


def test_the_preview_cites_a_helper_where_it_now_is(user, tab):
    user.write(HELPED)
    user.set_option("query", '{class: "History"}')
    assert "reduce  line 4\n" in preview(user)
    user.edit("// Marks", "\n\n// Marks")
    assert "reduce  line 6\n" in preview(user)
    assert "line 3" not in preview(user)


def test_a_trace_that_fails_cites_the_helper(user):
    tab = user.open_script(HELPED.replace('name == "History"', "name == 'Algebra' && many"))
    user.edit("initial(key)", "(many = values.length > 8, initial(key))")
    assert user.run()[0] == ["Algebra", "A"]
    user.db.command({"insert": "student_scores", "documents": [{"class": "Algebra"}]})
    user.click("Trace")
    assert "The job failed  line 4\nreduce, line 12" in trace(user).toPlainText().replace(
        "\u2028", "\n"
    )
    click_link(trace(user), "line 4")
    assert tab.editor.caret_line == 4


def test_a_row_is_traced_as_it_was_run(user):
    tab = user.open("Mean order by region")
    region, orders, _, mean = user.run()[0]
    user.write_function("map", "function () { emit(0, 0); }")
    user.click("Trace")
    panel, text = tab.insights.tracer.panel, trace(user).toPlainText()
    assert panel.emits.summary.text() == f"{orders} values from {orders} documents"
    assert f'finalize("{region}", {{orders: {orders}' in text
    assert f"mean: {mean}}}" in text
    assert panel.notice.isVisible()

    assert len(rows(panel.emits.view)) == int(orders)
    click_cell(panel.emits.view.table, 0, 0)
    assert preview(user).startswith("{_id: 1002,")


def test_the_menu_the_shortcut_and_the_selection_all_trace(user, tab):
    keys = [key for key, _ in user.run()]
    viewport, place = tab.view.table.viewport(), click_row(tab, 1)
    request = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, QPoint())
    QApplication.sendEvent(viewport, request)
    menu = tab.view.findChild(QMenu)
    [entry] = [action for action in menu.actions() if "Trace" in action.text()]
    click(menu, menu.actionGeometry(entry).center())
    user.wait()
    assert f'reduce("{keys[1]}"' in trace(user).toPlainText()

    user.regain_focus()
    click_row(tab, 2)
    user.until(lambda: f'reduce("{keys[2]}"' in trace(user).toPlainText())
    click_row(tab, 3)
    user.show_page("Preview")
    user.press("Ctrl+T")
    assert trace(user).isVisible()
    assert f'reduce("{keys[3]}"' in trace(user).toPlainText()


def test_traced_emits_have_the_odd_first_and_are_sorted_and_filtered(user, tab):
    user.db.command({"insert": "student_scores", "documents": [{"_id": 99, "class": "Algebra"}]})
    user.write_function("map", "function () { emit(this.class, {n: 1, half: this.score / 2}); }")
    user.write_function("reduce", "function (key, values) { return values[0]; }")
    user.run()
    user.click("Trace")
    user.settle()
    emits = tab.insights.tracer.panel.emits
    view = emits.view
    assert view.model.columns == [
        *[("_id",), ("value", "half"), ("value", "n")],
        *[("this", "class"), ("this", "score")],
    ]
    assert rows(view)[:2] == [
        ["99", "NaN", "1", "Algebra", "–"],
        ["1", "40.5", "1", "Algebra", "81"],
    ]
    assert emits.summary.text().endswith("1 odd first")

    view.table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    user.settle()
    assert rows(view)[-1][0] == "99"
    for text, found in [("nan", ["99"]), ("nothing", [])]:
        emits.filter.setText(text)
        user.settle()
        assert ([cells[0] for cells in rows(view)], emits.filter.isVisible()) == (found, True)


def test_the_log_is_searched_and_its_lines_lead_to_their_step_and_document_or_key(user):
    call = "db.student_scores.mapReduce(function () {{ {} emit(this.class, 1); }}, {}, {});\n"
    total = "function (k, v) {{ {} return Array.sum(v); }}"
    first = call.format("print('score', this.score);", total.format(""), "{out: {inline: 1}}")
    second = call.format("", total.format("print('of', v.length);"), "{out: {inline: 1}}")
    tab = user.open_script(f"print('start');\n{first}{second}")
    user.run()
    user.show_page("Log")
    page, log = tab.insights.log_page.content, tab.insights.log
    assert (page.summary.text(), log.index(0, 1).data()) == ("46 lines", "")
    page.table.setFocus()
    user.press("Ctrl+F")
    type_text(page.search, "_ID 23")
    assert page.summary.text() == "1 of 46 lines"
    click_cell(page.table, 0, 1)
    assert (preview(user).startswith("{_id: 23,"), tab.document.number) == (True, 0)

    user.show_page("Log")
    page.search.setText("history")
    click_cell(page.table, 0, 0)
    user.press("Ctrl+C")
    assert QApplication.clipboard().text() == "of 6"
    click_cell(page.table, 0, 1)
    assert ('reduce("History"' in preview(user), tab.document.number) == (True, 1)


def test_the_document_stays_while_the_script_is_half_typed(user, tab):
    preview(user)
    panel = tab.insights.preview_page.content
    fields = panel.tree.topLevelItem(0).childCount()
    user.edit("emit(", "emit((")
    preview(user)
    assert "syntax error" in panel.sheet.toPlainText()
    assert panel.tree.topLevelItem(0).childCount() == fields > 0
