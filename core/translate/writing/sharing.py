"""Finding what a pipeline would compute more than once, and a name for it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from mapfold.core.javascript.ir.rules.building import make, rebuilt, substitute
from mapfold.core.javascript.ir.rules.lists import last_of
from mapfold.core.javascript.ir.terms import Term, variable

# These mostly write no operator.
_FREE = ("const", "var", "parameter", "regex", "get", "number", "text", "not", "object", "array")
_TESTS = ("is", "truthy", "eq", "lt", "le", "gt", "ge")
_NAMES = {
    "filter": "selected{}",
    "sort": "sorted{}",
    "split": "{}Parts",
    "pieces": "{}Parts",
    "match": "{}Match",
    "search": "{}Position",
    "index_of": "{}Position",
    "trim": "trimmed{}",
    "cond": "chosen",
    "index": "entry",
    "length": "{}Count",
    "date": "date",
    "date_from": "date",
    "fold": "result",
}


class Unifier:
    """A renaming of loops' variables, after which two loops that do the same are equal terms."""

    def __init__(self) -> None:
        self._items: dict[tuple[Term, int], Term] = {}

    def __call__(self, term: Term) -> Term:
        if term.ops.isdisjoint(("map", "filter", "sort")):
            return term
        if term.op not in ("map", "filter", "sort"):
            return rebuilt(term, self)
        source, old, *bodies = self(term[0]), *term.args[1:]
        # A loop within another has fewer loops within it, so it never takes the other's variable.
        key = source, sum(bool(part.bound) for body in bodies for part in body.walk())
        assert old.declared
        item = self._items.setdefault(key, variable(old.value[0], old.declared))
        bodies = [self(substitute(body, {old: item})) for body in bodies]
        unified = make(term.op, source, item, *bodies, value=term.value)
        return unified.at(term.where).labelled(term.label)


def shared_parts(
    now: Sequence[Term], later: Sequence[Term], known: Iterable[Term], saving: int
) -> list[Term]:
    """The parts that `now` surely computes, and whose names would each save that many operators.

    Each comes after those within it. One that the script names is worth a name sooner.
    """
    shared: list[Term] = []
    named, now, later = set(known), list(now), list(later)
    while True:
        counts = Counter(part for root in (*now, *later) for part in _parts(root, named))
        repeated = [
            part
            for root in now
            for part in _surely_computed(root, named)
            if (counts[part] - 1) * _operators(part, named) >= (2 if part.label else saving)
        ]
        if not repeated:
            return sorted(shared, key=lambda part: part.size)
        shared.append(found := max(repeated, key=lambda part: (part.size, bool(part.label))))
        named.add(found)
        eager = _eager_operands(found)
        now, later = [*now, *eager], [*later, *(x for x in _operands(found) if x not in eager)]


def name_for(term: Term, roots: Iterable[Term] = (), taken: Container[str] = ()) -> str:
    """The script's own name for a value, or else one that says what it is."""
    labels = [term.label, *(p.label for root in roots for p in root.walk() if p == term)]
    for label in labels:
        if re.fullmatch("[a-z][A-Za-z0-9_]+", label) and label not in taken:
            return label
    if term.op == "date_part":
        return str(term.value).lower().removeprefix("full")
    source = term
    while source.args and source.op != "get":
        source = source[0]
    subject = source.value if source.op == "get" else source.value[0] if source.op == "var" else ""
    subject = subject if re.fullmatch("[a-z][A-Za-z0-9_]*", subject) else "item"
    pattern = f"{term.value}{{}}" if term.op == "case" else _NAMES.get(term.op, "{}Value")
    return pattern.format(subject if pattern[0] == "{" else subject[0].upper() + subject[1:])


def _eager_operands(term: Term) -> tuple[Term, ...]:
    return term.args[: 1 if term.bound or term.op in ("cond", "and", "or") else None]


def _operands(term: Term) -> tuple[Term, ...]:
    """`$ifNull` and `$last` mention once what their terms mention twice."""
    if term.is_literal or term.op == "parameter":
        return ()
    if term.op == "index" and term == last_of(term[0]):
        return term.args[:1]
    is_default = term.op == "cond" and term[0].op == "is" and term[0][0] == term[2]
    return term.args[is_default:]


def _parts(term: Term, known: Container[Term]) -> Iterator[Term]:
    if term not in known:
        yield term
        for arg in _operands(term):
            yield from _parts(arg, known)


def _operators(term: Term, known: Container[Term]) -> int:
    """About how many it is written with. A loop counts double."""
    return sum((part.op not in _FREE) + bool(part.bound) for part in _parts(term, known))


def _surely_computed(term: Term, known: Container[Term]) -> Iterator[Term]:
    """Anything else may fail where the job never computes it."""
    if term in known or term.is_literal:
        return
    if term.op not in _FREE and (term.op not in _TESTS or term.label):
        yield term
    for arg in _eager_operands(term):
        yield from _surely_computed(arg, known)
