"""The keys that map emits, where its code spells them as fields of the document."""

from __future__ import annotations

from typing import Any

from tree_sitter import Node

from mapfold.core.javascript.names import Variable, names_in, resolve
from mapfold.core.javascript.nodes import arguments_of, key_name, member_name
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import child, parts, text_of

# JavaScript finds these in values that are no documents.
_MEMBERS = {"length", "str", "source", "flags", "floatApprox", "top", "bottom", "t", "i", "len"}


def emits_in(function: Node) -> list[Node]:
    """Each mention of `emit`."""
    names = names_in(function) or {}
    return [node for node, variable in names.items() if variable == (None, "emit")]


def key_field(map_text: str) -> str | None:
    """The last name of the field that is the key of every emit."""
    function = function_node(map_text)
    names = set()
    for key in map(_key_of, emits_in(function) if function else ()):
        if key and text_of(key.child_by_field_name("operator")) == "??":
            key = child(key, "left")
        names.add(member_name(key) if key and key.type == "member_expression" else None)
    return names.pop() if len(names) == 1 else None


def fields_for_key(function: Node, key: Any) -> list[dict[str, Any]] | None:
    """For each emit, the values that dotted paths of the document must have for it to give `key`.

    None if map may change one of those fields first.
    """
    names = resolve(function)
    mentions = {node for node, variable in names.items() if variable == Variable(function, "this")}
    choices: list[dict[str, Any]] = []
    roots = set()
    for emit in emits_in(function):
        choices.append({})
        for node, value in _parts_of_key(_key_of(emit), key):
            root, path = _path(node)
            if root in mentions and path:
                choices[-1][".".join(path)] = value
                roots.add(root)
    firsts = {path.partition(".")[0] for choice in choices for path in choice}
    for access in (mention.parent for mention in mentions - roots):
        if not access or access.type != "member_expression" or member_name(access) in firsts:
            return None
    return choices


def _parts_of_key(node: Node | None, key: Any) -> list[tuple[Node, Any]]:
    """Expressions, each with the value that it must have for `node` to give this key."""
    if not node or node.type != "object":
        return [(node, key)] if node else []
    pairs = {key_name(child(pair, "key")): pair for pair in parts(node) if pair.type == "pair"}
    if type(key) is not dict or None in pairs or len(pairs) != len(parts(node)):
        return []
    return [(child(pair, "value"), key.get(name)) for name, pair in pairs.items()]


def _key_of(emit: Node) -> Node | None:
    call = emit.parent
    if not call or call.type != "call_expression":
        return None
    return next(iter(arguments_of(call)), None)


def _path(node: Node) -> tuple[Node, list[str]]:
    """What a chain of names starts from, and those names if a query finds the same by them."""
    path: list[str] = []
    while node.type == "member_expression":
        path.insert(0, text_of(child(node, "property")))
        node = child(node, "object")
    is_plain = not _MEMBERS.intersection(path[1:]) and "$" not in "".join(path)
    return node, path if is_plain else []
