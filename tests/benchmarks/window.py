"""How soon the window shows rows and previews, and how long its thread stalls, on much data.

python -m tests.benchmarks.window [--docs 2000000] [--workspace FILE] [--questions]
"""

import argparse
import gc
import itertools
import os
import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QSettings, Qt, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mapfold.core.browsing.sources import ColumnSort
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Key, Measure, Summary
from mapfold.core.transfer.exporting import export_file
from mapfold.core.workers.pool import warm_up
from mapfold.core.workspace import Workspace
from mapfold.gui import app
from mapfold.gui.tabs.opening import add_script
from mapfold.gui.windows import Windows
from tests.benchmarks.data import fill

JOB = """db.clicks.mapReduce(
  function () { emit(this.user, 1); },
  (user, ones) => Array.sum(ones),
  {out: {inline: 1}}
);"""
EACH = """db.clicks.mapReduce(
  function () { if (this.price <= most) emit(this._id, this.price); },
  (id, all) => Array.sum(all),
  {scope: {most: %s}, out: {inline: 1}}
);"""
FIRST_TWO = {"find": "clicks", "limit": 2}
TYPED = "abcdefghijklmnopqrst"
WORKERS_START_MS = 1500
MOST_ROWS = 500_000  # Exported, or in a result. Those steps take time in proportion.
PATIENCE_SECONDS = 90


def measure(name, start, is_done, each_tick=lambda: None):
    loop, timer, ticks = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer), []

    def tick():
        ticks.append(time.perf_counter())
        each_tick()
        if is_done() or ticks[-1] - ticks[0] > PATIENCE_SECONDS:
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    ticks.append(time.perf_counter())
    start()
    loop.exec()
    timer.stop()
    if ticks[-1] - ticks[0] > PATIENCE_SECONDS:
        raise TimeoutError(f"{name} did not finish in {PATIENCE_SECONDS} s")
    stall = max(later - earlier for earlier, later in itertools.pairwise(ticks))
    print(f"{name:12}{(ticks[-1] - ticks[0]) * 1000:10.0f}{stall * 1000:15.0f}", flush=True)


