"""Where a tab's job is kept: in the workspace under a name, in a file, or nowhere yet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mapfold.core.errors import Error
from mapfold.core.jobs.files import ScriptFile
from mapfold.core.jobs.library import SavedJob, author_of_file, new_author
from mapfold.core.watch import Watch
from mapfold.gui.actions import Action, Handlers
from mapfold.gui.signals import TypedSignal
from mapfold.gui.state.tasks import LatestTask
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.tabs.script.document import ScriptDocument
from mapfold.gui.tabs.script.file_watcher import FileWatcher
from mapfold.gui.tabs.script.library import ask_job_name, ask_to_rename, copy_of, delete_job
from mapfold.gui.widgets import dialogs, file_dialogs

Then = Callable[[], object]
Location = SavedJob | ScriptFile | None


def new_title(kind: str) -> str:
    return f"New {kind}"


def _nothing() -> None:
    pass


class ScriptStorage(QObject):
    """`location` is the job as it was last saved. `author` identifies it in the history."""

    changed = Signal()
    deleted = Signal()
    duplicated = TypedSignal[str]()  # The copy's name.
    reloaded = TypedSignal[str]()  # The text that is now saved, for the editor to show.

    def __init__(
        self,
        tab: QWidget,
        state: WindowState,
        document: ScriptDocument,
        location: Location,
        title: str,
    ) -> None:
        super().__init__(tab)
        self.location: Location = None
        self.saved_text = document.script.text
        self.author = new_author()
        self._first_title = title
        self._expected_text: str | None = None
        self._tab, self._state, self._document = tab, state, document
        self._file_access = LatestTask(state.tasks, self)
        self._watcher = FileWatcher(self)
        self._watcher.changed.connect(self._reread)
        self._take(location)
        if isinstance(location, ScriptFile):
            self._reread()  # A restored tab's file may have changed since.
        state.contents.changed.connect(self._follow_library)

    @property
    def title(self) -> str:
        if isinstance(self.location, ScriptFile):
            return self.location.path.name
        return self.location.name if self.location else self._first_title

    @property
    def is_modified(self) -> bool:
        if isinstance(self.location, SavedJob):
            return self._as_saved(self.location) != self.location
        return self._document.script.text != self.saved_text

    def enabled_actions(self) -> Handlers:
        handlers: Handlers = {Action.SAVE: self.save, Action.SAVE_SCRIPT: self._ask_for_file}
        if not isinstance(job := self.location, SavedJob):
            return {**handlers, Action.SAVE_TO_WORKSPACE: self._ask_for_name}
        return {
            **handlers,
            Action.RENAME_JOB: partial(self._ask_to_rename, job),
            Action.DUPLICATE_JOB: partial(self._duplicate, job),
            Action.DELETE_JOB: partial(self._delete, job),
        }

    def save(self, then: Then = _nothing) -> None:
        match self.location:
            case SavedJob() as job:
                self._store(self._as_saved(job), then)
            case ScriptFile() as file:
                self._write(file, then)
            case _:
                self._ask_for_name(then)

    def expect_saved_text(self, text: str) -> None:
        """The window itself is about to give the saved job this text, which is no conflict."""
        self._expected_text = text

    def _as_saved(self, job: SavedJob) -> SavedJob:
        script = self._document.script
        return replace(
            job, text=script.text, connection=script.connection, database=script.database
        )

    def _suggested_name(self) -> str:
        if isinstance(self.location, ScriptFile):
            return self.location.path.stem
        if self.location or not self.title.startswith(new_title(self._document.kind)):
            return self.title
        return f"{self._document.job.collection or 'New'} {self._document.kind}"

    def _ask_for_name(self, then: Then = _nothing) -> None:
        def store(name: str) -> None:
            # A job that was saved nowhere keeps its runs.
            author = new_author() if self.location else self.author
            self._store(self._as_saved(SavedJob(name, "", id=author)), then)

        ask_job_name(self._tab, self._state, self._document.kind, self._suggested_name(), store)

    def _ask_to_rename(self, job: SavedJob) -> None:
        def rename(name: str) -> None:
            self._store(replace(job, name=name))

        ask_to_rename(self._tab, self._state, self._document.kind, job.name, rename)

    def _store(self, job: SavedJob, then: Then = _nothing) -> None:
        save = partial(self._state.workspace.jobs.save, job)
        self._change(save, lambda: self._mark_saved(then, job))

    def _duplicate(self, job: SavedJob) -> None:
        copy, library = copy_of(self._state, self._as_saved(job)), self._state.workspace.jobs

        def save() -> None:
            library.save(copy)
            if self._document.kind != "job" and (origin := library.origin(job.id)):
                library.tie(copy.id, origin)

        self._change(save, partial(self.duplicated.emit, copy.name))

    def _delete(self, job: SavedJob) -> None:
        """Undo brings it back with what was typed since it was saved."""
        delete_job(
            self._state, self._as_saved(job), lambda: self.deleted.emit() if isValid(self) else None
        )

    def _change(self, write: Then, then: Then) -> None:
        # The tab may be closed while the write waits for another program's lock.
        self._state.contents.write_then_reload(write, lambda: isValid(self) and then())

    def _ask_for_file(self) -> None:
        def write(path: Path, suffix: str) -> None:
            own = self.location
            file = own if isinstance(own, ScriptFile) and own.path == path else ScriptFile(path)
            self._write(file, overwrites=True)

        title, kinds = f"Save {self._document.kind} as file", {"js": "JS files"}
        file_dialogs.ask_export(self._tab, title, self._suggested_name(), kinds, write)

    def _write(self, file: ScriptFile, then: Then = _nothing, *, overwrites: bool = False) -> None:
        text, before = self._document.script.text, self.location
        library = self._state.workspace.jobs
        earlier = [(self.saved_text, file.modified)] if before == file else []

        def write(watch: Watch) -> ScriptFile | None:
            # Another save may have come in between.
            known = self.location if self.location != before else file
            known = known if isinstance(known, ScriptFile) and known.path == file.path else file
            return None if not overwrites and known.is_changed_on_disk() else known.write(text)

        def note_versions() -> None:
            for version, saved in [*earlier, (text, None)]:
                library.note_version(author_of_file(file.path), version, saved)

        def finish(written: ScriptFile | None) -> None:
            if written:
                self._state.contents.write_then_reload(note_versions)
                self._mark_saved(then, written)
                return
            question = f"{file.path.name} has changed on disk since it was opened. Overwrite it?"
            overwrite = partial(self._write, file, then, overwrites=True)
            dialogs.ask(self._tab, question, {"Overwrite": overwrite}, is_safe=False)

        self._file_access.enqueue(write, finish, self._state.notifications.error)

    def _mark_saved(self, then: Then, location: Location) -> None:
        self._take(location)
        self.changed.emit()
        then()

    def _take(self, location: Location) -> None:
        self.location = location
        file = location.path if isinstance(location, ScriptFile) else None
        self._watcher.watch([file] if file else [])
        if location:
            self.saved_text = location.text
            self.author = (
                location.id if isinstance(location, SavedJob) else author_of_file(location.path)
            )
        folder = (file or self._state.workspace.path).parent
        self._document.change(replace(self._document.script, folder=folder))

    def _follow_library(self) -> None:
        """Another window, the sidebar or a renamed collection may have changed the saved job."""
        if not isinstance(known := self.location, SavedJob):
            return
        job = self._state.contents.job_by_id(known.id) or known

        def reload() -> None:
            if isValid(self) and isinstance(saved := self.location, SavedJob):
                self.reloaded.emit(saved.text)
                script = replace(self._document.script, connection=saved.connection)
                self._document.change(replace(script, database=saved.database))

        if job != known:
            was_modified = self.is_modified
            self._mark_saved(_nothing, job)
            if not was_modified:
                reload()
            elif job.text not in (known.text, self._expected_text, self._document.script.text):
                note = f"“{job.name}” was saved elsewhere, and you have unsaved changes here."
                self._state.notifications.note(note, ("Load that instead", reload))

    def _reread(self) -> None:
        def read(watch: Watch) -> ScriptFile | None:
            file = self.location
            if not (isinstance(file, ScriptFile) and file.is_changed_on_disk()):
                return None
            return ScriptFile.read(file.path)

        def refuse(error: Error) -> None:
            self._state.notifications.note(
                f"{self.title} changed on disk, but cannot be read: {error}"
            )

        self._file_access.enqueue(read, self._offer_reload, refuse)

    def _offer_reload(self, file: ScriptFile | None) -> None:
        def reload() -> None:
            is_there = isValid(self) and isinstance(self.location, ScriptFile)
            if file and is_there and self.author == author_of_file(file.path):
                self.reloaded.emit(file.text)
                self._mark_saved(_nothing, file)

        if file and self._document.script.text in (self.saved_text, file.text):
            reload()
        elif file:
            note = f"{self.title} changed on disk, and you have unsaved changes here."
            self._state.notifications.note(note, ("Load the file instead", reload))
