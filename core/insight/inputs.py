"""A job's functions and its input, fetched through a `Database` without writing."""

from __future__ import annotations

from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import replace
from typing import Any

from mapfold.core.command_options import Options
from mapfold.core.database import Database
from mapfold.core.insight.parts import InputPart, numbered
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.notation import shell_text
from mapfold.core.mapreduce.input_collection import (
    collection_type,
    projecting,
    require_binary_order,
    system_js,
)
from mapfold.core.mapreduce.job import Job
from mapfold.core.mapreduce.request import functions_of
from mapfold.core.remote.jobs.dialect import find_query
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_OVERRIDES = ("query", "sort", "limit", "$db", "out")

# Added to each run made for an insight: a server keeps no order, and may have no JavaScript.
RUN_HERE = {"runOn": "client"}


def as_read_only(job: Job) -> Job:
    """The job as a run takes it, but inline. Its options have the last word on input and `out`."""
    options = job.document("options")
    given = Options("mapReduce", options, options)
    rest = {name: options[name] for name in options if name not in _OVERRIDES}
    return replace(
        job,
        query=shell_text(given.document("query", {})) if "query" in options else job.query,
        sort=shell_text(given.document("sort", {})) if "sort" in options else job.sort,
        limit=given.count("limit", 0) if "limit" in options else job.limit,
        database=given.text("$db", job.database),
        out_mode="inline",
        options=job.options if rest == options else shell_text(rest),
    )


def rows_of(database: Database, job: Job, watch: Watch) -> Generator[Document, None, None]:
    """Run the job here, without writing."""
    return database.fetch({**as_read_only(job).command(), "cursor": {}, **RUN_HERE}, watch)


def home_of(database: Database, job: Job) -> Database:
    """The database that holds the job's input."""
    return database.use(job.database) if job.database else database


def query_of(database: Database, job: Job) -> Document:
    """The job's query, for `find` and `count`."""
    query = job.document("query")
    return find_query(query) if database.is_remote else query


def functions_in(database: Database, job: Job, watch: Watch) -> Functions:
    """The job's functions, with the variables of a run: `system.js`, then `scope`."""
    return functions_with(job, stored_variables(database, job, watch))


def functions_with(job: Job, stored: Document) -> Functions:
    command = job.command()
    functions = functions_of(Options("mapReduce", command, command))
    return replace(functions, variables=stored | functions.variables)


def stored_variables(database: Database, job: Job, watch: Watch) -> Document:
    return system_js(home_of(database, job), watch)


def require_groupable_input(database: Database, job: Job, watch: Watch) -> None:
    """Refuse a missing collection, which `find` takes for an empty one, and a collation.

    By a collation, a server's rows join keys that a trial keeps apart.
    """
    collection_type(home_of(database, job), job.collection, watch)
    collation = job.document("options").get("collation")
    require_binary_order(home_of(database, job), job.collection, collation, watch)


def can_narrow(database: Database, job: Job, watch: Watch) -> bool:
    """Whether `among` gives a part of the run's input, in the run's order.

    A server plans each query anew, so only the order of a plain scan can be asked for again.
    """
    if job.limit or not database.is_remote:
        return not job.limit
    if job.document("query") or job.document("sort"):
        return False
    return collection_type(home_of(database, job), job.collection, watch) == "collection"


def input_with_id(database: Database, job: Job, id_: Any, watch: Watch) -> list[Document]:
    """Up to two documents with this `_id` that pass the job's query. A view may have several."""
    find = _find(database, job, 0, 2, None, {"_id": {"$eq": id_}})
    find.pop("hint", None)
    return list(home_of(database, job).fetch(find, watch))


def documents_by_id(
    database: Database,
    job: Job,
    ids: list[Any],
    watch: Watch,
    fields: Collection[str] | None = None,
) -> list[Document]:
    """The documents that still exist, in the order of `ids`."""
    find = {"find": job.collection, "filter": {"_id": {"$in": ids}}, **projecting(fields)}
    rows = home_of(database, job).fetch(find, watch)
    found = {sort_key(document["_id"]): document for document in rows}
    return [found[key] for key in map(sort_key, ids) if key in found]


def input_documents(
    database: Database,
    job: Job,
    watch: Watch,
    *,
    skip: int = 0,
    most: int = 0,
    fields: Collection[str] | None = None,
    among: Document | None = None,
) -> Generator[Document, None, None]:
    """What map would be given, in order: after `skip` documents, at `most` so many (0 is all).

    Given `fields`, they have only those and `_id`. `among` is a further condition, for a job that
    `can_narrow`.
    """
    if not (job.limit and skip >= job.limit):
        yield from home_of(database, job).fetch(
            _find(database, job, skip, most, fields, among), watch
        )


def input_parts(
    database: Database,
    job: Job,
    watch: Watch,
    *,
    most: int = 0,
    fields: Collection[str] | None,
    among: Document | None = None,
) -> Generator[InputPart, None, None]:
    """`input_documents` as stored text."""
    home, find = home_of(database, job), _find(database, job, 0, most, fields, among)
    if database.is_remote:
        with closing(home.batches(home.command(find, watch)["cursor"], watch)) as batches:
            yield from numbered((encode(batch), len(batch)) for batch in batches)
    else:
        cursor = home.command(find | {"$stored": True, "batchSize": 1}, watch)["cursor"]
        with closing(home.batches(cursor, watch, lambda: 1)) as batches:
            yield from numbered((row["text"], row["count"]) for [row] in batches)


def input_size(database: Database, job: Job, watch: Watch) -> int:
    """The number of documents, or 0 if only reading them all would tell."""
    if job.document("query"):
        return 0
    return home_of(database, job).count(job.collection, watch, job.limit)


def _find(
    database: Database,
    job: Job,
    skip: int,
    most: int,
    fields: Collection[str] | None,
    among: Document | None,
) -> Document:
    limit = min(filter(None, [most, job.limit and job.limit - skip]), default=0)
    query = query_of(database, job)
    if among:
        query = {"$and": [query, among]} if query else among
    find: Document = {"find": job.collection, "filter": query, "sort": job.document("sort")}
    if database.is_remote and (collation := job.document("options").get("collation")):
        find["collation"] = collation
    if database.is_remote and among:  # An index would give the documents in its own order.
        find["hint"] = {"$natural": 1}
    return {**find, **projecting(fields), "skip": skip, "limit": limit}
