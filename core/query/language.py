"""The query language: from a filter document to a `Filter`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bson import Code, Regex

from mapfold.core.errors import Error, ErrorCode, unsupported
from mapfold.core.javascript.notation import brief
from mapfold.core.javascript.source import check_function
from mapfold.core.query import patterns
from mapfold.core.query.context import Context
from mapfold.core.query.expressions.parsing import parse_expression
from mapfold.core.query.filters import All, Clause, Computed, Either, Filter, Not, Test
from mapfold.core.query.json_schema.parsing import fields_read, parse_schema
from mapfold.core.query.operators import OPERATORS, bad, holds_operators
from mapfold.core.values.paths import Path, split
from mapfold.core.values.types import MISSING, Document, is_true, regex_options

REFUSED = (
    "$text",
    "$near",
    "$nearSphere",
    "$geoWithin",
    "$geoIntersects",
    "$within",
)

_ELEMENT = ("element",)


def parse_filter(query: Document, context: Context) -> Filter:
    return All(tuple(_member(name, operand, context) for name, operand in query.items()))


def uses(query: Document, operator: str) -> bool:
    """Whether a sound query has this operator, at the top or in a branch."""
    branches = (branch for name in ("$and", "$or", "$nor") for branch in query.get(name, ()))
    return operator in query or any(uses(branch, operator) for branch in branches)


def element_test(condition: Document, context: Context) -> Test:
    """What `$elemMatch` asks of one element: operators test the element, and names its fields."""
    return _element_test(condition, _element_filter(condition, context))


def tests_element_itself(condition: Document) -> bool:
    return holds_operators(condition) and next(iter(condition)) not in DOCUMENT_OPERATORS


def _element_filter(condition: Document, context: Context) -> Filter:
    if tests_element_itself(condition):
        return _unexpanded(_conditions(_ELEMENT, condition, context))
    inner = parse_filter(condition, context)
    if _is_computed(inner):
        raise bad("$where and $expr apply only to the whole document")
    return inner


def _element_test(condition: Document, inner: Filter) -> Test:
    if tests_element_itself(condition):
        return lambda item: inner.matches({_ELEMENT[0]: item})

    def test(item: Any) -> bool:
        if type(item) is list:
            item = {str(position): each for position, each in enumerate(item)}
        return type(item) is dict and inner.matches(item)

    return test


def _member(name: str, operand: Any, context: Context) -> Filter:
    if build := DOCUMENT_OPERATORS.get(name):
        return build(operand, context)
    if holds_operators({name: operand}):
        raise _unknown(name)
    if holds_operators(operand):
        return _conditions(split(name), operand, context)
    return _literal(split(name), operand, context)


def _literal(path: Path, value: Any, context: Context) -> Filter:
    return _clause(path, "$regex" if type(value) is Regex else "$eq", value, context)


def _clause(path: Path, name: str, operand: Any, context: Context) -> Filter:
    test = OPERATORS[name](operand)

    def watched(value: Any) -> bool:
        context.watch.check()
        return test(value)

    may_be_slow = name == "$regex" or (name == "$in" and Regex in map(type, operand))
    # Unlike the others, $size tests an array itself and never its elements.
    return Clause(path, name, operand, watched if may_be_slow else test, expands=name != "$size")


def _conditions(path: Path, conditions: Document, context: Context) -> Filter:
    parts = []
    for name, operand in _with_regex_joined(conditions).items():
        if build := FIELD_OPERATORS.get(name):
            parts.append(build(path, operand, context))
        elif name in OPERATORS:
            parts.append(_clause(path, name, operand, context))
        else:
            raise _unknown(name)
    return All(tuple(parts))


def _with_regex_joined(conditions: Document) -> Document:
    if "$regex" not in conditions:
        if "$options" in conditions:
            raise bad("$options needs a $regex")
        return conditions
    others = dict(conditions)
    pattern, options = others["$regex"], others.pop("$options", "")
    if type(pattern) not in (str, Regex) or type(options) is not str:
        raise bad("$regex and $options need text")
    if type(pattern) is Regex:
        if options and regex_options(pattern):
            raise Error(51075, "options are set both in $regex and in $options")
        pattern, options = pattern.pattern, options or regex_options(pattern)
    patterns.compiled(pattern, options)  # bson would drop an unknown option without a word.
    return others | {"$regex": Regex(pattern, options)}


def _unknown(name: str) -> Error:
    return unsupported(name) if name in REFUSED else bad(f"unknown operator: {name}")


def _unexpanded(tree: Filter) -> Filter:
    match tree:
        case Clause():
            return replace(tree, expands=False)
        case All(parts) | Either(parts):
            return type(tree)(tuple(map(_unexpanded, parts)))
        case Not(part):
            return Not(_unexpanded(part))
    return tree


def _is_computed(tree: Filter) -> bool:
    match tree:
        case All(parts) | Either(parts):
            return any(map(_is_computed, parts))
        case Not(part):
            return _is_computed(part)
    return isinstance(tree, Computed) and not tree.can_test_elements


def _branches(queries: Any, context: Context) -> tuple[Filter, ...]:
    if type(queries) is not list or not queries or any(type(each) is not dict for each in queries):
        raise bad("$and, $or and $nor need an array of one or more queries")
    return tuple(parse_filter(query, context) for query in queries)


def _where(source: Any, context: Context) -> Filter:
    if type(source) not in (str, Code):
        raise Error(ErrorCode.BadValue, f"$where needs a function or its text, not {brief(source)}")
    check_function("$where", str(source))
    function = context.functions.bind("$where", str(source))
    return Computed(lambda document: function(document, []))


def _expression(spec: Any, context: Context) -> Filter:
    expression = parse_expression(spec, context)
    return Computed(
        lambda document: is_true(expression.evaluate(document, {})), expression.fields, spec
    )


def _json_schema(spec: Any, context: Context) -> Filter:
    schema = parse_schema(spec, context.watch)
    return Computed(
        lambda document: not schema.failures(document), fields_read(spec), can_test_elements=True
    )


def _differs(path: Path, value: Any, context: Context) -> Filter:
    if type(value) is Regex:
        raise bad("$ne cannot take a regular expression; use $not")
    return Not(_clause(path, "$eq", value, context))


def _negated(path: Path, operand: Any, context: Context) -> Filter:
    if type(operand) is Regex:
        return Not(_literal(path, operand, context))
    if type(operand) is not dict or not operand:
        raise bad("$not needs operators or a regular expression")
    return Not(_conditions(path, operand, context))


def _exists(path: Path, wanted: Any, context: Context) -> Filter:
    present = Clause(path, "$exists", True, lambda value: value is not MISSING, expands=False)
    return present if is_true(wanted) else Not(present)


def _element_match(path: Path, condition: Any, context: Context) -> Filter:
    if type(condition) is not dict:
        raise bad(f"$elemMatch needs a document, not {brief(condition)}")
    inner = _element_filter(condition, context)
    test, start = _element_test(condition, inner), int(tests_element_itself(condition))
    clauses = (each for each in inner.conjuncts() if isinstance(each, Clause))
    implied = tuple(replace(each, path=path + each.path[start:]) for each in clauses)

    def holds(value: Any) -> bool:
        return type(value) is list and any(map(test, value))

    return Clause(path, "$elemMatch", condition, holds, expands=False, implies=implied)


def _all(path: Path, values: Any, context: Context) -> Filter:
    if type(values) is not list:
        raise bad(f"$all needs an array, not {brief(values)}")
    if not any(map(holds_operators, values)):
        return (
            All(tuple(_literal(path, value, context) for value in values)) if values else Either()
        )
    if not all(type(value) is dict and next(iter(value), "") == "$elemMatch" for value in values):
        raise bad("$all takes either values or $elemMatch conditions")
    return All(tuple(_element_match(path, value["$elemMatch"], context) for value in values))


DOCUMENT_OPERATORS: dict[str, Callable[[Any, Context], Filter]] = {
    "$and": lambda queries, context: All(_branches(queries, context)),
    "$or": lambda queries, context: Either(_branches(queries, context)),
    "$nor": lambda queries, context: Not(Either(_branches(queries, context))),
    "$where": _where,
    "$expr": _expression,
    "$jsonSchema": _json_schema,
    "$comment": lambda text, context: All(),
}

FIELD_OPERATORS: dict[str, Callable[[Path, Any, Context], Filter]] = {
    "$ne": _differs,
    "$nin": lambda path, values, context: Not(_clause(path, "$in", values, context)),
    "$not": _negated,
    "$exists": _exists,
    "$elemMatch": _element_match,
    "$all": _all,
}
