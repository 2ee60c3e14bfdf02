"""Changes to saved jobs that need no tab: moving one to a folder, and deleting one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from mapfold.core.jobs.library import SavedJob
from mapfold.core.wording import unused_name
from mapfold.gui.actions import Action
from mapfold.gui.state.undo import UndoStep
from mapfold.gui.state.window_state import WindowState


def move_jobs(state: WindowState, folders: dict[str, str]) -> None:
    """Put each job that is named into its folder."""
    library = state.workspace.jobs

    def move() -> None:
        for name, folder in folders.items():
            library.save(replace(library.named(name), folder=folder))

    state.contents.write_then_reload(move)


def delete_job(state: WindowState, job: SavedJob, then: Callable[[], object]) -> None:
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
