"""Writes `1-used.mapfold` and its drafts: run it with the mapfold that saved format 1.

The file is as a killed window leaves it, with cached columns, an undo step and half an import.
"""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from mapfold.core.mapreduce.job import Job

PATH = Path(__file__).with_name("1-used.mapfold")
DOCUMENTS = [{"_id": n, "n": n} for n in range(0, 2100, 100)] + [{"_id": 2099, "n": 2099}]
JOB = Job(
    collection="c",
    map="function () { emit(1, this.n); }",
    reduce="function (key, values) { return Array.sum(values); }",
)
RUN = ("Sum", JOB, datetime(2020, 1, 2, tzinfo=UTC), 1.5, {"input": 22})


def drafts_of(collection_draft, job_draft):
    return [
        collection_draft(False, "test", "c", ""),
        job_draft(True, Job(collection="c", map="// Unsaved é"), JOB, "Sum", "a", name="Sum"),
    ]


if __name__ == "__main__":
    # Where that version has them.
    from mapfold.core.workspace import Run, Workspace
    from mapfold.gui.session.drafts import CollectionDraft, Drafts, JobDraft

    workspace = Workspace(PATH)
    db = workspace.database
    db.command({"insert": "c", "documents": [{"_id": n, "n": n} for n in range(2100)]})
    others = {"_id": {"$nin": [each["_id"] for each in DOCUMENTS]}}
    db.command({"delete": "c", "deletes": [{"q": others, "limit": 0}]})
    db.command({"distinct": "c", "key": "n"})
    db.command({"insert": "dropped", "documents": [{}]})
    db.command({"drop": "dropped", "$undo": "t"})
    db.command({"create": "tmp.import", "hidden": True})
    workspace.save_job("Sum", JOB)
    workspace.record(Run(*RUN))
    drafts = Drafts(PATH)
    drafts.write(drafts_of(CollectionDraft, JobDraft))
    drafts.close()
    db.file.close()
    with closing(sqlite3.connect(PATH)) as file:
        file.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM")
        file.execute("PRAGMA journal_mode = WAL")
    os._exit(0)
