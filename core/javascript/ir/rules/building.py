"""Terms are simplified as they are made, so that each meaning has few spellings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.operations import NULLISH, OPERATIONS
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.terms import Term, record, variable

Rewrite = Callable[[Term], Term | None]  # It gives None where it does not apply.

_SIMPLIFICATIONS: dict[str, list[Rewrite]] = {op: [] for op in OPERATIONS}
_LARGEST = 20_000


def simplifies(*ops: str) -> Callable[[Rewrite], Rewrite]:
    """Declare a rule that `make` tries on each new term of these operations, after earlier ones."""

    def declare(rule: Rewrite) -> Rewrite:
        for op in ops:
            _SIMPLIFICATIONS[op].append(rule)
        return rule

    return declare


def make(op: str, *args: Term, value: Any = None) -> Term:
    term = Term(op, args, value)
    if term.size > _LARGEST:
        raise NoRuleError("this computation is too large to write out")
    for rule in _SIMPLIFICATIONS[op]:
        if (simpler := rule(term)) is not None:
            return simpler
    return term


def rebuilt(term: Term, change: Callable[[Term], Term]) -> Term:
    """`term` with each of its arguments changed."""
    args = [change(arg) for arg in term.args]
    if all(new is old for new, old in zip(args, term.args, strict=True)):
        return term
    return make(term.op, *args, value=term.value).at(term.where).labelled(term.label)


def substitute(term: Term, changes: Mapping[Term, Term]) -> Term:
    done = dict(changes)
    mentioned = frozenset().union(*(old.free for old in changes))

    def visit(part: Term) -> Term:
        if part in changes:
            return changes[part]
        if mentioned.isdisjoint(part.free):
            return part
        if not mentioned.isdisjoint(part.bound):
            outer = {old: new for old, new in changes.items() if old.free.isdisjoint(part.bound)}
            return rebuilt(part, lambda arg: substitute(arg, outer))
        if part not in done:
            done[part] = rebuilt(part, visit)
        return part if done[part] == part else done[part]

    return visit(term)


def get(owner: Term, name: str) -> Term:
    return make("get", owner, value=name)


def cond(test: Term, then: Term, otherwise: Term) -> Term:
    return make("cond", test, then, otherwise)


def negated(test: Term) -> Term:
    return make("not", test)


def is_kind(term: Term, *kinds: str) -> Term:
    return make("is", term, value=frozenset(kinds))


def coalesce(term: Term, otherwise: Term) -> Term:
    return cond(is_kind(term, *NULLISH), otherwise, term)


def over(op: str, source: Term, body: Callable[[Term], Term], name: str = "item") -> Term:
    """A `map` or a `filter`."""
    item = variable(name, shape_of(source).item)
    return make(op, source, item, body(item))


def applied(binder: Term, item: Term) -> Term:
    """The body of a `map` or a `filter`, for one item."""
    return substitute(binder[2], {binder[1]: item})


def opened(term: Term) -> Term:
    """As an object literal, if the job's code settles which fields it has."""
    shape = shape_of(term)
    if term.op == "object" or not shape.is_record:
        return term
    return record({name: get(term, name) for name in shape.fields})


def unless(term: Term, otherwise: Term) -> tuple[Term, Term] | None:
    """(test, value), if `term` is `test ? value : otherwise`, either way round."""
    if term.op != "cond" or otherwise not in term.args[1:]:
        return None
    return (term[0], term[1]) if term[2] == otherwise else (negated(term[0]), term[2])


def flattened(term: Term) -> list[Term]:
    """The operands of an associative operation, with those of the same operation within it."""
    return [each for arg in term.args for each in (arg.args if arg.op == term.op else [arg])]


def conjuncts(test: Term) -> tuple[Term, ...]:
    return test.args if test.op == "and" else () if test.value is True else (test,)


def bare(term: Term) -> Term:
    """Without its conversion to a number."""
    return term[0] if term.op in ("number", "double") else term
