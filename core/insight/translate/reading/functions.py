"""Functions, which are inlined where they are called, and the patterns that bind names."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from tree_sitter import Node

from mapfold.core.analysis.names import FUNCTIONS, NAMES, parameters
from mapfold.core.insight.translate.building import is_kind, make
from mapfold.core.insight.translate.reading import expressions, operators, statements
from mapfold.core.insight.translate.reading.machine import Located, Machine, Place, Scope
from mapfold.core.insight.translate.refusal import NoRuleError
from mapfold.core.insight.translate.terms import UNDEFINED, Term, array, const, refused
from mapfold.core.js.source import function_node
from mapfold.core.values.syntax import child, parts, text_of

_DEEPEST = 12
_DEFAULTS = ("assignment_pattern", "object_assignment_pattern")


@dataclass(frozen=True, eq=False)
class Closure:
    node: Node
    scope: Scope
    is_foreign: bool


def closure(machine: Machine, node: Node) -> Term:
    return Term("function", value=Closure(node, machine.scope, machine.is_foreign))


def from_source(source: str, *, is_foreign: bool = True) -> Term:
    node = function_node(source)
    if not node:
        return refused("this is not one plain function")
    return Term("function", value=Closure(node, ChainMap(), is_foreign))


built_in = cache(from_source)


def inline(
    machine: Machine, function: Closure, arguments: Sequence[Located], this: Term = UNDEFINED
) -> Term:
    node, body = function.node, child(function.node, "body")
    if machine.depth >= _DEEPEST:
        raise NoRuleError("a function that calls itself has no translation")
    outer, known = (machine.scope, machine.is_foreign), set(machine.store)
    machine.scope, machine.is_foreign = function.scope.new_child(), function.is_foreign
    machine.depth += 1
    if name := node.child_by_field_name("name"):
        machine.declare(text_of(name), Term("function", value=function))
    if node.type != "arrow_function":
        machine.declare("this", this)
    for each in [*_hoisted(body), *(n for p in parameters(node) for n in declared_names(p))]:
        machine.declare(each)
    for at, parameter in enumerate(parameters(node)):
        if parameter.type == "rest_pattern":
            rest = array(*(argument.value for argument in arguments[at:]))
            bind(machine, parts(parameter)[0], Located(rest))
        else:
            bind(machine, parameter, arguments[at] if at < len(arguments) else Located(UNDEFINED))
    if body.type == "statement_block":
        result = machine.settle(statements.execute(machine, body))
    else:
        result = expressions.evaluate(machine, body)
    machine.scope, machine.is_foreign = outer
    machine.depth -= 1
    if not any(part.op == "function" for part in result.walk()):
        for cell in [cell for cell in machine.store if cell not in known and type(cell) is int]:
            machine.release(Place(cell))
            del machine.store[cell]
    return result


def bind(machine: Machine, pattern: Node, source: Located) -> None:
    value = source.value
    if pattern.type in NAMES:
        machine.bind(text_of(pattern), source)
    elif pattern.type in _DEFAULTS:
        default = child(pattern, "right")
        value = machine.choose(
            is_kind(value, "undefined"),
            lambda: expressions.evaluate(machine, default),
            lambda: value,
        )
        bind(machine, child(pattern, "left"), Located(value))
    elif pattern.type == "object_pattern":
        for part in parts(pattern):
            if part.type == "rest_pattern":
                raise NoRuleError("the rest of an object has no translation")
            key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
            field = operators.member(value, expressions.property_name(machine, key))
            bind(machine, part.child_by_field_name("value") or part, Located(field))
    elif pattern.type == "array_pattern":
        at = 0
        for part in pattern.children:
            at += part.type == ","
            if part.type == "rest_pattern":
                bind(machine, parts(part)[0], Located(make("slice", value, const(at))))
            elif part.is_named and part.type != "comment":
                bind(machine, part, Located(make("index", value, const(at))))
    else:
        machine.assign(expressions.target(machine, pattern)[1], value)


def declared_names(node: Node) -> Iterator[str]:
    if node.type in NAMES:
        yield text_of(node)
    elif node.type == "variable_declarator":
        yield from declared_names(child(node, "name"))
    elif node.type in (*_DEFAULTS, "pair_pattern"):
        yield from declared_names(child(node, "value" if node.type == "pair_pattern" else "left"))
    else:
        for part in parts(node):
            yield from declared_names(part)


def _hoisted(node: Node) -> Iterator[str]:
    if node.type == "variable_declaration":
        yield from declared_names(node)
    elif node.type not in FUNCTIONS:
        if text_of(node.child_by_field_name("kind")) == "var":
            yield from declared_names(child(node, "left"))
        for part in parts(node):
            yield from _hoisted(part)
