"""A typed filter as the builder's rows. What no row can say is kept `Verbatim`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from bson import Regex

from mapfold.core.insight.builders.columns import column_clause
from mapfold.core.insight.builders.comparisons import OPERATORS, inside, is_test
from mapfold.core.insight.builders.conditions import (
    JOINERS,
    ConditionGroup,
    FieldCondition,
    Item,
    Verbatim,
    clauses_of,
    shared_arrays,
    to_filter,
)
from mapfold.core.javascript.notation import shell_text
from mapfold.core.values.paths import values_within
from mapfold.core.values.types import MISSING, Document


def from_filter(filter: Document, arrays: Collection[str] = ()) -> ConditionGroup:
    """Rows that `to_filter` turns into an equivalent filter, given the same `arrays`."""
    items = [item for name, test in filter.items() for item in _items(name, test, arrays)]
    if len(items) == 1 and isinstance(items[0], ConditionGroup):
        return items[0]
    apart = ConditionGroup(tuple(items), same_element=False)
    flat = [part for item in items for part in _opened(item)]
    meaning = sorted(map(shell_text, clauses_of(apart, arrays)))
    for group in (ConditionGroup(tuple(flat)), ConditionGroup(tuple(items))):
        if sorted(map(shell_text, clauses_of(group, arrays))) == meaning:
            return group
    return apart


def _opened(item: Item) -> tuple[Item, ...]:
    return item.items if isinstance(item, ConditionGroup) and item.joiner == "$and" else (item,)


def _items(name: str, test: Any, arrays: Collection[str]) -> Iterator[Item]:
    if name in JOINERS and type(test) is list and test and all(type(t) is dict and t for t in test):
        groups = [from_filter(part, arrays) for part in test]
        items = tuple(_simplest(group, arrays) for group in groups)
        yield from items if name == "$and" else [ConditionGroup(items, name)]
    elif name == "$expr":
        yield _column_condition(test) or Verbatim({name: test})
    elif name.startswith("$") or not name:
        yield Verbatim({name: test})
    elif condition := _condition(name, test):
        yield condition
    elif is_test(test) and len(test) > 1 and not test.keys() & {"$regex", "$ref"}:
        for operator, operand in test.items():
            yield from _items(name, {operator: operand}, arrays)
    else:
        yield _element_group(name, test, arrays) or Verbatim({name: test})


def _simplest(group: ConditionGroup, arrays: Collection[str]) -> Item:
    is_single = len(group.items) == 1 and group.joiner == "$and"
    return group.items[0] if is_single and not shared_arrays(group, arrays) else group


def _condition(path: str, test: Any) -> FieldCondition | None:
    if is_test(test) and list(test) == ["$eq"]:
        return FieldCondition(path, "$eq", test["$eq"])
    text = shell_text(test)
    for name, operator in reversed(OPERATORS.items()):  # The most particular first.
        value = operator.guess(test)
        if value is not MISSING and shell_text(operator.write(value)) == text:
            return FieldCondition(path, name, value)
    return None


def _column_condition(expression: Any) -> FieldCondition | None:
    """The row that writes this expression, found by trying its first field and first operand."""
    column: tuple[str, ...] = ()
    read = next(_operands(expression, "$getField"), MISSING)
    while type(name := inside(inside(read, "field"), "$literal")) is str:
        column, read = (name, *column), inside(inside(read, "input"), "$getField")
    pattern = inside(next(_operands(expression, "$regexMatch"), MISSING), "regex")
    tests = [pattern, {"$not": pattern}] if type(pattern) is Regex else []
    pairs = (part for part in values_within(expression) if type(part) is list and len(part) == 2)
    literals = (inside(right, "$literal") for _, right in pairs)
    value = next((each for each in literals if each is not MISSING), None)
    tests += [each.write(value) for each in OPERATORS.values() if each.operand != "text"]
    text = shell_text({"$expr": expression})
    for test in tests:
        if shell_text(column_clause(column, test)) == text and (
            found := _condition(".".join(column), test)
        ):
            return replace(found, column=column)
    return None


def _operands(expression: Any, operator: str) -> Iterator[Any]:
    found = (inside(part, operator) for part in values_within(expression))
    return (each for each in found if each is not MISSING)


def _element_group(array: str, test: Any, arrays: Collection[str]) -> ConditionGroup | None:
    if type(inner := inside(test, "$elemMatch")) is not dict:
        return None
    tests = {array: inner} if is_test(inner) else {f"{array}.{n}": t for n, t in inner.items()}
    deeper = [path for path in arrays if path != array]
    items = [item for name, each in tests.items() for item in _items(name, each, deeper)]
    group = ConditionGroup(tuple(part for item in items for part in _opened(item)))
    return group if shell_text(to_filter(group, arrays)) == shell_text({array: test}) else None
