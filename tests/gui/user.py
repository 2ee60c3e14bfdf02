"""Drives the window with clicks and keys, and reads what it shows."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QPoint, QPointF, QRect, Qt, QUrl
from PySide6.QtGui import QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
)

from mapfold.core.javascript.script.outline import outline_of
from mapfold.core.javascript.syntax import code_of
from mapfold.core.workspace import Workspace
from mapfold.gui.connections.dialog import PasswordDialog
from mapfold.gui.tabs.script.tab import ScriptTab
from mapfold.gui.windows import Windows

PATIENCE_MS = 20_000


def click(widget, *position):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, *position)


def click_link(sheet, text):
    cursor = sheet.document().find(text)
    assert cursor.charFormat().isAnchor()
    cursor.setPosition(cursor.selectionStart() + 2)
    sheet.setTextCursor(cursor)
    click(sheet.viewport(), sheet.cursorRect(cursor).center())


def press(widget, keys):
    QTest.keySequence(widget, QKeySequence(keys))


def type_text(widget, text):
    first, *others = text.split("\n")
    QTest.keyClicks(widget, first)
    for line in others:
        press(widget, "Return")
        QTest.keyClicks(widget, line)


def retype(widget, text):
    widget.setFocus()
    press(widget, "Ctrl+A")
    press(widget, "Backspace")
    type_text(widget, text)


def paste(widget, text):
    widget.setFocus()
    QApplication.clipboard().setText(text)
    press(widget, "Ctrl+A")
    press(widget, "Ctrl+V")


def select(choice, caption):
    """Open a drop-down list, and click one of its lines."""
    click(choice)
    view = choice.view()
    index = choice.model().index(choice.findText(caption), 0)
    assert index.isValid()
    view.scrollTo(index)
    position = view.visualRect(index).center()
    for place in (position + QPoint(40, 0), position):  # Qt ignores a click with no move before it.
        QTest.mouseMove(view.viewport(), place)
    click(view.viewport(), position)
    assert choice.currentText() == caption


def pick(box, path):
    """As `select`, for a list that can also be typed in."""
    click(box, QPoint(box.width() - 10, box.height() // 2))
    view = box.view()
    index = box.model().index(box.findText(path), 0)
    view.scrollTo(index)
    spot = view.visualRect(index).center()
    for place in (spot + QPoint(40, 0), spot):
        QTest.mouseMove(view.viewport(), place)
    click(view.viewport(), spot)
    assert box.currentText() == path


def place_of(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def headers(view):
    model = view.model
    return [model.headerData(n, Qt.Orientation.Horizontal) for n in range(model.columnCount())]


def rows(view):
    model = view.model
    columns = range(model.columnCount())
    return [[model.index(row, n).data() for n in columns] for row in range(model.rowCount())]


class User:
    def __init__(self, qtbot, path):
        self.qtbot = qtbot
        self.path = Path(path)
        self.launch()

    def launch(self):
        self.workspace = Workspace(self.path)
        self.db = self.workspace.database
        self.windows = Windows()
        self.window = self.windows.show(self.workspace)
        with self.qtbot.waitActive(self.window):
            self.window.activateWindow()
        self.wait()

    def leave(self):
        for window in list(self.windows.all.values()):
            window.tabs.discard_all()
            window.stop_and_close()

    def restart(self):
        assert self.window.close()
        self.launch()

    @property
    def tab(self):
        return self.window.tabs.current

    @property
    def titles(self):
        strip = self.window.tabs.strip
        captions = map(strip.caption, range(strip.count()))
        return [each.title + " •" * each.is_modified for each in captions]

    @property
    def listed(self):
        """The sidebar's lines, each with its count if it has one."""
        lines = self.window.browser.tree.lines()
        return [f"{item.node.text} {item.node.note}".strip() for item in lines]

    @property
    def dialog(self):
        return next((d for d in self.window.findChildren(QDialog) if d.isVisible()), None)

    def wait(self):
        """Until the window has done what it was asked, or needs an answer to go on."""
        QApplication.processEvents()
        self.until(lambda: not self.window.state.tasks.busy or self._is_asked())

    def _is_asked(self):
        is_running = isinstance(self.tab, ScriptTab) and self.tab.runner.stop
        return isinstance(self.dialog, PasswordDialog) or (
            is_running and isinstance(self.dialog, QMessageBox)
        )

    def until(self, is_true):
        self.qtbot.waitUntil(lambda: bool(is_true()), timeout=PATIENCE_MS)

    def line(self, name):
        """Where the sidebar's first line with this text is, once it is in view."""
        tree = self.window.browser.tree
        item = next(item for item in tree.lines() if item.node.text == name)
        tree.scrollToItem(item)
        return tree.visualItemRect(item).center()

    def preview(self, name):
        click(self.window.browser.tree.viewport(), self.line(name))
        self.wait()
        return self.tab

    def open(self, name):
        """Double-click it in the sidebar."""
        viewport, place = self.window.browser.tree.viewport(), self.line(name)
        click(viewport, place)
        QTest.mouseDClick(viewport, Qt.MouseButton.LeftButton, pos=place)
        self.wait()
        return self.tab

    def pick_from_popup(self, caption):
        menu = QApplication.activePopupWidget()
        [action] = [action for action in menu.actions() if _caption(action) == caption]
        assert action.isEnabled()
        click(menu, menu.actionGeometry(action).center())
        self.wait()

    def right_click(self, name, caption):
        """Choose from the menu of a line of the sidebar."""
        self.window.browser.tree.customContextMenuRequested.emit(self.line(name))
        self.pick_from_popup(caption)

    def click(self, caption, *, wait=True):
        """Click a button in the open dialog, or else in the window or its New menu."""
        buttons = (self.dialog or self.window).findChildren(QAbstractButton)
        matches = [b for b in buttons if b.isVisible() and _caption(b) == caption]
        entries = [a for a in self.window.browser.new.menu().actions() if _caption(a) == caption]
        if matches:
            # The empty window repeats some of the sidebar's buttons.
            matches = [b for b in matches if self.window.browser.isAncestorOf(b)] or matches
            [button] = [b for b in matches if b.isEnabled()]
            click(button)
        else:
            [entry] = entries
            assert entry.isEnabled()
            entry.trigger()
        if wait:
            self.wait()
            self.regain_focus()

    def choose(self, title, caption):
        [menu] = [
            m
            for m in self.window.menuBar().findChildren(QMenu)
            if m.title().replace("&", "") == title
        ]
        [action] = [action for action in menu.actions() if _caption(action) == caption]
        assert action.isEnabled()
        action.trigger()
        self.wait()

    def press(self, keys):
        press(self.window.focusWidget() or self.window, keys)
        self.wait()

    def run(self):
        self.click("Run")
        return rows(self.tab.view)

    @property
    def code(self):
        return self.tab.editor.text

    @property
    def footer(self):
        """What the job's footer says: the run's counts, or else its message."""
        footer = self.tab.footer
        return (footer.message if footer.message.isVisible() else footer.statistics.counts).text()

    def settle(self):
        """Until the job's tab has read its script, and all that follows from that is done."""
        state = self.window.state
        self.until(
            lambda: self.tab.document.is_settled and not (state.tasks.busy or state.background.busy)
        )

    def open_script(self, text, name="job.js"):
        """Write a file beside the workspace, and drop it on the window."""
        (path := self.path.with_name(name)).write_text(text, encoding="utf-8")
        self.drop(path)
        self.settle()
        return self.tab

    def write(self, script):
        """Paste over the job's whole text."""
        paste(self.tab.editor.editor, script)
        self.settle()

    def edit(self, old, new, *, settle=True):
        """Select the first `old` in the job's text, and paste `new` over it."""
        editor, start = self.tab.editor.editor, self.code.index(old)
        cursor = editor.textCursor()
        cursor.setPosition(start)
        cursor.setPosition(start + len(old), cursor.MoveMode.KeepAnchor)
        editor.setFocus()
        editor.setTextCursor(cursor)
        QApplication.clipboard().setText(new)
        press(editor, "Ctrl+V" if new else "Backspace")
        if settle:
            self.settle()

    def function(self, stage):
        """The text of the current step's map, reduce or finalize."""
        outline = outline_of(self.code)
        return code_of(outline.function(outline.calls[self.tab.document.number], stage))

    def write_function(self, stage, code, *, settle=True):
        """Paste over the current step's map, reduce or finalize. A missing finalize is added."""
        if stage == "finalize" and "finalize" not in self.code:
            self.add_option(f"finalize: {code}", settle=settle)
        else:
            self.edit(self.function(stage), code, settle=settle)

    def add_option(self, code, *, settle=True):
        """Write an option, such as `scope: {a: 1}`, before the call's `out`."""
        self.edit("out: ", f"{code}, out: ", settle=settle)

    def set_option(self, name, typed):
        """Type the query, the sort or the limit in the job's bar."""
        bar = self.tab.bar
        if name != "query":
            click(bar.order)
        field = bar.query if name == "query" else getattr(bar.input_popup, name)
        retype(field, typed + "\n")
        bar.input_popup.hide()
        self.regain_focus()
        self.settle()

    def set_input(self, label):
        select(self.tab.bar.input, label)
        self.settle()

    def set_output(self, mode, collection="", database=""):
        popup = self.tab.bar.output_popup
        click(self.tab.bar.output)
        select(popup.mode, mode)
        if collection:
            retype(popup.collection, collection)
            retype(popup.database, database)
        press(popup, "Escape")
        self.regain_focus()
        self.settle()

    def show_page(self, title):
        """Click one of the tabs over a job's results, whatever count follows its title."""
        bar = self.tab.results.tabBar()
        [index] = [n for n in range(bar.count()) if bar.tabText(n).split()[0] == title]
        click(bar, bar.tabRect(index).center())
        self.settle()

    def export(self, path, format="CSV"):
        """Finish the export dialog."""
        select(self.dialog.format, format)
        self.wait()
        self.click("Export")
        self.pick_file(path, self.dialog.findChild(QFileDialog))

    def pick_file(self, path, dialog=None):
        dialog = dialog or self.dialog
        assert isinstance(dialog, QFileDialog)
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        press(field, "Return")
        self.wait()
        self.regain_focus()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *buttons))
        self.wait()
        return self.dialog

    def stored(self, collection):
        reply = self.db.command({"find": collection, "projection": {"_id": 0}})
        return list(self.db.rows(reply))

    def enter_name(self, name):
        retype(self.dialog.findChild(QLineEdit), name)

    def regain_focus(self):
        # There is no window manager offscreen to do this when a dialog closes.
        if self.window.isVisible() and not self.dialog and not self.window.isActiveWindow():
            with self.qtbot.waitActive(self.window):
                self.window.activateWindow()
            self.wait()


def _caption(control):
    return control.text().replace("&", "").strip(" …")
