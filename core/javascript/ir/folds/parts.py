"""The parts of an emitted value, as terms and as paths."""

from __future__ import annotations

from collections.abc import Iterable

from mapfold.core.javascript.fold import Path
from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.reading.guards import has_kind
from mapfold.core.javascript.ir.rules.building import rebuilt
from mapfold.core.javascript.ir.rules.objects import OTHER_FIELDS
from mapfold.core.javascript.ir.terms import TRUE, Term


def path_of(term: Term, value: Term) -> Path | None:
    """Where in `value` the term lies, if it is a part of that."""
    if term == value:
        return ()
    owner = path_of(term[0], value) if term.op == "get" else None
    return None if owner is None else (*owner, term.value)


def paths_in(term: Term, value: Term) -> tuple[Path, ...]:
    """The parts of `value` that a term depends on."""
    if (path := path_of(term, value)) is not None:
        return (path[: path.index(OTHER_FIELDS)] if OTHER_FIELDS in path else path,)
    within = (paths_in(each, value) for each in term.args if value in each.free)
    return outermost(path for paths in within for path in paths)


def outermost(paths: Iterable[Path]) -> tuple[Path, ...]:
    found = dict.fromkeys(paths)
    return tuple(each for each in found if not any(each[:n] in found for n in range(len(each))))


def by_shape(term: Term) -> Term:
    """Without the tests that declared shapes settle. `emit` checks those shapes."""
    if term.ops.isdisjoint({"is", "truthy"}):
        return term
    term = rebuilt(term, by_shape)
    if term.op == "is" and (known := has_kind(term[0], term.value)).op == "const":
        return known if shape_of(term[0]).kinds else term
    is_object = term.op == "truthy" and shape_of(term[0]).kinds in ({"object"}, {"array"}, {"date"})
    return TRUE if is_object else term
