"""All that one call of map may put in variables and objects, in whatever order it runs."""

from __future__ import annotations

from mapfold.core.javascript.builtins import INHERITED, LAST_MATCH
from mapfold.core.javascript.effects.origins import BUILT_IN, NUMBER, TEXT, Shared, Site, Value
from mapfold.core.javascript.names import UnprovableError, Variable

_STORED_IN_OBJECTS = Variable(None, "(members)")


class Heap:
    """What objects may hold. They are not told apart: what is stored in one may be in any."""

    def __init__(self) -> None:
        self.variables: dict[Variable, Value] = {}
        self.changed_scope: set[str] = set()

    def get(self, variable: Variable) -> Value:
        return self.variables.get(variable, NUMBER)

    def add(self, variable: Variable, value: Value) -> None:
        self.variables[variable] = self.get(variable) | value

    def contents(self, value: Value) -> Value:
        """Any element or own member, at any depth."""
        if value.is_primitive:
            return value
        inside = value.within | self.get(_STORED_IN_OBJECTS).reachable
        return Value(inside, inside)

    def member(self, value: Value, key: str | Value) -> Value:
        # A computed name can be "constructor" or "__proto__": word counts do meet them.
        is_inherited = key in INHERITED if isinstance(key, str) else bool(key.origins)
        if Site.BUILT_IN in value.origins and key in LAST_MATCH:
            raise UnprovableError("reads RegExp's record of the last match")
        if value.closures:
            raise UnprovableError("uses a function's properties")
        return self.contents(value) | TEXT | (BUILT_IN if is_inherited else NUMBER)

    def change(self, target: Value, added: Value = NUMBER) -> None:
        if Site.BUILT_IN in target.origins or target.closures:
            raise UnprovableError("may change a function or a built-in object")
        self.changed_scope.update(o.name for o in target.origins if isinstance(o, Shared))
        self.add(_STORED_IN_OBJECTS, as_data(added))


def as_data(value: Value) -> Value:
    """A function inside an object could be called unseen, as its `toString` for one."""
    if value.closures:
        raise UnprovableError("passes a function where it cannot be followed")
    return value
