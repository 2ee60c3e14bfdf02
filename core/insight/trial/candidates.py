"""Finding the documents that may feed some keys with a run, far quicker than reading them all.

The run only narrows the input. What those documents emit is still left to the trial.
"""

from __future__ import annotations

import json
import math
from dataclasses import replace
from datetime import datetime
from typing import Any

from bson import Code, DatetimeMS, Int64, ObjectId

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.inputs import RUN_HERE
from mapfold.core.javascript.effects.emits import emits_in
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import child, parts
from mapfold.core.mapreduce.job import Job
from mapfold.core.values.paths import values_within
from mapfold.core.values.types import Document
from mapfold.core.watch import Watch

_MARK = "$candidate$"
_MOST_COMPARED = 4  # More values are looked up in a table.


def candidate_ids(
    database: Database, job: Job, functions: Functions, keys: list[Any], watch: Watch, most: int
) -> list[Any] | None:
    """The `_id`s of the documents that may feed one of the keys, in input order.

    Map must provably keep no state. The result is None if there are over `most`, or if the run
    cannot tell or fails.
    """
    tables: Document = {}
    test = _may_be_among("key", keys, tables)
    if test == "true" or not (map_text := _id_emitting_map(functions, test)):
        return None
    reduce = f"function (key, ids) {{ return ids.length > {most} ? null : ids; }}"
    derived = replace(job, map=map_text, reduce=reduce, finalize="", options="", out_mode="inline")
    scope = functions.variables | tables
    command = derived.command() | {"scope": scope, "heapLimitMB": functions.heap_mb}
    try:
        rows = database.command(command | RUN_HERE, watch)["results"]
    except Error:
        return None
    ids: list[Any] | None = rows[0]["value"] if rows else []
    may_be_changed = ids and any(isinstance(id_, dict | datetime | DatetimeMS) for id_ in ids)
    return None if may_be_changed else ids


def helper_texts(functions: Functions) -> list[str]:
    """The code of the functions in the job's variables."""
    return [str(each) for each in values_within(functions.variables) if isinstance(each, Code)]


def _id_emitting_map(functions: Functions, test: str) -> str | None:
    """Map, made to emit just the `_id` of each document with a key that passes the test."""
    function = function_node(functions.map)
    assert function
    if _MARK in functions.map or any("emit" in text for text in helper_texts(functions)):
        return None
    body = child(function, "body")
    if any(parts(first)[:1] and parts(first)[0].type == "string" for first in parts(body)[:1]):
        return None  # "use strict" must stay first.
    opening = (
        f"var {_MARK}id = this._id, {_MARK}fed = false; function {_MARK}(key) {{"
        f" if ({test} && !{_MARK}fed) {{ {_MARK}fed = true; emit(0, {_MARK}id); }} }}"
    )
    edits = [Edit(node.start_byte, node.end_byte, _MARK) for node in emits_in(function)]
    edits.append(Edit(body.start_byte, body.start_byte + 1, "{" + opening))
    return rewritten_node(function, edits)


def _may_be_among(name: str, keys: list[Any], tables: Document) -> str:
    """JavaScript that is false only where `name` is surely none of the keys. It uses `tables`."""
    nested = [k if type(k) is dict else dict(enumerate(k)) for k in keys if type(k) in (dict, list)]
    times = [int(DatetimeMS(key)) for key in keys if type(key) is datetime]
    ids = [str(key) for key in keys if type(key) is ObjectId]
    plain = [key for key in keys if _is_plain(key)]
    if len(nested) + len(times) + len(ids) + len(plain) < len(keys):
        return "true"
    tests = []
    if nested:
        shared = [at for at in nested[0] if all(at in each for each in nested)]
        inner = (
            _may_be_among(f"{name}[{json.dumps(at)}]", [each[at] for each in nested], tables)
            for at in shared
        )
        tests.append(" && ".join([name, *inner]))
    if times:
        is_same = _is_among(time := f"{name}.getTime()", times, tables)
        tests.append(f"!({name} instanceof Date) || {is_same} || {time} !== {time}")
    if ids:
        tests.append(f"{name} instanceof ObjectId && ({_is_among(f'{name}.str', ids, tables)})")
    if plain:
        is_plain = f"typeof {name} === 'string' || typeof {name} === 'number' || {name} == null"
        tests.append(f"{_is_among(name, plain, tables)} || !({is_plain})")
    return f"({' || '.join(tests)})"


def _is_plain(key: Any) -> bool:
    is_number = type(key) in (bool, int, Int64, float) and math.isfinite(key)
    is_text = type(key) is str and "\ufffd" not in key  # A lone surrogate turns into that.
    return key is None or is_number or is_text


def _is_among(name: str, values: list[Any], tables: Document) -> str:
    literals = dict.fromkeys(map(json.dumps, values))
    if len(literals) <= _MOST_COMPARED:
        return " || ".join(
            f"{name} {'==' if each == 'null' else '==='} {each}" for each in literals
        )
    # Any number finds its whole part, which Python and JavaScript spell alike below 2^53.
    entries = (each if type(each) is str else int(each) for each in values if each is not None)
    tables[table := f"candidateTable{len(tables)}$"] = {f"_{each}": True for each in entries}
    entry = f"typeof {name} === 'string' ? {name} : Math.trunc({name})"
    is_small = f"typeof {name} === 'number' && Math.abs({name}) < 2 ** 53"
    return f"!(typeof {name} === 'string' || {is_small}) || {table}['_' + ({entry})] === true"
