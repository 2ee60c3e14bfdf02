"""Where the name at a place in a script is defined."""

from __future__ import annotations

from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.javascript.editing.recovery import RecoveredTree
from mapfold.core.javascript.editing.referents import referent_of
from mapfold.core.javascript.nodes import member_holding, members
from mapfold.core.javascript.scopes import bindings_of_name
from mapfold.core.javascript.syntax import NAMES, descendants, text_of


class DefinitionSite(NamedTuple):
    """`offset` is None if the text does not define the name. A member's name is its whole path."""

    name: str
    offset: int | None


def definition_at(text: str, offset: int) -> DefinitionSite | None:
    """That of the name which touches `offset`, if one does."""
    tree = RecoveredTree(text)
    for token in (tree.token_at(offset), tree.token_at(max(offset - 1, 0))):
        if token.type in NAMES:
            name = text_of(token)
            bindings = bindings_of_name(token)
            found = bindings[0].name if bindings else _assigned(tree.root, name)
        elif token.parent and token == token.parent.child_by_field_name("property"):
            name = text_of(token.parent)
            found = _member(token.parent, text_of(token)) or _assigned(tree.root, name)
        else:
            continue
        return DefinitionSite(name, tree.offset_of(found) if found else None)
    return None


def _member(access: Node, name: str) -> Node | None:
    owner = referent_of(access.named_children[0])
    value = members(owner.root).get(name) if owner and owner.root.type == "object" else None
    return value and member_holding(value)


def _assigned(root: Node, name: str) -> Node | None:
    """The first assignment to a member, or to a global from within any function."""
    for node in descendants(root):
        target = node.child_by_field_name("left") if node.type == "assignment_expression" else None
        if target and text_of(target) == name:
            if member := target.child_by_field_name("property"):
                return member
            if all(each.kind == "assignment" for each in bindings_of_name(target)):
                return target
    return None
