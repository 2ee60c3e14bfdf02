"""Saving a pipeline as a view."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from mapfold.core.browsing.definitions import ViewDefinition
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.jobs.pipelines.job import PipelineJob
from mapfold.core.namespace import Namespace
from mapfold.core.wording import unused_name
from mapfold.gui.connections.marks import no_undo_warning
from mapfold.gui.state.window_state import WindowState
from mapfold.gui.widgets import dialogs


def ask_to_save_view(
    widget: QWidget,
    state: WindowState,
    source: Namespace,
    job: PipelineJob,
    open: Callable[[Namespace], object],
) -> None:
    """The view goes beside its source. Raises `Error` for a pipeline that no view can hold."""
    options = job.document("options")
    if options.get("let"):
        message = "A view cannot keep the option let. Write its values into the stages."
        raise Error(ErrorCode.InvalidOptions, message)
    view = ViewDefinition(source.collection, job.stages, options.get("collation", {}))

    def create(name: str) -> None:
        def done(_: object) -> None:
            state.notifications.success(f"Saved the view {made.label}")
            state.contents.refresh(partial(open, made))

        made, command = source.beside(name), view.creation(name) | {"$db": source.database}
        state.changes.run(
            "create view",
            lambda database, watch: database.command(command, watch),
            done,
            connection=source.connection,
        )

    taken = state.contents.sizes_beside(source)
    name = unused_name(f"{source.collection}_view", taken, "_")
    warning = no_undo_warning(source.connection)
    dialogs.ask_name(widget, "Save as a view", name, taken, create, warning)
