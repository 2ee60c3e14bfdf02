"""Finding what "not a function" is about. QuickJS gives only a place within the call.

resources/js/runtime/failed_calls.js then makes the call again, with the edits made here.
"""

from __future__ import annotations

import json

from tree_sitter import Node

from mapfold.core.javascript.builtins import GLOBALS
from mapfold.core.javascript.nodes import member_name
from mapfold.core.javascript.rewrite import Edit, Rewritten, wrap
from mapfold.core.javascript.runtime.instrumentation import count_iterations, instrumented
from mapfold.core.javascript.syntax import (
    FUNCTION_VALUES,
    ancestors,
    child,
    code_of,
    parse,
    text_of,
)
from mapfold.core.wording import shortened


def watched_calls(program: Rewritten, line: int, column: int) -> tuple[list[str], str]:
    """The callees of the calls around a place in the code, and code that watches those calls."""
    place = program.original_place(line, column)
    node = parse(program.source).descendant_for_byte_range(place, place)
    callees: list[Node] = []
    for each in (node, *ancestors(node)) if node else ():
        if each.type in FUNCTION_VALUES and place > each.start_byte:
            break
        if each.type == "call_expression" and "?." not in text_of(child(each, "function")):
            callees.append(child(each, "function"))
    places = {(each.start_byte, each.end_byte, each.type) for each in callees}

    def edits(each: Node) -> list[Edit]:
        is_watched = (each.start_byte, each.end_byte, each.type) in places
        return _watched(each) if is_watched else count_iterations(each)

    return list(map(_short, callees)), instrumented(program.source, edits).code


def _watched(callee: Node) -> list[Edit]:
    owner, name = callee.child_by_field_name("object"), json.dumps(_short(callee))
    if not owner or not (method := member_name(callee)):
        return wrap(callee, " $mapfold.callee(", f", {name})")
    # What the engine loads of `this` depends on its plan, and an error must not.
    shown = "" if text_of(owner) in GLOBALS else _short(owner)
    return wrap(owner, " $mapfold.owner(", f", {json.dumps(method)}, {name}, {json.dumps(shown)})")


def _short(node: Node) -> str:
    text = "".join(line.strip() for line in code_of(node).splitlines())
    return text if len(text) <= 80 else f"{shortened(text, 40)}{text[-30:]}"
