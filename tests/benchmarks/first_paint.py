"""Says when a window has painted its job, and closes it."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication


class FirstPaint(QObject):
    """Looks for a job from a timer, as a filter of all events would slow the start."""

    def __init__(self):
        super().__init__(QApplication([]))
        self.timer = QTimer(self, interval=1, timeout=self.look)
        self.timer.start()
        QTimer.singleShot(30_000, QApplication.closeAllWindows)

    def look(self):
        for window in QApplication.topLevelWidgets():
            if (
                hasattr(window, "tabs")
                and window.state.contents.collections
                and window.tabs.current
            ):
                self.timer.stop()
                self.viewport = window.tabs.current.editor.editor.viewport()
                self.viewport.installEventFilter(self)
                self.viewport.update()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.viewport.removeEventFilter(self)
            QTimer.singleShot(0, self.finish)
        return False

    def finish(self):
        print("painted", flush=True)
        QApplication.closeAllWindows()
