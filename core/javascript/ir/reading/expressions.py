"""Expressions, each as a term."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import ARRAY, NULLISH, NUMERIC, OBJECT, PRIMITIVE
from mapfold.core.javascript.ir.reading import calls, functions, guards, library, operators
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.reading.store import FIRST, GUARD, Located, Reference
from mapfold.core.javascript.ir.refusal import NoRuleError, SourceLine, Untranslatable
from mapfold.core.javascript.ir.rules.building import cond, is_kind, make, negated
from mapfold.core.javascript.ir.rules.objects import NOTHING
from mapfold.core.javascript.ir.terms import ONE, UNDEFINED, Term, array, const
from mapfold.core.javascript.literal import literal_value, parse_literal
from mapfold.core.javascript.nodes import has_holes, has_optional_mark
from mapfold.core.javascript.syntax import MEMBERS, child, line_of, parts, text_of, unwrapped

_NAMES = ("identifier", "this", "shorthand_property_identifier", "undefined")
_MAKING = ("object", "array", "new_expression")
# When the right side is evaluated.
_SHORT_CIRCUITS: dict[str, Callable[[Term], Term]] = {
    "&&": lambda left: make("truthy", left),
    "||": lambda left: negated(make("truthy", left)),
    "??": lambda left: is_kind(left, *NULLISH),
}


@contextmanager
def reading(machine: SymbolicMachine, node: Node) -> Iterator[None]:
    """Make `node`'s line the one that terms and refusals carry."""
    outer = machine.where
    if not machine.is_foreign:
        machine.where = SourceLine(outer.stage, line_of(node), node=node)
    elif machine.helper:
        machine.where = outer._replace(helper=(machine.helper, line_of(node)), node=node)
    try:
        machine.step()
        yield
    except NoRuleError as error:
        raise Untranslatable(machine.where, str(error)) from None
    finally:
        machine.where = outer


def evaluate(machine: SymbolicMachine, node: Node) -> Term:
    return machine.copy(locate(machine, node))


def test(machine: SymbolicMachine, node: Node) -> Term:
    return make("truthy", evaluate(machine, node)).at(machine.where)


def locate(machine: SymbolicMachine, node: Node) -> Located:
    """A value, and where it is kept if that is somewhere."""
    node = unwrapped(node)
    with reading(machine, node):
        found = _located(machine, node)
        if GUARD in machine.store:
            machine.require(_is_modelled(node, found.value))
        return found


def _located(machine: SymbolicMachine, node: Node) -> Located:
    if node.type in _NAMES:
        value, place, *_ = _name(machine, text_of(node))
        return Located(value if _is_peeked_at(node) else machine.with_first(value), place)
    if node.type in MEMBERS:
        found = _member(machine, node)
    elif node.type == "call_expression":
        found = calls.call(machine, node)
    elif node.type in _EXPRESSIONS:
        value = _EXPRESSIONS[node.type](machine, node)
        is_fresh = node.type in _MAKING
        found = Located(value, None, is_fresh, is_fresh and _is_tree(node, value))
    else:
        raise NoRuleError(f"{node.type.replace('_', ' ')} is not supported")
    return found._replace(value=found.value.at(machine.where))


def _is_tree(node: Node, value: Term) -> bool:
    """Whether the objects in a literal's fields are all made there."""
    if node.type != "object" or value.op != "object":
        is_made = node.type in _MAKING and (kinds_of(value) != OBJECT or value == NOTHING)
        return is_made or shape_of(value).kinds <= PRIMITIVE | NUMERIC
    nodes = [part.child_by_field_name("value") or part for part in parts(node)]
    return len(nodes) == len(value.args) and all(map(_is_tree, nodes, value.args))


def _is_modelled(node: Node, value: Term) -> bool:
    """Not so the global object as `this`, an array's holes, or fields whose order varies."""
    is_sparse = node.type == "array" and has_holes(node)
    is_unknown = "refused" in value.ops
    is_global = node.type == "this" and shape_of(value).kinds != OBJECT
    return not (is_sparse or is_unknown or is_global or shape_of(value).reordered)


def _is_peeked_at(name: Node) -> bool:
    """Whether only a list's length or one item is wanted."""
    outer = name.parent or name
    is_measured = text_of(outer.child_by_field_name("property")) == "length"
    return is_measured or outer.type == "subscript_expression"


