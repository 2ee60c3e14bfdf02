"""The top-level fields of the document that a map function can read."""

from __future__ import annotations

from collections import defaultdict
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.builtins import OBJECT_MEMBERS
from mapfold.core.javascript.effects.flow import Flow
from mapfold.core.javascript.names import Variable
from mapfold.core.javascript.nodes import key_name, member_name, parameters, pattern_key, user_of
from mapfold.core.javascript.syntax import child, parts, text_of, unwrapped

_COMPUTED = "\0"  # No field has this name.
OWN_TEST = "hasOwnProperty"


class DocumentUse(Enum):
    """What map does with its document, besides reading the fields that it names."""

    NOTHING = auto()
    COMPUTES_NAMES = auto()  # As in `this[name]`.
    TESTS_PRESENCE = auto()  # As in `'a' in this`, which tells a missing field from undefined.
    EMITS_IT = auto()  # Unchanged, as in `emit(key, this)`, so the other fields pass on unread.
    ANYTHING = auto()


class FieldsRead(NamedTuple):
    """The top-level fields that map names."""

    use: DocumentUse
    named: frozenset[str]


ANY_FIELDS = FieldsRead(DocumentUse.ANYTHING, frozenset())


def fields_read(function: Node, flow: Flow) -> FieldsRead:
    mentions, names = defaultdict(list), flow.names
    for node, variable in names.items():
        mentions[variable].append(node)
    fields: set[str | None] = set()
    tests_presence = emits_document = False
    pending, parameters_met = [Variable(function, "this")], set[Node]()
    while pending:
        for mention in mentions.pop(pending.pop(), []):
            user = user_of(mention)
            if mention in parameters_met:
                continue
            if tested := _tested_name(user):
                fields.add(tested)
                tests_presence = True
            elif _is_in_emitted_value(mention, flow):
                emits_document = True
            elif receivers := _receiving_parameters(mention, flow):
                parameters_met.update(receivers)
                pending += [names[each] for each in receivers]
            elif user.type != "variable_declarator":
                fields.add(_field(mention, user))
            elif (target := child(user, "name")).type == "identifier":
                pending.append(names[target])
            else:
                fields.update(_destructured(target))
    if None in fields or fields & OBJECT_MEMBERS:
        return ANY_FIELDS
    named = frozenset(field for field in fields if field is not None)
    if _COMPUTED in named:
        computing = FieldsRead(DocumentUse.COMPUTES_NAMES, named - {_COMPUTED})
        return ANY_FIELDS if tests_presence or emits_document else computing
    if emits_document:
        return ANY_FIELDS if flow.heap.changes_document else FieldsRead(DocumentUse.EMITS_IT, named)
    return FieldsRead(DocumentUse.TESTS_PRESENCE if tests_presence else DocumentUse.NOTHING, named)


def _as_argument(node: Node) -> tuple[Node, int] | None:
    """The function that is called with this argument, and the argument's position."""
    listed = node.parent
    if not listed or listed.type != "arguments" or user_of(listed).type != "call_expression":
        return None
    if any(each.type == "spread_element" for each in parts(listed)):
        return None
    return unwrapped(child(user_of(listed), "function")), parts(listed).index(node)


def _is_in_emitted_value(node: Node, flow: Flow) -> bool:
    """Whether it is emit's second argument, or a part of a plain literal that is."""
    while node.parent and node.parent.type in ("pair", "object", "array"):
        node = node.parent
        if node.type == "object" and not all(map(_is_plain_pair, parts(node))):
            return False
    found = _as_argument(node)
    return bool(found and found[1] == 1 and flow.built_in_path(found[0]) == "emit")


def _is_plain_pair(part: Node) -> bool:
    name = key_name(child(part, "key")) if part.type == "pair" else None
    return bool(name and name.isidentifier() and name not in OBJECT_MEMBERS)


def _receiving_parameters(node: Node, flow: Flow) -> list[Node]:
    """Those that get this argument of a helper. Empty unless all are known, and are plain names."""
    callee, position = _as_argument(node) or (None, 0)
    if not callee or callee.type != "identifier":
        return []
    helpers = flow.value(callee)
    found = []
    for helper in (closure.node for closure in helpers.closures):
        listed = parameters(helper)
        is_plain = all(each.type == "identifier" for each in listed)
        if not is_plain or position >= len(listed) or "arguments" in text_of(helper):
            return []
        found.append(listed[position])
    return found if len(found) == len(helpers.origins) else []


def _tested_name(user: Node) -> str | None:
    """The `a` of `'a' in this` or of `this.hasOwnProperty('a')`, given what uses `this`."""
    call = user_of(user)
    if user.type == "binary_expression" and text_of(child(user, "operator")) == "in":
        names = [child(user, "left")]
    elif (
        user.type == "member_expression"
        and member_name(user) == OWN_TEST
        and call.type == "call_expression"
        and unwrapped(child(call, "function")) == user
        and (arguments := child(call, "arguments")).type == "arguments"
    ):
        names = parts(arguments)
    else:
        return None
    return key_name(names[0]) if len(names) == 1 and names[0].type == "string" else None


def _field(document: Node, access: Node) -> str | None:
    if unwrapped(access.child_by_field_name("object") or access) != document:
        return None
    user = user_of(access)
    is_deleted = text_of(user.child_by_field_name("operator")) == "delete"
    if is_deleted or user.type == "call_expression":
        return None
    return member_name(access) or (_COMPUTED if access.type == "subscript_expression" else None)


def _destructured(pattern: Node) -> list[str | None]:
    if pattern.type != "object_pattern":
        return [None]
    return [key_name(pattern_key(part)) for part in parts(pattern)]
