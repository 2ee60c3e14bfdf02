"""BSON has no undefined: it is stored as null, where a pipeline would leave the field out."""

from __future__ import annotations

from mapfold.core.javascript.ir.inference import kinds_of, shape_of
from mapfold.core.javascript.ir.operations import NULLISH
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import coalesce, cond, opened, over, rebuilt
from mapfold.core.javascript.ir.shapes import Shape
from mapfold.core.javascript.ir.terms import NULL, UNDEFINED, Term, const, record
from mapfold.core.translate.style import Style
from mapfold.core.values.types import date_at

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


def with_stored_keys(emitted: Term) -> Term:
    """With each key stored. One that is itself missing is grouped as null anyway."""

    if "object" not in emitted.ops:
        return emitted
    emitted = rebuilt(emitted, with_stored_keys)
    if emitted.op != "object" or emitted.value != ("key", "value"):
        return emitted
    key = emitted[0]
    if "object" not in kinds_of(key) or (key.op == "get" and not shape_of(key).is_record):
        return emitted
    return record({"key": stored(key), "value": emitted[1]}).at(emitted.where)


def as_output(term: Term, style: Style) -> Term:
    """With null for each mark for undefined, and with 1970, as BSON has it, for an invalid date."""
    return _unmarked(term) if style is Style.MARKED else term


def _unmarked(term: Term) -> Term:
    shape = shape_of(term)
    if term.op == "object":
        return rebuilt(term, _unmarked)
    if term.op == "array":
        return rebuilt(term, lambda item: stored(_unmarked(item)))
    if term.op in ("date", "date_from", "date_start"):
        return Term("cond", (Term("is", (term,), NULLISH), const(date_at(0)), term))
    if not _has_marks(shape):
        return term
    if term.op == "cond":
        return cond(term[0], _unmarked(term[1]), _unmarked(term[2]))
    if shape.is_record:
        return _unmarked(opened(term))
    if shape.kinds != {"array"}:
        raise NoRuleError("an array that may hold undefined has no translation here")
    return over("map", term, lambda item: stored(_unmarked(item)))


def _has_marks(shape: Shape) -> bool:
    if "array" in shape.kinds and "undefined" in shape.item.kinds:
        return True
    return any(map(_has_marks, filter(None, [shape.element, *shape.fields.values()])))


def _has_gaps(shape: Shape) -> bool:
    if shape.is_record:
        return any(map(_has_gaps, shape.fields.values()))
    is_list_of_records = shape.kinds == {"array"} and shape.item.is_record
    return _has_gaps(shape.item) if is_list_of_records else "undefined" in shape.kinds
