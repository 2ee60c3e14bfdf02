"""The Chart tab of a result. It reads the rows only while it is on show."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from PySide6.QtCore import QEvent, QMargins, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from mapfold.core.browsing.sources import ColumnSort, DocumentSource
from mapfold.core.charts.choice import ChartFields, ChartSpec, survey
from mapfold.core.charts.figure import Figure, figure
from mapfold.core.errors import Error
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch
from mapfold.gui.chart.controls import ChartControls
from mapfold.gui.keys import key_text
from mapfold.gui.saving import write_file
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import file_dialogs
from mapfold.gui.widgets.buttons import icon_button
from mapfold.gui.widgets.layout import column, frame, row
from mapfold.gui.widgets.placeholder import Placeholder, PlaceholderStack
from mapfold.gui.widgets.text import label

if TYPE_CHECKING:
    from mapfold.gui.chart.plot import Plot

_FORMATS = {"png": "PNG images", "svg": "SVG drawings"}
_SURVEYED_ROWS = 500


class ChartPage(QWidget):
    def __init__(self, state: WindowState, title: Callable[[], str], parent: QWidget) -> None:
        super().__init__(parent)
        self._title = title
        self._key = ""
        self.plot: Plot | None = None
        self._tasks, self._notify = state.tasks, state.notifications
        self._source: DocumentSource | None = None
        self._order: ColumnSort | None = None
        self._picked: ChartSpec | None = None
        self._is_stale = False
        self._reading = LatestTask(state.tasks, self)
        self.controls = ChartControls()
        self.controls.picked.connect(self._pick)
        self.note = label(role="caption", wraps=True)
        save = icon_button("Save chart…", "tray-arrow-down", self._ask_to_save)
        save.setText("Save chart…")
        lines = column(row(self.controls, None, save, gap=0), self.note, gap=4)
        self._bar = frame("bar", lines, QMargins(12, 4, 6, 4))
        self.placeholder = Placeholder()
        self._scroller = QScrollArea(widgetResizable=True)
        self._scroller.setAccessibleName("Chart")
        self._pages = PlaceholderStack(self.placeholder, self._scroller)
        self.setLayout(column(self._bar, self._pages, grow=self._pages))
        self.clear("No chart yet", f"Press Run, or {key_text('F5')}, to run the job.")

    def load(self, source: DocumentSource, key: str, order: ColumnSort | None = None) -> None:
        """`key` is what to call `_id`. The source and the order are those of the table."""
        self.clear("Drawing…")
        self._source, self._key, self._order, self._is_stale = source, key, order, True
        if self.isVisible():
            self._read()

    def choose(self, choice: ChartSpec | None) -> None:
        """What to draw of the next source, until the user picks. None leaves it to the rows."""
        self._picked = choice

    def clear(self, heading: str, advice: str = "") -> None:
        self._reading.abandon()
        self._source = None
        self._bar.hide()
        self._say(heading, advice)

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._read()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            QTimer.singleShot(0, self, self._recolour)

    def _pick(self, choice: ChartSpec) -> None:
        self._picked = choice
        self._read()

    def _read(self) -> None:
        self._is_stale = False
        if self._source:
            work = partial(_charted, self._source, self._order, self._key, self._picked)
            self._reading.start(work, self._show, self._refuse)

    def _refuse(self, error: Error) -> None:
        self._say("No chart", str(error))

    def _say(self, heading: str, advice: str) -> None:
        self.plot = None
        self._pages.say(heading, advice)

    def _show(self, charted: tuple[ChartFields, Figure] | None) -> None:
        if not charted:
            self.clear("Nothing to chart", "A chart needs rows with a number in their value.")
            return
        found, drawn = charted
        self.controls.show_choice(found, drawn)
        self.note.setText(" ".join(drawn.notes))
        self.note.setVisible(bool(drawn.notes))
        self._bar.show()
        if any(drawn.series.values()):
            self._draw(drawn)
        else:
            self._say("Nothing to chart", "No row has a finite number there. Choose another field.")

    def _draw(self, drawn: Figure) -> None:
        from mapfold.gui.chart.plot import Plot

        self.plot = Plot(drawn)
        if old := self._scroller.takeWidget():
            old.deleteLater()
        self._scroller.setWidget(self.plot)
        self._pages.setCurrentWidget(self._scroller)

    def _recolour(self) -> None:
        if self.plot:
            self._draw(self.plot.figure)

    def _ask_to_save(self) -> None:
        if self.plot:
            file_dialogs.ask_export(self, "Save chart", "chart", _FORMATS, self._save)

    def _save(self, path: Path, chosen: str) -> None:
        suffix = path.suffix[1:].lower() or chosen
        if suffix not in _FORMATS:
            self._notify.error(f"A chart is saved as .png or .svg, so {path.name} was not written.")
        elif self.plot:
            picture = self.plot.titled(self.plot.figure, self._title())
            content = picture.svg() if suffix == "svg" else picture.png()
            picture.deleteLater()
            self._tasks.start(
                lambda _: write_file(path, content),
                lambda _: self._notify.success(f"Saved the chart as {path}"),
                self._notify.error,
                owner=self,
            )


def _charted(
    source: DocumentSource,
    order: ColumnSort | None,
    key: str,
    picked: ChartSpec | None,
    watch: Watch,
) -> tuple[ChartFields, Figure] | None:
    """The user's pick outlasts a new run, as long as its fields do."""
    with closing(source.documents(order, watch)) as rows:
        head = list(islice(rows, _SURVEYED_ROWS))
    if not (found := survey(head)):
        return None
    if not (picked and found.allows(picked)):
        picked = found.suggested
    all_rows = head if len(head) < _SURVEYED_ROWS else _Rereadable(source, order, watch)
    drawn = figure(all_rows, picked, found.scales[picked.x], key, is_sorted=bool(order))
    importlib.import_module("mapfold.gui.chart.plot")  # Here, so that the window does not stall.
    return found, drawn


class _Rereadable(Struct, frozen=True):
    """A source's rows, from the start each time that they are iterated."""

    source: DocumentSource
    order: ColumnSort | None
    watch: Watch

    def __iter__(self) -> Iterator[Document]:
        with closing(self.source.documents(self.order, self.watch)) as rows:
            for document in rows:
                self.watch.check()
                yield document
