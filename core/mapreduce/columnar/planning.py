"""Whether map and the fold can run on columns, judged from the code and a few documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from msgspec import Struct

from mapfold.core.javascript.effects.fields import OWN_TEST
from mapfold.core.javascript.fold import Aggregate, Fold
from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.meanings import MEANINGS
from mapfold.core.javascript.ir.operations import SCALAR
from mapfold.core.javascript.ir.reading.guards import is_plain_name
from mapfold.core.javascript.ir.reading.reader import EXACT_ONLY, IrReader
from mapfold.core.javascript.ir.refusal import NoRuleError, Untranslatable
from mapfold.core.javascript.ir.shapes import UNKNOWN, Shape, ShapeCollector
from mapfold.core.javascript.ir.terms import FALSE, Term, variable
from mapfold.core.javascript.program import Program
from mapfold.core.mapreduce.columnar.outlines import by_named_fields
from mapfold.core.store.batches import Fields
from mapfold.core.values.paths import Path
from mapfold.core.values.types import Document

DOCUMENT = "this"  # The name of its variable, which no other can have.
LEAF_KINDS = SCALAR | {"long", "objectId"}

_LARGEST_TERM = 2000
_FORMS = "const var regex cond and or map filter fold search replace_matches"
_EVALUATED = frozenset({*MEANINGS, *_FORMS.split()})
_MERGED = ("sum", "sum or 0", "min", "max", "best")


class MapTerms(Struct, frozen=True):
    """What map emits for a `document` that passes `guard`. Each emit has the same `leaves`."""

    document: Term
    emitted: Term
    guard: Term
    leaves: tuple[Path, ...]  # Each starts with "key" or "value".
    tests_fields: bool  # Perhaps with a method, which a field of the same name would hide.


def paths_for(
    program: Program, fold: Fold, fields: Fields, sample: Sequence[Document]
) -> tuple[Path, ...] | None:
    """The columns that map reads, each after its parent; or None if it cannot run on columns."""
    if not all(map(_can_merge, fold.aggregates)):
        return None
    seen = ShapeCollector()
    for document in sample:
        seen.add(document)
    shape = replace(seen.shape(), element=UNKNOWN)
    if not (terms := map_terms(program, fold, shape)):
        return None
    parts = (*terms.emitted.walk(), *terms.guard.walk())
    names = {part.value for part in parts if part.op == "get"}
    if fields is None:
        fields = frozenset(p.value for p in parts if p.op == "get" and p[0] == terms.document)
    if terms.tests_fields:
        fields |= {OWN_TEST}
    inner = (_paths(shape.fields.get(name, Shape()), (name,), names) for name in sorted(fields))
    return tuple(path for paths in inner for path in paths)


@lru_cache(maxsize=16)
def map_terms(program: Program, fold: Fold, shape: Shape) -> MapTerms | None:
    """For documents of this shape, if all that map does has a meaning and emits what merges."""
    document = variable(DOCUMENT, shape)
    with suppress(Untranslatable, NoRuleError, RecursionError):
        reading = IrReader(program.functions, EXACT_ONLY).emitted(document)
        emitted, guard = reading.value, reading.guard
        is_small = emitted.size + guard.size <= _LARGEST_TERM
        if guard != FALSE and is_small and emitted.ops | guard.ops <= _EVALUATED:
            leaves = tuple(_leaves(shape_of(emitted).item, ()))
            if all(_has_parts(leaves, each) for each in fold.aggregates):
                parts = (*emitted.walk(), *guard.walk())
                tests_fields = any(part.op == "has" and part[0] == document for part in parts)
                emitted, guard = (by_named_fields(each, document) for each in (emitted, guard))
                return MapTerms(document, emitted, guard, leaves, tests_fields)
    return None


def leaves_of(aggregate: Aggregate, leaves: Sequence[Path]) -> list[Path]:
    """Those that an aggregate gives."""
    starts = [("value", *path) for path in aggregate.paths]
    return [leaf for leaf in leaves if any(leaf[: len(start)] == start for start in starts)]


def _can_merge(aggregate: Aggregate) -> bool:
    keys = aggregate.order
    return (
        aggregate.kind in _MERGED and len(keys) <= 1 and all(k.kinds != ("string",) for k in keys)
    )


def _has_parts(leaves: Sequence[Path], aggregate: Aggregate) -> bool:
    compared = [key.path for key in aggregate.order]
    scalars = compared if aggregate.kind == "best" else aggregate.paths
    # A leaf is never an object, so nothing that the fold reads may lie within one.
    owners = [("value", *path[:end]) for path in aggregate.paths for end in range(len(path))]
    return all(("value", *path) in leaves for path in scalars) and not {*owners} & {*leaves}


def _leaves(shape: Shape, path: Path) -> Iterator[Path]:
    if shape.is_record and shape.fields and not shape.reordered:
        for name, field in shape.fields.items():
            if not is_plain_name(name) or name.startswith("$") or not name.isprintable():
                raise NoRuleError
            yield from _leaves(field, (*path, name))
    elif not path or (shape.present and shape.present.isdisjoint(LEAF_KINDS)):
        raise NoRuleError
    else:
        yield path


def _paths(shape: Shape, path: Path, names: set[str]) -> Iterator[Path]:
    yield path
    for name, field in {**shape.item.fields, **shape.fields}.items():
        if name in names:
            yield from _paths(field, (*path, name), names)
