"""Whether reduce sees its values only through aggregates of their parts, such as sums.

If so, `emit` can merge values as they come. Reduce is still called once for each key, on the
merged values, and whatever else it does with the totals is its own business.
Lists and sets are left unfolded, since merging them early saves no time.
"""

from __future__ import annotations

from contextlib import suppress

from msgspec import Struct

from mapfold.core.javascript.fold import Aggregate, Fold
from mapfold.core.javascript.functions import Functions
from mapfold.core.javascript.ir.folds.guessing import Expected, guesses
from mapfold.core.javascript.ir.folds.preparing import field_names, up_to_last_use
from mapfold.core.javascript.ir.folds.uses import CONVERTIBLE, Uses
from mapfold.core.javascript.ir.operations import ANY, NULLISH, NUMBER, OBJECT
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable
from mapfold.core.javascript.ir.rules.objects import OTHER_FIELDS
from mapfold.core.javascript.ir.shapes import UNKNOWN, Shape
from mapfold.core.javascript.nodes import parameters
from mapfold.core.javascript.source import function_node

_MOST_NODES = 5000
_UNPROVED = (Untranslatable, NoRuleError, RecursionError)
_SHAPES = {ANY: UNKNOWN, OBJECT: Shape(OBJECT, element=Shape(NUMBER))}
_CONVERTING = ("sum", "sum or 0", "min", "max")


def fold_of(functions: Functions) -> Fold | None:
    """The functions must keep no state between keys."""
    function = function_node(functions.reduce)
    if not function or function.descendant_count > _MOST_NODES or len(parameters(function)) != 2:
        return None
    functions = Functions(functions.map, up_to_last_use(function), None, functions.variables)
    prover = _Prover(functions, field_names(function))
    with suppress(*_UNPROVED):
        for expected in guesses(functions):
            with suppress(*_UNPROVED):
                return prover.fold(expected)
    return None


class _Prover(Struct, frozen=True):
    functions: Functions
    names: list[str]  # Of every field that reduce mentions.

    def fold(self, expected: Expected) -> Fold:
        """A proof may assume only what `emit` will check, which the first reading tells."""
        uses = Uses(self.functions, self._shape(expected))
        aggregates = uses.aggregates
        if self._shape(_checked(aggregates)) != self._shape(expected):
            uses = Uses(self.functions, self._shape(_checked(aggregates)))
        if not uses.is_exact or uses.aggregates != aggregates:
            raise NoRuleError
        widened = _checked(aggregates, takes_absent=True)
        with suppress(*_UNPROVED):
            if widened != _checked(aggregates):
                wider = Uses(self.functions, self._shape(widened))
                if wider.is_exact and wider.aggregates == aggregates:
                    return Fold(aggregates, uses.needs_first, True, wider.needs_first)
        return Fold(aggregates, uses.needs_first)

    def _shape(self, expected: Expected) -> Shape:
        if (kinds := expected.get(())) and len(expected) == 1:
            return _SHAPES.get(kinds) or Shape(kinds)
        fields = dict.fromkeys([*self.names, OTHER_FIELDS], UNKNOWN)
        for name in {path[0]: None for path in expected if path}:
            inner = {path[1:]: each for path, each in expected.items() if path[:1] == (name,)}
            fields[name] = self._shape(inner)
        return Shape(OBJECT, fields, closed=True) if expected else UNKNOWN


def _checked(aggregates: tuple[Aggregate, ...], *, takes_absent: bool = False) -> Expected:
    """The kinds of a regular value's parts."""
    found: Expected = {}
    for each in aggregates:
        found |= dict.fromkeys(each.paths, ANY)
        for key in each.order:
            is_wide = takes_absent and len(each.order) == 1
            found[key.path] = frozenset(key.kinds) | (NULLISH if is_wide else set())
        if each.kind == "counts":
            found[each.paths[0]] = OBJECT
        elif each.kind != "best":
            is_wide = takes_absent and each.kind in _CONVERTING
            found[each.paths[0]] = CONVERTIBLE if is_wide else NUMBER
    return found
