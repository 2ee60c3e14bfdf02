"""The operations whose expression depends only on their operands' expressions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.writing.writer import ExpressionWriter, operand, reduced, writes

_TEMPLATES: dict[str, Callable[..., Any]] = {
    "narrowed": lambda value: value,
    "eq": lambda left, right: {"$eq": [left, right]},
    "is_nan": lambda number: {"$eq": [number, math.nan]},
    "is_finite": lambda number: {"$not": [{"$in": [number, [math.nan, math.inf, -math.inf]]}]},
    "is_integer": lambda number: {"$eq": [{"$mod": [number, 1]}, 0]},
    "int32": lambda number: {"$convert": {"input": number, "to": "int", "onError": 0, "onNull": 0}},
    "concat_text": lambda *texts: {"$concat": list(texts)},
    "split": lambda text, separator: {"$split": [text, separator]},
    "starts": lambda text, start: {"$eq": [{"$indexOfCP": [text, start]}, 0]},
    "concat": lambda *lists: {"$concatArrays": list(lists)},
    "reverse": lambda items: {"$reverseArray": operand(items)},
    "distinct": lambda items: {"$setUnion": [items]},
    "flat": lambda lists: reduced(lists, [], {"$concatArrays": ["$$value", "$$this"]}),
    "assign": lambda first, second: {"$mergeObjects": [first, second]},
    "merged": lambda objects: reduced(objects, {}, {"$mergeObjects": ["$$value", "$$this"]}),
    "entries": lambda owner: {"$objectToArray": owner},
    "from_entries": lambda entries: {"$arrayToObject": operand(entries)},
}


@writes(*_TEMPLATES)
def _by_template(w: ExpressionWriter, term: Term) -> Any:
    return _TEMPLATES[term.op](*w.each(term))
