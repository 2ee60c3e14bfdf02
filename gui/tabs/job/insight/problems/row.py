"""One problem in the list: its icon, words and line, its counterexample, and its buttons."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Sequence

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QFrame, QGridLayout, QLabel, QPushButton, QWidget

from mapfold.core.insight.check.report import Way
from mapfold.core.wording import shortened
from mapfold.gui import theme
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.editor.marks import LOOKS
from mapfold.gui.tabs.job.insight.problems.problem import Problem, ProblemAction
from mapfold.gui.widgets.buttons import link, picture
from mapfold.gui.widgets.layout import GAP, Item, column, frame, row
from mapfold.gui.widgets.text import label

ROW_INSET = QMargins(8, 8, 12, 10)
_LONGEST = 4000
_LONGEST_BESIDE = 16
_RUN = re.compile(r"[^\s&;<>]{30}")  # Qt breaks a line only between words.


class ProblemRow(QFrame):
    """Enter or a double click goes to its line. `step` names its step, in a script of several."""

    def __init__(
        self, problem: Problem, step: str, go_to: Callable[[], object], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.problem, self._go_to = problem, go_to
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(f"{problem.severity}: {problem.title}")
        self.setAccessibleDescription(problem.message)
        icon, tint = LOOKS[problem.severity]
        role = "muted" if problem.is_stale else ""
        remark = "from before the last change" if problem.is_stale else step
        head: list[Item] = [label(problem.title, role or "strong"), label(remark, "muted"), None]
        if place := problem.place:
            head.append(label(str(place), "muted") if place.file else link(str(place), go_to))
        parts: list[Item] = [
            row(*head),
            paragraph(problem.message, role, has_code=problem.severity != "error"),
        ]
        if problem.ways and not problem.is_stale:
            parts.append(_counterexample(problem.ways))
        if problem.advice and not problem.is_stale:
            parts.append(paragraph(problem.advice, "muted"))
        if problem.actions:
            parts.append(row(*map(_button, problem.actions), None, gap=2 * GAP))
        body = column(*parts, gap=6)
        sign = sign_of(icon, "faint" if problem.is_stale else tint)
        self.setLayout(row(column(sign, None), body, grow=body, gap=4, inset=ROW_INSET))

    def enabled_actions(self) -> Handlers:
        return {Action.COPY: self._copy}

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._go_to()
        else:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._go_to()

    def _copy(self) -> None:
        problem = self.problem
        ways = [f"{way.work} → {way.result}" for way in problem.ways]
        lines = [f"{problem.title}  {problem.place or ''}", problem.message, *ways, problem.advice]
        QApplication.clipboard().setText("\n".join(lines).strip())


def sign_of(icon: str, tint: str) -> QWidget:
    sign = picture()
    sign.setIcon(theme.icon(icon, tint))
    return sign


def paragraph(text: str, role: str = "", *, has_code: bool = True) -> QLabel:
    """Prose, with code between backticks. The rest of the text stays as it is."""
    escaped = _RUN.sub("\\g<0>\u200b", html.escape(shortened(text, _LONGEST), quote=False))
    families = ", ".join(f"'{family}'" for family in theme.code_font().families())
    font = f"font-family: {families}; font-size: 12px"
    marked = (
        re.sub(r"`([^`\n]+)`", rf'<span style="{font}">\1</span>', escaped) if has_code else escaped
    )
    widget = label(marked.replace("\n", "<br>"), role, wraps=True, shrinks=True)
    widget.setTextFormat(Qt.TextFormat.RichText)
    return widget


def _counterexample(ways: Sequence[Way]) -> QFrame:
    """The ways one above the other. Short results share a column, and long ones get a line."""
    grid = QGridLayout()
    grid.setHorizontalSpacing(GAP)
    grid.setVerticalSpacing(4)
    work, result = (max(map(len, texts)) for texts in zip(*ways, strict=True))
    is_stacked = result > _LONGEST_BESIDE
    for number, (way, role) in enumerate(zip(ways, ("", "error"), strict=True)):
        line, place = (2 * number + 1, 0) if is_stacked else (number, 1)
        grid.addWidget(_code(way.work), line - is_stacked, 0, 1, 1 + is_stacked)
        grid.addWidget(_code("→", "muted", wraps=False), line, place)
        grid.addWidget(_code(way.result, role), line, place + 1)
    for place, share in enumerate((0, 1) if is_stacked else (min(work + 2, 60), 0, result + 2)):
        grid.setColumnStretch(place, share)
    return frame("example", grid, QMargins(GAP, 6, GAP, 6))


def _code(text: str, role: str = "", *, wraps: bool = True) -> QLabel:
    cell, font = (
        label(_RUN.sub("\\g<0>\u200b", text), role, wraps=wraps, shrinks=wraps),
        theme.code_font(),
    )
    font.setPixelSize(12)
    cell.setObjectName("code")
    cell.setFont(font)
    cell.setAlignment(Qt.AlignmentFlag.AlignTop)
    return cell


def _button(action: ProblemAction) -> QPushButton:
    button = link(action.caption, action.call)
    if action.edits:
        button.setFlat(False)
        button.setIcon(theme.icon("auto-fix", "accent"))
        button.setToolTip("Edit the script. Undo takes it back.")
    return button
