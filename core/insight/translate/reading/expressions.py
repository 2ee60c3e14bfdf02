"""Expressions, each as a term."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tree_sitter import Node

from mapfold.core.errors import Error
from mapfold.core.insight.translate.building import cond, is_kind, make, negated, opened
from mapfold.core.insight.translate.inference import kinds_of
from mapfold.core.insight.translate.reading import calls, functions, library, operators
from mapfold.core.insight.translate.reading.machine import Located, Machine, Place
from mapfold.core.insight.translate.refusal import NoRuleError, Untranslatable, Where
from mapfold.core.insight.translate.rules.objects import NOTHING
from mapfold.core.insight.translate.shapes import NULLISH
from mapfold.core.insight.translate.terms import ONE, UNDEFINED, Term, array, const, record
from mapfold.core.values.literal import literal_value, parse_literal
from mapfold.core.values.syntax import child, line_of, parts, text_of, unwrapped

_NAMES = ("identifier", "this", "shorthand_property_identifier", "undefined")
MEMBERS = ("member_expression", "subscript_expression")
# When the right side is evaluated.
_SHORT_CIRCUITS: dict[str, Callable[[Term], Term]] = {
    "&&": lambda left: make("truthy", left),
    "||": lambda left: negated(make("truthy", left)),
    "??": lambda left: is_kind(left, *NULLISH),
}


@contextmanager
def reading(machine: Machine, node: Node) -> Iterator[None]:
    """Make `node`'s line the one that terms and refusals carry."""
    outer = machine.where
    if not machine.is_foreign:
        machine.where = Where(outer.stage, line_of(node))
    try:
        machine.step()
        yield
    except NoRuleError as error:
        raise Untranslatable(machine.where, str(error)) from None
    finally:
        machine.where = outer


def evaluate(machine: Machine, node: Node) -> Term:
    return locate(machine, node).value


def test(machine: Machine, node: Node) -> Term:
    return make("truthy", evaluate(machine, node)).at(machine.where)


def locate(machine: Machine, node: Node) -> Located:
    """A value, and where it is kept if that is somewhere."""
    node = unwrapped(node)
    with reading(machine, node):
        if node.type in _NAMES:
            value, place = _name(machine, text_of(node))
            return Located(value if _is_peeked_at(node) else machine.with_first(value), place)
        if node.type in MEMBERS:
            value, place = _member(machine, node)
            return Located(value.at(machine.where), place)
        if node.type not in _EXPRESSIONS:
            raise NoRuleError(f"{node.type.replace('_', ' ')} has no translation")
        return Located(_EXPRESSIONS[node.type](machine, node).at(machine.where))


def _is_peeked_at(name: Node) -> bool:
    """Whether only a list's length or one item is wanted."""
    outer = name.parent or name
    is_measured = text_of(outer.child_by_field_name("property")) == "length"
    return is_measured or outer.type == "subscript_expression"


def _name(machine: Machine, name: str) -> Located:
    is_own = name in machine.scope or name in machine.store or name in machine.constants
    if not is_own and (known := library.global_named(name)):
        return Located(known)
    place = machine.place_of(name)
    return Located(machine.read(place), place)


def key_of(machine: Machine, node: Node) -> Term:
    """The name or the position in `a.name` or `a[position]`."""
    name = node.child_by_field_name("property")
    return const(text_of(name)) if name else evaluate(machine, child(node, "index"))


def is_optional(node: Node) -> bool:
    """Whether a chain has a `?.` in it."""
    inner = node.child_by_field_name("object") or node.child_by_field_name("function")
    has_mark = any(part.type == "optional_chain" for part in node.children)
    return has_mark or bool(inner and is_optional(inner))


def _member(machine: Machine, node: Node, *, is_target: bool = False) -> Located:
    (owner, place), key = locate(machine, child(node, "object")), key_of(machine, node)
    if owner.op == "global":
        return Located(library.global_member(owner, key))
    if first := machine.first_of(owner, key):
        return first
    value = operators.member(owner, key)
    if value.op == "length" and is_optional(node):
        value = cond(is_kind(owner, *NULLISH), UNDEFINED, value)
    # Any other item of a list of unknown length is taken as a copy.
    if not place or (kinds_of(owner) == {"array"} and owner.op != "array" and not is_target):
        return Located(value)
    return Located(value, Place(place.cell, (*place.path, key)))


def target(machine: Machine, node: Node) -> tuple[Term, Place]:
    """What an assignment replaces."""
    node = unwrapped(node)
    if node.type == "identifier":
        place = Place(machine.scope.get(text_of(node), text_of(node)))
        return machine.read(place), place
    value, found = _member(machine, node, is_target=True) if node.type in MEMBERS else (None, None)
    if not value or not found:
        raise NoRuleError(f"assigning to {text_of(node)} has no translation")
    return value, found


