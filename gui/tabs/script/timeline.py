"""A job's saved versions and runs in order of time, each with its difference from the text now."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from mapfold.core.jobs.history import Run
from mapfold.core.jobs.library import Version
from mapfold.core.watch import Watch
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.statistics import duration
from mapfold.gui.widgets.dialogs import Dialog
from mapfold.gui.widgets.layout import GAP, INSET, column, splitter
from mapfold.gui.widgets.text import ElidedLabel

_TINTS = {"+": "success_tint", "-": "error_tint"}
_CONTEXT_LINES = 3


class TimelineEntry(NamedTuple):
    """A version, or a run with the parameters that it was given."""

    when: datetime
    summary: str
    icon: tuple[str, str]
    text: str
    parameters: dict[str, str]


class TimelineDialog(Dialog):
    restored = TypedSignal[TimelineEntry]()
    baseline_chosen = TypedSignal[TimelineEntry]()

    def __init__(
        self, state: WindowState, title: str, author: str, text: str, parent: QWidget
    ) -> None:
        super().__init__(parent, f"Timeline of {title}")
        self.resize(980, 600)
        self.entries: list[TimelineEntry] = []
        self._text = text
        self.list = QListWidget()
        self.list.setObjectName("timeline")
        self.list.setAccessibleName("Versions and runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.caption = ElidedLabel()
        self.caption.setText("Reading…")
        self.difference = QPlainTextEdit(readOnly=True)
        self.difference.setAccessibleName("What Restore would change")
        self.difference.setFont(theme.code_font())
        self.difference.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.pin = buttons.addButton("Use as baseline", QDialogButtonBox.ButtonRole.ActionRole)
        self.pin.setToolTip("Run this version on today's data, writing nothing, and pin its rows")
        self.restore = buttons.addButton("Restore", QDialogButtonBox.ButtonRole.AcceptRole)
        sides = splitter(Qt.Orientation.Horizontal, (self.list, 3), (self.difference, 7))
        self.setLayout(column(self.caption, sides, buttons, grow=sides, gap=GAP, inset=INSET))

        self.list.currentRowChanged.connect(self._show_entry)
        self.restore.clicked.connect(lambda: self.restored.emit(self._chosen))
        self.pin.clicked.connect(lambda: self.baseline_chosen.emit(self._chosen))
        self.pin.clicked.connect(self.accept)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._enable(False)

        def read(watch: Watch) -> list[TimelineEntry]:
            versions = map(_version_entry, state.workspace.jobs.versions(author))
            runs = map(_run_entry, state.workspace.history.latest(author))
            return sorted([*versions, *runs], key=lambda entry: entry.when, reverse=True)

        state.tasks.start(read, self._list_entries, state.notifications.error, owner=self)

    @property
    def _chosen(self) -> TimelineEntry:
        return self.entries[self.list.currentRow()]

    def _enable(self, is_enabled: bool) -> None:
        for button in (self.pin, self.restore):
            button.setEnabled(is_enabled)

    def _list_entries(self, entries: list[TimelineEntry]) -> None:
        self.entries = entries
        self.caption.setText("This job has not been saved or run yet.")
        for entry in entries:
            text = f"{entry.summary}\n{entry.when:%Y-%m-%d %H:%M:%S}"
            QListWidgetItem(theme.icon(*entry.icon), text, self.list)
        self.list.setCurrentRow(0)

    def _show_entry(self) -> None:
        entry = self._chosen
        self._enable(True)
        lines = list(_difference(self._text, entry.text))
        given = "".join(f"  {name} = {value}" for name, value in entry.parameters.items())
        said = "Restore would make these changes." if lines else "The text is the same as now."
        self.caption.setText(f"{said}  Run with{given}" if given else said)
        self.difference.clear()
        cursor = QTextCursor(self.difference.document())
        cursor.beginEditBlock()
        for sign, text in lines or [(" ", line) for line in entry.text.split("\n")]:
            block, look = QTextBlockFormat(), QTextCharFormat()
            if sign in _TINTS:
                block.setBackground(theme.colour(_TINTS[sign]))
            elif sign == "⋯":
                look.setForeground(theme.colour("faint"))
            cursor.setBlockFormat(block)
            cursor.insertText(f"{sign} {text}\n", look)
        cursor.setBlockFormat(QTextBlockFormat())
        cursor.endEditBlock()
        self.difference.moveCursor(QTextCursor.MoveOperation.Start)


def _difference(now: str, then: str) -> Iterator[tuple[str, str]]:
    """Each line's sign and text, with a heading before each group of changes."""
    old, new = now.split("\n"), then.split("\n")
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT_LINES):
        yield "⋯", f"line {group[0][1] + 1}"
        for kind, start, end, new_start, new_end in group:
            yield from ((" " if kind == "equal" else "-", line) for line in old[start:end])
            yield from (("+", line) for line in new[new_start:new_end] if kind != "equal")


def _version_entry(version: Version) -> TimelineEntry:
    icon = ("content-save-outline", "accent")
    return TimelineEntry(version.saved.astimezone(), "Saved", icon, version.text, {})


def _run_entry(run: Run) -> TimelineEntry:
    rows = f"{counted(run.counts['output'], 'row')} " if "output" in run.counts else ""
    summary, icon = f"Ran: {rows}in {duration(run.milliseconds)}", ("play", "success")
    if run.error:
        summary, icon = f"Failed: {run.error.splitlines()[0]}", ("alert-circle", "error")
    return TimelineEntry(run.started.astimezone(), summary, icon, run.text, run.parameters)