def pause(milliseconds):
    """Unlike QTest.qWait, this lets other Python threads run."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


class PaintWatch(QObject):
    """Ends its loop after the sheet has been painted with the wanted text."""

    def __init__(self, sheet):
        super().__init__()
        self.sheet, self.wanted, self.loop = sheet, None, QEventLoop()
        sheet.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        is_paint = event.type() == QEvent.Type.Paint
        if is_paint and self.wanted and self.wanted in self.sheet.toPlainText():
            self.wanted = None
            QTimer.singleShot(0, self.loop.quit)
        return False


def measure_typing(tab):
    tab.insights.preview()
    tab.editor.replace_text(JOB.replace("this.user", 'this.user + "~"'))
    editor = tab.editor.editor
    editor.moveCursor(QTextCursor.MoveOperation.Start)
    editor.find("~")
    editor.setFocus()
    watch, times = PaintWatch(tab.insights.preview_page.content.sheet), []
    for count, letter in enumerate(TYPED, 1):
        pause(100)
        watch.wanted, began = f'{TYPED[:count]}", [1', time.perf_counter()
        QTest.keyClick(editor, letter)
        watch.loop.exec()
        times.append((time.perf_counter() - began) * 1000)
    print(
        f"key press to preview painted, of {len(times)}: "
        f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"
    )


def measure_many_rows(window):
    """A result with a row for each document, or for about MOST_ROWS of them."""
    size = window.state.workspace.database.command({"count": "clicks"})["n"]
    job = Script(EACH % (100 * MOST_ROWS / size))  # Prices are even, 0 to 100.
    tab, process = add_script(window.tabs, job), psutil.Process()
    model, sizes = tab.view.model, [process.memory_info().rss]

    def note_size():
        sizes.append(process.memory_info().rss)

    def is_loaded():
        return model.documents and not model.loading

    measure("many rows", tab.run, is_loaded, note_size)
    order = ColumnSort(("value",), True)
    measure("their sort", lambda: model.load(model.source, order), is_loaded, note_size)
    print(f"the window's memory grew by {(max(sizes) - sizes[0]) / 2**20:.0f} MB")


def measure_questions(window):
    """Each is asked twice, with other values: the first time may make its columns."""
    window.tabs.open(Namespace("test", "clicks"))
    tab, process = window.tabs.current, psutil.Process()
    model, sizes = tab.documents.view.model, []

    def ask(name, start, is_shown):
        measure("  (settling)", lambda: None, lambda: not window.state.tasks.busy)
        measure(name, start, is_shown, lambda: sizes.append(process.memory_info().rss))

    def search(text):
        tab.documents.query.set_text(text)
        tab.documents.search()

    def has_rows():
        return model.documents and not model.loading

    def summarise(kind):
        tab.show_summary()
        keys, measures = (Key("geo.country"),), (Measure(kind, "price"),)
        tab.summary.show_summary(Summary("clicks", keys=keys, measures=measures))

    def has_column(name):
        rows = tab.summary.results.view.model.documents
        return rows and name in rows[0]

    print(f"{'ms':12}{'took':>10}{'longest stall':>15}")
    for user in [each["user"] for each in window.state.workspace.database.fetch(FIRST_TWO, None)]:
        ask("filter", partial(search, f"{{user: '{user}', ms: {{$gt: 20}}}}"), has_rows)
    search("")
    for descends in (True, False):
        ask("sort", partial(model.load, model.source, ColumnSort(("price",), descends)), has_rows)
    for kind, name in (("sum", "total price"), ("mean", "mean price")):
        ask("summary", partial(summarise, kind), partial(has_column, name))
    print(f"the window's memory peaked at {max(sizes) / 2**20:.0f} MB")


def exercise(window, folder):
    tasks, tabs = window.state.tasks, window.tabs

    def is_idle():
        return not tasks.busy

    def scroll():
        bar = tabs.current.view.table.verticalScrollBar()
        bar.setValue(bar.value() + bar.pageStep())

    def export(watch):
        rows = itertools.islice(model.source.documents(None, watch), MOST_ROWS)
        export_file(rows, folder / "clicks.jsonl", watch=watch)

    print(f"{'ms':12}{'took':>10}{'longest stall':>15}")
    measure("launch", lambda: None, is_idle)
    pause(WORKERS_START_MS)
    clicks = Namespace("test", "clicks")
    measure(
        "first page", lambda: window.tabs.open(clicks), lambda: tabs.current.view.model.documents
    )
    model = tabs.current.view.model
    measure("scrolling", lambda: None, lambda: model.rowCount() > 10_000, scroll)
    measure("sorting", lambda: model.load(model.source, ColumnSort(("price",), True)), is_idle)
    measure("exporting", lambda: tasks.start(export), is_idle)
    measure(
        "opening job", lambda: add_script(tabs, Script(JOB)), lambda: tabs.current.document.step
    )
    tab = tabs.current
    measure("running", tab.run, lambda: is_idle() and tab.view.model.documents)
    measure("quick check", lambda: None, lambda: tab.insights.checking.answer)
    measure_typing(tab)
    measure_many_rows(window)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=int, default=2_000_000)
    parser.add_argument("--workspace", type=Path, help="keep the documents here for next time")
    parser.add_argument("--questions", action="store_true", help="filter, sort and summarise")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        workspace = Workspace(arguments.workspace or Path(scratch, "bench.mapfold"))
        fill(workspace.database, arguments.docs)
        warm_up()
        application = QApplication(sys.argv[:1])
        app.prepare()
        windows = Windows()
        window = windows.show(workspace)
        gc.freeze()
        if arguments.questions:
            measure_questions(window)
        else:
            exercise(window, Path(scratch))
        window.tabs.discard_all()
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
