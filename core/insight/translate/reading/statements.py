"""Statements, each as a change to the machine and a way out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tree_sitter import Node

from mapfold.core.insight.translate.building import coalesce, is_kind, make, negated
from mapfold.core.insight.translate.inference import kinds_of, shape_of
from mapfold.core.insight.translate.reading import counting, expressions, functions, operators
from mapfold.core.insight.translate.reading.loops import iterate
from mapfold.core.insight.translate.reading.machine import Located, Machine, Outcome
from mapfold.core.insight.translate.refusal import NoRuleError
from mapfold.core.insight.translate.rules.objects import NOTHING, keys_of
from mapfold.core.insight.translate.shapes import NULLISH
from mapfold.core.insight.translate.terms import (
    ONE,
    UNDEFINED,
    ZERO,
    Term,
)
from mapfold.core.values.syntax import child, descendants, parts, text_of, unwrapped


def execute(machine: Machine, node: Node) -> Outcome:
    with expressions.reading(machine, node):
        if node.type not in _STATEMENTS:
            raise NoRuleError(f"a {node.type.replace('_', ' ')} has no translation")
        return _STATEMENTS[node.type](machine, node)


def _sequence(machine: Machine, nodes: list[Node]) -> Outcome:
    outcome: Outcome = machine.leave()
    for node in nodes:
        outcome = machine.then(outcome, partial(execute, machine, node))
    return outcome


@contextmanager
def _scoped(machine: Machine, statements: list[Node]) -> Iterator[None]:
    outer, machine.scope = machine.scope, machine.scope.new_child()
    for node in statements:
        if node.type == "lexical_declaration":
            for name in functions.declared_names(node):
                machine.declare(name)
        elif node.type == "function_declaration":
            machine.declare(text_of(child(node, "name")), functions.closure(machine, node))
    yield
    machine.scope = outer


def _block(machine: Machine, node: Node) -> Outcome:
    with _scoped(machine, parts(node)):
        return _sequence(machine, parts(node))


def _expression(machine: Machine, node: Node) -> Outcome:
    expressions.evaluate(machine, parts(node)[0])
    return machine.leave()


def _declaration(machine: Machine, node: Node) -> Outcome:
    for each in parts(node):
        if value := each.child_by_field_name("value"):
            functions.bind(machine, child(each, "name"), expressions.locate(machine, value))
    return machine.leave()


def _return(machine: Machine, node: Node) -> Outcome:
    value = expressions.evaluate(machine, parts(node)[0]) if parts(node) else UNDEFINED
    return machine.leave("return", value)


def _jump(machine: Machine, node: Node) -> Outcome:
    return machine.leave("break" if node.type == "break_statement" else "continue")


def _if(machine: Machine, node: Node) -> Outcome:
    test = expressions.test(machine, child(node, "condition"))
    otherwise = node.child_by_field_name("alternative")
    return machine.branch(
        test,
        lambda: execute(machine, child(node, "consequence")),
        lambda: _sequence(machine, parts(otherwise) if otherwise else []),
    )


def _switch(machine: Machine, node: Node) -> Outcome:
    subject, cases = expressions.evaluate(machine, child(node, "value")), parts(child(node, "body"))
    bodies = [[s for s in c.children_by_field_name("body") if s.type != "comment"] for c in cases]
    default = next((at for at, case in enumerate(cases) if case.type == "switch_default"), None)

    def run_from(start: int | None) -> Outcome:
        statements = [] if start is None else [s for body in bodies[start:] for s in body]
        return machine.catching("break", _sequence(machine, statements))

    def try_from(at: int) -> Outcome:
        if at == len(cases):
            return run_from(default)
        if at == default:
            return try_from(at + 1)
        label = expressions.evaluate(machine, child(cases[at], "value"))
        test = operators.strictly_equal(subject, label)
        return machine.branch(test, lambda: run_from(at), lambda: try_from(at + 1))

    with _scoped(machine, [statement for body in bodies for statement in body]):
        return try_from(0)


def _for_each(machine: Machine, node: Node) -> Outcome:
    subject, target = expressions.evaluate(machine, child(node, "right")), child(node, "left")
    is_lexical = text_of(node.child_by_field_name("kind")) in ("let", "const")
    is_by_position = text_of(child(node, "operator")) == "in" and kinds_of(subject) == {"array"}

    def body(item: Term) -> Outcome:
        with _scoped(machine, []):
            for name in functions.declared_names(target) if is_lexical else []:
                machine.declare(name)
            functions.bind(machine, target, Located(make("text", item) if is_by_position else item))
            return execute(machine, child(node, "body"))

    name = text_of(target) if target.type == "identifier" else "item"
    if text_of(child(node, "operator")) == "of":
        return iterate(machine, operators.items_of(subject), name, body)
    if not is_by_position:
        owner = subject if shape_of(subject).is_record else coalesce(subject, NOTHING)
        return iterate(machine, keys_of(owner), name, body)
    positions = make("range", ZERO, make("length", subject), ONE)
    is_there = negated(is_kind(subject, *NULLISH))
    return machine.branch(is_there, lambda: iterate(machine, positions, name, body), machine.leave)


def _for(machine: Machine, node: Node) -> Outcome:
    start, update = child(node, "initializer"), node.child_by_field_name("increment")
    with _scoped(machine, [start]):
        if start.type in _STATEMENTS:
            execute(machine, start)
        else:
            expressions.evaluate(machine, start)
        test, body = unwrapped(child(node, "condition")), child(node, "body")
        return counting.counted(machine, test, update, lambda: execute(machine, body))


def _while(machine: Machine, node: Node) -> Outcome:
    test, body = unwrapped(child(node, "condition")), child(node, "body")
    if counting.counts_itself(test):
        return counting.counted(machine, test, None, lambda: execute(machine, body))
    if drained := counting.drained(machine, test, body, lambda: execute(machine, body)):
        return drained
    *statements, update = parts(body) or [body]
    if any(part.type == "continue_statement" for part in descendants(body)):
        raise NoRuleError(counting.NOT_COUNTING)

    def run() -> Outcome:
        with _scoped(machine, statements):
            return _sequence(machine, statements)

    return counting.counted(machine, test, unwrapped(update), run)


_STATEMENTS: dict[str, Callable[[Machine, Node], Outcome]] = {
    "statement_block": _block,
    "expression_statement": _expression,
    "variable_declaration": _declaration,
    "lexical_declaration": _declaration,
    "function_declaration": lambda machine, node: machine.leave(),
    "empty_statement": lambda machine, node: machine.leave(),
    "return_statement": _return,
    "break_statement": _jump,
    "continue_statement": _jump,
    "if_statement": _if,
    "switch_statement": _switch,
    "for_in_statement": _for_each,
    "for_statement": _for,
    "while_statement": _while,
}
