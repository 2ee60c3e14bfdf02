"""The top-level fields of the document that a map function can read."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.builtins import OBJECT_MEMBERS
from mapfold.core.javascript.names import Names, Variable
from mapfold.core.javascript.nodes import key_name, member_name, pattern_key, user_of
from mapfold.core.javascript.syntax import child, parts, text_of, unwrapped

_COMPUTED = "\0"  # No field has this name.
OWN_TEST = "hasOwnProperty"


class FieldsRead(NamedTuple):
    """The fields that the code names, and whether it also computes names, as in `this[name]`.

    If it `tests_presence`, as in `'a' in this`, it can tell a missing field from an undefined one.
    """

    named: frozenset[str]
    computes_names: bool
    tests_presence: bool


def fields_read(function: Node, names: Names) -> FieldsRead | None:
    """None if the function may see the document as a whole."""
    mentions = defaultdict(list)
    for node, variable in names.items():
        mentions[variable].append(node)
    fields: set[str | None] = set()
    tests_presence = False
    pending = [Variable(function, "this")]
    while pending:
        for mention in mentions.pop(pending.pop(), []):
            user = user_of(mention)
            if tested := _tested_name(user):
                fields.add(tested)
                tests_presence = True
            elif user.type != "variable_declarator":
                fields.add(_field(mention, user))
            elif (target := child(user, "name")).type == "identifier":
                pending.append(names[target])
            else:
                fields.update(_destructured(target))
    if None in fields or fields & OBJECT_MEMBERS:
        return None
    named = frozenset(field for field in fields if field is not None)
    return FieldsRead(named - {_COMPUTED}, _COMPUTED in named, tests_presence)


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
