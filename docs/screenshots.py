"""Regenerates the pictures in docs/images: `python docs/screenshots.py [FOLDER]`.

Those of a connection need `mongod` on the PATH.
"""

import os
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

import mapfold
from mapfold.core.connections import Connection
from mapfold.core.jobs.script import Script
from mapfold.core.namespace import Namespace
from mapfold.core.summaries.choices import Key, Measure, Summary
from mapfold.core.transfer.importing import import_file
from mapfold.core.workspace import Workspace
from mapfold.gui import app, theme
from mapfold.gui.connections.dialog import ConnectionDialog
from mapfold.gui.samples import add_samples
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.job.tab import JobTab
from mapfold.gui.tabs.opening import add_script
from mapfold.gui.transfer.dialog import ImportDialog
from mapfold.gui.window import Window

Scenes = Iterator[tuple[str, str]]

CUSTOMERS = """Customers, March 2025

name;zip;address.town;balance;joined;active
Zoë Martin;01000;Bourg-en-Bresse;1.204,50;14.01.2025;true
Jürgen Weiß;04109;Leipzig;87,00;03.02.2025;false
Inês Costa;08001;Barcelona;;21.02.2025;true
Åsa Lind;11120;Stockholm;310,25;09.03.2025;true
"""
PIPELINE = """var LEAST = 20;

db.orders.aggregate([
  {$match: {total: {$gte: LEAST}}},
  // {$match: {status: "paid"}},
  {$group: {
    _id: "$region",
    orders: {$sum: 1},
    revenue: {$sum: "$total"}
  }},
  {$sort: {revenue: -1}}
]);
"""


def workspace_scenes(window: Window, scratch: Path) -> Scenes:
    """Sets up each picture in turn, and yields its name and theme."""
    orders = window.tabs.open(Namespace("test", "orders"))
    job = window.tabs.open(JobName("Mean order by region"))
    for _ in range(2):  # The first run also starts the workers.
        job.run()
        settle(window)
    yield "job", "light"

    job.insights.tracer.trace()
    yield "trace", "dark"

    show_page(job, "Chart")
    yield "chart", "light"

    job.debugger.breakpoints.toggle(15)
    job.debugger.debug()
    yield "debugger", "dark"
    job.debugger.breakpoints.toggle(15)
    window.tabs.discard(job)
    job = window.tabs.open(JobName("Mean order by region"))

    counts = window.tabs.open(JobName("Students per class"))
    counts.run()
    settle(window)
    counts.insights.translate()
    yield "translate", "light"

    window.tabs.discard(window.tabs.current)
    pipeline = add_script(window.tabs, Script(PIPELINE), title="Revenue by region")
    settle(window)
    pipeline.go_to_line(6)
    yield "pipeline", "light"

    window.tabs.discard(pipeline)
    window.tabs.setCurrentWidget(counts)
    edit(counts, "Array.sum(values)", "values.length")
    counts.run()
    settle(window)
    show_page(counts, "Problems")
    yield "check", "light"
    window.tabs.discard(counts)

    window.tabs.setCurrentWidget(orders)
    orders.query_text = '{status: "paid", total: {$gt: 20}}'
    orders.refresh()
    yield "collection", "dark"

    orders.show_summary()
    keys, revenue = (Key("region"), Key("status")), Measure("sum", "total")
    orders.summary.show_summary(Summary("orders", "", keys, (revenue,), pivot="status"))
    settle(window)
    table = orders.summary.results.view.table
    table.setCurrentIndex(cell := table.model().index(1, 2))
    table.clicked.emit(cell)
    yield "summary", "light"

    window.tabs.setCurrentWidget(job)
    edit(job, "this.region", "this.coupon.toLowerCase()")
    job.run()
    yield "error", "light"

    (path := scratch / "customers.csv").write_text(CUSTOMERS, encoding="utf-8")
    window.imports.add_files([path])
    settle(window)
    window.findChild(ImportDialog).resize(1120, 480)
    yield "import", "light"
    window.findChild(ImportDialog).reject()


def server_scenes(window: Window) -> Scenes:
    if not shutil.which("mongod"):
        return
    servers = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "servers.py"))
    with servers["secured"]() as uri:
        with mapfold.open(uri) as server:
            for name in ("orders", "visits"):
                import_file(server.use("shop"), theme.RESOURCES / "samples" / f"{name}.jsonl", name)
        window.state.workspace.save_connection(Connection("Staging", "mongodb://127.0.0.1", "teal"))
        window.connection_actions.edit(None)
        dialog = window.findChild(ConnectionDialog)
        dialog.address.take(uri)
        dialog.name.setText("Production")
        dialog.colour.choose("orange")
        dialog.test_button.click()
        yield "connection", "light"

        dialog.accept()
        settle(window)
        window.tabs.open(Namespace("shop", "orders", "Production"))
        job = window.opener.new_job()
        edit(job, "\n  \n", "\n  emit(this.region, this.total);\n")
        edit(job, "\n  \n", "\n  return Array.sum(values);\n")
        job.run()
        yield "server", "dark"
        window.connection_actions.choices("Production")["Disconnect"]()


def edit(tab: JobTab, old: str, new: str) -> None:
    assert old in tab.editor.text
    tab.editor.replace_text(tab.editor.text.replace(old, new, 1))


def show_page(tab: JobTab, title: str) -> None:
    pages = tab.results
    [index] = [n for n in range(pages.count()) if pages.tabText(n).startswith(title)]
    pages.setCurrentIndex(index)


def settle(window: Window) -> None:
    for _ in range(2):  # Layouts follow the work, and so do hints and the quick check.
        while window.state.tasks.busy or window.state.background.busy:
            pause(50)
        pause(300)


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def photograph(window: Window, scenes: Callable[[Window], Scenes], folder: Path) -> None:
    window.resize(1440, 800)
    window.show()
    settle(window)
    for scene, look in scenes(window):
        theme.choose(look)
        settle(window)
        shown = QApplication.activeModalWidget() or window
        picture = shown.grab().toImage().convertToFormat(QImage.Format.Format_RGB888)
        picture.save(str(folder / f"{scene}-{look}.png"), quality=0)
    window.tabs.discard_all()
    window.stop_and_close()


def main(folder: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    folder.mkdir(exist_ok=True)
    application = QApplication()
    with tempfile.TemporaryDirectory() as scratch:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, scratch)
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
        app.prepare()
        for scenes in (partial(workspace_scenes, scratch=Path(scratch)), server_scenes):
            with tempfile.TemporaryDirectory() as home, Workspace(Path(home, "s.mapfold")) as space:
                add_samples(space)
                photograph(Window(space), scenes, folder)
    application.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "images")
