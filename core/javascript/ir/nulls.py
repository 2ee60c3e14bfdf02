"""BSON has no undefined: it is stored as null, where a pipeline would leave the field out."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.rules.building import coalesce, cond, opened, over, rebuilt
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import NULL, UNDEFINED, Term

_NESTING = {"object", "array"}


def stored(term: Term) -> Term:
    """`term` with null for each undefined field."""
    shape = shape_of(term)
    is_default = term.op == "cond" and term[0].args[:1] in ((term[1],), (term[2],))
    if term == UNDEFINED:
        return NULL
    if term.op == "cond" and not is_default:
        return cond(term[0], stored(term[1]), stored(term[2])).at(term.where)
    if term.op in ("object", "put"):
        return rebuilt(term, stored)
    if term.op in ("assign", "array", "concat"):
        return rebuilt(term, lambda part: stored(part) if kinds_of(part) & _NESTING else part)
    if not _has_gaps(shape):
        return term
    if shape.is_record:
        return stored(opened(term))
    if shape.kinds == {"array"}:
        return over("map", term, stored)
    return coalesce(term, NULL)


def stored_key(key: Term) -> Term:
    """A key that is itself missing is grouped as null anyway."""
    return key if key.op == "get" and not shape_of(key).is_record else stored(key)


def _has_gaps(shape: Shape) -> bool:
    if shape.is_record:
        return any(map(_has_gaps, shape.fields.values()))
    is_list_of_records = shape.kinds == {"array"} and shape.item.is_record
    return _has_gaps(shape.item) if is_list_of_records else "undefined" in shape.kinds
