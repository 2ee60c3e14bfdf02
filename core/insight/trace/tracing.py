"""Where a result row came from: its documents, their values, and what was made of those."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.inputs import (
    as_read_only,
    can_narrow,
    documents_by_id,
    functions_in,
    home_of,
    input_documents,
    require_groupable_input,
)
from mapfold.core.insight.trace.candidates import candidate_ids
from mapfold.core.insight.trace.fields import parts_at, paths_read
from mapfold.core.insight.trace.planning import TracePlan, plan_trace
from mapfold.core.insight.trial.calls import FinalizeCall, ReduceCall
from mapfold.core.insight.trial.client import MOST_VALUES, TrialClient
from mapfold.core.mapreduce.error_context import in_document
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

MOST_DOCUMENTS = 500

_LARGEST_BATCH = 2000
_BATCH_CHARACTERS = 2**20
_FEWEST_TO_NARROW = 10_000
_MOST_CANDIDATES = 600_000  # So many ObjectIds fit in a row.
_READ_SECONDS = 2e-5  # For a document.


@dataclass(frozen=True)
class TraceSource:
    """A document that fed the key. `values` are the first of its `value_count`.

    It `is_odd` if one of them has NaN, Infinity, undefined or "[object …]" in it, or is of another
    form than nearly all the key's values. Those come first. `read` has the fields that map reads.
    """

    document: Document
    values: list[Any]
    value_count: int
    is_odd: bool = False
    read: Document = field(default_factory=dict)


@dataclass(frozen=True)
class Trace:
    """The documents and calls behind one row.

    `sources` are some of `document_count`, odd ones first, which emitted `value_count` values.
    `reduce` is None if nothing emits the key, or if map failed; the counts then stop at that
    document. `finalize` is None if the job has none, or if reduce failed.
    """

    key: Any
    sources: list[TraceSource]
    document_count: int
    value_count: int
    reduce: ReduceCall | None = None
    finalize: FinalizeCall | None = None
    failure: Error | None = None


def trace_key(database: Database, job: Job, key: Any, watch: Watch) -> Trace:
    """Trace a key through the input as it is now. A job that cannot start raises its error."""
    job = as_read_only(job)
    functions = functions_in(database, job, watch)
    require_groupable_input(database, job, watch)
    plan = plan_trace(functions, key, can_narrow=can_narrow(database, job, watch))
    with closing(TrialClient()) as trial:
        trial.start(functions, watch, math.inf)
        fed = gather(trial, database, job, key, plan, watch, MOST_DOCUMENTS, odd_first=True)
        if fed.failure:
            return fed
        watch.progress("reduce", 0, 0)
        calls = trial.finish(fed.document_count, with_other_keys=plan.with_other_keys)
        for line in trial.printed:
            watch.log(line)
    counts = fed.document_count, fed.value_count
    return Trace(key, fed.sources, *counts, calls.reduce, calls.finalize, calls.failure)


def gather(
    trial: TrialClient,
    database: Database,
    job: Job,
    key: Any,
    plan: TracePlan,
    watch: Watch,
    most: int,
    *,
    odd_first: bool = False,
) -> Trace:
    """A trace's map stage, with at `most` so many sources. The values stay in the trial."""
    trial.run("map", "follow", encode(key), plan.with_other_keys)
    rows, total = _candidates(trial, database, job, key, plan, watch)
    ids: list[Any] = []
    done, failure = 0, None
    watch.progress("map", 0, total)
    with closing(rows):
        batches = _batches(rows, keeps_id=plan.fields is None or "_id" in plan.fields)
        ahead = next(batches, None)
        while ahead:
            batch, text = ahead
            trial.send("map_batch", text, done)
            ahead = next(batches, None)  # Read while the worker maps.
            feeding, last, error = trial.receive("map")
            ids += [batch[position - done] for position in feeding]
            if error:
                failure = in_document(error, {"_id": batch[last - done]})
                break
            done += len(batch)
            watch.progress("map", done, total)
    chosen = decode(trial.run("map", "valuesByDocument", most, MOST_VALUES, odd_first))
    found = documents_by_id(database, job, [ids[place] for place, *_ in chosen], watch)
    whole, paths = {sort_key(each["_id"]): each for each in found}, paths_read(job.map, plan.fields)
    sources = []
    for place, count, values, is_odd in chosen:
        document = whole.get(sort_key(ids[place]), {"_id": ids[place]})
        sources.append(TraceSource(document, values, count, is_odd, parts_at(document, paths)))
    return Trace(key, sources, len(ids), trial.run("map", "valueCount"), failure=failure)


def _candidates(
    trial: TrialClient, database: Database, job: Job, key: Any, plan: TracePlan, watch: Watch
) -> tuple[Generator[Document, None, None], int]:
    """The documents that may feed the key, and how many they are, or 0 if that is not known."""
    size = 0 if plan.among else home_of(database, job).count(job.collection, watch, job.limit)
    # On a server, that run would fetch all that it was meant to spare.
    may_narrow = not (database.is_remote or plan.map_keeps_state or plan.with_other_keys)
    if size >= _FEWEST_TO_NARROW and may_narrow:
        limited = watch.within((trial.seconds + size * _READ_SECONDS) * 1000)
        ids = candidate_ids(
            database, job, trial.functions, key, limited, min(size // 2, _MOST_CANDIDATES)
        )
        if ids is not None:
            pages = (ids[at : at + _LARGEST_BATCH] for at in range(0, len(ids), _LARGEST_BATCH))
            found = (documents_by_id(database, job, page, watch, plan.fields) for page in pages)
            return (document for page in found for document in page), len(ids)
    rows = input_documents(database, job, watch, fields=plan.fields, among=plan.among)
    return rows, 0 if job.document("query") else size


def _batches(rows: Iterator[Document], *, keeps_id: bool) -> Iterator[tuple[list[Any], str]]:
    """The `_id`s and the text of each. Their length follows the size of the documents."""
    length = 4
    while batch := list(islice(rows, length)):
        ids = [each.get("_id") if keeps_id else each.pop("_id", None) for each in batch]
        text = encode(batch)
        yield ids, text
        length = max(1, min(_LARGEST_BATCH, len(batch) * _BATCH_CHARACTERS // len(text)))
