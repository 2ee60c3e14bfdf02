"""Starting the application."""

from __future__ import annotations

import gc
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from PySide6.QtCore import QCoreApplication, QEvent, QSocketNotifier
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from mapfold.core.errors import Error
from mapfold.core.signals import ending_signals, handling
from mapfold.core.workspace import Workspace
from mapfold.gui import theme
from mapfold.gui.session.refusal import ask_for_another
from mapfold.gui.signals import TypedSignal
from mapfold.gui.windows import Windows

_STOPPED = 130  # As on the command line.


class Application(QApplication):
    """Finder and the Dock open a file by an event, and not by an argument."""

    workspace_requested = TypedSignal[Path]()

    def event(self, event: QEvent) -> bool:
        # Cocoa also sends one for each argument of the process, such as Python's script.
        if isinstance(event, QFileOpenEvent) and event.file().lower().endswith(".mapfold"):
            self.workspace_requested.emit(Path(event.file()))
            return True
        return super().event(event)


def main(path: Path | None) -> int:
    """Show the workspace at `path`, or the user's own, and return the exit status."""
    try:
        workspace = Workspace(path or default_path())
    except Error as error:
        gc.enable()
        other = _explain(error)
        return main(other) if other else 1
    application = _start()
    windows = Windows()
    if isinstance(application, Application):
        application.workspace_requested.connect(windows.open)
    with _ending_on_signals(application):
        window = windows.show(workspace)
        gc.freeze()  # Or each full collection would stall the window to go through every module.
        gc.enable()
        if path is None and workspace.is_new:
            window.opener.add_samples()
        status = application.exec()
        windows.close_all()
    return status


def default_path() -> Path:
    folder = platformdirs.user_data_path("mapfold", appauthor=False, ensure_exists=True)
    return folder / "workspace.mapfold"


def prepare() -> None:
    """Give the application its name and its look."""
    # Beside a busy Python thread, the default interval makes repaints ten times slower.
    sys.setswitchinterval(0.00002)
    # A full collection stops every thread, and by default reading rows causes one each second.
    gc.set_threshold(5000, 10, 100)
    QApplication.setOrganizationName("mapfold")
    QApplication.setApplicationName("mapfold")
    QApplication.setDesktopFileName("mapfold")
    QApplication.setWindowIcon(QIcon(str(theme.RESOURCES / "icons" / "mapfold.svg")))
    QApplication.setStyle("Fusion")
    QApplication.styleHints().colorSchemeChanged.connect(theme.apply)
    theme.choose(theme.chosen())


def _start() -> QCoreApplication:
    application = QApplication.instance() or Application(sys.argv[:1])
    prepare()
    return application


@contextmanager
def _ending_on_signals(application: QCoreApplication) -> Iterator[None]:
    """Python's handlers cannot run while Qt waits for events, so a socket wakes it."""

    def end() -> None:
        notifier.setEnabled(False)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl+C does not wait.
        application.exit(_STOPPED)

    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(end)
        earlier = signal.set_wakeup_fd(sender.fileno())
        try:
            with handling(ending_signals(), lambda *_: None):
                yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(earlier)


def _explain(error: Error) -> Path | None:
    """Someone who started mapfold from the desktop has no terminal, and may choose another file."""
    print(f"mapfold: {error}", file=sys.stderr)
    if sys.stderr and sys.stderr.isatty():
        return None
    _start()
    return None if QApplication.platformName() == "offscreen" else ask_for_another(str(error))
