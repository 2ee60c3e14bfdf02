"""Tests and choices."""

from __future__ import annotations

import operator

from mapfold.core.javascript.ir.inference import certain_kind, is_filled
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.rules.building import (
    cond,
    conjuncts,
    flattened,
    is_kind,
    make,
    negated,
    simplifies,
    substitute,
    unless,
)
from mapfold.core.javascript.ir.terms import (
    BLANK,
    EMPTY,
    FALSE,
    NAN,
    NEGATIVE_ZERO,
    NULL,
    TRUE,
    UNDEFINED,
    ZERO,
    Term,
    array,
    const,
    is_number,
    is_text,
    record,
)

FALSY = (UNDEFINED, NULL, FALSE, ZERO, NEGATIVE_ZERO, BLANK, NAN)
MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq"}
_OBJECTS = "null object array date long decimal objectId regex binData timestamp"
_TYPEOF = {"object": _OBJECTS.split()}


@simplifies("truthy")
def _truthy(term: Term) -> Term | None:
    [value] = term.args
    if value.op == "const":
        return const(value not in FALSY)
    if value.op == "cond":
        return cond(value[0], make("truthy", value[1]), make("truthy", value[2]))
    if value.op == "match":
        return make("test", *value.args)
    if value.op == "length":
        return make("gt", value, ZERO)
    kind = certain_kind(value)
    return value if kind == "boolean" else TRUE if kind in ("array", "object", "date") else None


@simplifies("not")
def _not(term: Term) -> Term | None:
    [test] = term.args
    if test.op in ("and", "or"):
        return make("or" if test.op == "and" else "and", *map(negated, test.args))
    return const(not test.value) if test.op == "const" else test[0] if test.op == "not" else None


@simplifies("and", "or")
def _connective(term: Term) -> Term:
    neutral, decisive = (TRUE, FALSE) if term.op == "and" else (FALSE, TRUE)
    tests: list[Term] = []
    for test in flattened(term):
        if test == decisive or Term("not", (test,)) in tests:
            return decisive
        if tests and (both := _either_kind(tests[-1], test, negative=term.op == "and")):
            tests[-1] = both
        elif test != neutral and test not in tests:
            tests.append(test)
    return Term(term.op, tuple(tests)) if len(tests) > 1 else tests[0] if tests else neutral


def _either_kind(first: Term, second: Term, *, negative: bool) -> Term | None:
    if negative:
        both = first.op == second.op == "not" and _either_kind(first[0], second[0], negative=False)
        return negated(both) if both else None
    if first.op == second.op == "is" and first[0] == second[0]:
        return is_kind(first[0], *first.value, *second.value)
    return None


@simplifies("no_throw")
def _never_throws(term: Term) -> Term | None:
    return TRUE if term[0] == TRUE else None


@simplifies("is")
def _known_kind(term: Term) -> Term | None:
    kind = certain_kind(term[0])
    return const(kind in term.value) if kind else None


@simplifies("is", "is_nan", "is_integer", "is_finite")
def _test_of_choice(term: Term) -> Term | None:
    choice = term[0]
    if choice.op != "cond" or not any(branch.op == "const" for branch in choice.args[1:]):
        return None
    return cond(choice[0], *(make(term.op, each, value=term.value) for each in choice.args[1:]))


@simplifies(*MIRRORED)
def _comparison(term: Term) -> Term | None:
    left, right = term.args
    if all(map(is_number, term.args)) or all(map(is_text, term.args)):
        return const(getattr(operator, term.op)(left.value, right.value))
    if left.op == "const" and right.op != "const":
        return make(MIRRORED[term.op], right, left)
    if left.op == "length" and is_filled(left[0]) and right == ZERO:
        return const(term.op in ("gt", "ge"))
    if left.op == "index_of" and len(left.args) == 2 and is_number(right):
        holds = [getattr(operator, term.op)(at, right.value) for at in (-1, 0, 1, 2**53)]
        if right.value <= 0 and holds[0] != holds[1] == holds[2] == holds[3]:
            found = make("includes", *left.args)
            return found if holds[1] else negated(found)
    return None


