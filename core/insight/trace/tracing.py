"""Where a result row came from: its documents, their values, and what was made of those."""

from __future__ import annotations

import math
from contextlib import closing
from typing import Any

import orjson
from msgspec import Struct, field

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.inputs import (
    as_read_only,
    documents_by_id,
    functions_in,
    require_groupable_input,
)
from mapfold.core.insight.trace.fields import parts_at, shown_paths
from mapfold.core.insight.trial.calls import FinalizeCall, ReduceCall
from mapfold.core.insight.trial.client import MOST_VALUES, TrialClient
from mapfold.core.insight.trial.key_input import key_parts, runnable_effects
from mapfold.core.insight.trial.turns import mapped_in_turns
from mapfold.core.mapreduce.error_context import in_document
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.order import sort_key
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

MOST_DOCUMENTS = 500

_LARGEST_BATCH = 2000
_BATCH_CHARACTERS = 2**20


class TraceSource(Struct, frozen=True):
    """A document that fed the key. `values` are the first of its `value_count`.

    It `is_odd` if one of them has NaN, Infinity, undefined or "[object …]" in it, or is of another
    form than nearly all the key's values. Those come first. `read` has the fields that map reads.
    """

    document: Document
    values: list[Any]
    value_count: int
    is_odd: bool = False
    read: Document = field(default_factory=dict)


class Trace(Struct, frozen=True):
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
    with_other_keys = runnable_effects(functions).keys_share_state
    with closing(TrialClient()) as trial:
        trial.start(functions, watch, math.inf)
        fed = gather(trial, database, job, key, watch, MOST_DOCUMENTS, odd_first=True)
        if fed.failure:
            return fed
        watch.progress("reduce", 0, 0)
        calls = trial.finish(fed.document_count, with_other_keys=with_other_keys)
        for line in trial.printed:
            watch.log(line)
    counts = fed.document_count, fed.value_count
    return Trace(key, fed.sources, *counts, calls.reduce, calls.finalize, calls.failure)


def gather(
    trial: TrialClient,
    database: Database,
    job: Job,
    key: Any,
    watch: Watch,
    most: int,
    *,
    odd_first: bool = False,
) -> Trace:
    """A trace's map stage, with at `most` so many sources. The values stay in the trial."""
    effects = runnable_effects(trial.functions)
    trial.run("map", "follow", encode(key), effects.keys_share_state)
    parts = key_parts(database, job, trial.functions, [key], watch, seconds=trial.seconds)
    batches = (each for part in parts for each in part.split(_LARGEST_BATCH, _BATCH_CHARACTERS))
    stored_ids: list[Any] = []
    failure = None
    with closing(parts):
        mapped = mapped_in_turns(batches, lambda it: ("map_batch", it.text, it.first), trial)
        for batch, _, (feeding, last, error) in mapped:
            stored_ids += map(batch.stored_id_at, feeding)
            if error:
                failure = in_document(error, {"_id": batch.id_at(last)})
                break
    chosen = decode(trial.run("map", "valuesByDocument", most, MOST_VALUES, odd_first))
    ids = decode(orjson.dumps([stored_ids[place] for place, *_ in chosen]).decode())
    whole = {sort_key(each["_id"]): each for each in documents_by_id(database, job, ids, watch)}
    paths, sources = shown_paths(job.map, effects.fields), []
    for id_, (_, count, values, is_odd) in zip(ids, chosen, strict=True):
        document = whole.get(sort_key(id_), {"_id": id_})
        sources.append(TraceSource(document, values, count, is_odd, parts_at(document, paths)))
    return Trace(key, sources, len(stored_ids), trial.run("map", "valueCount"), failure=failure)
