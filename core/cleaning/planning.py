"""What a cleaner would make of a column, worked out once for each distinct value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from mapfold.core.browsing.cells import Column
from mapfold.core.cleaning.cleaner import Cleaner, Failure, NewFields
from mapfold.core.cleaning.reading import Group, Names, Snapshot
from mapfold.core.editing.differences import described, same
from mapfold.core.errors import Error, ErrorCode
from mapfold.core.values.stored import encode
from mapfold.core.values.types import MISSING, Document
from mapfold.core.watch import Watch

EXAMPLES = 100


@dataclass
class Example:
    """A value, what becomes of it, and how often that happens."""

    before: Any
    after: Any
    count: int = 0

    @property
    def line(self) -> tuple[str, str, str]:
        outcome = self.after.reason if type(self.after) is Failure else described(self.after)
        return described(self.before), outcome, f"{self.count:,}"


@dataclass
class Tally:
    """A count of values, with the first different ones as examples."""

    count: int = 0
    examples: dict[object, Example] = field(default_factory=dict)

    @property
    def lines(self) -> list[tuple[str, ...]]:
        return [example.line for example in self.examples.values()]

    def add(self, before: Any, after: Any, times: int) -> None:
        self.count += times
        key = before if type(before) is str else (encode(before),), type(after) is Failure and after
        if len(self.examples) < EXAMPLES:
            self.examples.setdefault(key, Example(before, after))
        if example := self.examples.get(key):
            example.count += times


@dataclass
class CleaningPlan:
    """Each of `changes` is a group, and the top-level fields that its documents are to get."""

    snapshot: Snapshot
    note: str
    changes: list[tuple[Group, Document]] = field(default_factory=list)
    changed: Tally = field(default_factory=Tally)
    failed: Tally = field(default_factory=Tally)


def names_needed(column: Column, cleaner: Cleaner) -> Names:
    """The top-level fields that cleaning this column reads or writes."""
    if column[0] == "_id":
        raise Error(ErrorCode.ImmutableField, "A document's _id cannot change.")
    if column[-1] in cleaner.added_names:
        raise Error(ErrorCode.BadValue, f"A new field needs another name than {column[-1]}.")
    return (column[0], *(() if column[1:] else cleaner.added_names))


def plan_cleaning(
    snapshot: Snapshot, column: Column, cleaner: Cleaner, watch: Watch
) -> CleaningPlan:
    groups = snapshot.groups
    cleaner.survey((v for group in groups for v in values_in(group.fields, column)), watch)
    plan = CleaningPlan(snapshot, cleaner.note)
    for done, group in enumerate(groups):
        if not done % 1000:
            watch.progress("Previewing", done, len(groups))
        watch.check()
        old = group.fields
        if (new := _Rewriter(cleaner, plan, len(group.places)).within(old, column)) is not old:
            changed = {name: v for name, v in new.items() if v is not old.get(name, MISSING)}
            plan.changes.append((group, changed))
    return plan


def inner_columns(value: Any, column: Column) -> Iterator[Column]:
    """The columns that lead to plain values within the `value` of this one, through arrays."""
    if type(value) is list:
        for item in value:
            yield from inner_columns(item, column)
    elif type(value) is dict:
        for name, item in value.items():
            yield from inner_columns(item, (*column, name))
    elif value is not MISSING and value is not None:
        yield column


def values_in(value: Any, path: Column) -> Iterator[Any]:
    """Those that a cleaner is given: every element of each array on the way, or at the end."""
    if type(value) is list:
        for item in value:
            yield from values_in(item, path)
    elif not path:
        yield value
    elif type(value) is dict:
        yield from values_in(value.get(path[0], MISSING), path[1:])


@dataclass
class _Rewriter:
    """Cleans the fields of a group of `times` documents. What is unchanged is the same object."""

    cleaner: Cleaner
    plan: CleaningPlan
    times: int

    def within(self, holder: Any, path: Column) -> Any:
        if type(holder) is list:
            return _kept_if_same(holder, [self.within(item, path) for item in holder])
        if type(holder) is not dict and holder is not MISSING and holder is not None:
            if self.cleaner.clean(MISSING) is not MISSING:
                self._fail(holder, f"not an object, so it cannot hold {path[0]}")
            return holder
        fields = holder if type(holder) is dict else {}
        old = fields.get(path[0], MISSING)
        new = self.within(old, path[1:]) if path[1:] else self._cleaned(old, fields)
        if new is old:
            return holder
        return fields | (new.fields if type(new) is NewFields else {path[0]: new})

    def _cleaned(self, value: Any, siblings: Document | None) -> Any:
        """An array's element has no `siblings`."""
        if type(value) is list:
            return _kept_if_same(value, [self._cleaned(item, None) for item in value])
        new = self.cleaner.clean(value)
        if type(new) is Failure:
            return self._fail(value, new.reason)
        if type(new) is NewFields:
            if siblings is None:
                return self._fail(value, "in an array, where it can have no fields beside it")
            taken = [n for n, v in new.fields.items() if not same(siblings.get(n, v), v)]
            if taken:
                return self._fail(value, f"beside a field {taken[0]}, which it would replace")
            if new.fields.keys() <= siblings.keys():
                return value
        elif type(new) is type(value) and (new == value if type(new) is str else same(new, value)):
            return value
        self.plan.changed.add(value, new.fields if type(new) is NewFields else new, self.times)
        return new

    def _fail(self, value: Any, reason: str) -> Any:
        self.plan.failed.add(value, Failure(reason), self.times)
        return value


def _kept_if_same(old: list[Any], new: list[Any]) -> list[Any]:
    return old if all(a is b for a, b in zip(old, new, strict=True)) else new
