"""JavaScript's and the mongo shell's global functions."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import partial

from mapfold.core.javascript import builtins
from mapfold.core.javascript.constructors import CONSTRUCTORS
from mapfold.core.javascript.ir.inference import kinds_of
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.reading.operators import items_of, number
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import cond, get, is_kind, make, negated, over
from mapfold.core.javascript.ir.rules.idioms import beyond
from mapfold.core.javascript.ir.rules.objects import NOTHING, entry, keys_of, pairs_of
from mapfold.core.javascript.ir.terms import (
    BLANK,
    EMPTY,
    ONE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    const,
    is_text,
)

_CONSTANTS = {
    "undefined": UNDEFINED.value,
    "NaN": math.nan,
    "Infinity": math.inf,
    "Math.PI": math.pi,
    "Math.E": math.e,
    "Math.LN2": math.log(2),
    "Math.LN10": math.log(10),
    "Math.SQRT2": math.sqrt(2),
    "Number.NaN": math.nan,
    "Number.EPSILON": sys.float_info.epsilon,
    "Number.MAX_VALUE": sys.float_info.max,
    "Number.MIN_VALUE": 5e-324,
    "Number.MAX_SAFE_INTEGER": 2.0**53 - 1,
    "Number.MIN_SAFE_INTEGER": 1 - 2.0**53,
    "Number.POSITIVE_INFINITY": math.inf,
    "Number.NEGATIVE_INFINITY": -math.inf,
}
_LONGEST_LISTED = 32
_MATH = "floor ceil trunc round abs sqrt exp log log10 log2 sin cos tan asin acos atan"


def global_named(name: str) -> Term | None:
    if name in _CONSTANTS:
        return const(_CONSTANTS[name])
    return Term("global", value=name) if name in _GLOBALS else None


def global_member(machine: SymbolicMachine, owner: Term, key: Term) -> Term:
    name = f"{owner.value}.{key.value}"
    machine.require(name in _CONSTANTS or name in builtins.FUNCTIONS)
    return global_named(name) or Term("global", value=name)


def _extreme(which: str, numbers: Term, *, is_spread: bool) -> Term:
    numbers = over("map", numbers, number)
    if not is_spread and numbers.args:
        return make("minmax", *numbers.args, value=which)
    return beyond(const(math.inf if which == "min" else -math.inf), numbers, which)


def date_from(*parts: Term) -> Term:
    """From JavaScript's year, month, day, hour, minute, second and millisecond."""
    year, month, *rest = map(number, parts)
    return make("date_from", year, make("add", month, ONE), *rest)


def _date(first: Term, *rest: Term) -> Term:
    return date_from(first, *rest) if rest else make("date", first)


def _parse_int(value: Term, radix: Term = UNDEFINED) -> Term:
    if radix not in (UNDEFINED, const(10)):
        raise NoRuleError("parseInt is supported only in base 10")
    return make("parse", value, value="int")


def regex_of(pattern: Term, flags: Term = BLANK) -> Term:
    if not is_text(pattern) or not is_text(flags):
        raise NoRuleError("a regular expression is supported only if it is constant")
    return Term("regex", value=(pattern.value, flags.value))


def _sign(value: Term) -> Term:
    value = number(value)
    return cond(make("gt", value, ZERO), ONE, cond(make("lt", value, ZERO), const(-1), value))


def _math(name: str, value: Term) -> Term:
    return make("math", number(value), value=name)


def _of_number(test: str, value: Term) -> Term:
    return make("and", is_kind(value, "number"), make(test, value))


def _from_entries(pairs: Term) -> Term:
    entries = over(
        "map", items_of(pairs), lambda p: entry(make("index", p, ZERO), make("index", p, ONE))
    )
    return make("from_entries", entries)


def _array(*items: Term) -> Term:
    if len(items) != 1 or kinds_of(items[0]) != {"number"}:
        return array(*items)
    if type(items[0].value) is int and 0 <= items[0].value <= _LONGEST_LISTED:
        return array(*[UNDEFINED] * items[0].value)
    return over("map", make("range", ZERO, items[0], ONE), lambda _: UNDEFINED)


