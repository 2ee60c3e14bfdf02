"""In the gutter, how often each line ran and its share of the time. Unused lines are dim."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, QRect, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from mapfold.core.errors import Error, ErrorCode
from mapfold.core.insight.debugger.profile import LineProfile, Profile, profile
from mapfold.core.jobs.script import Step
from mapfold.core.wording import counted
from mapfold.gui import theme
from mapfold.gui.editor.editor import CodeEditor
from mapfold.gui.editor.gutter import GutterColumn, VisibleLine, visible_lines
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.tabs.job.debugger.session import debuggee_of
from mapfold.gui.tabs.job.insight.context import JobContext
from mapfold.gui.widgets.text import RIGHT

_PADDING = 6
_PATIENCE_MS = 1000


class LineCounts(QObject, GutterColumn):
    """They go with the next edit, which may move lines or change what runs."""

    changed = Signal()

    def __init__(self, context: JobContext, editor: CodeEditor) -> None:
        super().__init__(editor)
        self.lines: dict[int, LineProfile] = {}
        self._context, self._editor = context, editor
        self._measuring = LatestTask(context.state.tasks, self)
        self._slow = debounced(self, _PATIENCE_MS, self._say_counting)
        self._scope, self._seconds, self._longest = "", 0.0, 0.0
        editor.gutter.columns.insert(0, self)
        editor.overlays.insert(0, self._dim)
        context.document.edited.connect(self.hide)

    @property
    def is_on(self) -> bool:
        return bool(self.lines) or self._measuring.is_running

    @property
    def stops(self) -> list[Callable[[], None]]:
        return [self._measuring.cancel] if self._measuring.is_running else []

    def measure(self, step: Step) -> None:
        prepare = partial(debuggee_of, self._context, step)
        failed = partial(self._fail, step)
        self._measuring.start(lambda watch: profile(prepare(watch), watch), self._take, failed)
        self._slow.start()
        self.changed.emit()

    def hide(self) -> None:
        if self.is_on:
            self._measuring.abandon()
            self._show({})

    def width(self) -> int:
        if not self.lines:
            return 0
        widest = f"{max(line.count for line in self.lines.values()):,}"
        return QFontMetrics(self._font()).horizontalAdvance(widest + " 100%") + 2 * _PADDING

    def paint(self, painter: QPainter, line: VisibleLine, cell: QRect) -> None:
        if not (found := self.lines.get(line.number)):
            return
        heat = QColor(theme.colour("orange"))
        heat.setAlphaF(0.28)
        length = round(cell.width() * found.seconds / self._longest) if self._longest else 0
        painter.fillRect(QRect(cell.left(), cell.top() + 1, length, cell.height() - 1), heat)
        painter.save()
        painter.setFont(self._font())
        painter.setPen(theme.colour("muted" if found.count else "faint"))
        share = painter.fontMetrics().horizontalAdvance(" 100%")
        painter.drawText(cell.adjusted(0, 0, -_PADDING - share, 0), RIGHT, f"{found.count:,}")
        if self._share(found) >= 0.01:
            painter.setPen(theme.colour("orange"))
            painter.drawText(cell.adjusted(0, 0, -_PADDING, 0), RIGHT, f"{self._share(found):.0%}")
        painter.restore()

    def tip(self, line: int) -> str:
        if not (found := self.lines.get(line)):
            return ""
        if not found.count:
            return f"Never ran, over {self._scope}"
        time = f"About {found.seconds * 1000:,.1f} ms, {self._share(found):.0%} of the job's code"
        return f"Ran {counted(found.count, 'time')}, over {self._scope}\n{time}"

    def _share(self, line: LineProfile) -> float:
        return line.seconds / self._seconds if self._seconds else 0

    def _font(self) -> QFont:
        font = QFont(self._editor.font())
        font.setPixelSize(max(font.pixelSize() - 2, 7))
        return font

    def _say_counting(self) -> None:
        if self._measuring.is_running:
            self._context.state.notifications.note("Counting the lines. Press Stop to end it.")

    def _take(self, found: Profile) -> None:
        documents = counted(found.documents, "document")
        self._scope = f"the first {documents}" if found.is_sample else documents
        self._seconds = found.seconds
        self._show({place.line: line for place, line in found.lines.items() if not place.file})
        threw = f"; {counted(found.failures, 'call')} threw" if found.failures else ""
        self._context.state.notifications.success(f"Counted the lines over {self._scope}{threw}")

    def _fail(self, step: Step, error: Error) -> None:
        if error.code != ErrorCode.Interrupted:
            self._context.state.notifications.error(step.locate(error))
        self.changed.emit()

    def _show(self, lines: dict[int, LineProfile]) -> None:
        self.lines = lines
        self._longest = max((line.seconds for line in lines.values()), default=0)
        self._editor.gutter.place()
        self._editor.viewport().update()
        self.changed.emit()

    def _dim(self, painter: QPainter) -> None:
        fog = QColor(theme.colour("surface"))
        fog.setAlphaF(0.6)
        for line in visible_lines(self._editor) if self.lines else ():
            if line.number in self.lines and not self.lines[line.number].count:
                painter.fillRect(line.area, fog)
