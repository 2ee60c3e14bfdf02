"""Uses the window from inside its process, since no portable tool can from outside.

The bundle runs this as `mapfold-window --self-check`; `python packaging/tour.py` does the same
for an installed package. It works in a temporary folder, and leaves the user's settings alone.
"""

from __future__ import annotations

import csv
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module, metadata
from pathlib import Path

import psutil
from PySide6.QtCore import QEvent, QSettings, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QWidget

import mapfold
from mapfold import cli
from mapfold.gui.about import About
from mapfold.gui.actions import Action
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.pipeline.tab import PipelineTab
from mapfold.gui.tour import Tour
from mapfold.gui.transfer.export_dialog import ExportDialog
from mapfold.gui.window import Window

# A step yields what it waits for.
Step = Iterator[Callable[[], object]]
_PATIENCE_SECONDS = 30
_JOB = "Students per class"
_EMIT_LINE = 3


def sample_job(window: Window, folder: Path) -> Step:
    yield lambda: not window.windowIcon().pixmap(32).isNull()
    yield from _choose(window, Action.ADD_SAMPLES)
    yield lambda: _JOB in window.state.contents.jobs and window.tabs.current
    model = window.tabs.open(JobName(_JOB)).view.model
    yield from _choose(window, Action.RUN)
    yield lambda: sum(row["value"] for row in model.documents) == 40


def chart(window: Window, folder: Path) -> Step:
    results = window.tabs.current.results
    results.setCurrentIndex(1)
    yield lambda: results.chart.plot and results.chart.plot.isVisible()
    yield lambda: results.chart.plot.png().startswith(b"\x89PNG")
    yield lambda: b"<svg" in results.chart.plot.svg()
    results.setCurrentIndex(0)


def csv_export(window: Window, folder: Path) -> Step:
    path = folder / "rows.csv"
    yield from _choose(window, Action.EXPORT)
    choices = window.findChild(ExportDialog)
    choices.format.choose("csv")
    yield choices.export_button.isEnabled
    choices.export_button.click()
    dialog = window.findChild(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
    yield path.exists
    header, *lines = path.read_text("utf-8-sig").splitlines()
    yield lambda: header == "_id,value" and sum(int(n.split(",")[1]) for n in lines) == 40


def debugger(window: Window, folder: Path) -> Step:
    tab = window.tabs.current
    tab.editor.go_to_line(_EMIT_LINE)
    yield from _choose(window, Action.BREAKPOINT)
    yield from _choose(window, Action.DEBUG)
    yield lambda: tab.debugger.marks.line == _EMIT_LINE
    yield lambda: tab.debugger.page.content.summary.text().startswith("40 ")
    yield from _choose(window, Action.STEP_OVER)
    yield lambda: tab.debugger.marks.line == _EMIT_LINE + 1
    yield from _choose(window, Action.END_DEBUGGING)
    yield from _choose(window, Action.CLEAR_BREAKPOINTS)


def pipeline(window: Window, folder: Path) -> Step:
    job = window.tabs.current
    yield from _choose(window, Action.TRANSLATE)
    yield lambda: isinstance(window.tabs.current, PipelineTab)
    tab = window.tabs.current
    yield from _choose(window, Action.RUN)
    yield lambda: list(tab.view.model.documents) == list(job.view.model.documents)
    window.tabs.discard(tab)
    window.tabs.setCurrentWidget(job)


def formatting(window: Window, folder: Path) -> Step:
    editor = window.tabs.current.editor
    editor.replace_text(editor.text.replace("emit(this.class, 1)", "emit( this.class,1 )"))
    yield lambda: "emit( this.class,1 )" in editor.text
    yield from _choose(window, Action.FORMAT)
    yield lambda: "emit(this.class, 1)" in editor.text


def endless_job(window: Window, folder: Path) -> Step:
    tab = window.tabs.current
    tab.editor.replace_text(tab.editor.text.replace("emit(", "while (true) {} emit("))
    yield from _choose(window, Action.RUN)
    started = time.monotonic()
    yield lambda: time.monotonic() > started + 1
    yield from _choose(window, Action.STOP)
    yield lambda: tab.footer.message.text().startswith("Stopped")
    window.tabs.discard(tab)
    yield lambda: all(map(_is_resting, psutil.Process().children()))


def console(window: Window, folder: Path) -> Step:
    yield from _choose(window, Action.CONSOLE)
    text = window.console.runner.terminal.text
    for letter in "db.student_scores.count() * 101":
        _press(text, Qt.Key.Key_unknown, letter)
    _press(text, Qt.Key.Key_Return, "\r")
    yield lambda: "4040" in text.toPlainText().splitlines()


def guided_tour(window: Window, folder: Path) -> Step:
    yield from _choose(window, Action.TOUR)
    yield lambda: "samples" in window.findChild(Tour).text.text()


def about(window: Window, folder: Path) -> Step:
    yield from _choose(window, Action.ABOUT)
    box = window.findChild(About)
    yield lambda: box.packages.findItems("pymongo", Qt.MatchFlag.MatchExactly)
    yield lambda: "Permission is hereby granted" in box.text.toPlainText()
    box.reject()


def package_files(window: Window, folder: Path) -> Step:
    """Many are loaded by name, so each module that was installed is imported here."""
    # `metadata.files` would leave out those that are not on the disk.
    record = csv.reader(metadata.distribution("mapfold").read_text("RECORD").splitlines())
    files = [Path(name) for name, *_ in record if name.startswith("mapfold/")]
    yield lambda: files
    for file in files:
        if file.suffix == ".py" and file.stem != "__main__":
            import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
        elif file.suffix not in (".py", ".pyc", ".typed"):
            (Path(mapfold.__file__).parents[1] / file).read_bytes()


def keyring_backends(window: Window, folder: Path) -> Step:
    """They are loaded but not asked, since the keyring is the user's own."""
    backends = [entry.load() for entry in metadata.entry_points(group="keyring.backends")]
    yield lambda: backends
    if sys.platform == "linux":
        import_module("secretstorage")  # Its backend would hide a failure to import this.


def _choose(window: Window, action: Action) -> Step:
    yield window.commands[action].isEnabled
    window.commands[action].trigger()


def _press(widget: QWidget, key: Qt.Key, text: str) -> None:
    event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, text)
    QApplication.sendEvent(widget, event)


def _is_resting(process: psutil.Process) -> bool:
    try:
        return process.cpu_percent(0.2) < 5
    except psutil.NoSuchProcess:
        return True


def _tour(folder: Path) -> Iterator[None]:
    [window] = (each for each in QApplication.topLevelWidgets() if isinstance(each, Window))
    on_a_job = (sample_job, chart, csv_export, debugger, pipeline, formatting, endless_job)
    for step in (*on_a_job, console, package_files, keyring_backends, guided_tour, about):
        for is_done in step(window, folder):
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not is_done():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"{step.__name__} did not finish")
                yield
        print(f"ok: window, {step.__name__} ({QApplication.platformName()})", flush=True)
    window.stop_and_close()


def _fail(*exception: object) -> None:
    """Qt would print an exception from a slot, and carry on."""
    traceback.print_exception(*exception)
    QApplication.exit(1)


def main() -> int:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        sys.excepthook = _fail
        timer = QTimer(QApplication([]), interval=20)
        tour = _tour(Path(folder))
        timer.timeout.connect(lambda: next(tour, None))
        timer.start()
        return cli.main([str(Path(folder, "tour.mapfold"))])


if __name__ == "__main__":
    sys.exit(main())