def _object_id(digits: Term) -> Term:
    if (
        not is_text(digits)
        or len(digits.value) != 24
        or digits.value.lower().strip("0123456789abcdef")
    ):
        raise NoRuleError("ObjectId is supported only with its 24 digits written out")
    return const(CONSTRUCTORS["ObjectId"](digits.value))


UNARY: dict[str, Callable[[Term], Term]] = {
    **{f"Math.{name}": partial(_math, name) for name in _MATH.split()},
    "Math.sign": _sign,
    "Number": lambda x: make("to_number", x),
    "String": lambda x: make("to_string", x),
    "Boolean": lambda x: make("truthy", x),
    "parseFloat": lambda x: make("parse", x, value="float"),
    "Number.parseFloat": lambda x: make("parse", x, value="float"),
    "isNaN": lambda x: make("is_nan", make("to_number", x)),
    "isFinite": lambda x: make("is_finite", make("to_number", x)),
    "Number.isNaN": partial(_of_number, "is_nan"),
    "Number.isFinite": partial(_of_number, "is_finite"),
    "Number.isInteger": partial(_of_number, "is_integer"),
    "Number.isSafeInteger": lambda x: make(
        "and", _of_number("is_integer", x), negated(make("ge", _math("abs", x), const(2.0**53)))
    ),
    "Array.isArray": lambda x: is_kind(x, "array"),
    "Object.keys": keys_of,
    "Object.values": lambda x: over("map", make("entries", x), lambda p: get(p, "v"), "entry"),
    "Object.entries": pairs_of,
    "Object.fromEntries": _from_entries,
    "Array.unique": lambda x: make("union", EMPTY, x),
    "tojson": lambda x: make("tojson", x),
    "JSON.stringify": lambda x: make("json", x),
    "NumberInt": lambda x: make("boxed", make("int32", make("to_number", x))),
    "NumberLong": lambda x: make("boxed", make("to_number", x)),
    "ISODate": lambda x: make("date", x),
    "Date.parse": lambda x: number(make("date", x)),
    "ObjectId": _object_id,
}
FUNCTIONS: dict[str, Callable[..., Term]] = {
    **UNARY,
    **{f"new {name}": UNARY[name] for name in ("NumberInt", "NumberLong", "ISODate", "ObjectId")},
    **dict.fromkeys(("print", "printjson", "console.log"), lambda *values: UNDEFINED),
    **dict.fromkeys(("parseInt", "Number.parseInt"), _parse_int),
    **dict.fromkeys(("RegExp", "new RegExp"), regex_of),
    "Math.pow": lambda base, power: make("pow", number(base), number(power)),
    "Math.atan2": lambda y, x: make("atan2", number(y), number(x)),
    "Array.contains": lambda items, item: make("includes", items, item),
    "Object.hasOwn": lambda owner, name: make("has", owner, make("text", name)),
    "Object.create": lambda prototype: NOTHING,
    "Date.UTC": lambda year, month, *rest: number(date_from(year, month, *rest)),
    "new Date": _date,
    "new Set": lambda items=EMPTY: make("union", EMPTY, items_of(items)),
    **dict.fromkeys(("Array", "new Array"), _array),
    "new Map": lambda: NOTHING,
    "new Object": lambda: NOTHING,
}
OVER_LISTS = {"Math.min": partial(_extreme, "min"), "Math.max": partial(_extreme, "max")}
IN_JAVASCRIPT = {
    "Array.sum": "xs => xs.length ? xs.reduce((a, b) => a + b) : null",
    "Array.avg": "xs => xs.length ? Array.sum(xs) / xs.length : null",
    "Array.max": "xs => xs.length ? xs.reduce((a, b) => b > a ? b : a) : null",
    "Array.min": "xs => xs.length ? xs.reduce((a, b) => b < a ? b : a) : null",
    "Array.stdDev": "xs => { const mean = Array.avg(xs);"
    " return Math.sqrt(Array.avg(xs.map(x => (x - mean) ** 2)) ?? NaN); }",
    "Array.from": "(xs, f) => f === undefined ? [...xs] : [...xs].map(f)",
}
_GLOBALS = {name.removeprefix("new ").partition(".")[0] for name in FUNCTIONS}
_GLOBALS |= {"emit", "NumberDecimal"}
