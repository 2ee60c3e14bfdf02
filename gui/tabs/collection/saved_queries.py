"""A saved query that a collection's tab can hold: opening it there, and its menu."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtWidgets import QMenu

from mapfold.gui.actions import Action
from mapfold.gui.query.library import plain_query_of
from mapfold.gui.state.contents import JobName
from mapfold.gui.tabs.script.library import ask_to_rename, delete_job
from mapfold.gui.tabs.tab_widget import Tabs

if TYPE_CHECKING:  # The window starts sooner without it.
    from mapfold.gui.tabs.collection.tab import CollectionTab


def fits_collection_tab(tabs: Tabs, subject: JobName) -> bool:
    """One whose collection is gone opens as a script, in which that can be mended."""
    state = tabs.state
    if not (plain := plain_query_of(state.contents.jobs[subject.name])):
        return False
    source, _ = plain
    return source.connection in state.servers.connections or source in state.contents.collections


def open_query(tabs: Tabs, subject: JobName) -> CollectionTab:
    job = tabs.state.contents.jobs[subject.name]
    plain = plain_query_of(job)
    assert plain
    tab = cast("CollectionTab", tabs.open(plain[0]))
    tab.pages.setCurrentIndex(0)
    tab.documents.library.open(job, plain[1])
    return tab


def query_menu(tabs: Tabs, subject: JobName, open_script: Callable[[], object]) -> QMenu:
    """Its collection's tab does not stand for it, so these go through no tab."""
    state, menu = tabs.state, QMenu(tabs)
    job = state.contents.jobs[subject.name]

    def store(name: str) -> None:
        state.contents.save_job(replace(job, name=name))

    rename = partial(ask_to_rename, tabs, state, "query", job.name, store)
    menu.addAction("Open as a &script", lambda: open_script())
    menu.addAction(Action.RENAME_JOB.value.text, rename)
    menu.addAction(Action.DELETE_JOB.value.text, lambda: delete_job(state, job))
    return menu
