"""JavaScript's operators and properties, whose meaning depends on the kinds of their operands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from mapfold.core.insight.translate.building import cond, get, is_kind, make, negated, over
from mapfold.core.insight.translate.inference import certain_kind, kinds_of, shape_of
from mapfold.core.insight.translate.refusal import NoRuleError
from mapfold.core.insight.translate.rules.objects import pairs_of
from mapfold.core.insight.translate.shapes import NULLISH, NUMERIC
from mapfold.core.insight.translate.style import Style
from mapfold.core.insight.translate.terms import (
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


def plus(style: Style, left: Term, right: Term) -> Term:
    sides = [shape_of(left), shape_of(right)]
    if style is Style.PLAIN:
        is_text = any(side.present and side.present.isdisjoint(_ADDABLE) for side in sides)
    else:
        is_text = any(side.kinds and side.kinds.isdisjoint(_ADDABLE | NULLISH) for side in sides)
        if not is_text and any(side.present - _ADDABLE for side in sides):
            return make("plus", left, right)
    if is_text:
        return make("glue", text(left), text(right))
    return make("add", number(left), number(right))


def strictly_equal(left: Term, right: Term) -> Term:
    for test, flag in ((left, right), (right, left)):
        if flag in (TRUE, FALSE) and certain_kind(test) == "boolean":
            return test if flag == TRUE else negated(test)
        if test.op == "get" and test.value == "constructor" and flag.op == "global":
            return _instance_of(test[0], flag, exactly=True)
    return make("eq", left, right)


def _loosely_equal(left: Term, right: Term) -> Term:
    if left in (NULL, UNDEFINED) or right in (NULL, UNDEFINED):
        return is_kind(right if left in (NULL, UNDEFINED) else left, *NULLISH)
    first, second = kinds_of(left), kinds_of(right)
    for flags, other in ((first, second), (second, first)):
        if flags and flags <= _ADDABLE and other - flags and other <= _ADDABLE | {"string"}:
            return make("eq", make("to_number", left), make("to_number", right))
    return strictly_equal(left, right)


def _instance_of(value: Term, kind: Term, *, exactly: bool = False) -> Term:
    if kind.op != "global" or kind.value not in _CLASSES:
        raise NoRuleError("this test of a value's class has no translation")
    return is_kind(value, *_CLASSES[kind.value][: 1 if exactly else None])


def _arithmetic(op: str, left: Term, right: Term) -> Term:
    return make(op, number(left), number(right))


def _truncated(left: Term, right: Term) -> Term:
    if right != ZERO:
        raise NoRuleError("bitwise operators have no translation")
    return make("int32", number(left))


BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "-": partial(_arithmetic, "sub"),
    "*": partial(_arithmetic, "mul"),
    "/": partial(_arithmetic, "div"),
    "%": partial(_arithmetic, "mod"),
    "**": partial(_arithmetic, "pow"),
    "<": partial(make, "lt"),
    "<=": partial(make, "le"),
    ">": partial(make, "gt"),
    ">=": partial(make, "ge"),
    "===": strictly_equal,
    "!==": lambda left, right: negated(strictly_equal(left, right)),
    "==": _loosely_equal,
    "!=": lambda left, right: negated(_loosely_equal(left, right)),
    "instanceof": _instance_of,
    "in": lambda name, owner: make("has", owner, text(name)),
    "|": _truncated,
    ">>": _truncated,
}
UNARY: dict[str, Callable[[Term], Term]] = {
    "!": lambda value: negated(make("truthy", value)),
    "-": lambda value: make("mul", const(-1), number(value)),
    "+": partial(make, "to_number"),
    "~": lambda value: make("sub", const(-1), make("int32", number(value))),
    "typeof": partial(make, "typeof"),
    "void": lambda value: UNDEFINED,
}


def member(owner: Term, key: Term) -> Term:
    if not is_text(key):
        return make("index", owner, key)
    name, shape = key.value, shape_of(owner)
    if name == "length" and name not in shape.fields and shape.present != {"object"}:
        if shape.present - {"array", "string"}:
            return cond(is_kind(owner, "array", "string"), make("length", owner), UNDEFINED)
        return make("length", owner)
    if name == "size" and shape.present == {"array"}:  # A Set is a list without repeats.
        return make("length", owner)
    if name == "size" and shape.present == {"object"} and shape.element and not shape.fields:
        return make("length", make("entries", owner))
    if name == "str" and "objectId" in shape.kinds:
        return text(owner)
    return (
        make("index", owner, key) if name.isdigit() and "array" in shape.kinds else get(owner, name)
    )


def items_of(value: Term) -> Term:
    """What for…of and spreading go through."""
    if kinds_of(value) == {"object"}:  # A Map.
        return pairs_of(value)
    if kinds_of(value) != {"string"}:
        return value
    positions = make("range", ZERO, make("length", value), ONE)
    return over("map", positions, lambda at: make("index", value, at), "at")
