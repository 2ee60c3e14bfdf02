"""Where a tab's job is saved: in the workspace under a name, in a file, or nowhere yet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDateTime, QFileInfo, QFileSystemWatcher, QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mapfold.core.errors import Error
from mapfold.core.mapreduce.job import Job, on_server_of
from mapfold.core.watch import Watch
from mapfold.core.wording import unused_name
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.contents import SavedJob
from mapfold.gui.state.tasks import LatestTask, debounced
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.job.files import JobFile, reread_job_file, save_job_file
from mapfold.gui.widgets import dialogs, file_dialogs
from mapfold.gui.widgets.banner import Remedy

Then = Callable[[], object]
Location = SavedJob | JobFile | None

NEW_TITLE = "New job"
_QUIET_MS = 150  # Other editors save in several steps.


def _nothing() -> None:
    pass


class JobStorage(QObject):
    changed = Signal()
    deleted = Signal()
    duplicated = TypedSignal[SavedJob]()
    failed = TypedSignal[Error]()
    reloaded = TypedSignal[Job]()  # The job that the file now holds, for the tab to show.
    outdated = TypedSignal[str, Remedy | None]()  # A note for the tab's banner.

    def __init__(
        self,
        tab: QWidget,
        state: WindowState,
        job: Callable[[], Job],
        location: Location,
        title: str,
    ) -> None:
        super().__init__(tab)
        self.location = location
        self.saved = job()
        self._first_title = title
        self._tab = tab
        self._contents, self._workspace = state.contents, state.workspace
        self._job = job
        self._file_access = LatestTask(state.tasks, self)
        self._stamp = self._file_stamp()
        self._watcher = QFileSystemWatcher(self)
        self._quiet = debounced(self, _QUIET_MS, self._reread)
        self._watcher.fileChanged.connect(self._note_change)
        self._watcher.directoryChanged.connect(self._note_change)
        self._watch_file()
        if isinstance(location, JobFile) and location.shown is not None:
            self._quiet.start()  # A restored tab's file may have changed since.

    @property
    def title(self) -> str:
        if isinstance(self.location, JobFile):
            return self.location.path.name
        return self.location.name if self.location else self._first_title

    def enabled_actions(self) -> Handlers:
        handlers: Handlers = {Action.SAVE: self.save, Action.SAVE_SCRIPT: self._ask_for_file}
        if not isinstance(self.location, SavedJob):
            return {**handlers, Action.SAVE_TO_WORKSPACE: self._ask_for_name}
        name = self.location.name
        return {
            **handlers,
            Action.RENAME_JOB: lambda: self._ask_to_rename(name),
            Action.DUPLICATE_JOB: lambda: self._duplicate(name),
            Action.DELETE_JOB: lambda: self._ask_to_delete(name),
        }

    def save(self, then: Then = _nothing) -> None:
        match self.location:
            case SavedJob(name):
                self._save_named(name, then)
            case JobFile(path, shown) if shown is not None:
                self._save_file(path, then)
            case _:
                self._ask_for_name(then)

    def _suggested_name(self) -> str:
        if isinstance(self.location, JobFile):
            return self.location.path.stem
        if self.location or not self.title.startswith(NEW_TITLE):
            return self.title
        return f"{self._job().collection or 'New'} job"

    def _ask_for_name(self, then: Then = _nothing) -> None:
        taken = self._contents.jobs
        name = unused_name(self._suggested_name(), taken)
        dialogs.ask_name(self._tab, "Save job", name, taken, lambda n: self._save_named(n, then))

    def _save_named(self, name: str, then: Then) -> None:
        job = self._job()
        self._change(
            lambda: self._workspace.save_job(name, job),
            lambda: self._mark_saved(SavedJob(name), job, then),
        )

    def _ask_for_file(self) -> None:
        name = self._suggested_name()
        file_dialogs.ask_destination(self._tab, "Save job as file", name, "js", self._save_file)

    def _save_file(self, path: Path, then: Then = _nothing) -> None:
        job = self._job()

        def write(_: object) -> JobFile:
            return save_job_file(
                job, path, self.location if isinstance(self.location, JobFile) else None
            )

        self._file_access.enqueue(
            write, partial(self._mark_saved, job=job, then=then), self.failed.emit
        )

    def _ask_to_rename(self, old: str) -> None:
        def rename(new: str) -> None:
            if new != old:
                self._change(
                    lambda: self._workspace.rename_job(old, new),
                    lambda: self._mark_saved(SavedJob(new), self.saved, _nothing),
                )

        dialogs.ask_name(self._tab, "Rename job", old, self._contents.jobs.keys() - {old}, rename)

    def _duplicate(self, original: str) -> None:
        name, job = unused_name(f"{original} copy", self._contents.jobs), self._job()
        save = partial(self._workspace.save_job, name, job)
        self._change(save, lambda: self.duplicated.emit(SavedJob(name)))

    def _ask_to_delete(self, name: str) -> None:
        def delete() -> None:
            self._change(lambda: self._workspace.delete_job(name), self.deleted.emit)

        dialogs.confirm(self._tab, f"Delete the job “{name}”?", "Delete", delete)

    def _change(self, write: Then, then: Then) -> None:
        # The tab may be closed while the write waits for another program's lock.
        self._contents.write_then_reload(write, lambda: isValid(self) and then())

    def _mark_saved(self, location: Location, job: Job, then: Then) -> None:
        self.location, self.saved = location, job
        self._watch_file()
        self.changed.emit()
        then()

    def _watch_file(self) -> None:
        """The folder too, since a file that is saved by replacing it drops out of the watch."""
        paths = (
            (self.location.path, self.location.path.parent)
            if isinstance(self.location, JobFile)
            else ()
        )
        wanted = {str(path) for path in paths if path.exists()}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for path in watched - wanted:
            self._watcher.removePath(path)
        for path in wanted - watched:
            self._watcher.addPath(path)

    def _file_stamp(self) -> tuple[QDateTime, int] | None:
        if not isinstance(self.location, JobFile):
            return None
        facts = QFileInfo(self.location.path)
        return facts.lastModified(), facts.size()

    def _note_change(self) -> None:
        self._watch_file()
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp = stamp
            self._quiet.start()

    def _reread(self) -> None:
        def read(watch: Watch) -> tuple[Job, JobFile] | None:
            return (
                reread_job_file(self.location, watch)
                if isinstance(self.location, JobFile)
                else None
            )

        def refuse(error: Error) -> None:
            self.outdated.emit(f"{self.title} changed on disk, but cannot be read: {error}", None)

        self._file_access.enqueue(read, self._offer_reload, refuse)

    def _offer_reload(self, found: tuple[Job, JobFile] | None) -> None:
        if not found:
            return
        job, file = on_server_of(self._job(), found[0]), found[1]

        def reload() -> None:
            if isinstance(self.location, JobFile) and self.location.path == file.path:
                self.reloaded.emit(job)
                self._mark_saved(file, self._job(), _nothing)

        if self._job() in (self.saved, job):
            reload()
        else:
            note = f"{self.title} changed on disk, and you have unsaved changes here."
            self.outdated.emit(note, ("Load the file instead", reload))
