"""The rules for variables and properties: reading them, and storing an origin with a value."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from mapfold.core.causes.tracking.rewriter import Rewriter, Rule, Tracked, hook
from mapfold.core.javascript.nodes import has_optional_mark, key_name, pattern_key
from mapfold.core.javascript.syntax import MEMBERS, NAMES, child, code_of, parts, text_of


class Member(NamedTuple):
    """A property: the `steps` that evaluate its owner and its name, and then the code for it."""

    steps: list[str]
    code: str
    owner: Tracked
    name: Tracked


def is_tracked_member(node: Node) -> bool:
    if node.type not in MEMBERS or child(node, "object").type == "super":
        return False
    return not text_of(node.child_by_field_name("property")).startswith("#")


def is_optional(node: Node | None) -> bool:
    """Whether a `?.` here, or earlier in the chain, may skip this link."""
    while node and node.type in (*MEMBERS, "call_expression"):
        if has_optional_mark(node):
            return True
        node = node.child_by_field_name("object") or node.child_by_field_name("function")
    return False


def member(rewriter: Rewriter, node: Node) -> Member:
    given, owner = rewriter.tracked(child(node, "object")), rewriter.temporary()
    steps, may_skip = [f"{owner} = {given.value}"], is_optional(node)
    if node.type == "member_expression":
        written = text_of(child(node, "property"))
        name, access = Tracked(json.dumps(written)), ("?." if may_skip else ".") + written
    else:
        index = rewriter.tracked(child(node, "index"))
        name = Tracked(rewriter.temporary(), index.origin)
        guard = f"{owner} == null ? void 0 : " if may_skip else ""
        steps.append(f"{name.value} = {guard}({index.value})")
        access = f"{'?.' if may_skip else ''}[{name.value}]"
    return Member(steps, owner + access, Tracked(owner, given.origin), name)


def read_origin(rewriter: Rewriter, node: Node, place: Member, value: str) -> str:
    read = hook("read", rewriter.site(node), value, *place.owner, *place.name)
    return f'{is_ordinary(value)} || typeof {value} === "object" && {value} ? 0 : {read}'


def write_origin(site: int, owner: str, name: Tracked, value: str, origin: str) -> str:
    """An ordinary value needs no origin. One left over is told from a true one by its value."""
    write = hook("write", site, value, origin, owner, *name)
    has_plain_name = f'!{name.origin} && typeof {name.value} === "string"'
    return f"{is_ordinary(value)} && {has_plain_name} || {write}"


def is_ordinary(value: str) -> str:
    return f'typeof {value} === "number" && {value} && {value} - {value} === 0'


def bindings(
    rewriter: Rewriter, pattern: Node, whole: Tracked, path: tuple[str, ...] = ()
) -> Iterator[str]:
    """The assignment of each shadow, after `pattern` has been matched with `path` in `whole`."""
    if pattern.type in NAMES:
        name, site = text_of(pattern), rewriter.site(pattern)
        origin = hook("part", site, name, *whole, f"[{', '.join(path)}]") if path else whole.origin
        yield f"{rewriter.shadow(name)} = {origin}"
    elif pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        yield from bindings(rewriter, child(pattern, "left"), whole, path)
    elif pattern.type == "rest_pattern":
        yield from bindings(rewriter, parts(pattern)[0], Tracked("void 0"))
    elif pattern.type == "array_pattern":
        commas = [part.start_byte for part in pattern.children if part.type == ","]
        for item in parts(pattern):
            position = sum(comma < item.start_byte for comma in commas)
            yield from bindings(rewriter, item, whole, (*path, str(position)))
    elif pattern.type == "object_pattern":
        for item in parts(pattern):
            target = item.child_by_field_name("value") or item
            yield from bindings(
                rewriter, target, whole, (*path, json.dumps(key_name(pattern_key(item))))
            )


def _variable(rewriter: Rewriter, node: Node) -> Tracked:
    name = text_of(node)
    if name in ("NaN", "Infinity"):
        return rewriter.opaque(node, name)
    return Tracked(name, rewriter.shadow(name))


def _property(rewriter: Rewriter, node: Node) -> Tracked:
    if not is_tracked_member(node):
        return rewriter.opaque(node, code_of(node))
    place, value = member(rewriter, node), rewriter.temporary()
    steps = [*place.steps, f"{value} = {place.code}"]
    return rewriter.ended(steps, value, read_origin(rewriter, node, place, value))


def _assignment(rewriter: Rewriter, node: Node) -> Tracked:
    target, source = child(node, "left"), child(node, "right")
    value = rewriter.temporary()
    if is_tracked_member(target):
        place, given = member(rewriter, target), rewriter.tracked(source)
        write = write_origin(
            rewriter.site(source), place.owner.value, place.name, value, given.origin
        )
        steps = [*place.steps, f"{value} = {place.code} = {given.value}", write]
    else:
        given = rewriter.tracked(source)
        shadows = bindings(rewriter, target, Tracked(value, given.origin))
        steps = [f"{value} = ({code_of(target)} = {given.value})", *shadows]
    return Tracked(f"({', '.join(steps)}, {value})", given.origin)


RULES: dict[str, Rule] = {
    "identifier": _variable,
    "member_expression": _property,
    "subscript_expression": _property,
    "assignment_expression": _assignment,
}
