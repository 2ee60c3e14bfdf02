"""Which function a call in the text means, and what it is given."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tree_sitter import Node

from mapfold.core.javascript import builtins as library
from mapfold.core.javascript.effects.calls import Operands, call_built_in, call_closures
from mapfold.core.javascript.effects.heap import as_data
from mapfold.core.javascript.effects.origins import (
    FRESH,
    GLOBAL,
    NUMBER,
    AbstractValue,
    FunctionValue,
    any_of,
    value_from,
)
from mapfold.core.javascript.names import UnprovableError
from mapfold.core.javascript.nodes import arguments_of, member_name
from mapfold.core.javascript.syntax import child, parts, text_of, unwrapped

if TYPE_CHECKING:
    from mapfold.core.javascript.effects.flow import Flow


def call_value(flow: Flow, node: Node) -> AbstractValue:
    callee, nodes = unwrapped(parts(node)[0]), _argument_nodes(node)
    path = flow.built_in_path(callee)
    owner = callee.child_by_field_name("object")
    method = member_name(callee) if owner else None
    if owner and method in ("apply", "call") and nodes and _is_push(flow, owner):
        target, *added = map(flow.value, nodes)
        flow.heap.change(target, flow.heap.contents(any_of(added)) | any_of(added))
        return NUMBER
    name = path or method or text_of(callee)[:40]
    behaviour = library.FUNCTIONS.get(path) if path else library.METHODS.get(method or "")
    callback = behaviour.callback if behaviour else None
    values = [_argument(flow, each, position == callback) for position, each in enumerate(nodes)]
    if any(each.type == "spread_element" for each in nodes):
        if callback is not None or method in ("call", "bind") or path in library.MERGERS:
            raise UnprovableError(f"spreads the arguments of {name}")
        values = [any_of(values)]
    if path in library.ENCODERS:
        flow.encoded |= any_of(values)
    if behaviour:
        receiver = flow.value(owner) if owner and not path else NUMBER
        this = _this(flow, nodes[1:]) if behaviour.visits_elements else GLOBAL
        return call_built_in(flow.heap, behaviour, Operands(name, receiver, values), this)
    if path:
        return _call_with_effect(flow, path, values)
    if node.type == "new_expression":
        raise UnprovableError(f"constructs {name}, which may keep state")
    if method == "call" or (method == "bind" and len(nodes) == 1):
        target = flow.value(child(callee, "object"))
        result = call_closures(flow.heap, target, Operands(name, _this(flow, nodes), values[1:]))
        bound = value_from(*(FunctionValue(closure.node, True) for closure in target.closures))
        return result if method == "call" else bound
    return call_closures(flow.heap, flow.value(callee), Operands(name, GLOBAL, values))


def _is_push(flow: Flow, node: Node) -> bool:
    """Whether it is the method that old code borrows to add one array to another."""
    array = node.child_by_field_name("object")
    if not array or member_name(node) != "push":
        return False
    if flow.built_in_path(array) != "Array.prototype":
        as_data(flow.value(array))
    return True


def _argument_nodes(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    if listed and listed.type != "arguments":
        raise UnprovableError("uses a tagged template")
    return arguments_of(call)


def _argument(flow: Flow, node: Node, is_callback: bool) -> AbstractValue:
    # As in `filter(Boolean)`: a converter gives a primitive, and changes nothing.
    is_harmless = is_callback and flow.built_in_path(node) in library.CONVERTERS
    return NUMBER if is_harmless else flow.value(node)


def _this(flow: Flow, nodes: list[Node]) -> AbstractValue:
    """Any other argument might be undefined, for which JavaScript passes the global object."""
    return flow.value(nodes[0]) if nodes and nodes[0].type == "this" else GLOBAL


def _call_with_effect(flow: Flow, path: str, values: list[AbstractValue]) -> AbstractValue:
    given = as_data(any_of(values))
    if path == "emit":
        flow.emitted |= given
        flow.emits_pairs &= len(values) == 2
    elif path in library.PRINTERS:
        flow.prints = True
    elif path in library.MERGERS and values:
        flow.heap.change(values[0], flow.heap.contents(any_of(values[1:])) | FRESH)
        return values[0] | FRESH
    else:
        raise UnprovableError(f"uses {path}")
    return NUMBER
