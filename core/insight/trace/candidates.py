"""Finding the documents that may feed a key with a run, which is far quicker than reading them all.

The run only narrows the input. What those documents emit is still left to the trial.
"""

from __future__ import annotations

import json
import math
from dataclasses import replace
from datetime import datetime
from typing import Any

from bson import Code, DatetimeMS, Int64

from mapfold.core.database import Database
from mapfold.core.errors import Error
from mapfold.core.insight.inputs import RUN_HERE
from mapfold.core.javascript.effects.emits import emits_in
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.rewrite import Edit, rewritten_node
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import child, parts
from mapfold.core.mapreduce.job import Job
from mapfold.core.watch import Watch

_MARK = "$candidate$"


def candidate_ids(
    database: Database, job: Job, functions: Functions, key: Any, watch: Watch, most: int
) -> list[Any] | None:
    """The `_id`s of the documents that may feed the key, in input order.

    Map must provably keep no state. The result is None if there are over `most`, or if the run
    cannot tell or fails.
    """
    test = _may_equal("key", key)
    if test == "true" or not (map_text := _id_emitting_map(functions, test)):
        return None
    reduce = f"function (key, ids) {{ return ids.length > {most} ? null : ids; }}"
    derived = replace(job, map=map_text, reduce=reduce, finalize="", options="", out_mode="inline")
    command = derived.command() | {"scope": functions.variables, "heapLimitMB": functions.heap_mb}
    try:
        rows = database.command(command | RUN_HERE, watch)["results"]
    except Error:
        return None
    ids: list[Any] | None = rows[0]["value"] if rows else []
    may_be_changed = ids and any(isinstance(id_, dict | datetime | DatetimeMS) for id_ in ids)
    return None if may_be_changed else ids


def _id_emitting_map(functions: Functions, test: str) -> str | None:
    """Map, made to emit just the `_id` of each document with a key that passes the test."""
    function = function_node(functions.map)
    assert function
    helpers = [str(value) for value in functions.variables.values() if isinstance(value, Code)]
    if _MARK in functions.map or any("emit" in helper for helper in helpers):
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


def _may_equal(name: str, key: Any) -> str:
    """JavaScript that is false only where `name` is surely another key."""
    if type(key) in (dict, list):
        items = key.items() if type(key) is dict else enumerate(key)
        tests = [_may_equal(f"{name}[{json.dumps(at)}]", item) for at, item in items]
        return f"({' && '.join([name, *tests])})"
    if type(key) is datetime:
        time = f"{name}.getTime()"
        return f"!({name} instanceof Date && Math.abs({time} - {int(DatetimeMS(key))}) > 0)"
    is_number = type(key) in (bool, int, Int64, float) and math.isfinite(key)
    is_text = type(key) is str and "\ufffd" not in key  # A lone surrogate turns into that.
    if key is None or is_number or is_text:
        is_same = f"{name} == null" if key is None else f"{name} === {json.dumps(key)}"
        is_plain = f"typeof {name} === 'string' || typeof {name} === 'number' || {name} == null"
        return f"({is_same} || !({is_plain}))"
    return "true"
