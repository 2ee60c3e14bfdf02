"""All that one call of map may put in variables and objects, in whatever order it runs."""

from __future__ import annotations

import re

from mapfold.core.javascript.builtins import INHERITED, LAST_MATCH
from mapfold.core.javascript.effects.origins import (
    BUILT_IN,
    METHOD,
    NUMBER,
    TEXT,
    AbstractValue,
    OriginKind,
    Shared,
    Stored,
    value_from,
)
from mapfold.core.javascript.names import UnprovableError, Variable

_STORED_IN_OBJECTS = Variable(None, "(members)")
_INHERITED_OBJECTS = frozenset({"constructor", "prototype", "__proto__", "singleton"})
_PLAIN_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)  # Stored text spells it just so.


class Heap:
    """What objects may hold. They are not told apart: what is stored in one may be in any."""

    def __init__(self) -> None:
        self.variables: dict[Variable, AbstractValue] = {}
        self.changed_scope: set[str] = set()
        self.changes_document = False

    def get(self, variable: Variable) -> AbstractValue:
        return self.variables.get(variable, NUMBER)

    def add(self, variable: Variable, value: AbstractValue) -> None:
        self.variables[variable] = self.get(variable) | value

    def contents(self, value: AbstractValue) -> AbstractValue:
        """Any element or own member, at any depth."""
        if value.is_primitive:
            return value
        inside = value.within | self.get(_STORED_IN_OBJECTS).reachable
        return AbstractValue(inside | value.stored, inside)

    def member(self, value: AbstractValue, key: str | AbstractValue) -> AbstractValue:
        if OriginKind.BUILT_IN in value.origins and key in LAST_MATCH:
            raise UnprovableError("reads RegExp's record of the last match")
        if value.closures:
            raise UnprovableError("uses a function's properties")
        if value.stored and isinstance(key, str) and _PLAIN_NAME.fullmatch(key):
            value = AbstractValue(value.origins - value.stored, value.within) | value_from(
                Stored(key)
            )
        return self.contents(value) | TEXT | _inherited(value, key)

    def change_by_method(self, receiver: AbstractValue, added: AbstractValue) -> None:
        """A function has no method that changes it, so in `this.at.setTime(0)`, `at` is data."""
        self.change(AbstractValue(receiver.origins - METHOD.origins, receiver.within), added)

    def change(self, target: AbstractValue, added: AbstractValue = NUMBER) -> None:
        if target.may_be_built_in or target.closures:
            raise UnprovableError("may change a function or a built-in object")
        self.changed_scope.update(o.name for o in target.origins if isinstance(o, Shared))
        self.changes_document |= bool(target.stored)
        self.add(_STORED_IN_OBJECTS, as_data(added))


def _inherited(owner: AbstractValue, key: str | AbstractValue) -> AbstractValue:
    if isinstance(key, AbstractValue):
        # A computed name can be "constructor" or "__proto__": word counts do meet them.
        # Of all that they lead to, only `Array.prototype` has methods that change it.
        return (
            (METHOD if owner.origins <= {OriginKind.LITERAL} else BUILT_IN)
            if key.origins
            else NUMBER
        )
    return BUILT_IN if key in _INHERITED_OBJECTS else METHOD if key in INHERITED else NUMBER


def as_data(value: AbstractValue) -> AbstractValue:
    """A function inside an object could be called unseen, as its `toString` for one."""
    if value.closures:
        raise UnprovableError("passes a function where it cannot be followed")
    return value
