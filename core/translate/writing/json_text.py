"""`JSON.stringify`, spelled out for the kinds that a value has in the data."""

from __future__ import annotations

import json
from functools import reduce
from typing import Any

from mapfold.core.javascript.ir.inference import shape_of
from mapfold.core.javascript.ir.refusal import NoRuleError
from mapfold.core.javascript.ir.rules.building import (
    cond,
    get,
    is_kind,
    make,
    negated,
    opened,
    over,
)
from mapfold.core.javascript.ir.terms import Term, array, const
from mapfold.core.translate.writing.writer import ExpressionWriter, writes

_ESCAPED = '\\"\n\r\t'
_COMMA, _NULL = const(","), const("null")


@writes("json")
def _json(w: ExpressionWriter, term: Term) -> Any:
    return w(_spelled(w, term[0]))


def _spelled(w: ExpressionWriter, value: Term) -> Term:
    shape = shape_of(value)
    if len(shape.present) == 1 and w.kinds(value) == shape.present:
        return _of_kind(w, value, *shape.present)
    text = _NULL
    for kind in sorted(shape.present):
        one = make("narrowed", value, value=kind)
        text = cond(is_kind(value, kind), _of_kind(w, one, kind), text)
    return text


def _of_kind(w: ExpressionWriter, value: Term, kind: str) -> Term:
    if kind == "string":
        return _between('"', _escaped(w, value), '"')
    if kind == "date":
        return _between('"', make("date_text", value, value="%Y-%m-%dT%H:%M:%S.%LZ"), '"')
    if kind == "array":
        return _between("[", _joined(over("map", value, lambda item: _spelled(w, item))), "]")
    if kind == "object":
        return _between("{", _fields(w, opened(value)), "}")
    if kind == "number":
        return cond(make("is_finite", value), make("text", value), _NULL)
    if kind != "boolean":
        raise NoRuleError(f"JSON.stringify of a value of type {kind} has no translation")
    return make("text", value)


def _fields(w: ExpressionWriter, owner: Term) -> Term:
    def pair(entry: Term) -> Term:
        name = get(entry, "k")
        quoted = const(json.dumps(name.value, ensure_ascii=False)) if name.op == "const" else None
        value = _spelled(w, get(entry, "v"))
        return make("concat_text", quoted or _spelled(w, name), const(":"), value)

    entries = make("entries", owner)
    if entries.op != "array":
        return _joined(over("map", entries, pair, "entry"))
    if not any("undefined" in w.kinds(value) for value in owner.args):
        return _joined(array(*map(pair, entries.args)))
    lists = (
        cond(negated(is_kind(get(entry, "v"), "undefined")), array(pair(entry)), array())
        for entry in entries.args
    )
    return _joined(make("concat", *lists))


def _escaped(w: ExpressionWriter, text: Term) -> Term:
    if text.op == "const":
        return const(json.dumps(text.value, ensure_ascii=False)[1:-1])
    if w.is_plain:
        w.assume("Text that goes into JSON must hold no quote, backslash or line break.")
        return text

    def escape(text: Term, letter: str) -> Term:
        return make("replace", text, const(letter), const(json.dumps(letter)[1:-1]), value=True)

    return reduce(escape, _ESCAPED, text)


def _joined(texts: Term) -> Term:
    if texts.op != "array":
        return make("join", texts, _COMMA)
    return make("concat_text", *[each for text in texts.args for each in (_COMMA, text)][1:])


def _between(opening: str, text: Term, closing: str) -> Term:
    return make("concat_text", const(opening), text, const(closing))
