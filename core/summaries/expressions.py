"""Small aggregation expressions that the other modules share."""

from __future__ import annotations

import math
from typing import Any

from mapfold.core.values.types import Document

Stages = list[Document]


def has_type(value: Any, name: str) -> Document:
    """`name` is one that `$type` gives, or "number"."""
    return {"$isNumber": value} if name == "number" else {"$eq": [{"$type": value}, name]}


def is_comparable(value: Any) -> Document:
    """Whether it is a number other than NaN, which a pipeline puts below all the others."""
    return {"$and": [has_type(value, "number"), {"$gte": [value, -math.inf]}]}


def when(test: Any, then: Any, otherwise: Any = None) -> Document:
    return {"$cond": [test, then, otherwise]}


def or_null(value: Any) -> Document:
    return {"$ifNull": [value, None]}


def is_null(value: Any) -> Document:
    """Whether it is null or missing."""
    return {"$eq": [or_null(value), None]}


def working_field(path: str, purpose: str) -> str:
    """The name of a top-level field that holds something derived from a path."""
    return f"{path.replace('.', ' ')} ({purpose})"
