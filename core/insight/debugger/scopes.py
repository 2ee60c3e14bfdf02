"""The names that code can see at a point."""

from __future__ import annotations

from enum import StrEnum
from functools import lru_cache

from tree_sitter import Node

from mapfold.core.insight.debugger.listing import PointKind, StopPoint, names_within
from mapfold.core.javascript.scopes import declared_names
from mapfold.core.javascript.syntax import CALLABLES, ancestors


class VariableScope(StrEnum):
    """Where a variable belongs, in the order of showing."""

    OUTCOME = "outcome"  # What is being returned or thrown.
    LOCAL = "local"
    THIS = "this"
    CLOSURE = "closure"
    GLOBAL = "global"


def declared_at(point: StopPoint) -> dict[str, VariableScope]:
    """The variables of the functions around a point. Each function's come in order of the text."""
    holders = [point.node] if point.kind is PointKind.END else []
    found: dict[str, VariableScope] = {}
    own: list[str] = []
    scope = VariableScope.LOCAL
    for node in (*holders, *ancestors(point.node)):
        own = [*_declared_by(node), *own]
        if node.type in CALLABLES:
            found |= {name: scope for name in own if name not in found}
            own, scope = [], VariableScope.CLOSURE
    return found


def visible_at(point: StopPoint) -> dict[str, VariableScope]:
    """Those, `this`, and the other names that the function uses, which may be global."""
    found = declared_at(point) | {"this": VariableScope.THIS}
    others = sorted(_names_in(point.function) - found.keys())
    return found | dict.fromkeys(others, VariableScope.GLOBAL)


_names_in = lru_cache(maxsize=256)(names_within)


@lru_cache(maxsize=4096)
def _declared_by(node: Node) -> list[str]:
    return declared_names(node) if node.parent else []
