"""A whole script that is pasted into one of a job's editors fills in the tab."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from mapfold.core.errors import Error
from mapfold.core.mapreduce.script.reading import Script, looks_like_script, read_script
from mapfold.gui.state.tasks import Task
from mapfold.gui.tabs.job.run import on_server_of

if TYPE_CHECKING:
    from mapfold.gui.tabs.job.tab import JobTab


class Pasting(QObject):
    def __init__(self, tab: JobTab) -> None:
        super().__init__(tab)
        self._tab = tab
        self._reading: Task | None = None
        for name, part in tab.code.parts.items():
            part.editor.pasted.connect(partial(self._read, name))

    def _read(self, part: str, text: str, first_line: int) -> None:
        """The text is in the editor already, and stays there unless it turns out to be a job."""
        if not looks_like_script(text):
            return
        if self._reading:
            self._reading.abandon()
        work, refuse = partial(read_script, text), partial(self._refuse, part, first_line)
        self._reading = self._tab.catalog.tasks.start(work, self._fill_from, refuse, owner=self)

    def _refuse(self, part: str, first_line: int, error: Error) -> None:
        line, reason = error.details.get("line"), error.details.get("reason", error)
        where = f"Its line {line}: " if line else ""
        self._tab.banner.show_error(
            f"The pasted text is not a job, and stays as it is.\n{where}{reason}"
        )
        if line:
            self._tab.code.mark_fault(part, first_line + line - 1)

    def _fill_from(self, script: Script) -> None:
        tab = self._tab
        before = tab.job()
        tab.show_job(on_server_of(before, script.job))
        tab.insights.hinter.definitions = script.outer
        rest = "" if script.complete else " Its other code and comments were left out."
        undo = ("Undo", lambda: tab.show_job(before))
        tab.banner.show_note(f"Filled in from the pasted script.{rest}", undo)
