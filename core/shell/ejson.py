"""The conversions behind a script's `EJSON`, between stored text and Extended JSON."""

from __future__ import annotations

import json
from typing import Any

from bson import Int64

from mapfold.core.errors import Error
from mapfold.core.javascript.runtime.interpreter import typed
from mapfold.core.values.extended import from_extended, to_extended
from mapfold.core.values.stored import decode, encode
from mapfold.core.values.types import DATES, INT32, Document, milliseconds


def to_extended_json(stored: str, is_relaxed: bool) -> str:
    return json.dumps(_extended(decode(stored), is_relaxed))


def from_extended_json(text: str) -> Document:
    """A reply with the value's typed `text`, or a failure."""
    try:
        value = json.loads(text, object_hook=from_extended, parse_int=_number)
        return {"text": typed(encode(value)), "ok": 1}
    except Error as error:
        return error.reply()


def _number(digits: str) -> int | float:
    return int(digits) if int(digits) in INT32 else float(digits)


def _extended(value: Any, is_relaxed: bool) -> Any:
    kind = type(value)
    if kind is dict:
        return {name: _extended(item, is_relaxed) for name, item in value.items()}
    if kind is list:
        return [_extended(item, is_relaxed) for item in value]
    if is_relaxed:  # A long stays wrapped if a JavaScript number would round it.
        return int(value) if kind is Int64 and abs(value) <= 2**53 else to_extended(value)
    if kind in DATES:
        return {"$date": {"$numberLong": str(milliseconds(value))}}
    if kind in (int, float):
        return {"$numberInt" if kind is int else "$numberDouble": json.dumps(value)}
    return to_extended(value)
