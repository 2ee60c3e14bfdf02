"""How soon the window shows rows, and the longest that its thread stalls, on a large collection.

python -m tests.benchmarks.window [--docs 2000000] [--workspace FILE]
"""

import argparse
import gc
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

from mapfold.core.js.workers import warm_up
from mapfold.core.mapreduce.job import Job
from mapfold.core.transfer.exporting import export_file
from mapfold.core.workspace import Workspace
from mapfold.gui import app
from mapfold.gui.documents.sources import Namespace, Order
from mapfold.gui.session.windows import Windows
from tests.benchmarks.data import fill

JOB = Job("clicks", "function () { emit(this.user, 1); }", "(user, ones) => Array.sum(ones)")


def measure(name, start, is_done, each_tick=lambda: None):
    loop, timer, ticks = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer), []

    def tick():
        ticks.append(time.perf_counter())
        each_tick()
        if is_done():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    ticks.append(time.perf_counter())
    start()
    loop.exec()
    timer.stop()
    stall = max(later - earlier for earlier, later in itertools.pairwise(ticks))
    print(f"{name:12}{(ticks[-1] - ticks[0]) * 1000:10.0f}{stall * 1000:15.0f}", flush=True)


def exercise(window, folder):
    tasks, tabs = window.catalog.tasks, window.tabs

    def is_idle():
        return not tasks.busy

    def scroll():
        bar = tabs.current.view.table.verticalScrollBar()
        bar.setValue(bar.value() + bar.pageStep())

    def export(watch):
        rows = model.source.documents(None, watch)
        export_file(rows, folder / "clicks.jsonl", watch=watch)

    print(f"{'ms':12}{'took':>10}{'longest stall':>15}")
    measure("launch", lambda: None, is_idle)
    clicks = Namespace("test", "clicks")
    measure(
        "first page", lambda: window.opener.open(clicks), lambda: tabs.current.view.model.documents
    )
    model = tabs.current.view.model
    measure("scrolling", lambda: None, lambda: model.rowCount() > 10_000, scroll)
    measure("sorting", lambda: model.load(model.source, Order(("price",), True)), is_idle)
    measure("exporting", lambda: tasks.start(export), is_idle)
    window.catalog.jobs["Clicks per user"] = JOB
    measure("opening job", lambda: window.opener.open("Clicks per user"), is_idle)
    tab = tabs.current
    measure("running", tab.run, lambda: is_idle() and tab.view.model.documents)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--docs", type=int, default=2_000_000)
    parser.add_argument("--workspace", type=Path, help="keep the documents here for next time")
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
        exercise(window, Path(scratch))
        for tab in window.tabs.all:
            window.tabs.discard(tab)
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
