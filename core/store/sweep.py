"""Dropping temporary collections and undo steps once their owner is gone."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from mapfold.core.errors import Error
from mapfold.core.store import catalog, journal
from mapfold.core.store.collection import Collection
from mapfold.core.store.file import WorkspaceFile
from mapfold.core.watch import Watch


def sweep_own(file: WorkspaceFile) -> None:
    _sweep(file, lambda owner: owner == file.owner)


def sweep_abandoned(file: WorkspaceFile) -> None:
    _sweep(file, file.has_ended)


def _sweep(file: WorkspaceFile, is_due: Callable[[str], bool]) -> None:
    def due() -> list[Collection]:
        return [each for each in catalog.collections(file) if each.owner and is_due(each.owner)]

    def owners() -> list[str]:
        return list(filter(is_due, journal.owners(file)))

    # Tidying must not hold anyone up: what a busy or read-only file keeps goes at a later opening.
    with suppress(Error):
        with file.reading():
            if not due() and not owners():
                return
        with file.writing(Watch().within(500)):
            for collection in due():
                catalog.abandon(collection)
            for owner in owners():
                journal.forget_owner(file, owner)
