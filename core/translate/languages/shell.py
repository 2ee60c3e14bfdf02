"""Code for the mongo shell, and Extended JSON."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from mapfold.core.javascript.notation import field_name, shell_text
from mapfold.core.javascript.script.writing import database_path, is_db_member
from mapfold.core.translate.languages.layout import Notation, pairs
from mapfold.core.translate.languages.request import DriverCall
from mapfold.core.values.extended import to_extended

_CURSOR_METHODS = (
    "projection sort skip limit hint collation comment min max maxTimeMS batchSize allowDiskUse"
    " noCursorTimeout"
)
_json = partial(json.dumps, ensure_ascii=False)


def as_shell(request: DriverCall, scalar: Callable[[Any], str] = shell_text) -> str:
    notation, name = Notation(scalar, partial(pairs, field_name)), request.collection
    is_plain = name.isascii() and name.isalpha() and name.islower() and not is_db_member(name)
    owner = database_path(request.database)
    owner += (f".{name}" if is_plain else f".getCollection({_json(name)})") * bool(name)
    if request.verb == "find":
        request.require_known(_CURSOR_METHODS.split(), "shell code")
        methods = (f".{method}({notation.line(each)})" for method, each in request.options.items())
        return f"{owner}.find({notation.text(request.subject)}){''.join(methods)}"
    options = dict(request.options)
    options |= {"cursor": {"batchSize": options.pop("batchSize")}} if "batchSize" in options else {}
    rest = f", {notation.line(options)}" * bool(options)
    return f"{owner}.aggregate({notation.stages(request.subject)}{rest})"


def as_json(request: DriverCall) -> str:
    """A pipeline's stages, or a query's filter beside its options."""
    notation = Notation(_json, partial(pairs, _json))
    if request.verb == "find":
        return notation.text(to_extended({"filter": request.subject, **request.options}))
    request.require_known(["allowDiskUse", "batchSize", "comment", "hint", "maxTimeMS"], "JSON")
    return notation.stages(to_extended(request.subject))
