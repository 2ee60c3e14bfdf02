"""Looks for hints after a run, and moves the variables that they name into scope."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial

from PySide6.QtCore import QObject

from mapfold.core.errors import Error
from mapfold.core.insight.hints.finding import find_hints
from mapfold.core.insight.hints.hint import Hint
from mapfold.core.insight.hints.scope import with_in_scope
from mapfold.core.mapreduce.job import Job
from mapfold.gui.tabs.job.code import JobCode
from mapfold.gui.tabs.job.insight.async_result import AsyncResult
from mapfold.gui.tabs.job.insight.context import JobContext, JobSnapshot
from mapfold.gui.tabs.job.insight.hints import Hints
from mapfold.gui.tabs.job.insight.pane import SidePane
from mapfold.gui.widgets.banner import Banner


class HintFinder(QObject):
    """The search for hints. `definitions` are the outer variables of the job's script."""

    def __init__(self, context: JobContext, pane: SidePane, code: JobCode, banner: Banner) -> None:
        super().__init__(context)
        self.definitions: Mapping[str, str] = {}
        self.result: AsyncResult[list[Hint]] = AsyncResult(context)
        self._context, self._pane, self._code, self._banner = context, pane, code, banner
        self._is_shown = False
        self.result.changed.connect(self._present)

    @cached_property
    def list(self) -> Hints:
        hints = self._pane.add_lower(partial(Hints, self.result))
        hints.dismissed.connect(self.result.clear)
        hints.variable_chosen.connect(self._move)
        return hints

    def look(self, job: Job) -> None:
        self.result.ask(
            find_hints, JobSnapshot(job, self._context.data_version), in_background=True
        )

    def _present(self) -> None:
        if self.result.is_running:
            return
        if hints := self.result.answer:
            self.list.show_hints(hints, self.definitions)
        if hints or self._is_shown:
            self._is_shown = bool(hints)
            self.list.setVisible(self._is_shown)
            self._pane.fit()

    def _move(self, name: str) -> None:
        before = self._context.job()
        try:
            after = with_in_scope(before, name, self.definitions.get(name))
        except Error as error:
            self._banner.show_error(error)
            return
        self._set_scope(after.scope)
        if name in self.definitions:
            note = f"Moved {name} to scope. Run the job again."
        else:
            note = f"Added {name} to scope, as null. Give it its value, and run the job again."
        self._banner.show_note(note, ("Undo", partial(self._set_scope, before.scope)))

    def _set_scope(self, scope: str) -> None:
        self._code["scope"].replace_code(scope)
        self._code.go_to("scope", 1)
        self.look(self._context.job())
