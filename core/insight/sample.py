"""A job's functions and its input, fetched through the seam for a look that writes nothing."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import replace

from mapfold.core.commands.mapreduce import functions_of
from mapfold.core.commands.options import Options
from mapfold.core.database import Database
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.task import Functions
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch


def home_of(database: Database, job: Job) -> Database:
    """The database that holds the job's input."""
    return database.use(job.database) if job.database else database


def functions_in(database: Database, job: Job, watch: Watch) -> Functions:
    """With the variables that a run would have: `system.js`, then `scope`."""
    command = job.command()
    functions = functions_of(Options("mapReduce", command, command))
    reply = home_of(database, job).command({"find": "system.js"}, watch)
    stored = {
        each["_id"]: each["value"]
        for each in database.rows(reply, watch)
        if type(each["_id"]) is str and "value" in each
    }
    return replace(functions, variables=stored | functions.variables)


def input_documents(
    database: Database, job: Job, watch: Watch, *, skip: int = 0, most: int = 0
) -> Generator[Document, None, None]:
    """What map would be given, in order: after `skip` documents, at `most` so many (0 is all)."""
    if job.limit and skip >= job.limit:
        return
    limit = min(filter(None, [most, job.limit and job.limit - skip]), default=0)
    find = {"find": job.collection, "filter": job.document("query"), "sort": job.document("sort")}
    reply = home_of(database, job).command({**find, "skip": skip, "limit": limit}, watch)
    yield from database.rows(reply, watch)
