"""The browser's lines."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTreeWidgetItem

from mapfold.core.jobs.history import Run
from mapfold.gui import theme
from mapfold.gui.state.contents import Subject
from mapfold.gui.widgets.text import RIGHT, tooltip

_DEPTH = Qt.ItemDataRole.UserRole
_STEP = 12


class BrowserLine(QTreeWidgetItem):
    def __init__(
        self, name: str, icon: QIcon, note: str = "", about: str = "", depth: int = 0
    ) -> None:
        super().__init__([name, note])
        self.setIcon(0, icon)
        self.setData(0, _DEPTH, depth)
        for place in (0, 1):
            self.setToolTip(place, tooltip(about) if about else "")
        self.setForeground(1, theme.colour("muted"))
        self.setTextAlignment(1, RIGHT)


class SubjectLine(BrowserLine):
    """A line that opens a tab: a collection, a saved job or a past run."""

    def __init__(
        self, subject: Subject | Run, name: str, icon: QIcon, count: str = "", depth: int = 0
    ) -> None:
        about = _account(subject) if isinstance(subject, Run) else subject.label
        super().__init__(name, icon, count, about, depth)
        self.subject = subject


class ButtonLine(BrowserLine):
    """A line that does something when clicked. It has the menu of its `connection`, if any."""

    call: Callable[[], object]
    connection = ""

    def doing(self, call: Callable[[], object], connection: str = "") -> ButtonLine:
        self.call, self.connection = call, connection
        return self


class ErrorLine(QTreeWidgetItem):
    """A line with an error's message, which wraps."""

    def __init__(self, message: str) -> None:
        super().__init__()
        self.message = message
        self.setFlags(Qt.ItemFlag.ItemIsEnabled)
        self.setData(0, Qt.ItemDataRole.AccessibleTextRole, message)


class Indenter(QStyledItemDelegate):
    """Indents a line's content, and leaves its highlight the whole width."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if index.column():
            option.decorationPosition = QStyleOptionViewItem.Position.Right
        if not (depth := index.data(_DEPTH)):
            return
        size = option.decorationSize
        # A pixmap can be aligned, where a font's icon is centred in whatever room it has.
        option.icon = QIcon(option.icon.pixmap(size, option.widget.devicePixelRatioF()))
        option.decorationSize = QSize(size.width() + _STEP * depth, size.height())
        option.decorationAlignment = RIGHT


def run_entry(run: Run) -> SubjectLine:
    started = run.started.astimezone()
    when = f"{started:%H:%M}" if started.date() == date.today() else f"{started.day} {started:%b}"
    rows = f"{run.counts['output']:,}" if "output" in run.counts else ""
    entry = SubjectLine(run, f"{when}  {run.name}", theme.icon("history"), rows)
    if run.error:
        entry.setIcon(0, theme.icon("alert-circle-outline", "error"))
        entry.setData(0, Qt.ItemDataRole.AccessibleDescriptionRole, "Failed")
    return entry


def _account(run: Run) -> str:
    counts = " → ".join(f"{count:,} {stage}" for stage, count in run.counts.items())
    when = f"{run.started.astimezone():%Y-%m-%d %H:%M:%S}, {run.milliseconds:,.0f} ms"
    where = f"On {run.connection}" if run.connection else ""
    return "\n".join(filter(None, [run.name, where, when, run.error[:400] or counts]))
