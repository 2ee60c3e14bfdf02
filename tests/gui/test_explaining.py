"""Preview, trace and hints. Check and translate are in test_checking.py."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QMenu

from tests.gui.user import click, click_link, paste, retype, type_text

SCRIPT = """var pass = 60;
db.student_scores.mapReduce(
  function () {
    emit(this.score >= pass, 1);
  },
  function (key, values) { return Array.sum(values); },
  {out: {inline: 1}}
);"""


@pytest.fixture
def preferences():
    return {}


@pytest.fixture
def tab(user):
    tab = user.open("Students per class")
    user.until(lambda: tab.insights.preview_page.is_made)
    return tab


def preview(user):
    panel = user.tab.insights.preview_page.content
    user.until(lambda: panel.isVisible() and panel.live.is_settled)
    return panel.sheet.toPlainText()


def trace(user):
    return user.tab.insights.trace_page.content.sheet


def click_row(tab, number):
    table = tab.view.table
    click(table.viewport(), place := table.visualRect(table.model().index(number, 0)).center())
    return place


def test_the_preview_follows_the_typing_and_keeps_calm(user, tab):
    assert '"Algebra" → 1' in preview(user)
    assert 'reduce("Algebra", [1, 1, 1, 1, 1, 1, 1, 1])\n→ 8' in preview(user)

    retype(tab.code["map"], 'function () { emit("<b>x</b>", this.score +')
    assert "line 1" in preview(user)
    assert "→ 8" in preview(user)
    assert not tab.banner.text
    type_text(tab.code["map"], " 1); }")
    assert '"<b>x</b>" → 82' in preview(user)

    paste(tab.code["map"], "function () { while (true) {} }")
    assert "endless" in preview(user)
    paste(tab.code["map"], "function () { print(this.year); }")
    assert "emits nothing for this document\nprinted  \n1" in preview(user)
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
    paste(tab.form.sort, "{_id: -1}")
    assert preview(user).startswith("{_id: 2,")
    assert panel.caption.text() == "Document {_id: 2}"
    click(panel.pin)
    assert preview(user).startswith("{_id: 2,")
    assert panel.caption.text() == "Document 39"
    paste(tab.form.query, "{_id: {$lt: 6}}")
    assert preview(user).startswith("{_id: 5,")


def test_the_preview_follows_the_data_and_rests_while_hidden(user, tab):
    def rename(name):
        update = {"q": {"_id": 1}, "u": {"$set": {"class": name}}}
        command = {"update": "student_scores", "updates": [update]}
        user.window.state.changes.run("rename", lambda db, watch: db.command(command, watch))
        user.wait()

    preview(user)
    rename("Art")
    assert '"Art" → 1' in preview(user)

    live = tab.insights.preview_page.content.live
    user.press("Ctrl+Shift+B")
    assert not tab.insights.pane.isVisible()
    paste(tab.code["map"], "function () { emit(this.class, 2); }")
    assert live.is_settled
    rename("Music")
    user.click("Preview")
    assert '"Music" → 2' in preview(user)
    user.open("orders")
    tab.code["map"].replace_code("")
    assert live.is_settled


def test_an_error_opens_its_document_or_key(user, tab):
    paste(tab.code["map"], "function () { if (this._id == 23) this.a.b; emit(this.class, 1); }")
    assert "map fails for another document" in preview(user)
    user.run()
    assert preview(user).startswith("{_id: 23,")
    assert "of undefined" in preview(user)

    paste(tab.code["map"], "function () { emit(this.class, 1); }")
    paste(tab.code["reduce"], 'function (key) {\n  return key == "History" ? key.a.b : 1; }')
    user.run()
    assert 'reduce("History", [1, ' in preview(user)
    tab.code["map"].setFocus()
    click_link(tab.insights.preview_page.content.sheet, "line 2")
    assert tab.code["reduce"].hasFocus()


def test_a_row_is_traced_as_it_was_run(user):
    tab = user.open("Mean order by region")
    region, orders, _, mean = user.run()[0]
    paste(tab.code["map"], "function () { emit(0, 0); }")
    user.click("Trace")
    panel, text = tab.insights.trace_page.content, trace(user).toPlainText()
    assert f"{orders} documents emitted {orders} values" in text
    assert f'finalize("{region}", {{orders: {orders}' in text
    assert text.endswith(f"mean: {mean}}}")
    assert panel.notice.isVisible()

    click_link(trace(user), "Show ")
    assert trace(user).toPlainText().count("_id: ") == int(orders)
    trace(user).verticalScrollBar().setValue(0)
    click_link(trace(user), "_id: 1002")
    assert preview(user).startswith("{_id: 1002,")


def test_the_menu_the_shortcut_and_the_selection_all_trace(user, tab):
    keys = [key for key, _ in user.run()]
    viewport, place = tab.view.table.viewport(), click_row(tab, 1)
    request = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, QPoint())
    QApplication.sendEvent(viewport, request)
    menu = tab.view.findChild(QMenu)
    click(menu, menu.actionGeometry(menu.actions()[-1]).center())
    user.wait()
    assert f'reduce("{keys[1]}"' in trace(user).toPlainText()

    user.regain_focus()
    click_row(tab, 2)
    user.until(lambda: f'reduce("{keys[2]}"' in trace(user).toPlainText())
    user.click("Preview")
    click_row(tab, 3)
    user.press("Ctrl+T")
    assert trace(user).isVisible()
    assert f'reduce("{keys[3]}"' in trace(user).toPlainText()


def hints(user):
    hint_finder = user.tab.insights.hint_finder
    user.until(lambda: hint_finder.result.answer is not None)
    return hint_finder.list.rows if hint_finder.list.isVisible() else []


def test_a_hint_leads_to_its_line(user, tab):
    paste(tab.code["map"], 'function () {\n  emit(1, this.scoer + this["<b>x</b>"]);\n}')
    user.run()
    texts = [row.message.text() for row in hints(user)]
    assert any("scoer" in text and "score" in text for text in texts)
    assert any("<b>x</b>" in text for text in texts)
    tab.code["reduce"].setFocus()
    click(hints(user)[0])
    assert tab.code["map"].hasFocus()
    assert tab.code["map"].textCursor().blockNumber() == 1


def test_an_outer_variable_is_moved_to_scope_and_back(user, tab):
    paste(tab.code["map"], SCRIPT)
    user.wait()
    assert user.run() == []
    assert "pass" in hints(user)[0].message.text()
    user.click("Move to scope")
    assert "pass: 60" in tab.code["scope"].code
    assert hints(user) == []
    click(tab.banner.button)
    assert not tab.code["scope"].code
    assert hints(user)
    user.click("Move to scope")
    assert [key for key, _ in user.run()] == ["false", "true"]
