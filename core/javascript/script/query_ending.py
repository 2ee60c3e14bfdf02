"""A pipeline or a saved query as it is run: with its call marked, and how far to run it."""

from __future__ import annotations

from tree_sitter import Node

from mapfold.core.javascript.nodes import (
    arguments_of,
    function_around,
    method_of,
    receiver_of,
    user_of,
)
from mapfold.core.javascript.rewrite import rewrite, wrap
from mapfold.core.javascript.script.assignments import assignment_at
from mapfold.core.javascript.script.calls import CallSite
from mapfold.core.javascript.script.ending import Ending, later_statements, lines_of, repeater
from mapfold.core.javascript.script.outline import Outline
from mapfold.core.javascript.script.query_calls import chain_of
from mapfold.core.javascript.syntax import descendants, text_of

_PRINTERS = ("print", "printjson", "printjsononeline", "console.log", "shellPrint")


def query_ending(outline: Outline, call: CallSite) -> Ending:
    """`resources/js/shell/marking.js` has the marks' code. No line moves."""
    marks = wrap(receiver_of(call.node), "$mapfold.marked(", ")")
    text = rewrite(outline.text, marks).code + "\n;$mapfold.sendQuery();"
    later = later_statements(call.node)
    if not _runs_once(call.node, outline):
        return Ending(text)
    callbacks = [each for link in chain_of(call.node)[1:] for each in _callbacks(link)]
    is_whole = not later and not callbacks and _is_only_shown(chain_of(call.node)[-1])
    left = [] if function_around(call.node) else [*later, *callbacks]
    return Ending(text, lines_of(left), call, is_whole=is_whole)


def _runs_once(node: Node, outline: Outline) -> bool:
    """Outside loops, and outside functions that may be called from several places."""
    seen = set()
    while not repeater(node) and node not in seen:
        seen.add(node)
        if not (function := function_around(node)):
            return True
        if not (assignment := assignment_at(function) or assignment_at(user_of(function))):
            node = function
            continue
        uses = [
            each
            for each in descendants(outline.root)
            if each.type == "identifier"
            and text_of(each) == assignment.name
            and each.parent != assignment.node
        ]
        if len(uses) != 1:
            return False
        node = uses[0]
    return False


def _callbacks(link: Node) -> list[Node]:
    """What a cursor's method would call for each row, unless that only prints it."""
    arguments = arguments_of(link) if method_of(link) in ("forEach", "map") else []
    return [each for each in arguments if text_of(each) not in _PRINTERS]


def _is_only_shown(result: Node) -> bool:
    user = user_of(result)
    if (
        user.type == "arguments"
        and text_of(user_of(user).child_by_field_name("function")) in _PRINTERS
    ):
        user = user_of(user_of(user))
    return user.type == "expression_statement" and user_of(user).type == "program"
