"""Changes to saved jobs that need no tab: moving one to a folder, and deleting one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from mapfold.core.jobs.library import SavedJob
from mapfold.core.wording import unused_name
from mapfold.gui.state.undo import UndoStep
from mapfold.gui.state.window_state import WindowState


def move_job(state: WindowState, name: str, folder: str) -> None:
    library = state.workspace.jobs
    state.contents.write_then_reload(
        lambda: library.save(replace(library.named(name), folder=folder))
    )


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
        undo = partial(state.changes.undo.undo_if_last, step)
        state.notifications.success(f"Deleted “{job.name}”", button=("Undo", undo))
        then()

    contents.write_then_reload(delete, finish)
