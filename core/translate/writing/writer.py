"""A term as an aggregation expression, by a table with a rule for each operation."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bson import MaxKey

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.parameters import Parameter
from mapfold.core.translate.style import Style
from mapfold.core.translate.writing.sharing import name_for, shared_parts
from mapfold.core.wording import unused_name

Rule = Callable[["ExpressionWriter", Term], Any]

_RULES: dict[str, Rule] = {}
_WORTH_A_LET = 3
_MARK = MaxKey()
_UNWRITABLE = {
    "function": "a function as a value has no translation",
    "regex": "a regular expression as a value has no translation",
}


def writes(*ops: str) -> Callable[[Rule], Rule]:
    def declare(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(ops, rule))
        return rule

    return declare


@dataclass(frozen=True)
class ExpressionWriter:
    """The writer of terms as pipeline expressions.

    `known` has the paths and variables that hold terms. `letters` occur in the user's text.
    `variables` are the job's, by the names that `parameter` terms have.
    """

    style: Style
    letters: Collection[str] = ()
    known: Mapping[Term, str] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    variables: Mapping[str, Any] = field(default_factory=dict)
    items: frozenset[Term] = frozenset()  # The known terms that may hold the mark for undefined.

    def __call__(self, term: Term) -> Any:
        if term in self.known:
            return _unmarked(self.known[term]) if term in self.items else self.known[term]
        try:
            if term.op not in _RULES:
                raise NoRuleError(_UNWRITABLE.get(term.op) or _reason(term))
            return _RULES[term.op](self, term)
        except NoRuleError as error:
            if not term.where:
                raise
            raise Untranslatable(term.where, str(error)) from None

    @property
    def is_plain(self) -> bool:
        return self.style < Style.GUARDED

    def kinds(self, term: Term) -> frozenset[str]:
        """The kinds to provide for. A plain pipeline takes values to be there."""
        return shape_of(term).present if self.style is Style.PLAIN else shape_of(term).kinds

    def each(self, term: Term) -> list[Any]:
        return [self(arg) for arg in term.args]

    def assume(self, note: str) -> None:
        self.notes[note] = None

    def knowing(self, term: Term, reference: str) -> ExpressionWriter:
        return replace(self, known={**self.known, term: reference})

    def naming(self, term: Term, wish: str) -> tuple[ExpressionWriter, str]:
        """A writer to which `term` is a variable, and that variable's name."""
        wish = wish if re.fullmatch("[a-z][A-Za-z0-9_]*", wish) and wish != "value" else "item"
        taken = {reference[2:].partition(".")[0] for reference in self.known.values()}
        name = unused_name(wish, taken | {"this"}, "")
        return self.knowing(term, f"$${name}"), name

    def once(self, term: Term, use: Callable[[Any], Any], wish: str = "x") -> Any:
        """`use` of a term that it mentions more than once."""
        written = self(term)
        if type(written) not in (dict, list):
            return use(written)
        _, name = self.naming(term, wish)
        return let({name: written}, use(f"$${name}"))

    def whole(self, term: Term) -> Any:
        """Like a call, but what is computed several times gets a name."""
        inner, layers = self, list[dict[str, Any]]()
        newest: set[Term] = set()
        for part in shared_parts([term], [], self.known, _WORTH_A_LET):
            if not layers or not newest.isdisjoint(part.walk()):
                layers.append({})
                newest = set()
            value = inner.whole(part)
            inner, name = inner.naming(part, name_for(part, [term]))
            layers[-1][name] = value
            newest.add(part)
        written = inner(term)
        for variables in reversed(layers):
            written = let(variables, written)
        return written

    def as_item(self, term: Term) -> Any:
        """A value that goes into an array, or is sought in one."""
        if term in self.items:
            return self.known[term]
        written = self.whole(term)
        if not self._marks(shape_of(term)):
            return written
        return choice({"$eq": [{"$type": operand(written)}, "missing"]}, _MARK, written)

    def from_item(self, items: Term, written: Any) -> Any:
        """The inverse of `as_item`, for an item of `items`."""
        return _unmarked(written) if self._marks(shape_of(items).item) else written

    def with_item(self, item: Term) -> ExpressionWriter:
        """A writer that takes what it knows of a variable to come straight from an array."""
        return replace(self, items=self.items | {item}) if self._marks(shape_of(item)) else self

    def _marks(self, shape: Shape) -> bool:
        return self.style is Style.MARKED and "undefined" in shape.kinds


def _unmarked(written: Any) -> Any:
    return choice({"$eq": [written, _MARK]}, "$$REMOVE", written)


def _reason(term: Term) -> str:
    if term.op == "refused":
        return str(term.value)
    return f"{term.value if term.op == 'global' else 'this value'} has no translation"


def is_reference(written: Any) -> bool:
    return type(written) is str and written.startswith("$") and written != "$$REMOVE"


def operand(written: Any) -> Any:
    """An operator's only operand, which would be taken for several if it were an array."""
    value = written.part if type(written) is Parameter else written
    return [written] if type(value) is list else written


def choice(test: Any, then: Any, otherwise: Any) -> Any:
    return then if repr(then) == repr(otherwise) else {"$cond": [test, then, otherwise]}


def let(variables: Mapping[str, Any], body: Any) -> Any:
    return {"$let": {"vars": variables, "in": body}}


def mapped(items: Any, body: Any, name: str | None = None) -> Any:
    return {"$map": {"input": items, **({"as": name} if name else {}), "in": body}}


def reduced(items: Any, start: Any, step: Any) -> Any:
    return {"$reduce": {"input": items, "initialValue": start, "in": step}}


def projected(written: Any) -> Any:
    """For `$project`, to which a bare number or boolean would mean keeping or dropping a field."""
    if type(written) is dict and written and not next(iter(written)).startswith("$"):
        return {name: projected(value) for name, value in written.items()}
    is_ambiguous = isinstance(written, int | float | Parameter) or written == {}
    return {"$literal": written} if is_ambiguous else written
