"""Whether reduce sees its values only through a sum, minimum or maximum of each field.

If so, `emit` can combine values as they come. Reduce is still called once for each key, on the
partial results, and whatever else it does with the totals is its own business.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from tree_sitter import Node

from mapfold.core.javascript.functions import Fold, Functions
from mapfold.core.javascript.ir.operations import NULLISH, OBJECT
from mapfold.core.javascript.ir.reading.reader import EXACT_ONLY, IrReader
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable
from mapfold.core.javascript.ir.rules.building import bare, cond, make, rebuilt
from mapfold.core.javascript.ir.shapes import UNKNOWN, Shape, array_of, of_kind
from mapfold.core.javascript.ir.terms import ONE, TRUE, ZERO, Term, const, variable
from mapfold.core.javascript.names import NAMES, key_name, parameters
from mapfold.core.javascript.rewrite import rewritten_node, wrap
from mapfold.core.javascript.source import function_node
from mapfold.core.javascript.syntax import child, descendants, parts, text_of

WHOLE = ""  # As a field's name: the value itself.
_OTHER_FIELDS = "(others)"
_MOST_NODES = 5000
_NUMBER = of_kind("number")
_OR_ABSENT = of_kind("number", *NULLISH)
_SINGLE = {(op, ONE) for op in ("eq", "gt", "le")} | {(op, const(2)) for op in ("lt", "ge")}


def fold_of(functions: Functions) -> Fold | None:
    """The functions must keep no state between keys."""
    function = function_node(functions.reduce)
    if not function or function.descendant_count > _MOST_NODES or len(parameters(function)) != 2:
        return None
    functions = Functions(functions.map, _up_to_last_use(function), None, functions.variables)
    for names in [WHOLE], _field_names(function):
        with suppress(Untranslatable, NoRuleError, RecursionError):
            return _proved(functions, names)
    return None


def _field_names(function: Node) -> list[str]:
    nodes = list(descendants(function))
    callees = [child(node, "function") for node in nodes if node.type == "call_expression"]
    methods = {callee.child_by_field_name("property") for callee in callees}
    names = dict.fromkeys(key_name(node) for node in nodes if node not in methods)
    return [name for name in names if name and name not in ("__proto__", "length")]


def _up_to_last_use(function: Node) -> str:
    """Reduce, made to return its variables once it is done with its values.

    What follows may then be any code at all, since it sees the values through those alone.
    """
    body = child(function, "body")
    statements = parts(body) if body.type == "statement_block" else []
    values = _names(parameters(function)[1:])
    end = max((at + 1 for at, each in enumerate(statements) if values & _names([each])), default=0)
    edits = []
    if rest := statements[end:]:
        shared = _names(statements[:end]) & _names(rest)
        edits = wrap(rest[0], f";return [{', '.join(sorted(shared))}];")
    return rewritten_node(function, edits)


def _names(nodes: Iterable[Node]) -> set[str]:
    return {text_of(node) for top in nodes for node in descendants(top) if node.type in NAMES}


def _proved(functions: Functions, names: list[str]) -> Fold:
    """Reads once to learn which fields are combined, and again with only those taken as numbers."""
    assumed = dict.fromkeys(names, _NUMBER)
    uses = _Uses(functions, assumed)
    kinds = dict(uses.kinds)
    checked = dict.fromkeys(names, UNKNOWN)
    checked |= {name: _OR_ABSENT if kind == "sum or 0" else _NUMBER for name, kind in kinds.items()}
    uses = uses if checked == assumed else _Uses(functions, checked)
    if not (kinds and uses.is_exact and uses.kinds == kinds):
        raise NoRuleError
    return Fold(tuple(kinds.items()), uses.needs_first)


class _Uses:
    """How reduce uses values whose fields have these shapes. Any use but a fold's is refused."""

    def __init__(self, functions: Functions, fields: dict[str, Shape]) -> None:
        record = Shape(OBJECT, fields | {_OTHER_FIELDS: UNKNOWN}, closed=True)
        self._values = variable("values", array_of(fields.get(WHOLE, record), filled=True))
        self._rest = make("slice", self._values, ONE)
        self.kinds: dict[str, str] = {}
        self._reading = reading = IrReader(functions, EXACT_ONLY).result(
            variable("key", UNKNOWN), self._values
        )
        self.needs_first = reading.usage.reads_first and WHOLE not in fields
        self._note(reading.value)

    @property
    def is_exact(self) -> bool:
        """Whether the guards hold for all values that `emit` folds, or else throw either way."""
        self._note(guard := self._reading.guard)
        met = [part for part in guard.walk() if part.op == "no_throw" or self._is_checked(part)]
        holds = _replaced(guard, dict.fromkeys(met, TRUE)) == TRUE
        return holds and not self._reading.usage.lists_fields

    def _is_checked(self, test: Term) -> bool:
        """`emit` folds no NaN and no -0 into an extreme."""
        if test.op != "is_ordered":
            return False
        return self.kinds.get(str(self._listed(test[0]))) in ("min", "max")

    def _note(self, term: Term) -> None:
        if self._values not in term.free and term.op != "function":
            for part in term.args if not term.is_literal else ():
                self._note(part)
        elif term.op in ("sum", "extreme"):
            self._note_fold(term[0], term.value or "sum")
        elif self._is_of_first(term):
            self.needs_first = True
        elif term.op in ("var", "function"):
            raise NoRuleError
        elif not self._is_checked(term):
            for part in term.args:
                self._note(part)

    def _note_fold(self, items: Term, kind: str) -> None:
        name = self._listed(items)
        if name is None and kind == "sum" and items.op == "map":
            field = next(iter(bare(items[2]).args[1:]), ONE)
            if bare(items[2]) == cond(make("truthy", field), field, ZERO):
                name, kind = self._listed(make("map", *items.args[:2], field)), "sum or 0"
        if name is None or self.kinds.setdefault(name, kind) != kind:
            raise NoRuleError
        self.needs_first |= self._rest in items.walk()

    def _listed(self, items: Term) -> str | None:
        """The field of which `items` has every value, or every one but the first."""
        if items in (self._values, self._rest):
            return WHOLE
        if items.op != "map" or items[0] not in (self._values, self._rest):
            return None
        part = items[2][0] if items[2].op in ("number", "to_number") else items[2]
        is_field = part.op == "get" and part[0] == items[1]
        return WHOLE if part == items[1] else part.value if is_field else None

    def _is_of_first(self, term: Term) -> bool:
        """Whether a term is the first value, or tells only whether others follow it."""
        if len(term.args) != 2:
            return False
        if term[0] == make("length", self._values):
            return (term.op, term[1]) in _SINGLE
        has_more = make("gt", make("length", self._rest), ZERO)
        return term in (make("index", self._values, ZERO), has_more)


def _replaced(term: Term, changes: dict[Term, Term]) -> Term:
    return changes.get(term) or rebuilt(term, lambda part: _replaced(part, changes))
