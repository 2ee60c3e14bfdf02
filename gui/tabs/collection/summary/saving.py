"""Saving a summary in the workspace under a new name."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mapfold.core.jobs.library import SavedJob
from mapfold.core.summaries.columns import title_of
from mapfold.core.summaries.saving import with_summary
from mapfold.core.wording import unused_name
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.collection.summary.page import SummaryPage
from mapfold.gui.widgets import dialogs


def save_as_new(page: SummaryPage, then: Callable[[JobName], object]) -> None:
    state, source, summary = page.state, page.source, page.asked
    if not summary:
        return

    def store(name: str) -> None:
        save = partial(state.workspace.jobs.save, with_summary(SavedJob(name, ""), summary, source))
        state.contents.write_then_reload(save, lambda: then(JobName(name)))

    taken = state.contents.jobs
    dialogs.ask_name(page, "Save summary", unused_name(title_of(summary), taken), taken, store)