def _name(machine: SymbolicMachine, name: str) -> Located:
    is_own = name in machine.scope or name in machine.store or name in machine.constants
    if not is_own and (known := library.global_named(name)):
        return Located(known)
    place = machine.place_of(name)
    is_users = name != "this" and (machine.helper or not machine.is_foreign)
    is_wanted = is_users and not machine.strategy.keeps_guards  # Only people read labels.
    return Located(machine.read(place).labelled(name if is_wanted else ""), place)


def key_of(machine: SymbolicMachine, node: Node) -> Term:
    """The name or the position in `a.name` or `a[position]`."""
    name = node.child_by_field_name("property")
    return const(text_of(name)) if name else evaluate(machine, child(node, "index"))


def is_optional(node: Node) -> bool:
    """Whether a chain has a `?.` in it."""
    inner = node.child_by_field_name("object") or node.child_by_field_name("function")
    return has_optional_mark(node) or bool(inner and is_optional(inner))


def _member(machine: SymbolicMachine, node: Node, *, is_target: bool = False) -> Located:
    inner = unwrapped(child(node, "object"))
    if is_target and inner.type in MEMBERS:
        owner, place, *_ = _member(machine, inner, is_target=True)
    else:
        owner, place, *_ = locate(machine, inner)
    key = key_of(machine, node)
    if owner.op == "global":
        return Located(library.global_member(machine, owner, key))
    if first := machine.first_of(owner, key):
        return first
    value = operators.member(machine, owner, key, is_optional=has_optional_mark(node))
    if is_target and kinds_of(owner) == ARRAY:
        guards.slot(machine, owner, key)
    elif is_target:
        guards.require_kind(machine, owner, OBJECT)
        machine.require(guards.plain_name(key))
    if value.op == "length" and is_optional(node):
        value = cond(is_kind(owner, *NULLISH), UNDEFINED, value)
    # Any other item of a list of unknown length is taken as a copy.
    if not place or (kinds_of(owner) == {"array"} and owner.op != "array" and not is_target):
        return Located(value)
    return Located(value, Reference(place.cell, (*place.path, key)))


def target(machine: SymbolicMachine, node: Node) -> tuple[Term, Reference]:
    """What an assignment replaces."""
    node = unwrapped(node)
    if node.type == "identifier":
        place = Reference(machine.scope.get(text_of(node), text_of(node)))
        return machine.read(place), place
    if node.type not in MEMBERS or not (found := _member(machine, node, is_target=True)).place:
        raise NoRuleError(f"assigning to {text_of(node)} is not supported")
    return found.value, found.place


def property_name(machine: SymbolicMachine, key: Node) -> Term:
    if key.type.endswith(("identifier", "identifier_pattern")):
        return const(text_of(key))
    computed = parts(key)[0] if key.type == "computed_property_name" else key
    return operators.text(evaluate(machine, computed))


def _literal(machine: SymbolicMachine, node: Node) -> Term:
    try:
        value = literal_value(node)
    except Error as error:
        raise NoRuleError(error.message) from None
    return const(float(value) if node.type == "number" else value)


def _template(machine: SymbolicMachine, node: Node) -> Term:
    pieces = []
    for part in node.named_children:
        if part.type == "template_substitution":
            value = evaluate(machine, parts(part)[0])
            guards.converts(machine, [value])
            pieces.append(make("to_string", value))
        elif part.type == "escape_sequence":
            pieces.append(const(parse_literal(f'"{text_of(part)}"')))
        else:
            pieces.append(const(text_of(part)))
    return make("concat_text", *pieces)


def _regex(machine: SymbolicMachine, node: Node) -> Term:
    flags = text_of(node.child_by_field_name("flags"))
    return Term("regex", value=(text_of(child(node, "pattern")), flags))


def iterated(machine: SymbolicMachine, value: Term) -> Term:
    guards.require_kind(machine, value, ARRAY)
    return operators.items_of(value)


def spread(machine: SymbolicMachine, nodes: list[Node]) -> Term:
    """An array's items or a call's arguments, as one list."""
    lists = [
        iterated(machine, evaluate(machine, parts(node)[0]))
        if node.type == "spread_element"
        else array(evaluate(machine, node))
        for node in nodes
    ]
    return make("concat", *lists)


