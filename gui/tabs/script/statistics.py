"""A run's counts, and where its time went."""

from __future__ import annotations

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mapfold.core.browsing.sources import Query
from mapfold.core.insight.explain.run import headline, route
from mapfold.core.jobs.execution import Outcome
from mapfold.core.wording import counted, shortened
from mapfold.gui import theme
from mapfold.gui.widgets.layout import GAP, column, row
from mapfold.gui.widgets.text import ElidedLabel, tooltip

_BAR_HEIGHT = 6
_BAR_SHARE = 0.4
_NAME_LENGTH = 32
_DOT = 8
_MANY_DOCUMENTS = 10_000  # With fewer, nobody notices a slower path.
_COUNTS = {"input": "input", "emit": "emitted", "reduce": "reduced", "output": "output"}
_VERBS = {"merge": "Merged into", "reduce": "Reduced into"}
_UNMEASURED = (
    "The time until the answer came. Only a job that runs here tells its counts and stages."
)


class Statistics(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts = ElidedLabel("")
        self.counts.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.time = ElidedLabel("caption")
        self.reason = ElidedLabel("caption")
        self.reason.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.stages = StageBar()
        words = column(self.counts, row(self.time, self.reason, grow=self.reason, gap=4))
        self._row = row(words, self.stages, grow=words, gap=GAP)
        self.setLayout(self._row)

    def add_widget(self, widget: QWidget) -> None:
        """Between the words and the bar, so that neither moves when its size changes."""
        self._row.insertWidget(1, widget)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stages.setFixedWidth(round(self.width() * _BAR_SHARE))

    def show_outcome(self, outcome: Outcome) -> None:
        counts, plan = outcome.counts, outcome.plan
        told = [f"{counts[name]:,} {word}" for name, word in _COUNTS.items() if name in counts]
        told = [counted(counts["output"], "row")] if outcome.is_pipeline and counts else told
        self.counts.say(" → ".join(told))
        self.counts.setVisible(bool(told))
        if plan:
            where, why = headline(plan), "\n".join(route(plan))
        else:
            where, why = "on the server" * bool(outcome.job.connection), _UNMEASURED
        self.time.setText(f"{_destination(outcome)}{duration(outcome.total_time)} {where}".strip())
        reason = plan["reason"] if plan and counts["input"] >= _MANY_DOCUMENTS else ""
        self.reason.setText(reason and f"· slower path: {reason}")
        for part in (self.time, self.reason):
            part.setToolTip(tooltip(why))
        self.stages.show_times(outcome.stage_times)


class StageBar(QWidget):
    """One bar shared out among the stages, above a legend that names each part of it."""

    def __init__(self) -> None:
        super().__init__()
        self.times: dict[str, float] = {}
        font = self.font()
        font.setPixelSize(11)
        self.setFont(font)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def show_times(self, times: dict[str, float]) -> None:
        self.times = {stage: time for stage, time in times.items() if time > 0}
        self.setAccessibleName(", ".join(self._legend().values()))
        self.setToolTip(tooltip("\n".join(self._legend().values())))
        self.update()

    def sizeHint(self) -> QSize:
        width = self._legend_width(self._legend())
        return QSize(max(width, 0), _BAR_HEIGHT + 4 + self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            times, legend = self.fitted()
            self._paint_legend(painter, legend)
            outline = QPainterPath()
            outline.addRoundedRect(QRectF(0, 0, self.width(), _BAR_HEIGHT), 3, 3)
            painter.setClipPath(outline)
            left, total = 0.0, sum(times.values())
            for stage, time in times.items():
                width = self.width() * time / total
                painter.fillRect(QRectF(left, 0, width, _BAR_HEIGHT), theme.colour(stage))
                left += width

    def fitted(self) -> tuple[dict[str, float], dict[str, str]]:
        """The bar's parts and their legend. Short stages lose their times, then join "other"."""
        times, legend = dict(self.times), self._legend()
        shortest_first = sorted(times, key=times.__getitem__)
        for stage in shortest_first:
            if self._legend_width(legend) > self.width():
                legend[stage] = stage
        for stage in sorted(shortest_first, key=lambda stage: stage == "map"):
            if self._legend_width(legend) > self.width() and stage != "other":
                times["other"] = times.get("other", 0) + times.pop(stage)
                legend = {each: each for each in times}
        return ({}, {}) if list(times) == ["other"] else (times, legend)

    def _paint_legend(self, painter: QPainter, legend: dict[str, str]) -> None:
        left, height = 0, self.fontMetrics().height()
        top = self.height() - height
        for stage, text in legend.items():
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour(stage))
            painter.drawEllipse(QRectF(left, top + (height - _DOT) / 2, _DOT, _DOT))
            painter.setPen(theme.colour("muted"))
            painter.drawText(left + _DOT + 4, top + self.fontMetrics().ascent(), text)
            left += self._entry_width(text) + GAP

    def _legend(self) -> dict[str, str]:
        return {stage: f"{stage} {duration(time)}" for stage, time in self.times.items()}

    def _legend_width(self, legend: dict[str, str]) -> int:
        return sum(self._entry_width(text) + GAP for text in legend.values()) - GAP

    def _entry_width(self, text: str) -> int:
        return _DOT + 6 + self.fontMetrics().horizontalAdvance(text)


def _destination(outcome: Outcome) -> str:
    if not isinstance(outcome.rows, Query):
        return ""
    name = ".".join(filter(None, (outcome.job.out_database, outcome.rows.namespace.collection)))
    verb = _VERBS.get(outcome.job.out_mode, "Written to")
    verb = verb.replace("Reduced", "Merged") if outcome.is_pipeline else verb
    return f"{verb} {shortened(name, _NAME_LENGTH)} · "


def duration(milliseconds: float) -> str:
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:,.1f} s"
    if milliseconds < 0.1:
        return "<0.1 ms"
    return f"{milliseconds:.{0 if milliseconds >= 10 else 1}f} ms"
