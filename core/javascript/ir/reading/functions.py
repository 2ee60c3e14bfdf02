"""Functions, which are inlined where they are called, and the patterns that bind names."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence
from functools import cache, partial

from msgspec import Struct
from tree_sitter import Node

from mapfold.core.javascript.ir.operations import ARRAY
from mapfold.core.javascript.ir.reading import expressions, guards, operators, statements
from mapfold.core.javascript.ir.reading.machine import SymbolicMachine
from mapfold.core.javascript.ir.reading.store import Located, Reference, Scope
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import is_kind, make
from mapfold.core.javascript.ir.terms import THROWN, UNDEFINED, Term, array, const, refused
from mapfold.core.javascript.names import assigns_freely
from mapfold.core.javascript.nodes import exits, parameters, pattern_key
from mapfold.core.javascript.scopes import LOCALS, declared_names
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import NAMES, child, parts, text_of

_DEEPEST = 12
_DEFAULTS = ("assignment_pattern", "object_assignment_pattern")


class Closure(Struct, frozen=True, eq=False):
    """A function, with the variables that were in scope where it was made."""

    node: Node
    scope: Scope
    is_foreign: bool
    helper: str


def closure(machine: SymbolicMachine, node: Node) -> Term:
    return Term("function", value=Closure(node, machine.scope, machine.is_foreign, machine.helper))


def from_source(source: str, *, is_foreign: bool = True, is_built_in: bool = False) -> Term:
    node = function_node(source)
    if not node:
        return refused("this is not one plain function")
    helper = "" if is_built_in else str(source)
    return Term("function", value=Closure(node, ChainMap(), is_foreign, helper))


built_in = cache(partial(from_source, is_built_in=True))


def inline(
    machine: SymbolicMachine,
    function: Closure,
    arguments: Sequence[Located],
    this: Term = UNDEFINED,
) -> Located:
    node, body = function.node, child(function.node, "body")
    if machine.depth >= _DEEPEST:
        raise NoRuleError("a function that calls itself is not supported")
    outer, known = (machine.scope, machine.is_foreign, machine.helper), set(machine.store)
    machine.scope, machine.is_foreign = function.scope.new_child(), function.is_foreign
    machine.helper = function.helper
    machine.depth += 1
    machine.require(not machine.strategy.keeps_guards or assigns_freely(node))
    if name := node.child_by_field_name("name"):
        machine.declare(text_of(name), Term("function", value=function))
    if node.type != "arrow_function":
        machine.declare("this", this)
        machine.shared.add(machine.scope["this"])
    for each in [*declared_names(node, LOCALS), *declared_names(node, ["parameter"])]:
        machine.declare(each)
    for at, parameter in enumerate(parameters(node)):
        if parameter.type == "rest_pattern":
            rest = array(*map(machine.copy, arguments[at:]))
            bind(machine, parts(parameter)[0], Located(rest))
        else:
            bind(machine, parameter, arguments[at] if at < len(arguments) else Located(UNDEFINED))
    result = _result(machine, body)
    machine.scope, machine.is_foreign, machine.helper = outer
    machine.depth -= 1
    if result.place and result.place.cell not in known:
        is_own = not result.place.path and result.place.cell not in machine.shared
        result = Located(result.value, is_fresh=is_own and type(result.place.cell) is int)
    if "function" not in result.value.ops:
        for cell in [cell for cell in machine.store if cell not in known and type(cell) is int]:
            machine.release(Reference(cell), among=known)
            del machine.store[cell]
    return result


def _result(machine: SymbolicMachine, body: Node) -> Located:
    """What a function returns, which keeps its place if the function has just one way out."""
    if body.type != "statement_block":
        return expressions.locate(machine, body)
    returns = list(exits(body))
    if returns == parts(body)[-1:] and returns and parts(returns[0]):
        with statements.scoped(machine, parts(body)):
            if machine.merge_branches(statements.sequence(machine, parts(body)[:-1])) == THROWN:
                return Located(THROWN)
            return expressions.locate(machine, parts(returns[0])[0])
    return Located(machine.merge_branches(statements.execute(machine, body)))


def bind(machine: SymbolicMachine, pattern: Node, source: Located) -> None:
    if pattern.type in NAMES:
        machine.bind(text_of(pattern), source)
        return
    value = machine.copy(source)
    if pattern.type in _DEFAULTS:
        default = child(pattern, "right")
        value = machine.choose(
            is_kind(value, "undefined"),
            lambda: expressions.evaluate(machine, default),
            lambda: value,
        )
        bind(machine, child(pattern, "left"), Located(value))
    elif pattern.type == "object_pattern":
        machine.require(bool(parts(pattern)))
        for part in parts(pattern):
            if part.type == "rest_pattern":
                raise NoRuleError("the rest of an object is not supported")
            key = pattern_key(part)
            field = operators.member(machine, value, expressions.property_name(machine, key))
            bind(machine, part.child_by_field_name("value") or part, Located(field))
    elif pattern.type == "array_pattern":
        guards.require_kind(machine, value, ARRAY)
        at = 0
        for part in pattern.children:
            at += part.type == ","
            if part.type == "rest_pattern":
                bind(machine, parts(part)[0], Located(make("slice", value, const(at))))
            elif part.is_named and part.type != "comment":
                bind(machine, part, Located(operators.member(machine, value, const(at))))
    else:
        machine.assign(expressions.target(machine, pattern)[1], value, source)
