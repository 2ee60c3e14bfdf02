"""Which fields of a document a `find` returns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mapfold.core.errors import Error, unsupported
from mapfold.core.values.paths import field_path
from mapfold.core.values.types import Document, is_number, is_true


def parse_projection(spec: Document) -> Callable[[Document], Document]:
    if not all(type(flag) is bool or is_number(flag) for flag in spec.values()):
        raise unsupported("computed fields in a projection")
    flags = {name: is_true(flag) for name, flag in spec.items()}
    modes = {flag for name, flag in flags.items() if name != "_id"} or set(flags.values())
    if len(modes) > 1:
        raise Error(31254, "a projection either includes or excludes fields, apart from _id")
    includes = True in modes
    tree: Document = {}
    for name, flag in {"_id": True, **flags}.items():
        if flag == includes:
            *parents, last = field_path(name)
            node = tree
            for parent in parents:
                node = node.setdefault(parent, {})
            node[last] = {}

    def project(value: Any, node: Document) -> Any:
        if type(value) is list:
            kept = (item for item in value if type(item) in (dict, list) or not includes)
            return [project(item, node) for item in kept]
        if type(value) is not dict:
            return value
        return {
            name: project(item, node[name]) if node.get(name) else item
            for name, item in value.items()
            if (
                type(item) in (dict, list) or not includes
                if node.get(name)
                else (name in node) == includes
            )
        }

    return lambda document: project(document, tree)
