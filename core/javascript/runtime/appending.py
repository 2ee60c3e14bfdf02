"""The edits that let a loop grow a list in place, where it would copy the list on every turn.

Each run of a loop gets an appender from `resources/js/runtime/appending.js`. That makes the first
copy as written, and then adds to its own copy. So it is enough to show that, while the loop runs,
nothing can keep a second reference to the list.
"""

from __future__ import annotations

import json
from collections.abc import Iterator

from tree_sitter import Node

from mapfold.core.javascript.names import Names, assignment_targets, names_in
from mapfold.core.javascript.nodes import (
    arguments_of,
    key_name,
    member_name,
    parameters,
    receiver_of,
    root_of,
    user_of,
)
from mapfold.core.javascript.rewrite import Edit, wrap
from mapfold.core.javascript.syntax import (
    FUNCTION_VALUES,
    FUNCTIONS,
    LOOPS,
    MEMBERS,
    ancestors,
    child,
    descendants,
    parts,
    text_of,
    unwrapped,
)

_BRANCHES = ("statement_block", "if_statement", "else_clause", "expression_statement")
# Members of a list that give no reference to it, and call nothing back.
_INSPECTING = frozenset({"length", "indexOf", "includes", "join", "slice", "concat", "push"})
# Calls that cannot return a field of an object that they are given.
_SHALLOW = _INSPECTING | {"forEach", "isArray", "min", "max", "round", "floor", "abs", "getTime"}
_SHALLOW |= {"Number", "String", "NumberInt", "NumberLong", "parseInt", "parseFloat", "isNaN"}


def append_in_place(root: Node) -> Iterator[Edit]:
    """For `list = list.concat(…)`, `list = [...list, …]`, and the same in a `reduce` callback."""
    for site in descendants(root):
        if not (grown := _grown_by(site)) or not (names := _names_around(site)):
            continue
        appender = f"$appender{site.start_byte}$"
        if callback := _reducing_callback(site, grown, names):
            yield from wrap(callback, f"({appender} => ", ")($mapfold.appender())")
        elif found := _outermost_loop(site, grown, names):
            loop, arguments = found
            yield from wrap(loop, f"{{const {appender} = $mapfold.appender({arguments});", "}")
        else:
            continue
        if site.type == "call_expression":
            yield from wrap(grown, f"{appender}.receiver(", ")")
        else:
            comma = next(part for part in site.children if part.type == ",")
            yield Edit(site.start_byte, site.start_byte + 1, f"{appender}.spread(")
            yield Edit(parts(site)[0].start_byte, parts(site)[0].start_byte + len("..."), "")
            yield Edit(comma.start_byte, comma.end_byte, ")([")
            yield Edit(site.end_byte - 1, site.end_byte, "])")


def _grown_by(site: Node) -> Node | None:
    """The variable or the field of which `site` makes a longer copy."""
    if site.type == "array" and len(parts(site)) > 1 and site.children[1].type == "spread_element":
        grown = parts(site.children[1])[0]
    elif site.type == "call_expression" and _method(site) == "concat":
        grown = receiver_of(site)
        arguments = arguments_of(site)
        if "?." in text_of(child(site, "function")) or "spread_element" in (
            each.type for each in arguments
        ):
            return None
    else:
        return None
    return grown if root_of(grown).type == "identifier" else None


def _method(call: Node) -> str | None:
    callee = child(call, "function")
    return member_name(callee) if callee.type == "member_expression" else None


def _names_around(site: Node) -> Names | None:
    """Those of the outermost function, unless it can reach variables without naming them."""
    *_, function = None, *(node for node in ancestors(site) if node.type in FUNCTIONS)
    names = names_in(function) if function else None
    is_open = names and any(name in ("eval", "arguments") for _, name in names.values())
    return None if is_open else names


def _called_back_by(function: Node) -> str | None:
    """The method whose first argument a function is, if it is written there and has no name."""
    arguments = user_of(function)
    if function.type not in FUNCTION_VALUES or function.child_by_field_name("name"):
        return None
    is_first = arguments.type == "arguments" and parts(arguments)[0] == function
    call = user_of(arguments) if is_first else function
    return _method(call) if call.type == "call_expression" else None


def _is_inspected(node: Node) -> bool:
    outer = user_of(node)
    if outer.type not in MEMBERS or unwrapped(child(outer, "object")) != node:
        return outer.type in ("unary_expression", "if_statement")
    return outer.type == "subscript_expression" or member_name(outer) in _INSPECTING


