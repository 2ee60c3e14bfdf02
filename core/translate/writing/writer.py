"""A term as an aggregation expression, by a table with a rule for each operation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable
from mapfold.core.javascript.ir.rules.lists import last_of
from mapfold.core.javascript.ir.terms import Term
from mapfold.core.translate.style import Style
from mapfold.core.wording import unused_name

Rule = Callable[["ExpressionWriter", Term], Any]

_RULES: dict[str, Rule] = {}
_WORTH_NAMING = 6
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
    """

    style: Style
    letters: Collection[str] = ()
    known: Mapping[Term, str] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def __call__(self, term: Term) -> Any:
        if term in self.known:
            return self.known[term]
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
        return self.style is Style.PLAIN

    def kinds(self, term: Term) -> frozenset[str]:
        """The kinds to provide for. A plain pipeline takes values to be there."""
        return shape_of(term).present if self.is_plain else shape_of(term).kinds

    def each(self, term: Term) -> list[Any]:
        return [self(arg) for arg in term.args]

    def assume(self, note: str) -> None:
        self.notes[note] = None

    def knowing(self, term: Term, reference: str) -> ExpressionWriter:
        return replace(self, known={**self.known, term: reference})

    def naming(self, term: Term, wish: str) -> tuple[ExpressionWriter, str]:
        """A writer to which `term` is a variable, and that variable's name."""
        wish = wish if re.fullmatch("[a-z][A-Za-z0-9]*", wish) and wish != "value" else "item"
        taken = {reference[2:].partition(".")[0] for reference in self.known.values()}
        name = unused_name(wish, taken | {"this"}, "")
        return self.knowing(term, f"$${name}"), name

    def once(self, term: Term, use: Callable[[Any], Any], wish: str = "x") -> Any:
        """`use` of a term that it mentions more than once."""
        written = self(term)
        if type(written) not in (dict, list):
            return use(written)
        _, name = self.naming(term, wish)
        return {"$let": {"vars": {name: written}, "in": use(f"$${name}")}}

    def whole(self, term: Term) -> Any:
        """Like a call, but what is computed several times gets a name."""
        counts = Counter(self._parts(term))
        repeated = [part for part in self._surely_computed(term) if counts[part] > 1]
        if not repeated:
            return self(term)
        common = max(repeated, key=lambda part: part.size)
        inner, name = self.naming(common, "result" if common.op == "fold" else "part")
        return {"$let": {"vars": {name: self.whole(common)}, "in": inner.whole(term)}}

    def _parts(self, term: Term) -> Iterator[Term]:
        if term.size >= _WORTH_NAMING and term not in self.known:
            yield term
            # $ifNull and $last mention once what their terms mention twice.
            is_default = term.op == "cond" and term[0].op == "is" and term[0][0] == term[2]
            is_last = term.op == "index" and term == last_of(term[0])
            for arg in term.args[:1] if is_last else term.args[is_default:]:
                yield from self._parts(arg)

    def _surely_computed(self, term: Term) -> Iterator[Term]:
        """Anything else may fail where the job never computes it."""
        if term.size >= _WORTH_NAMING and term not in self.known:
            if term.op not in ("get", "number", "text", "not", "is", "object", "truthy"):
                yield term
            is_lazy = term.bound or term.op in ("cond", "and", "or")
            for arg in term.args[: 1 if is_lazy else None]:
                yield from self._surely_computed(arg)


def _reason(term: Term) -> str:
    if term.op == "refused":
        return str(term.value)
    return f"{term.value if term.op == 'global' else 'this value'} has no translation"


def is_reference(written: Any) -> bool:
    return type(written) is str and written.startswith("$") and written != "$$REMOVE"


def operand(written: Any) -> Any:
    """An operator's only operand, which would be taken for several if it were an array."""
    return [written] if type(written) is list else written


def choice(test: Any, then: Any, otherwise: Any) -> Any:
    return {"$cond": [test, then, otherwise]}


def projected(written: Any) -> Any:
    """For `$project`, to which a bare number or boolean would mean keeping or dropping a field."""
    if type(written) is dict and written and not next(iter(written)).startswith("$"):
        return {name: projected(value) for name, value in written.items()}
    is_ambiguous = isinstance(written, int | float) or written == {}
    return {"$literal": written} if is_ambiguous else written
