"""Calls: of the job's own functions, of emit, and of what JavaScript provides."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import partial, reduce

from tree_sitter import Node

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import ANY, ARRAY, NULLISH, OBJECT, SCALAR
from mapfold.core.javascript.ir.reading import (
    expressions,
    functions,
    guards,
    library,
    methods,
    operators,
)
from mapfold.core.javascript.ir.reading.exactness import guard_built_in
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.reading.replacing import replaced
from mapfold.core.javascript.ir.reading.sorting import sorted_by
from mapfold.core.javascript.ir.reading.store import EMITTED, Located
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import is_kind, make
from mapfold.core.javascript.ir.terms import UNDEFINED, ZERO, Term, array, is_text, record
from mapfold.core.javascript.nodes import arguments_of, has_optional_mark
from mapfold.core.javascript.syntax import MEMBERS, child, unwrapped

_VARYING = dict.fromkeys(("new Date", "Date", "Date.now", "ISODate"), "the current time")
_VARYING |= {"Math.random": "a random number", "ObjectId": "a new id", "new ObjectId": "a new id"}


def call(machine: SymbolicMachine, node: Node) -> Located:
    callee, nodes = unwrapped(child(node, "function")), arguments_of(node)
    machine.require(child(node, "arguments").type == "arguments")  # Not a tagged template.
    if callee.type not in MEMBERS:
        return _with_nodes(machine, expressions.evaluate(machine, callee), nodes)
    owner = expressions.locate(machine, child(callee, "object"))
    key = expressions.key_of(machine, callee)
    if not is_text(key):
        raise NoRuleError("calling a method by a computed name is not supported")
    if owner.value.op in ("global", "function") and key.value in ("call", "apply"):
        this, *rest = _arguments(machine, nodes) or [Located(UNDEFINED)]
        if key.value == "call" and owner.value.op == "function":
            return invoke(machine, owner.value, rest, machine.copy(this))
        values = list(map(machine.copy, rest))
        listed = values[0] if key.value == "apply" and values else array(*values)
        if owner.value.op == "global" and ".prototype." in owner.value.value:
            return _borrowed(machine, this, owner.value.value.rpartition(".")[2], listed)
        return _with_list(machine, owner.value, listed, machine.copy(this))
    if owner.value.op == "global":
        return _with_nodes(machine, library.global_member(machine, owner.value, key), nodes)

    def run() -> Located:
        if any(each.type == "spread_element" for each in nodes):
            return _borrowed(machine, owner, key.value, expressions.spread(machine, nodes))
        before = owner.place and machine.read(owner.place)
        arguments = _arguments(machine, nodes)
        machine.require(before == (owner.place and machine.read(owner.place)))
        return _method(machine, owner, key.value, arguments)

    if expressions.is_optional(node):
        machine.require(has_optional_mark(callee))
        is_absent = is_kind(owner.value, *NULLISH)
        return Located(machine.choose(is_absent, lambda: UNDEFINED, lambda: machine.copy(run())))
    return run()


def construct(machine: SymbolicMachine, node: Node) -> Term:
    kind = expressions.evaluate(machine, child(node, "constructor"))
    if kind.op != "global":
        raise NoRuleError("new is supported only for Date, Set, Map, RegExp, Array and Object")
    return _with_nodes(machine, Term("global", value=f"new {kind.value}"), arguments_of(node)).value


def invoke(
    machine: SymbolicMachine, function: Term, arguments: Sequence[Located], this: Term = UNDEFINED
) -> Located:
    if function.op == "function":
        return functions.inline(machine, function.value, arguments, this)
    if function.op != "global":
        reason = "only a function that is written in the job or its scope can be called"
        raise NoRuleError(function.value if function.op == "refused" else reason)
    name = function.value
    if name in _VARYING and not arguments:
        raise NoRuleError(f"{name}() gives {_VARYING[name]}, which differs from run to run")
    if name == "emit":
        return Located(_emit(machine, [argument.value for argument in arguments]))
    values = list(map(machine.copy, arguments))
    if name in library.OVER_LISTS:
        guards.converts(machine, values)
        return Located(library.OVER_LISTS[name](array(*values), is_spread=False))
    if name in library.IN_JAVASCRIPT:
        guards.require_operands(machine, values, (ARRAY, ANY))
        return invoke(machine, functions.built_in(library.IN_JAVASCRIPT[name]), arguments)
    if name in ("Object.assign", "Object.extend") and arguments:
        machine.require(False)
        return Located(_changed(machine, arguments[0], reduce(partial(make, "assign"), values)))
    # A callback is also given the position and the list, which Number and its like ignore.
    values = values[:1] if machine.is_foreign and name in library.UNARY else values
    return Located(_applied(machine, name, library.FUNCTIONS.get(name), values))


def _emit(machine: SymbolicMachine, values: list[Term]) -> Term:
    if machine.where.stage != "map" or len(values) != 2:
        raise NoRuleError("only map can emit, and emit takes a key and a value")
    machine.require(not machine.open_tries)  # It throws for what BSON cannot hold.
    pair = record({"key": values[0], "value": values[1]}).at(machine.where)
    machine.store[EMITTED] = make("concat", machine.store[EMITTED], array(pair))
    return UNDEFINED


def _arguments(machine: SymbolicMachine, nodes: list[Node]) -> list[Located]:
    return [expressions.locate(machine, node) for node in nodes]


def _with_nodes(machine: SymbolicMachine, function: Term, nodes: list[Node]) -> Located:
    if any(node.type == "spread_element" for node in nodes):
        return _with_list(machine, function, expressions.spread(machine, nodes))
    return invoke(machine, function, _arguments(machine, nodes))


def _with_list(
    machine: SymbolicMachine, function: Term, listed: Term, this: Term = UNDEFINED
) -> Located:
    if listed.op == "array":
        return invoke(machine, function, [Located(each) for each in listed.args], this)
    if function.op == "global" and function.value in library.OVER_LISTS:
        guards.require_kind(machine, listed, ARRAY)
        machine.require(shape_of(listed).item.kinds <= guards.convertible(machine, SCALAR))
        return Located(library.OVER_LISTS[function.value](listed, is_spread=True))
    if function.op == "global" and function.value == "Object.assign":
        machine.require(False)
        return Located(make("merged", listed))
    raise NoRuleError("a call with any number of arguments is not supported")


def _borrowed(machine: SymbolicMachine, owner: Located, name: str, listed: Term) -> Located:
    """A method whose arguments come as a list."""
    guards.require_operands(machine, [owner.value, listed], (ARRAY, ARRAY))
    if listed.op == "array":
        return _method(machine, owner, name, [Located(each) for each in listed.args])
    if name == "push":
        return Located(
            make("length", _changed(machine, owner, make("concat", owner.value, listed)))
        )
    if name == "concat":
        return Located(make("concat", owner.value, methods.flattened(listed)))
    raise NoRuleError(f"{name}() with any number of arguments is not supported")


def _method(machine: SymbolicMachine, owner: Located, name: str, given: list[Located]) -> Located:
    value = owner.value
    if machine.open_tries:
        machine.fails_unless(guards.is_present(value))
    if value.op == "object" and name in value.fields:
        return invoke(machine, value.fields[name], given, machine.copy(owner))
    if name in methods.OF_MAPS and kinds_of(value) == OBJECT:
        machine.require(False)
        return invoke(machine, functions.built_in(methods.OF_MAPS[name]), [owner, *given])
    if name in methods.IN_JAVASCRIPT and "string" not in kinds_of(value):
        return _iteration(machine, machine.copy(owner), name, given)
    values = list(map(machine.copy, given))
    if name == "apply" and value.op == "get" and value.value in ("push", "concat") and values[1:]:
        return _borrowed(machine, given[0], value.value, values[1])
    if name in ("replace", "replaceAll") and len(values) == 2:

        def call_back(function: Term, arguments: list[Term]) -> Term:
            return invoke(machine, function, [*map(Located, arguments)]).value

        everywhere = name == "replaceAll"
        return Located(replaced(machine, [value, *values], call_back, everywhere=everywhere))
    if name in ("sort", "toSorted"):
        machine.require(False)

        def compare(*pair: Term) -> Term:
            return invoke(machine, values[0], [*map(Located, pair)]).value

        ordered = sorted_by(value, compare if values else None).at(machine.where)
        return Located(_changed(machine, owner, ordered) if name == "sort" else ordered)
    if name == "hasOwnProperty" and len(values) == 1:
        return Located(operators.has_field(machine, value, values[0]))
    if name in methods.CHANGING:
        changed = _applied(machine, f"{name}()", methods.CHANGING[name], [value, *values])
        _changed(machine, owner, changed[0].at(machine.where))
        return Located(changed[1], owner.place if name in ("reverse", "fill") else None)
    return Located(_applied(machine, f"{name}()", methods.METHODS.get(name), [value, *values]))


def _iteration(machine: SymbolicMachine, items: Term, name: str, given: list[Located]) -> Located:
    """An array's method that takes a callback."""
    guards.require_kind(machine, items, ARRAY)
    machine.require(bool(given) and given[0].value.op in ("function", "global"))
    if name == "reduce" and not given[1:]:
        name = "reduce from first"
        machine.require(make("gt", make("length", items), ZERO))
    before = dict(machine.store)
    result = invoke(
        machine, functions.built_in(methods.IN_JAVASCRIPT[name]), [Located(items), *given]
    )
    if name in methods.STOPPING_EARLY:  # Their terms call back for every item.
        machine.require_unchanged(before)
    return result


def _changed(machine: SymbolicMachine, owner: Located, value: Term) -> Term:
    if not owner.is_fresh:
        machine.change(owner.place)
    if owner.place:
        machine.mutate(owner.place, value)
    return value


def _applied(
    machine: SymbolicMachine, name: str, rule: Callable[..., Term] | None, values: list[Term]
) -> Term:
    if not rule:
        raise NoRuleError(f"{name} is not supported")
    try:
        inspect.signature(rule).bind(*values)
    except TypeError:
        raise NoRuleError(f"{name} is not supported with these arguments") from None
    guard_built_in(machine, name, values)
    return rule(*values)
