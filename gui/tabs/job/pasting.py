"""A whole script that is pasted into one of a job's editors fills in the tab."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject

from mapfold.core.errors import Error
from mapfold.core.mapreduce.script.reading import Script, looks_like_script, read_script
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask, Tasks
from mapfold.gui.tabs.job.code import JobCode
from mapfold.gui.widgets.banner import Banner


class PastedScriptReader(QObject):
    recognised = TypedSignal[Script]()

    def __init__(self, tasks: Tasks, code: JobCode, banner: Banner) -> None:
        super().__init__(code)
        self._code, self._banner = code, banner
        self._reading = LatestTask(tasks, self)
        for name, part in code.parts.items():
            part.editor.pasted.connect(partial(self._read, name))

    def _read(self, part: str, text: str, first_line: int) -> None:
        """The text is in the editor already, and stays there unless it turns out to be a job."""
        if looks_like_script(text):
            refuse = partial(self._refuse, part, first_line)
            self._reading.start(partial(read_script, text), self.recognised.emit, refuse)

    def _refuse(self, part: str, first_line: int, error: Error) -> None:
        line, reason = error.details.get("line"), error.details.get("reason", error)
        where = f"Its line {line}: " if line else ""
        self._banner.show_error(
            f"The pasted text is not a job, and stays as it is.\n{where}{reason}"
        )
        if line:
            self._code.mark_fault(part, first_line + line - 1)