def _object(machine: SymbolicMachine, node: Node) -> Term:
    result = NOTHING
    for part in parts(node):
        if part.type == "spread_element":
            machine.require(False)
            result = make("assign", result, evaluate(machine, parts(part)[0]))
        else:
            name = property_name(machine, part.child_by_field_name("key") or part)
            value = evaluate(machine, part.child_by_field_name("value") or part)
            machine.require(guards.plain_name(name))
            result = make("put", result, name, value)
    return result


def _operate(machine: SymbolicMachine, sign: str, left: Term, right: Node) -> Term:
    if sign in _SHORT_CIRCUITS:
        goes_on = _SHORT_CIRCUITS[sign](left)
        return machine.choose(goes_on, lambda: evaluate(machine, right), lambda: left)
    return operators.binary(machine, sign, left, evaluate(machine, right))


def _binary(machine: SymbolicMachine, node: Node) -> Term:
    left = evaluate(machine, child(node, "left"))
    return _operate(machine, text_of(child(node, "operator")), left, child(node, "right"))


def _unary(machine: SymbolicMachine, node: Node) -> Term:
    sign, operand = text_of(child(node, "operator")), unwrapped(child(node, "argument"))
    if sign != "delete":
        return operators.unary(machine, sign, evaluate(machine, operand))
    if operand.type not in MEMBERS:
        raise NoRuleError("deleting a variable is not supported")
    _, place = target(machine, operand)
    outer = Reference(place.cell, place.path[:-1])
    if not place.path or "array" in kinds_of(owner := machine.read(outer)):
        raise NoRuleError("deleting an array's item leaves a hole, which is not supported")
    machine.release(place)
    machine.require(place.cell != FIRST)
    machine.change(outer)
    machine.mutate(outer, make("without", owner, make("text", place.path[-1])).at(machine.where))
    return const(True)


def _ternary(machine: SymbolicMachine, node: Node) -> Term:
    return machine.choose(
        test(machine, child(node, "condition")),
        lambda: evaluate(machine, child(node, "consequence")),
        lambda: evaluate(machine, child(node, "alternative")),
    )


def _assignment(machine: SymbolicMachine, node: Node) -> Term:
    source = locate(machine, child(node, "right"))
    goes_on = bool(node.parent and node.parent.type != "expression_statement")
    functions.bind(
        machine, child(node, "left"), source._replace(is_tree=False) if goes_on else source
    )
    if goes_on:
        machine.shared.add(machine.place_of(text_of(child(node, "left"))).cell)
    return source.value


def _augmented(machine: SymbolicMachine, node: Node) -> Term:
    old, place = target(machine, child(node, "left"))
    machine.require(_is_modelled(node, old))
    new = _operate(machine, text_of(child(node, "operator"))[:-1], old, child(node, "right"))
    machine.assign(place, new.at(machine.where))
    return new


def _update(machine: SymbolicMachine, node: Node) -> Term:
    old, place = target(machine, child(node, "argument"))
    machine.require(_is_modelled(node, old))
    guards.require_kind(machine, old, PRIMITIVE)
    op = "add" if text_of(child(node, "operator")) == "++" else "sub"
    new = make(op, operators.number(old), ONE).at(machine.where)
    machine.assign(place, new)
    return new if node.children[0].type in ("++", "--") else operators.number(old)


_EXPRESSIONS: dict[str, Callable[[SymbolicMachine, Node], Term]] = {
    **dict.fromkeys(("number", "string", "true", "false", "null"), _literal),
    "template_string": _template,
    "regex": _regex,
    "array": lambda machine, node: spread(machine, parts(node)),
    "object": _object,
    "function_expression": lambda machine, node: functions.closure(machine, node),
    "arrow_function": lambda machine, node: functions.closure(machine, node),
    "binary_expression": _binary,
    "unary_expression": _unary,
    "ternary_expression": _ternary,
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _augmented,
    "update_expression": _update,
    "sequence_expression": lambda machine, node: [evaluate(machine, n) for n in parts(node)][-1],
    "new_expression": lambda machine, node: calls.construct(machine, node),
}