@simplifies("eq")
def _equality(term: Term) -> Term | None:
    left, right = term.args
    if right in (NULL, UNDEFINED):
        return is_kind(left, "null" if right == NULL else "undefined")
    if left.op == "typeof" and is_text(right):
        return is_kind(left[0], *_TYPEOF.get(right.value, [right.value]))
    if left == right:
        return negated(make("is_nan", left))
    return const(False) if left.op == right.op == "const" else None


@simplifies("cond")
def _choice(term: Term) -> Term | None:
    test, then, otherwise = term.args
    if test.op == "const":
        return then if test.value else otherwise
    if test.op == "not":
        return cond(test[0], otherwise, then)
    if then == otherwise:
        return then
    narrowed = assuming(test, then), assuming(negated(test), otherwise)
    return cond(test, *narrowed) if narrowed != (then, otherwise) else None


def assuming(test: Term, term: Term) -> Term:
    """What `term` comes to where `test` holds."""
    facts = {test: TRUE, negated(test): FALSE}
    for fact in conjuncts(test):
        facts[fact[0] if fact.op == "not" else fact] = const(fact.op != "not")
    kinds = {fact: holds == TRUE for fact, holds in facts.items() if fact.op == "is"}
    for fact in conjuncts(test):  # What is true, or has matched, is there.
        if fact.op in ("truthy", "test"):
            there = fact[0] if fact.op == "truthy" else Term("match", fact.args)
            kinds[Term("is", (there,), NULLISH)] = False
    for other in (
        {part for part in term.walk() if part.op == "is"} if kinds and "is" in term.ops else ()
    ):
        for fact, holds in kinds.items():
            if fact[0] != other[0]:
                continue
            if fact.value.isdisjoint(other.value) if holds else other.value <= fact.value:
                facts[other] = FALSE
            elif holds and fact.value <= other.value:
                facts[other] = TRUE
    return substitute(term, facts)


@simplifies("cond")
def _choice_of_tests(term: Term) -> Term | None:
    if certain_kind(term) != "boolean":
        return None
    if found := unless(term, FALSE):
        return make("and", *found)
    if found := unless(term, TRUE):
        return make("or", negated(found[0]), found[1])
    return None


@simplifies("cond")
def _nested_choice(term: Term) -> Term | None:
    test, then, otherwise = term.args
    if found := unless(then, otherwise):
        return cond(make("and", test, found[0]), found[1], otherwise)
    if otherwise.op == "cond" and otherwise[1] == then:
        return cond(make("or", test, otherwise[0]), then, otherwise[2])
    if found := unless(otherwise, then):
        return cond(make("and", negated(test), found[0]), found[1], then)
    return None


@simplifies("cond")
def _choice_of_numbers(term: Term) -> Term | None:
    """Code that unwraps NumberLong and NumberDecimal, kind by kind, takes any number."""
    test, then, otherwise = term.args
    if test.op != "is":
        return None
    double = Term("double", test.args)
    if test.value == {"decimal"} and then == Term("quoted_number", test.args):
        return cond(test, double, otherwise)
    if test.value == {"number"} and then == test[0] and unless(otherwise, double):
        return cond(test, double, otherwise)
    return None


@simplifies("cond")
def _choice_of_containers(term: Term) -> Term | None:
    test, then, otherwise = term.args
    if then.op == otherwise.op == "object" and then.value == otherwise.value:
        return record({n: cond(test, v, otherwise.fields[n]) for n, v in then.fields.items()})
    if not {then.op, otherwise.op} & {"array", "concat"}:
        return None
    first, second = _pieces(then), _pieces(otherwise)
    if first and second and first[0] == second[0]:
        rest = cond(test, make("concat", *first[1:]), make("concat", *second[1:]))
        return make("concat", first[0], rest)
    if then.op == otherwise.op == "array" and len(first) == len(second) == 1:
        return array(cond(test, then[0], otherwise[0]))
    found = unless(otherwise, EMPTY)
    if found and then.op == found[1].op == "array" and len(first) == len(found[1].args) == 1:
        return cond(make("or", test, found[0]), array(cond(test, then[0], found[1][0])), EMPTY)
    return None


def _pieces(term: Term) -> list[Term]:
    if term.op == "concat":
        return [piece for arg in term.args for piece in _pieces(arg)]
    return [array(item) for item in term.args] if term.op == "array" else [term]
