"""Statements, each as a change to the machine and a way out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tree_sitter import Node

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import ARRAY, NULLISH, OBJECT
from mapfold.core.javascript.ir.reading import counting, expressions, functions, guards, operators
from mapfold.core.javascript.ir.reading.loops import iterate
from mapfold.core.javascript.ir.reading.machine import Exit, Outcome, SymbolicMachine
from mapfold.core.javascript.ir.reading.store import FAILED, Located
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import coalesce, is_kind, make, negated
from mapfold.core.javascript.ir.rules.objects import NOTHING, keys_of
from mapfold.core.javascript.ir.terms import FALSE, ONE, THROWN, UNDEFINED, ZERO, Term, refused
from mapfold.core.javascript.scopes import declared_by, declared_names
from mapfold.core.javascript.syntax import child, descendants, parts, text_of, unwrapped


def execute(machine: SymbolicMachine, node: Node) -> Outcome:
    with expressions.reading(machine, node):
        if node.type not in _STATEMENTS:
            raise NoRuleError(f"a {node.type.replace('_', ' ')} is not supported")
        return _STATEMENTS[node.type](machine, node)


def sequence(machine: SymbolicMachine, nodes: list[Node]) -> Outcome:
    outcome: Outcome = machine.leave()
    for node in nodes:
        outcome = machine.then(outcome, partial(execute, machine, node))
    return outcome


@contextmanager
def scoped(machine: SymbolicMachine, statements: list[Node]) -> Iterator[None]:
    outer, machine.scope = machine.scope, machine.scope.new_child()
    for node in statements:
        if node.type == "lexical_declaration":
            for name in (text_of(each.name) for each in declared_by(node)):
                machine.declare(name, refused(f"{name} is used before its declaration"))
        elif node.type == "function_declaration":
            machine.declare(text_of(child(node, "name")), functions.closure(machine, node))
    yield
    machine.scope = outer


def _block(machine: SymbolicMachine, node: Node) -> Outcome:
    with scoped(machine, parts(node)):
        return sequence(machine, parts(node))


def _expression(machine: SymbolicMachine, node: Node) -> Outcome:
    value = expressions.locate(machine, parts(node)[0]).value
    return machine.leave("throw", THROWN) if value == THROWN else machine.leave()


def _throw(machine: SymbolicMachine, node: Node) -> Outcome:
    machine.require(False)
    if FAILED in machine.store:
        machine.fails_unless(FALSE)
        return machine.leave("return")
    if not machine.open_tries:
        machine.usage.throws.append(machine.where)
    return machine.leave("throw", THROWN)


def _try(machine: SymbolicMachine, node: Node) -> Outcome:
    """Under guards nothing throws. Without them, `catch` is run in place of a body that would."""
    handler, finalizer = (node.child_by_field_name(name) for name in ("handler", "finalizer"))

    def attempt() -> Outcome:
        machine.open_tries += 1
        outcome = execute(machine, child(node, "body"))
        machine.open_tries -= 1
        return outcome

    def recover(clause: Node) -> Outcome:
        with scoped(machine, []):
            if name := clause.child_by_field_name("parameter"):
                reason = "using the error that was caught is not supported"
                machine.declare(text_of(name), refused(reason, machine.where))
            return execute(machine, child(clause, "body"))

    def finish(clause: Node, end: Exit) -> Outcome:
        machine.store = dict(end.store)
        machine.require(end.value.op == "const")  # The clause may change what is being returned.
        outcome = execute(machine, child(clause, "body"))
        return machine.then(outcome, lambda: machine.leave(end.how, end.value))

    if handler and not machine.strategy.keeps_guards:
        machine.usage.tries.append(machine.where)
        before, machine.store = machine.store, machine.store | {FAILED: FALSE}
        machine.merge_branches(attempt())
        has_failed, machine.store = make("truthy", machine.store[FAILED]), before
        outcome = machine.branch(has_failed, partial(recover, handler), attempt)
    else:
        outcome = attempt()
    return machine.each_exit(outcome, partial(finish, finalizer)) if finalizer else outcome


def _declaration(machine: SymbolicMachine, node: Node) -> Outcome:
    for each in parts(node):
        if value := each.child_by_field_name("value"):
            functions.bind(machine, child(each, "name"), expressions.locate(machine, value))
        elif node.type == "lexical_declaration":
            functions.bind(machine, child(each, "name"), Located(UNDEFINED))
    return machine.leave()


def _return(machine: SymbolicMachine, node: Node) -> Outcome:
    value = expressions.evaluate(machine, parts(node)[0]) if parts(node) else UNDEFINED
    return machine.leave("return", value)


def _jump(machine: SymbolicMachine, node: Node) -> Outcome:
    return machine.leave("break" if node.type == "break_statement" else "continue")


def _if(machine: SymbolicMachine, node: Node) -> Outcome:
    test = expressions.test(machine, child(node, "condition"))
    otherwise = node.child_by_field_name("alternative")
    return machine.branch(
        test,
        lambda: execute(machine, child(node, "consequence")),
        lambda: sequence(machine, parts(otherwise) if otherwise else []),
    )


def _switch(machine: SymbolicMachine, node: Node) -> Outcome:
    subject, cases = expressions.evaluate(machine, child(node, "value")), parts(child(node, "body"))
    bodies = [[s for s in c.children_by_field_name("body") if s.type != "comment"] for c in cases]
    default = next((at for at, case in enumerate(cases) if case.type == "switch_default"), None)

    def run_from(start: int | None) -> Outcome:
        statements = [] if start is None else [s for body in bodies[start:] for s in body]
        return machine.catching("break", sequence(machine, statements))

    def try_from(at: int) -> Outcome:
        if at == len(cases):
            return run_from(default)
        if at == default:
            return try_from(at + 1)
        label = expressions.evaluate(machine, child(cases[at], "value"))
        test = operators.strictly_equal(machine, subject, label)
        return machine.branch(test, lambda: run_from(at), lambda: try_from(at + 1))

    with scoped(machine, [statement for body in bodies for statement in body]):
        return try_from(0)


def _for_each(machine: SymbolicMachine, node: Node) -> Outcome:
    subject, target = expressions.evaluate(machine, child(node, "right")), child(node, "left")
    is_by_position = text_of(child(node, "operator")) == "in" and kinds_of(subject) == {"array"}

    def body(item: Term) -> Outcome:
        with scoped(machine, []):
            for name in declared_names(node):
                machine.declare(name)
            functions.bind(machine, target, Located(make("text", item) if is_by_position else item))
            return execute(machine, child(node, "body"))

    name = text_of(target) if target.type == "identifier" else "item"
    if text_of(child(node, "operator")) == "of":
        return iterate(machine, expressions.iterated(machine, subject), name, body)
    guards.require_kind(machine, subject, (ARRAY if is_by_position else OBJECT) | NULLISH)
    machine.require(not node.child_by_field_name("value"))
    if not is_by_position:
        machine.usage.listed.append(shape_of(subject))
        owner = subject if shape_of(subject).is_record else coalesce(subject, NOTHING)
        return iterate(machine, keys_of(owner), name, body)
    positions = make("range", ZERO, make("length", subject), ONE)
    is_there = negated(is_kind(subject, *NULLISH))
    return machine.branch(is_there, lambda: iterate(machine, positions, name, body), machine.leave)


def _for(machine: SymbolicMachine, node: Node) -> Outcome:
    start, update = child(node, "initializer"), node.child_by_field_name("increment")
    with scoped(machine, [start]):
        if start.type in _STATEMENTS:
            execute(machine, start)
        else:
            expressions.evaluate(machine, start)
        test, body = unwrapped(child(node, "condition")), child(node, "body")
        return counting.counted(machine, test, update, lambda: execute(machine, body))


def _while(machine: SymbolicMachine, node: Node) -> Outcome:
    test, body = unwrapped(child(node, "condition")), child(node, "body")
    if counting.countdown_name(test):
        return counting.counted(machine, test, None, lambda: execute(machine, body))
    if drained := counting.drained(machine, test, body, lambda: execute(machine, body)):
        return drained
    *statements, update = parts(body) or [body]
    if any(part.type == "continue_statement" for part in descendants(body)):
        raise NoRuleError(counting.NOT_COUNTING)

    def run() -> Outcome:
        with scoped(machine, statements):
            return sequence(machine, statements)

    return counting.counted(machine, test, unwrapped(update), run)


_STATEMENTS: dict[str, Callable[[SymbolicMachine, Node], Outcome]] = {
    "statement_block": _block,
    "expression_statement": _expression,
    "variable_declaration": _declaration,
    "lexical_declaration": _declaration,
    "function_declaration": lambda machine, node: machine.leave(),
    "empty_statement": lambda machine, node: machine.leave(),
    "return_statement": _return,
    "throw_statement": _throw,
    "try_statement": _try,
    "break_statement": _jump,
    "continue_statement": _jump,
    "if_statement": _if,
    "switch_statement": _switch,
    "for_in_statement": _for_each,
    "for_statement": _for,
    "while_statement": _while,
}
