"""JavaScript's operators and properties, whose meaning depends on the kinds of their operands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mapfold.core.javascript.builtins import INHERITED, OBJECT_MEMBERS
from mapfold.core.javascript.ir.inference import certain_kind, kinds_of, shape_of
from mapfold.core.javascript.ir.operations import (
    ANY,
    ARRAY,
    BOOLEAN,
    NULLISH,
    NUMBER,
    NUMERIC,
    OBJECT,
    OPERATIONS,
    PLAIN,
    PRIMITIVE,
    SEQUENCE,
    STRING,
)
from mapfold.core.javascript.ir.reading import guards
from mapfold.core.javascript.ir.reading.guards import has_kind
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import cond, get, is_kind, make, negated, over
from mapfold.core.javascript.ir.rules.objects import pairs_of
from mapfold.core.javascript.ir.terms import (
    FALSE,
    NULL,
    ONE,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    const,
    is_text,
)

_ADDABLE = NUMERIC | {"boolean"}
_ARITHMETIC = {"-": "sub", "*": "mul", "/": "div", "%": "mod", "**": "pow"}
_ORDERINGS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_CLASSES = {
    "Date": ["date"],
    "Array": ["array"],
    "NumberLong": ["long"],
    "NumberDecimal": ["decimal"],
    "ObjectId": ["objectId"],
    "RegExp": ["regex"],
    "Object": ["object", "array", "date", "long", "decimal", "objectId", "regex", "binData"],
}


def number(term: Term) -> Term:
    return make("number", term)


def text(term: Term) -> Term:
    return make("text", term)


def _plus(machine: SymbolicMachine, left: Term, right: Term) -> Term:
    sides = [shape_of(left), shape_of(right)]
    if machine.strategy.speculates:
        is_text = any(side.present and side.present.isdisjoint(_ADDABLE) for side in sides)
    else:
        is_text = any(side.kinds and side.kinds.isdisjoint(_ADDABLE | NULLISH) for side in sides)
        if not is_text and any(side.present - _ADDABLE for side in sides):
            guards.require_operands(machine, [left, right], (PRIMITIVE, PRIMITIVE))
            machine.require(make("or", *(has_kind(x, STRING | NUMBER) for x in (left, right))))
            return make("plus", left, right)
    if is_text:
        guards.converts(machine, [left, right])
        machine.require(make("or", has_kind(left, STRING), has_kind(right, STRING)))
        return make("concat_text", text(left), text(right))
    addable = guards.convertible(machine, PRIMITIVE - STRING)
    guards.require_operands(machine, [left, right], (addable, addable))
    return make("add", number(left), number(right))


def strictly_equal(machine: SymbolicMachine, left: Term, right: Term) -> Term:
    # Two objects are equal only if they are one, which terms do not tell.
    machine.require(make("or", has_kind(left, PRIMITIVE), has_kind(right, PRIMITIVE)))
    for test, flag in ((left, right), (right, left)):
        if flag in (TRUE, FALSE) and certain_kind(test) == "boolean":
            return test if flag == TRUE else negated(test)
        if test.op == "get" and test.value == "constructor" and flag.op == "global":
            return _instance_of(machine, test[0], flag, exactly=True)
    return make("eq", left, right)


def _loosely_equal(machine: SymbolicMachine, left: Term, right: Term) -> Term:
    if left in (NULL, UNDEFINED) or right in (NULL, UNDEFINED):
        return is_kind(right if left in (NULL, UNDEFINED) else left, *NULLISH)
    first, second = kinds_of(left), kinds_of(right)
    for flags, other in ((first, second), (second, first)):
        if flags and flags <= _ADDABLE and other - flags and other <= _ADDABLE | {"string"}:
            guards.require_operands(machine, [left, right], (PRIMITIVE - NULLISH,) * 2)
            machine.require(negated(make("and", has_kind(left, STRING), has_kind(right, STRING))))
            return make("eq", make("to_number", left), make("to_number", right))
    alike = (
        make("and", has_kind(one, kind), has_kind(other, kind | NULLISH))
        for kind in (NUMBER, STRING, BOOLEAN)
        for one, other in ((left, right), (right, left))
    )
    machine.require(make("or", *alike))
    return strictly_equal(machine, left, right)


def _instance_of(
    machine: SymbolicMachine, value: Term, kind: Term, *, exactly: bool = False
) -> Term:
    if kind.op != "global" or kind.value not in _CLASSES:
        raise NoRuleError("this test of a value's class is not supported")
    others = {"objectId", "long"} if kind.value in ("Date", "Array") else set()
    guards.require_kind(machine, value, PLAIN | others)
    return is_kind(value, *_CLASSES[kind.value][: 1 if exactly else None])


def _arithmetic(op: str, left: Term, right: Term) -> Term:
    return make(op, number(left), number(right))


def _truncated(left: Term, right: Term) -> Term:
    if right != ZERO:
        raise NoRuleError("bitwise operators are not supported")
    return make("int32", number(left))


def has_field(machine: SymbolicMachine, owner: Term, name: Term) -> Term:
    guards.require_kind(machine, owner, OBJECT)
    machine.require(guards.plain_name(name))
    machine.usage.listed.append(shape_of(owner))
    held = owner.fields.get(name.value) if owner.op == "object" and is_text(name) else None
    if held and held.op == "var" and "undefined" in shape_of(held).kinds:
        machine.require(False)  # A field that a loop adds is undefined until then.
        return negated(is_kind(held, "undefined"))
    return make("has", owner, text(name))


# These convert their operands, whatever their kinds.
_CONVERTING: dict[str, Callable[[Term, Term], Term]] = {
    **{sign: partial(_arithmetic, op) for sign, op in _ARITHMETIC.items()},
    **{sign: partial(make, op) for sign, op in _ORDERINGS.items()},
    **dict.fromkeys(("|", ">>"), _truncated),
}
_DEPENDING_ON_KINDS: dict[str, Callable[[SymbolicMachine, Term, Term], Term]] = {
    "+": _plus,
    "===": strictly_equal,
    "!==": lambda *operands: negated(strictly_equal(*operands)),
    "==": _loosely_equal,
    "!=": lambda *operands: negated(_loosely_equal(*operands)),
    "instanceof": _instance_of,
    "in": lambda machine, name, owner: has_field(machine, owner, name),
}
_UNARY: dict[str, Callable[[Term], Term]] = {
    "!": lambda value: negated(make("truthy", value)),
    "-": lambda value: make("mul", const(-1), number(value)),
    "+": partial(make, "to_number"),
    "~": lambda value: make("sub", const(-1), make("int32", number(value))),
    "typeof": partial(make, "typeof"),
    "void": lambda value: UNDEFINED,
}


def binary(machine: SymbolicMachine, sign: str, left: Term, right: Term) -> Term:
    if sign in _DEPENDING_ON_KINDS:
        return _DEPENDING_ON_KINDS[sign](machine, left, right)
    if sign not in _CONVERTING:
        raise NoRuleError(f"the operator {sign} is not supported")
    guards.converts(machine, [left, right])
    return _CONVERTING[sign](left, right)


def unary(machine: SymbolicMachine, sign: str, value: Term) -> Term:
    if sign == "typeof":
        guards.require_kind(machine, value, OPERATIONS["typeof"].operand(0))
    elif sign not in ("!", "void"):
        guards.converts(machine, [value])
    return _UNARY[sign](value)


def member(machine: SymbolicMachine, owner: Term, key: Term, *, is_optional: bool = False) -> Term:
    if not is_optional and machine.open_tries:
        machine.fails_unless(guards.is_present(owner))
    if not is_text(key) or (key.value.isdigit() and "array" in shape_of(owner).kinds):
        return _element(machine, owner, key)
    name, shape = key.value, shape_of(owner)
    if name == "length" and name not in shape.fields and shape.present != {"object"}:
        guards.require_kind(machine, owner, SEQUENCE | NULLISH if is_optional else SEQUENCE)
        if shape.present - SEQUENCE:
            return cond(is_kind(owner, *SEQUENCE), make("length", owner), UNDEFINED)
        return make("length", owner)
    if found := _property(owner, name):
        machine.require(False)
        return found
    machine.require(name not in OBJECT_MEMBERS)
    if name in INHERITED or name.isdigit():
        guards.require_kind(machine, owner, OBJECT | NULLISH)
    elif not shape.unknown:
        guards.require_kind(machine, owner, PLAIN)
    if not is_optional:
        guards.may_throw_unless(
            machine,
            guards.is_present(owner)
            if machine.strategy.for_folding
            else has_kind(owner, ANY - NULLISH),
        )
    return get(owner, name)


def _element(machine: SymbolicMachine, owner: Term, key: Term) -> Term:
    position = key[0] if key.op == "text" else key
    if kinds_of(owner) == OBJECT:
        guards.require_kind(machine, owner, OBJECT)
        machine.require(make("or", has_kind(position, NUMBER), guards.plain_name(key)))
        is_built = all(each.value[0].startswith("_") for each in owner.free)  # By a loop.
        if machine.strategy.for_folding and is_built:
            key = text(
                key
            )  # Unlike a bare variable, this is not taken to name a field that exists.
    else:
        guards.require_operands(machine, [owner, position], (SEQUENCE, NUMBER))
    found = make("index", owner, key)
    if found.op == "index" and "undefined" not in shape_of(found).kinds and key != ZERO:
        machine.require(make("has", *found.args))
    return found


def _property(owner: Term, name: str) -> Term | None:
    """One of a value that terms only approximate: a Set as a list, a Map as an object, an id."""
    shape = shape_of(owner)
    if name == "size" and shape.present == ARRAY:
        return make("length", owner)
    if name == "size" and shape.present == OBJECT and shape.element and not shape.fields:
        return make("length", make("entries", owner))
    return text(owner) if name == "str" and "objectId" in shape.kinds else None


def items_of(value: Term) -> Term:
    """What for…of and spreading go through."""
    if kinds_of(value) == {"object"}:  # A Map.
        return pairs_of(value)
    if kinds_of(value) != {"string"}:
        return value
    positions = make("range", ZERO, make("length", value), ONE)
    return over("map", positions, lambda at: make("index", value, at), "at")