def property_name(machine: Machine, key: Node) -> Term:
    if key.type.endswith(("identifier", "identifier_pattern")):
        return const(text_of(key))
    computed = parts(key)[0] if key.type == "computed_property_name" else key
    return operators.text(evaluate(machine, computed))


def _literal(machine: Machine, node: Node) -> Term:
    try:
        value = literal_value(node)
    except Error as error:
        raise NoRuleError(error.message) from None
    return const(float(value) if node.type == "number" else value)


def _template(machine: Machine, node: Node) -> Term:
    pieces = []
    for part in node.named_children:
        if part.type == "template_substitution":
            pieces.append(make("to_string", evaluate(machine, parts(part)[0])))
        elif part.type == "escape_sequence":
            pieces.append(const(parse_literal(f'"{text_of(part)}"')))
        else:
            pieces.append(const(text_of(part)))
    return make("glue", *pieces)


def _regex(machine: Machine, node: Node) -> Term:
    flags = text_of(node.child_by_field_name("flags"))
    return Term("regex", value=(text_of(child(node, "pattern")), flags))


def spread(machine: Machine, nodes: list[Node]) -> Term:
    """An array's items or a call's arguments, as one list."""
    lists = [
        operators.items_of(evaluate(machine, parts(node)[0]))
        if node.type == "spread_element"
        else array(evaluate(machine, node))
        for node in nodes
    ]
    return make("concat", *lists)


def _object(machine: Machine, node: Node) -> Term:
    result = NOTHING
    for part in parts(node):
        if part.type == "spread_element":
            result = make("assign", result, evaluate(machine, parts(part)[0]))
        else:
            name = property_name(machine, part.child_by_field_name("key") or part)
            value = evaluate(machine, part.child_by_field_name("value") or part)
            result = make("put", result, name, value)
    return result


def _operate(machine: Machine, sign: str, left: Term, right: Node) -> Term:
    if sign in _SHORT_CIRCUITS:
        goes_on = _SHORT_CIRCUITS[sign](left)
        return machine.choose(goes_on, lambda: evaluate(machine, right), lambda: left)
    if sign == "+":
        return operators.plus(machine.style, left, evaluate(machine, right))
    if sign not in operators.BINARY:
        raise NoRuleError(f"the operator {sign} has no translation")
    return operators.BINARY[sign](left, evaluate(machine, right))


def _binary(machine: Machine, node: Node) -> Term:
    left = evaluate(machine, child(node, "left"))
    return _operate(machine, text_of(child(node, "operator")), left, child(node, "right"))


def _unary(machine: Machine, node: Node) -> Term:
    sign, operand = text_of(child(node, "operator")), unwrapped(child(node, "argument"))
    if sign != "delete":
        return operators.UNARY[sign](evaluate(machine, operand))
    _, place = target(machine, operand)
    outer = Place(place.cell, place.path[:-1])
    owner = opened(machine.read(outer))
    if not place.path or owner.op != "object" or place.path[-1].op != "const":
        raise NoRuleError("delete has a translation only for a named field of the job's own object")
    kept = {name: value for name, value in owner.fields.items() if name != place.path[-1].value}
    machine.mutate(outer, record(kept))
    return const(True)


def _ternary(machine: Machine, node: Node) -> Term:
    return machine.choose(
        test(machine, child(node, "condition")),
        lambda: evaluate(machine, child(node, "consequence")),
        lambda: evaluate(machine, child(node, "alternative")),
    )


def _assignment(machine: Machine, node: Node) -> Term:
    source = locate(machine, child(node, "right"))
    functions.bind(machine, child(node, "left"), source)
    return source.value


def _augmented(machine: Machine, node: Node) -> Term:
    old, place = target(machine, child(node, "left"))
    new = _operate(machine, text_of(child(node, "operator"))[:-1], old, child(node, "right"))
    machine.assign(place, new.at(machine.where))
    return new


def _update(machine: Machine, node: Node) -> Term:
    old, place = target(machine, child(node, "argument"))
    op = "add" if text_of(child(node, "operator")) == "++" else "sub"
    new = make(op, operators.number(old), ONE).at(machine.where)
    machine.assign(place, new)
    return new if node.children[0].type in ("++", "--") else operators.number(old)


_EXPRESSIONS: dict[str, Callable[[Machine, Node], Term]] = {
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
    "call_expression": lambda machine, node: calls.call(machine, node),
    "new_expression": lambda machine, node: calls.construct(machine, node),
}
