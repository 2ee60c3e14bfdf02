"""The parts of a document that map reads, to show beside what it emitted."""

from __future__ import annotations

from itertools import takewhile
from typing import Any

from mapfold.core.javascript.effects.paths import Reads, dotted
from mapfold.core.javascript.scopes import Path
from mapfold.core.javascript.source import function_node
from mapfold.core.values.types import MISSING, Document


def shown_paths(map_text: str, proved: frozenset[str] | None) -> list[Path]:
    """In the order of the code, and no deeper than an array. `proved` has all top-level names."""
    function = function_node(map_text)
    reads = Reads(function).all if function else []
    paths = [tuple(takewhile(lambda name: name is not None, read.path)) for read in reads]
    paths = list(dict.fromkeys([*paths, *((name,) for name in sorted(proved or ()))]))
    return [a for a in paths if a and not any(a != b and a == b[: len(a)] for b in paths)]


def parts_at(document: Document, paths: list[Path]) -> Document:
    """By dotted name. A path ends early at what is no document, as in `title.length`."""
    found: Document = {}
    for path in paths:
        value: Any = document
        depth = 0
        while depth < len(path) and type(value) is dict:
            value, depth = value.get(path[depth], MISSING), depth + 1
        if value is not MISSING:
            found[dotted(path[:depth])] = value
    return found
