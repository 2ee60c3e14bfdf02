"""The sample collections and jobs. Their files' names are their names."""

from __future__ import annotations

from mapfold.core.mapreduce.script import load_script
from mapfold.core.transfer.importing import import_file
from mapfold.core.workspace import Workspace
from mapfold.gui.theme import RESOURCES

FIRST_JOB = "Mean order by region"


def add_samples(workspace: Workspace) -> None:
    """Add those that are absent, and leave alone whatever has a sample's name."""
    database, folder = workspace.database, RESOURCES / "samples"
    present = {found["name"] for found in database.rows(database.command({"listCollections": 1}))}
    for path in sorted(folder.glob("*.jsonl")):
        if path.stem not in present:
            import_file(database, path, path.stem)
    saved = workspace.jobs()
    for path in sorted(folder.glob("*.js")):
        if (name := path.stem.replace("_", " ").capitalize()) not in saved:
            workspace.save_job(name, load_script(path).job)
