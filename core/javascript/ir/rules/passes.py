"""The passes that a term goes through as it is read, in their order. Each keeps its value."""

from __future__ import annotations

from mapfold.core.javascript.ir.rules import idioms, lists, logic, objects, scalars
from mapfold.core.javascript.ir.rules.building import Rule

# These are tried on every new term, since reading on depends on what has become constant.
SIMPLIFICATIONS = [
    rule
    for family in (lists, logic, objects, scalars)
    for rule in vars(family).values()
    if isinstance(rule, Rule)
]

# These are tried on each variable that a loop changes. One that none of them fits stays a `fold`.
AGGREGATES = (idioms.total, idioms.extreme, idioms.record_of_aggregates)
COLLECTIONS = (idioms.appended, idioms.joined, idioms.united, idioms.dictionary, idioms.last)
