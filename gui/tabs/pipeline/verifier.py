"""Compares a pipeline's rows with those of the job that it was translated from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal

from mapfold.core.browsing.rows import Rows
from mapfold.core.errors import Error
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.pipelines.origin import Origin
from mapfold.core.jobs.script import Script, Step
from mapfold.core.watch import Watch
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.draft import ScriptDraft
from mapfold.gui.tabs.script.storage import ScriptStorage

if TYPE_CHECKING:  # The translator is slow to import, so that waits until it is wanted.
    from mapfold.core.translate.translation import Translation


class Sides(NamedTuple):
    """The rows of the job, which has this `title`, and those of the pipeline."""

    title: str
    job: Rows
    pipeline: Rows


class _JobSource(NamedTuple):
    """The job's script, unless there is a newer text in the `file`."""

    title: str
    script: Script
    file: Path | None

    def read(self) -> tuple[str, Script]:
        if not self.file:
            return self.title, self.script
        if not self.file.exists():
            return f"{self.title} as it was translated", self.script
        return self.title, replace(self.script, text=ScriptFile.read(self.file).text)


class Verifier(QObject):
    """`open_draft` gives that of the tab which has a job open, if one does."""

    changed = Signal()  # The origin, or whether it is at work.
    started = TypedSignal[str]()  # What it is doing.
    fetched = TypedSignal[Sides]()
    translated = TypedSignal[str, int]()  # The script, and how many rows were compared.
    failed = TypedSignal[Error]()

    def __init__(
        self,
        state: WindowState,
        document: ScriptDocument,
        storage: ScriptStorage,
        open_draft: Callable[[str], ScriptDraft | None],
    ) -> None:
        super().__init__(document)
        self.origin: Origin | None = None
        self._state, self._document, self._storage = state, document, storage
        self._open_draft = open_draft
        self._recorded: tuple[str, Origin] | None = None
        self._task = LatestTask(state.tasks, self)
        storage.changed.connect(self._record)
        if storage.location:
            author, library = storage.author, state.workspace.jobs
            state.tasks.start(lambda _: library.origin(author), self._take_recorded, owner=self)

    @property
    def stop(self) -> Callable[[], None] | None:
        return self._task.cancel if self._task.is_running else None

    def tie(self, origin: Origin) -> None:
        self.origin = origin
        self.changed.emit()

    def verify(self, step: Step) -> None:
        """Both sides read the pipeline's database, with its values for shared parameters."""
        from mapfold.core.jobs.verifying import rows_of

        database, find_job = self._document.database, self._job_finder()

        def fetch(watch: Watch) -> Sides:
            rows = rows_of(database, step, watch)
            title, job = find_job(watch)
            try:
                return Sides(title, rows_of(database, job, watch), rows)
            except Error as error:
                raise _of_job(title, error) from None

        self._start("Running both…", fetch, self.fetched.emit)

    def translate_for_gaps(self) -> None:
        from mapfold.core.translate.translation import translate_job

        database, find_job = self._document.database, self._job_finder()

        def translate(watch: Watch) -> Translation:
            title, job = find_job(watch)
            try:
                return translate_job(database, job.job, watch, allow_gaps=True, step=job)
            except Error as error:
                raise _of_job(title, job.locate(error)) from None

        self._start("Translating…", translate, self._take_translation)

    def _start(
        self, doing: str, work: Callable[[Watch], object], done: Callable[..., object]
    ) -> None:
        self._task.start(work, done, self.failed.emit).ended.connect(self.changed)
        self.started.emit(doing)
        self.changed.emit()

    def _take_translation(self, translation: Translation) -> None:
        assert self.origin
        self.tie(replace(self.origin, notes=list(translation.notes), allows_gaps=True))
        self.translated.emit(translation.text("shell") + "\n", translation.rows_compared)

    def _job_finder(self) -> Callable[[Watch], tuple[str, Step]]:
        from mapfold.core.jobs.verifying import job_step

        assert self.origin
        source, number = self._job_source(self.origin), self.origin.step
        database = self._document.database

        def find(watch: Watch) -> tuple[str, Step]:
            title, script = source.read()
            try:
                return title, job_step(database, script, number, watch)
            except Error as error:
                raise _of_job(title, error) from None

        return find

    def _job_source(self, origin: Origin) -> _JobSource:
        """The job as it is now: in its tab, in the workspace or in its file."""
        own, draft = self._document.runnable, self._open_draft(origin.author)
        saved = self._state.contents.job_by_id(origin.author)
        file = Path(origin.path) if origin.path else None
        values = {**(draft or origin).parameters, **own.parameters}
        folder = (file or self._state.workspace.path).parent
        script = replace(own, text=origin.text, folder=folder, parameters=values)
        if draft and draft.text is not None:
            return _JobSource(draft.title, replace(script, text=draft.text), None)
        if saved:
            return _JobSource(saved.name, replace(script, text=saved.text), None)
        return _JobSource(origin.title + " as it was translated" * (not file), script, file)

    def _take_recorded(self, origin: Origin | None) -> None:
        if origin and not self.origin:
            self._recorded = self._storage.author, origin
            self.tie(origin)

    def _record(self) -> None:
        """Until the pipeline is saved, its draft holds the origin."""
        storage, library = self._storage, self._state.workspace.jobs
        if self.origin and storage.location and (storage.author, self.origin) != self._recorded:
            self._recorded = storage.author, self.origin
            self._state.contents.write_then_reload(partial(library.tie, *self._recorded))


def _of_job(title: str, error: Error) -> Error:
    """Without the lines, which are not the pipeline's."""
    return Error(error.code, f"{title}: {error}")
