"""The documents that the rows of some keys depend on, for trace, causes and the debugger.

A query finds them where keys copy fields, a run finds those of rare computed keys, and otherwise
they are the whole input.
"""

from __future__ import annotations

import math
import re
from collections.abc import Generator
from dataclasses import replace
from datetime import datetime
from typing import Any

from bson import Int64, ObjectId

from mapfold.core.database import Database
from mapfold.core.insight.inputs import (
    can_narrow,
    documents_by_id,
    home_of,
    input_parts,
    input_size,
)
from mapfold.core.insight.parts import InputPart, numbered, with_progress
from mapfold.core.insight.trial.candidates import candidate_ids, helper_texts
from mapfold.core.javascript.effects.emits import fields_for_key
from mapfold.core.javascript.effects.summary import Effects
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.program import program_of
from mapfold.core.javascript.source import as_expression, function_node
from mapfold.core.javascript.syntax import parse
from mapfold.core.mapreduce.input_collection import collection_type
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.stored import encode
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_QUERYABLE = (str, ObjectId, bool, int, Int64, float, datetime)
_FEWEST_TO_NARROW = 10_000
_RARE_SHARE = 0.15  # Of the documents. Fetching more by `_id` is slower than mapping them all.
_SAMPLED_SHARE = 0.005  # Of the documents, to tell whether the keys are rare.
_MOST_CANDIDATES = 600_000  # So many ObjectIds fit in a row.
_PAGE_DOCUMENTS = 2000
_READ_SECONDS = 2e-5  # For a document.
_CHANCE_OR_CLOCK = re.compile(
    r"[Rr]andom|[._]rand|\.now\b|new\s+Date\b(?!\s*\()|(Date|ObjectId|UUID)\s*\(\s*\)"
)


def runnable_effects(functions: Functions) -> Effects:
    """The job's effects, without a reduce or finalize that is still being typed."""
    reduce, finalize = (
        each if _can_run(each) else "" for each in (functions.reduce, functions.finalize)
    )
    effects = program_of(replace(functions, reduce=reduce or "", finalize=finalize)).effects
    return effects if reduce or finalize else replace(effects, keys_share_state=False)


def key_parts(
    database: Database,
    job: Job,
    functions: Functions,
    keys: list[Any],
    watch: Watch,
    *,
    seconds: float = math.inf,
    is_replay: bool = False,
) -> Generator[InputPart, None, None]:
    """In input order, with the fields that map reads. Positions count only these documents.

    `seconds` limits a run, apart from its reading. `is_replay` is for a caller with a `Debuggee`.
    """
    effects = runnable_effects(functions)
    may_narrow = not (effects.state or effects.keys_share_state)
    among = None
    if may_narrow and len(keys) == 1 and can_narrow(database, job, watch):
        among = _condition(functions, keys[0])
    # On a server, a run would fetch all that it was meant to spare.
    may_run = may_narrow and not (among or database.is_remote)
    size = home_of(database, job).count(job.collection, watch, job.limit) if may_run else 0
    is_large = size >= _FEWEST_TO_NARROW
    if is_large and (not is_replay or _suits_replay(database, job, functions, keys, watch, size)):
        limited = watch.within((seconds + size * _READ_SECONDS) * 1000)
        most = min(size // 2, _MOST_CANDIDATES)
        if (ids := candidate_ids(database, job, functions, keys, limited, most)) is not None:
            pages = (ids[at : at + _PAGE_DOCUMENTS] for at in range(0, len(ids), _PAGE_DOCUMENTS))
            found = (documents_by_id(database, job, page, watch, effects.fields) for page in pages)
            parts = numbered((encode(page), len(page)) for page in found)
            return with_progress(parts, len(ids), watch)
    parts = input_parts(database, job, watch, fields=effects.fields, among=among)
    return with_progress(parts, 0 if among else input_size(database, job, watch), watch)


def _suits_replay(
    database: Database, job: Job, functions: Functions, keys: list[Any], watch: Watch, size: int
) -> bool:
    """Whether a run finds what a replay would, and the keys are rare at an end of the input.

    A replay fixes chance and the clock, and tells apart a view's documents with one `_id`.
    """
    if any(map(_CHANCE_OR_CLOCK.search, [functions.map, *helper_texts(functions)])):
        return False
    if collection_type(home_of(database, job), job.collection, watch) != "collection":
        return False
    count = math.ceil(size * _SAMPLED_SHARE)
    most = math.ceil(count * _RARE_SHARE)
    ends = (replace(job, sort=order, limit=count) for order in ("", "{_id: -1}"))
    return any(candidate_ids(database, e, functions, keys, watch, most) is not None for e in ends)


def _can_run(source: str | None) -> bool:
    return bool(source) and not parse(f"0, {as_expression(source or '')}").has_error


def _condition(functions: Functions, key: Any) -> Document | None:
    """A query that each document with this key passes, where keys copy untouched fields."""
    function = function_node(functions.map)
    assert function  # It provably keeps no state.
    if any("emit" in text for text in helper_texts(functions)):
        return None
    choices = [
        {path: value for path, value in choice.items() if type(value) in _QUERYABLE}
        for choice in fields_for_key(function, key) or ()
    ]
    return {"$or": choices} if choices and all(choices) else None
