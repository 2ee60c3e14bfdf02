"""The operands on which the term of a built-in is exact. An unlisted one never is."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.operations import (
    ANY,
    ARRAY,
    DATE,
    DATE_PARTS,
    NUMBER,
    OBJECT,
    PLAIN,
    PRIMITIVE,
    REGEX,
    SCALAR,
    SEQUENCE,
    STRING,
    Kinds,
)
from mapfold.core.javascript.ir.patterns import portable
from mapfold.core.javascript.ir.reading import guards
from mapfold.core.javascript.ir.reading.guards import WHOLE
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.rules.building import make
from mapfold.core.javascript.ir.terms import Term

_PARTS = (*DATE_PARTS, "Day", "Time")
_GETTERS = " ".join(f"get{zone}{part}()" for part in _PARTS for zone in ("", "UTC"))
_SETTERS = " ".join(f"set{zone}{part}()" for part in _PARTS for zone in ("", "UTC"))
_LISTING = "Object.keys Object.values Object.entries"

# A method's first operand is its receiver. ANY at the end stands for any number of operands.
_TABLE: dict[str, tuple[Kinds, ...]] = {
    "Boolean Array.isArray Number.isNaN Number.isFinite Number.isInteger": (ANY,),
    "isNaN isFinite": (SCALAR,),
    "String parseFloat Number.parseFloat": (PRIMITIVE,),
    "parseInt Number.parseInt": (PRIMITIVE, NUMBER),
    "NumberInt NumberLong toString()": (NUMBER,),
    "toFixed()": (NUMBER, NUMBER),
    "toLowerCase() toUpperCase() trim() trimStart() trimEnd()": (STRING,),
    "substring() substr() charAt()": (STRING, WHOLE, WHOLE),
    "startsWith() endsWith() split()": (STRING, STRING),
    "padStart() padEnd()": (STRING, NUMBER, STRING),
    "slice()": (SEQUENCE, WHOLE, WHOLE),
    "indexOf() includes()": (SEQUENCE, STRING),
    "join()": (ARRAY, STRING),
    "flat() pop() shift() reverse() toReversed()": (ARRAY,),
    "concat() push() unshift()": (ARRAY, ANY),
    f"{_GETTERS} toISOString()": (DATE,),
    _SETTERS: (DATE, WHOLE, WHOLE, WHOLE, WHOLE),
    "search()": (STRING, REGEX),
    "JSON.stringify": (PLAIN - {"undefined"},),
    _LISTING: (OBJECT,),
}
_TAKES = {name: kinds for names, kinds in _TABLE.items() for name in names.split()}
_TAKES |= {"new Date": (NUMBER | DATE,), "new Object": (), "new Array": ()}


def guard_built_in(machine: SymbolicMachine, name: str, values: list[Term]) -> None:
    is_numeric = name.startswith("Math.") or name == "Number"
    takes = (guards.convertible(machine, SCALAR),) * 2 if is_numeric else _TAKES.get(name)
    guards.require_operands(machine, values, takes)
    if name in (*_LISTING.split(), "JSON.stringify"):
        machine.usage.listed.append(shape_of(values[0]))
    if name == "join()":
        machine.require(shape_of(values[0]).item.kinds <= PRIMITIVE)
    elif name == "search()":
        machine.require(values[1].op == "regex" and bool(portable(*values[1].value)))
    elif name == "JSON.stringify":  # It calls a field named toJSON, and fails on a cycle.
        machine.require("function" not in values[0].ops)
    elif name == "toISOString()":
        guards.may_throw_unless(machine, make("is_finite", make("number", values[0])))
    elif name == "NumberLong":
        guards.may_throw_unless(machine, make("is_integer", values[0]))
