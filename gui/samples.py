"""The sample collections and jobs. Their files' names are their names."""

from __future__ import annotations

from collections.abc import Container

from mapfold.core.jobs.library import SavedJob
from mapfold.core.workspace import Workspace
from mapfold.gui.theme import RESOURCES

FIRST_JOB = "Mean order by region"

_COLLECTIONS = {path.stem: path for path in sorted((RESOURCES / "samples").glob("*.jsonl"))}
_JOBS = {
    path.stem.replace("_", " ").capitalize(): path
    for path in sorted((RESOURCES / "samples").glob("*.js"))
}


def has_samples(collections: Container[str], jobs: Container[str]) -> bool:
    return all(name in collections for name in _COLLECTIONS) and all(name in jobs for name in _JOBS)


def add_samples(workspace: Workspace) -> None:
    """Add those that are absent, and leave alone whatever has a sample's name."""
    from mapfold.core.transfer.importing import import_file  # Few starts need the readers.

    database = workspace.database
    present = {found["name"] for found in database.rows(database.command({"listCollections": 1}))}
    for name, path in _COLLECTIONS.items():
        if name not in present:
            import_file(database, path, name)
    saved = workspace.jobs.all()
    for name, path in _JOBS.items():
        if name not in saved:
            workspace.jobs.save(SavedJob(name, path.read_text("utf-8")))
