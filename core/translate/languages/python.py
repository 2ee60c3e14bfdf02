"""Code for PyMongo."""

from __future__ import annotations

import math
from datetime import datetime
from functools import partial
from typing import Any

from bson import Code, Int64, Regex

from mapfold.core.translate.languages.layout import Notation, pairs
from mapfold.core.translate.languages.request import DriverCall, quoted
from mapfold.core.values.types import regex_options

_FIND_OPTIONS = {
    **{name: name for name in ("projection", "sort", "skip", "limit", "hint", "collation")},
    **{name: name for name in ("comment", "min", "max", "let")},
    "maxTimeMS": "max_time_ms",
    "batchSize": "batch_size",
    "allowDiskUse": "allow_disk_use",
    "noCursorTimeout": "no_cursor_timeout",
}
_AGGREGATE_OPTIONS = (
    "allowDiskUse batchSize bypassDocumentValidation collation comment hint let maxTimeMS"
)


def as_python(request: DriverCall) -> str:
    imports: set[str] = set()

    def scalar(value: Any) -> str:
        kind = type(value)
        if kind is datetime:
            imports.add("import datetime\n")
        elif kind.__module__.startswith("bson"):
            imports.add(f"from bson import {kind.__name__}\n")
        if kind is Code:
            scope = "" if value.scope is None else f", {notation.line(dict(value.scope))}"
            return f"Code({quoted(value)}{scope})"
        return _scalar(value)

    notation = Notation(scalar, partial(pairs, quoted))
    options = dict(request.options)
    if request.verb == "find":
        names = _FIND_OPTIONS
        for name in options.keys() & {"sort", "hint", "min", "max"}:  # These take pairs.
            if type(options[name]) is dict:
                options[name] = list(map(list, options[name].items()))
    else:
        names = {name: name for name in _AGGREGATE_OPTIONS.split()}
    request.require_known(names, "Python")
    arguments = [request.written_subject(notation)]
    arguments += [f"{names[name]}={notation.line(each)}" for name, each in options.items()]
    owner = f"client[{quoted(request.database)}]" if request.database else "db"
    owner += f"[{quoted(request.collection)}]" * bool(request.collection)
    call = f"{owner}.{request.verb}({', '.join(arguments)})"
    return "".join(sorted(imports, reverse=True)) + "\n" * bool(imports) + call


def _scalar(value: Any) -> str:
    if type(value) is str:
        return quoted(value)
    if type(value) is float and not math.isfinite(value):
        return f'float("{value}")'
    if type(value) is Regex:
        return f"Regex({quoted(value.pattern)}, {quoted(regex_options(value))})"
    return f"Int64({int(value)})" if type(value) is Int64 else repr(value)
