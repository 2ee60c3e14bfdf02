"""The array element that a query matched, which is what the positional `$` stands for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from mapfold.core.query.filters import Clause, Filter
from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document


def matched_position(query: Filter, document: Document, array_path: Path) -> int | None:
    """Of several conditions on arrays the last counts, and one on `array_path` before others."""
    clauses = [each for each in reversed(query.conjuncts()) if isinstance(each, Clause)]
    clauses.sort(key=lambda clause: clause.path[: len(array_path)] != array_path)
    positions = (_position(clause, document) for clause in clauses)
    return next((position for position in positions if position is not None), None)


def _position(clause: Clause, document: Document) -> int | None:
    value: Any = document
    rest = clause.path
    while rest and type(value) is dict:
        value, rest = value.get(rest[0]), rest[1:]
    if type(value) is not list:
        return None
    if rest:
        inner = replace(clause, path=rest)
        matches = (type(item) is dict and inner.matches(item) for item in value)
    elif clause.operator == "$elemMatch":
        matches = (clause.test([item]) for item in value)
    else:
        matches = (clause.operator != "$size" and clause.test(item) for item in value)
    return next((position for position, is_match in enumerate(matches) if is_match), None)