def _reducing_callback(site: Node, grown: Node, names: Names) -> Node | None:
    """The callback of `reduce` that returns `site` for its next call to grow, and nobody else."""
    result, field = site, None
    if grown.type == "member_expression":
        pair, field = user_of(site), member_name(grown)
        if pair.type != "pair" or key_name(child(pair, "key")) != field:
            return None
        result = user_of(pair)
    function = _function_of(site)
    total = grown if field is None else child(grown, "object")
    is_returned = user_of(result) == function or user_of(result).type == "return_statement"
    if not is_returned or _called_back_by(function) != "reduce":
        return None
    if total not in names or names[total] not in map(names.get, parameters(function)[:1]):
        return None
    for mention in (node for node, variable in names.items() if variable == names[total]):
        outer = user_of(mention)
        is_other_field = field and outer.type == "member_expression" and member_name(outer) != field
        is_earlier = mention.start_byte < site.start_byte and _function_of(mention) == function
        is_harmless = is_earlier and _is_inspected(outer if field else mention)
        if not (mention in (total, parameters(function)[0]) or is_other_field or is_harmless):
            return None
    return function


def _function_of(node: Node) -> Node:
    return next(each for each in ancestors(node) if each.type in FUNCTIONS)


def _outermost_loop(site: Node, grown: Node, names: Names) -> tuple[Node, str] | None:
    """The statement throughout which the list has one reference, and its appender's arguments."""
    assignment = user_of(site)
    if assignment.type != "assignment_expression":
        return None
    target = child(assignment, "left")
    if text_of(target) != text_of(grown):
        return None
    found = None
    for loop in _loops_around(assignment):
        if grown.type == "identifier" and names[grown].owner:
            arguments = "" if _keeps_variable(loop, {target, grown}, names) else None
        else:
            arguments = _keeps_field(loop, {target, grown}, names)
        if arguments is None or user_of(loop).type == "labeled_statement":
            break
        found = loop, arguments
    return found


def _loops_around(node: Node) -> Iterator[Node]:
    """The loops and `forEach` statements that run `node` and ignore its value, innermost first."""
    while True:
        outer = user_of(node)
        if outer.type in FUNCTIONS and _called_back_by(outer) == "forEach":
            node = user_of(user_of(user_of(outer)))
            if node.type != "expression_statement":
                return
            yield node
        elif outer.type in LOOPS and child(outer, "body") == node:
            yield (node := outer)
        elif outer.type in _BRANCHES:
            node = outer
        else:
            return


def _keeps_variable(loop: Node, own: set[Node], names: Names) -> bool:
    """Only the function that declares the variable may use it freely, and not within the loop."""
    variable = names[next(iter(own))]
    assert variable.owner
    home = variable.owner if variable.owner.type in FUNCTIONS else _function_of(variable.owner)
    within = set(descendants(loop))
    return all(
        _is_inspected(node) or (node not in within and _function_of(node) == home)
        for node, each in names.items()
        if each == variable and node not in own
    )


def _keeps_field(loop: Node, own: set[Node], names: Names) -> str | None:
    """A field or a global has other routes to it, so the loop must take none and call no helper.

    `values[i]` might be such a route, so the appender is given those owners to look at.
    """
    grown = next(iter(own))
    name = text_of(grown.child_by_field_name("property") or grown)
    function = _function_of(loop)
    steady = set(map(names.get, parameters(function))) - {None}
    steady -= {names.get(n) for top in assignment_targets(function) for n in _assigned(top)}
    owners = set()
    for node in descendants(loop):
        if node.type in ("object_pattern", "new_expression") or _is_object_spread(node):
            return None
        if node.type == "call_expression" and not _is_shallow(node, names):
            return None
        is_same = text_of(node.child_by_field_name("property") or node) == name
        is_read = is_same and node.type in ("member_expression", "identifier")
        is_read |= is_same and node.type == "shorthand_property_identifier"
        if is_read and node not in own and not (_is_inspected(node) or _is_copied(node)):
            return None
        if node.type == "subscript_expression" and user_of(node).type not in MEMBERS:
            if names.get(child(node, "object")) not in steady:
                return None
            owners.add(text_of(child(node, "object")))
    return ", ".join([json.dumps(name), *sorted(owners)])


def _assigned(target: Node) -> Iterator[Node]:
    return iter(()) if target.type in MEMBERS else descendants(target)


def _is_object_spread(node: Node) -> bool:
    return node.type == "spread_element" and user_of(node).type == "object"


def _is_shallow(call: Node, names: Names) -> bool:
    callee, arguments = child(call, "function"), arguments_of(call)
    if _method(call) == "forEach":
        return bool(arguments) and arguments[0].type in FUNCTION_VALUES
    if callee.type == "identifier":
        return not names[callee].owner and text_of(callee) in _SHALLOW
    return _method(call) in _SHALLOW


def _is_copied(node: Node) -> bool:
    """Whether only a list's items are taken, by `concat` or by spreading."""
    outer = user_of(node)
    if text_of(outer.child_by_field_name("operator")) in ("||", "??"):
        return _is_copied(outer)
    if outer.type == "arguments":
        return _method(user_of(outer)) in ("concat", "isArray")
    return outer.type == "spread_element"
