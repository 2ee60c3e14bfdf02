"""The `aggregate` or `find` that makes a script a pipeline or a saved query."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.javascript.nodes import arguments_of, members, method_of, receiver_of
from mapfold.core.javascript.script.assignments import Assignments, assignment_at
from mapfold.core.javascript.script.calls import CallSite, is_database
from mapfold.core.javascript.syntax import FUNCTIONS, NAMES, ancestors, child, descendants, text_of

VERBS = ("aggregate", "find")

_NAMING = ("getCollection", "getSiblingDB", "getSisterDB", "getDB", "getMongo", "getName")
_WITHOUT_ROWS = {"count", "size", "explain"}  # With these, a cursor sends another command.
_DEEPEST = 20


def last_query_call(root: Node, assignments: Assignments) -> CallSite | None:
    """The script's last call on a database, if that is an `aggregate` or a `find`.

    What its own arguments and callbacks call does not count.
    """
    calls = [node for node in descendants(root) if _is_database_call(node, assignments)]
    moments = _Moments(root)
    last = max(calls, key=lambda node: moments.of(chain_of(node)[-1]), default=None)
    if not last or _WITHOUT_ROWS & set(map(method_of, chain_of(last))):
        return None
    receiver, arguments = receiver_of(last), arguments_of(last)
    if (method := method_of(last)) in VERBS:
        return CallSite(last, assignments.resolve(receiver), None, {}, is_plain=True)
    options = assignments.resolve(arguments[0]) if arguments and method == "runCommand" else None
    fields = members(options) if options and options.type == "object" else {}
    if next(iter(fields), None) not in VERBS:
        return None
    named = {name: value for name, value in fields.items() if name is not None}
    return CallSite(last, receiver, options, named, is_plain=None not in fields)


def verb_of(call: CallSite) -> str:
    return next(iter(call.fields)) if call.is_command else method_of(call.node) or ""


def chain_of(call: Node) -> list[Node]:
    """A call, and the calls of methods on its result, as in `find().sort().limit()`."""
    chain = [call]
    while (member := chain[-1].parent) and member.parent and method_of(member.parent):
        if child(member.parent, "function") != member:
            break
        chain.append(member.parent)
    return chain


def _is_database_call(node: Node, assignments: Assignments) -> bool:
    if (method := method_of(node)) is None or method in _NAMING:
        return False
    receiver = receiver_of(node)
    for _ in range(_DEEPEST):
        if is_database(receiver) or is_database(receiver := assignments.resolve(receiver)):
            return True
        owner = child(receiver, "function") if method_of(receiver) == "getCollection" else receiver
        if not (inner := owner.child_by_field_name("object")):
            break
        receiver = inner
    return method == "aggregate" and receiver.type in NAMES  # Nothing else has that method.


class _Moments:
    """When code runs, as places in the text: a named function's code runs where it is last used."""

    def __init__(self, root: Node) -> None:
        self._last_uses = {
            text_of(node): node
            for node in descendants(root)
            if node.type in NAMES and not (node.parent and assignment_at(node.parent))
        }

    def of(self, node: Node) -> list[int]:
        moment = [node.end_byte]
        for _ in range(_DEEPEST):
            if (name := next(_function_names(node), None)) is None:
                break
            if name not in self._last_uses:
                return [-1, *moment]
            node = self._last_uses[name]
            moment.insert(0, node.end_byte)
        return moment


def _function_names(node: Node) -> Iterator[str]:
    for function in (each for each in ancestors(node) if each.type in FUNCTIONS):
        if assignment := assignment_at(function) or (
            function.parent and assignment_at(function.parent)
        ):
            yield assignment.name
