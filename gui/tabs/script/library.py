"""Changes to saved jobs that need no tab: naming, moving and deleting them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mapfold.core.jobs.library import SavedJob, new_author
from mapfold.core.wording import unused_name
from mapfold.gui.actions import Action
from mapfold.gui.state.undo import UndoStep
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs


def ask_job_name(
    parent: QWidget, state: WindowState, noun: str, proposal: str, then: Callable[[str], object]
) -> None:
    taken = state.contents.jobs
    dialogs.ask_name(parent, f"Save {noun}", unused_name(proposal, taken), taken, then)


def ask_to_rename(
    parent: QWidget, state: WindowState, noun: str, name: str, then: Callable[[str], object]
) -> None:
    dialogs.ask_name(parent, f"Rename {noun}", name, state.contents.jobs.keys() - {name}, then)


def copy_of(state: WindowState, job: SavedJob) -> SavedJob:
    return replace(job, name=unused_name(f"{job.name} copy", state.contents.jobs), id=new_author())


def move_jobs(state: WindowState, folders: dict[str, str]) -> None:
    """Put each job that is named into its folder."""
    library = state.workspace.jobs

    def move() -> None:
        for name, folder in folders.items():
            library.save(replace(library.named(name), folder=folder))

    state.contents.write_then_reload(move)


def delete_job(
    state: WindowState, job: SavedJob, then: Callable[[], object] = lambda: None
) -> None:
    """Delete a job as a step that Undo takes back, with its versions and runs."""
    library, contents = state.workspace.jobs, state.contents

    def restore() -> None:
        library.save(replace(job, name=unused_name(job.name, library.all())))

    def delete() -> None:
        for each in library.all().values():
            if each.id == job.id:
                library.delete(each)

    def reverse(is_undone: bool) -> None:
        contents.write_then_reload(restore if is_undone else delete)

    def finish() -> None:
        step = UndoStep(f"delete {job.name}", None, reverse)
        state.changes.undo.push(step)
        undo = state.changes.undo.button(Action.UNDO, step)
        state.notifications.success(f"Deleted “{job.name}”", button=undo)
        then()

    contents.write_then_reload(delete, finish)
