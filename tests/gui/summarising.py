"""Fills in Summarise with the mouse alone."""

from PySide6.QtCore import QDate
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCalendarWidget,
    QTableView,
    QToolButton,
)

from tests.gui.user import click, pick, select


class Analyst:
    """A user in front of the current tab's summary."""

    def __init__(self, user):
        self.user = user
        if tabs := getattr(user.tab, "page_tabs", None):
            click(tabs, tabs.tabRect(1).center())
        self.page = user.tab.summary if tabs else user.tab.page
        self.form = self.page.form
        self.wait()

    def wait(self):
        self.user.until(lambda: self.page.is_settled)

    @property
    def answer(self):
        self.wait()
        return list(self.page.results.view.model.documents)

    @property
    def rows(self):
        return [list(row.values()) for row in self.answer]

    @property
    def notices(self):
        self.wait()
        return [notice.text for notice in self.page.notices.notices]

    def group(self, path, part=None):
        keys = self.form.keys
        if keys.rows[-1].field.path:
            click(keys.add)
        pick(keys.rows[-1].field, path)
        if part:
            select(keys.rows[-1].part, part)

    def measure(self, kind, path=None, *, also=False):
        if also:
            click(self.form.measures.add)
        row = self.form.measures.rows[-1]
        select(row.kind, kind)
        if path:
            pick(row.field, path)

    def combine(self, caption, path):
        """Its button opens a menu that blocks, so the entry is triggered without that."""
        menu = self.form.measures.rows[-1].combine.menu()
        menu.aboutToShow.emit()
        [inner] = [action for action in menu.actions() if action.text() == caption]
        [entry] = [action for action in inner.menu().actions() if action.text() == path]
        entry.trigger()

    def join(self, collection):
        click(self.form.joins.add)
        select(self.form.joins.rows[-1].collection, collection)
        self.wait()
        return self.form.joins.rows[-1]

    def keep(self, column, value):
        self.wait()
        click(self.form.filters.add)
        select(self.form.filters.rows[-1].column, column)
        _pick_value(self.form.filters.rows[-1].value, value)

    def top(self, number):
        pick(self.form.arrangement.top, str(number))

    def pivot(self, name):
        select(self.form.arrangement.pivot, name)

    def where(self, path, operator, value):
        root = self.page.query.builder.root
        if root.rows[-1].field.currentText():
            self.push("Add condition")
        pick(root.rows[-1].field, path)
        select(root.rows[-1].operator, operator)
        _pick_value(root.rows[-1].value, value)
        self.user.until(lambda: self.page.asked and self.page.asked.query == self.page.query.text())

    def push(self, caption):
        self.wait()
        buttons = self.page.findChildren(QAbstractButton)
        [button] = [each for each in buttons if each.isVisible() and each.text() == caption]
        assert button.isEnabled()
        click(button)
        QApplication.processEvents()

    def click_cell(self, row, column):
        self.wait()
        table = self.page.results.view.table
        click(table.viewport(), table.visualRect(table.model().index(row, column)).center())
        self.wait()
        return self.page.results.behind


def _pick_value(editor, value):
    QApplication.processEvents()
    click(editor.line.findChild(QToolButton))
    if isinstance(value, QDate):
        _pick_day(QApplication.activePopupWidget().findChild(QCalendarWidget), value)
    else:
        popup = editor.completer.popup()
        indexes = (popup.model().index(n, 0) for n in range(popup.model().rowCount()))
        index = next(index for index in indexes if index.data() == value)
        popup.scrollTo(index)
        click(popup.viewport(), popup.visualRect(index).center())


def _pick_day(calendar, day):
    while gap := (day.year() - calendar.yearShown()) * 12 + day.month() - calendar.monthShown():
        click(calendar.findChild(QToolButton, f"qt_calendar_{'next' if gap > 0 else 'prev'}month"))
    days = calendar.findChild(QTableView)
    cells = (days.model().index(row, column) for row in range(1, 7) for column in range(7))
    first = next(n for n, cell in enumerate(cells) if cell.data() == 1)
    row, column = divmod(first + day.day() - 1, 7)
    click(days.viewport(), days.visualRect(days.model().index(row + 1, column)).center())
