"""The rules for calls and literals, which take their parts as a list of values and origins."""

from __future__ import annotations

import json
from collections.abc import Iterable

from tree_sitter import Node

from mapfold.core.causes.tracking.references import (
    is_optional,
    is_tracked_member,
    member,
    write_origin,
)
from mapfold.core.causes.tracking.rewriter import HOOKS, Rewriter, Rule, Tracked, hook
from mapfold.core.javascript.nodes import arguments_of, has_holes, key_name
from mapfold.core.javascript.syntax import FUNCTION_VALUES, MEMBERS, child, code_of, parts, text_of

# How a sort orders NaN depends on its comparator's text; see resources/js/runtime/builtins.js.
_SORTS = ("sort", "toSorted")


def _pairs(rewriter: Rewriter, items: Iterable[Node], *, is_sort: bool = False) -> str:
    """An array with each item's value, then its origin."""
    codes = []
    for item in items:
        if item.type == "spread_element":
            codes.append("..." + hook("spread", rewriter.code(parts(item)[0])))
        elif is_sort and item.type in FUNCTION_VALUES:
            codes.append(f"{code_of(item)}, 0")
        else:
            codes.append(", ".join(rewriter.tracked(item)))
    return f"[{', '.join(codes)}]"


def _call(rewriter: Rewriter, node: Node) -> Tracked:
    callee, arguments = child(node, "function"), child(node, "arguments")
    is_special = text_of(callee) in ("eval", "super", "import") or arguments.type != "arguments"
    if is_special or (callee.type in MEMBERS and not is_tracked_member(callee)):
        return rewriter.opaque(node, code_of(node))
    function, value = rewriter.temporary(), rewriter.temporary()
    if callee.type in MEMBERS:
        place = member(rewriter, callee)
        steps, receiver = [*place.steps, f"{function} = {place.code}"], place.owner
    else:
        steps, receiver = [f"{function} = {rewriter.code(callee)}"], Tracked("void 0")
    is_sort = text_of(callee.child_by_field_name("property")) in _SORTS
    pairs = _pairs(rewriter, parts(arguments), is_sort=is_sort)
    site = rewriter.site(node, [callee.child_by_field_name("object") or callee, *parts(arguments)])
    call = hook("call", site, function, *receiver, pairs)
    if is_optional(node):
        call = f"{function} == null ? void ({HOOKS}.result = {receiver.origin}) : {call}"
    return rewriter.ended([*steps, f"{value} = {call}"], value, f"{HOOKS}.result")


def _new(rewriter: Rewriter, node: Node) -> Tracked:
    constructor, items = child(node, "constructor"), arguments_of(node)
    site = rewriter.site(node, [constructor, *items])
    return Tracked(hook("construct", site, rewriter.code(constructor), _pairs(rewriter, items)))


def _array(rewriter: Rewriter, node: Node) -> Tracked:
    if has_holes(node):
        return Tracked(rewriter.with_parts(node))
    return Tracked(hook("array", rewriter.site(node, parts(node)), _pairs(rewriter, parts(node))))


def _object(rewriter: Rewriter, node: Node) -> Tracked:
    made, codes, writes = rewriter.temporary(), {}, []
    for item in parts(node):
        value = rewriter.temporary()
        if item.type == "spread_element":
            codes[item] = f"...({value} = {rewriter.code(parts(item)[0])})"
            writes.append(hook("merge", made, value))
        elif item.type == "shorthand_property_identifier":
            name, origin = Tracked(json.dumps(text_of(item))), rewriter.shadow(text_of(item))
            writes.append(write_origin(rewriter.site(item), made, name, text_of(item), origin))
        elif item.type == "pair" and (source := child(item, "value")).type not in FUNCTION_VALUES:
            key, name = _key(rewriter, child(item, "key"))
            given = rewriter.tracked(source)
            codes[item] = f"{key}: {value} = {given.value}"
            writes.append(write_origin(rewriter.site(source), made, name, value, given.origin))
    return Tracked(
        f"({', '.join([f'{made} = {rewriter.with_parts(node, codes)}', *writes, made])})"
    )


def _key(rewriter: Rewriter, key: Node) -> tuple[str, Tracked]:
    """The code for a key within an object literal, and its name."""
    if key.type != "computed_property_name":
        name = key_name(key)
        return code_of(key), Tracked(code_of(key) if name is None else json.dumps(name))
    given, saved = rewriter.tracked(parts(key)[0]), rewriter.temporary()
    return f"[{saved} = {given.value}]", Tracked(saved, given.origin)


def _template(rewriter: Rewriter, node: Node) -> Tracked:
    holes = [part for part in parts(node) if part.type == "template_substitution"]
    codes, pairs, value = {}, [], rewriter.temporary()
    for hole in holes:
        given, saved = rewriter.tracked(parts(hole)[0]), rewriter.temporary()
        codes[hole] = f"${{{saved} = {given.value}}}"
        pairs += [saved, given.origin]
    site = rewriter.site(node, [parts(hole)[0] for hole in holes])
    steps = [f"{value} = {rewriter.with_parts(node, codes)}"]
    return rewriter.ended(steps, value, hook("template", site, value, f"[{', '.join(pairs)}]"))


RULES: dict[str, Rule] = {
    "call_expression": _call,
    "new_expression": _new,
    "array": _array,
    "object": _object,
    "template_string": _template,
    "string": lambda rewriter, node: Tracked(code_of(node), f"{HOOKS}.literal"),
    "undefined": lambda rewriter, node: rewriter.opaque(node, "undefined"),
    "null": lambda rewriter, node: rewriter.opaque(node, "null"),
}
